#include "launch/frame.h"

#include "launch/proxy.h"
#include "pmi/wire.h"

#include <endian.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* A wrapped line is MARK, the sender, a space, and data in which '\' and newline are escaped. */
#define MARK "@mpi-link@"

enum {
    HEADER_WORDS = 6,
    HEADER_SIZE = HEADER_WORDS * sizeof(uint32_t)
};

typedef enum {
    DATA_NONE,
    DATA_BYTES,
    DATA_TEXT,
    DATA_PAIR
} Data;

static const struct {
    Direction direction;
    Data data;
    bool to_all, has_rank;
    int number_max, detail_max;
} rules[FRAME_KINDS] = {
    [FRAME_JOB] = {GOING_DOWN, DATA_BYTES, .to_all = true},
    [FRAME_KEY] = {GOING_DOWN, DATA_PAIR, .to_all = true},
    [FRAME_RELEASE] = {GOING_DOWN, .to_all = true},
    [FRAME_SIGNAL] = {GOING_DOWN, .to_all = true, .number_max = NSIG - 1},
    [FRAME_INPUT] = {GOING_DOWN, DATA_BYTES, .has_rank = true},
    [FRAME_OUTPUT_GRANT] = {GOING_DOWN, .has_rank = true, .number_max = INT_MAX,
                            .detail_max = CHANNELS - 1},
    [FRAME_ALIVE] = {GOING_UP},
    [FRAME_PUT] = {GOING_UP, DATA_PAIR},
    [FRAME_BARRIER] = {GOING_UP},
    [FRAME_OUTPUT] = {GOING_UP, DATA_BYTES, .has_rank = true, .detail_max = CHANNELS - 1},
    [FRAME_INPUT_GRANT] = {GOING_UP, .has_rank = true, .number_max = STREAM_WINDOW},
    [FRAME_NOTE] = {GOING_UP, DATA_TEXT},
    [FRAME_RANK_FAILED] = {GOING_UP, DATA_TEXT, .has_rank = true, .number_max = UINT8_MAX},
    [FRAME_RANK_ENDED] = {GOING_UP, .has_rank = true, .number_max = UINT16_MAX,
                          .detail_max = PHASE_FINALIZED},
    [FRAME_HOST_FAILED] = {GOING_UP, DATA_TEXT, .number_max = UINT8_MAX, .detail_max = RANKS_MAX},
    [FRAME_OFFSPRING_FAILED] = {GOING_UP, .number_max = UINT8_MAX},
    [FRAME_FINISHED] = {GOING_UP},
    [FRAME_STANDSTILL] = {GOING_UP, DATA_BYTES, .has_rank = true},
    [FRAME_DESCRIBE] = {GOING_DOWN, .to_all = true},
};

void frame_write(Bytes *stream, const Frame *frame)
{
    uint32_t header[HEADER_WORDS] = {frame->kind,   frame->host,   frame->rank,
                                     frame->number, frame->detail, frame->size};
    for (int i = 0; i < HEADER_WORDS; i++)
        header[i] = htole32(header[i]);
    bytes_append(stream, (const char *)header, sizeof header);
    if (frame->size)
        bytes_append(stream, frame->data, frame->size);
}

static bool is_within(int value, int max)
{
    return value >= 0 && value <= max;
}

static bool has_valid_header(const Frame *frame, Direction direction, const Job *job)
{
    if ((unsigned)frame->kind >= FRAME_KINDS || (frame->kind == FRAME_JOB) != !job)
        return false;
    auto rule = &rules[frame->kind];
    int size_max = !job ? FRAME_JOB_MAX : rule->data == DATA_NONE ? 0 : FRAME_DATA_MAX;
    if (rule->direction != direction || !is_within(frame->size, size_max) ||
        !is_within(frame->number, rule->number_max) || !is_within(frame->detail, rule->detail_max))
        return false;
    if (!job || rule->to_all)
        return frame->host == ALL_HOSTS;
    if (rule->has_rank)
        return is_within(frame->rank, job->size - 1) && job->host_of[frame->rank] == frame->host;
    return is_within(frame->host, job->hosts.count - frame_hosts(frame));
}

static bool is_text(const char *data, size_t size, size_t size_max)
{
    return size <= size_max && strnlen(data, size) + 1 == size;
}

static bool has_valid_data(const Frame *frame)
{
    size_t size = frame->size;
    if (rules[frame->kind].data == DATA_TEXT)
        return is_text(frame->data, size, FRAME_DATA_MAX);
    if (rules[frame->kind].data != DATA_PAIR)
        return true;
    size_t key = strnlen(frame->data, size) + 1;
    return key < size && key <= MPIU_WIRE_KEY_MAX &&
           is_text(frame->data + key, size - key, MPIU_WIRE_VALUE_MAX) &&
           !memchr(frame->data, '\n', size);
}

Read_result frame_read(Bytes *stream, Direction direction, const Job *job, Frame *frame)
{
    int32_t header[HEADER_WORDS];
    if (stream->size < HEADER_SIZE)
        return READ_INCOMPLETE;
    memcpy(header, stream->data, HEADER_SIZE);
    for (int i = 0; i < HEADER_WORDS; i++)
        header[i] = (int32_t)le32toh(header[i]);
    *frame = (Frame){header[0],
                     header[1],
                     header[2],
                     header[3],
                     header[4],
                     header[5],
                     stream->data + HEADER_SIZE};

    if (!has_valid_header(frame, direction, job))
        return READ_MALFORMED;
    if (stream->size - HEADER_SIZE < (size_t)frame->size)
        return READ_INCOMPLETE;
    bytes_consume(stream, HEADER_SIZE + frame->size);
    return has_valid_data(frame) ? READ_DONE : READ_MALFORMED;
}

void frames_wrap(Bytes *lines, int sender, Bytes *stream)
{
    char line[WRAPPED_LINE_MAX];
    int start = snprintf(line, sizeof line, MARK "%d ", sender);
    for (const char *from = stream->data, *end = from + stream->size; from < end;) {
        char *to = line + start;
        for (; from < end && to + 3 <= line + sizeof line; from++) {
            if (*from == '\n' || *from == '\\')
                *to++ = '\\';
            *to++ = (char)(*from == '\n' ? 'n' : *from);
        }
        *to++ = '\n';
        bytes_append(lines, line, to - line);
    }
    bytes_consume(stream, stream->size);
}

/* What follows the mark, in place. */
static bool unescape(char *from, char *end, Line *line)
{
    char *to = memchr(from, ' ', end - from);
    if (!to)
        return false;
    *to++ = '\0';
    if (!MPIU_wire_number(from, &line->sender) || line->sender < 0)
        return false;
    for (line->data = from = to; from < end; from++) {
        bool escaped = *from == '\\';
        if (escaped && *++from != 'n' && *from != '\\')
            return false;
        *to++ = (char)(escaped && *from == 'n' ? '\n' : *from);
    }
    line->size = to - line->data;
    return true;
}

Read_result frames_unwrap(Bytes *lines, Line *line)
{
    char *start = lines->data, *end = lines->size ? memchr(start, '\n', lines->size) : NULL;
    *line = (Line){.chatter = start, .sender = -1};
    if (!end) {
        if (lines->size <= WRAPPED_LINE_MAX)
            return READ_INCOMPLETE;
        line->chatter_size = lines->size - WRAPPED_LINE_MAX; /* too far from any end to be ours */
        bytes_consume(lines, line->chatter_size);
        return READ_DONE;
    }

    bytes_consume(lines, end + 1 - start);
    char *mark = memmem(start, end - start, MARK, strlen(MARK));
    line->chatter_size = (mark ? mark : end + 1) - start;
    return !mark || unescape(mark + strlen(MARK), end, line) ? READ_DONE : READ_MALFORMED;
}
