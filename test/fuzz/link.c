/* link.c - any bytes as what comes up a link, as what comes down one, and as a job. */
#include "fuzz.h"
#include "launch/description.h"
#include "launch/frame.h"

static int host_of[] = {0, 1, 1, 2};
static const Job job = {.size = MPIU_LENGTH(host_of), .hosts.count = 3, .host_of = host_of};

static void check_frame(const Frame *frame)
{
    REQUIRE(frame->host >= ALL_HOSTS && frame->host + frame_hosts(frame) <= job.hosts.count);
    REQUIRE(frame->size >= 0 && frame->size <= FRAME_DATA_MAX);
    Frame_kind kind = frame->kind;
    if (kind == FRAME_OUTPUT || kind == FRAME_OUTPUT_GRANT)
        REQUIRE(frame->detail >= 0 && frame->detail < CHANNELS);
    if (kind == FRAME_OUTPUT || kind == FRAME_OUTPUT_GRANT || kind == FRAME_RANK_ENDED ||
        kind == FRAME_RANK_FAILED)
        REQUIRE(frame->rank >= 0 && frame->rank < job.size && host_of[frame->rank] == frame->host);
    if (kind == FRAME_NOTE || kind == FRAME_RANK_FAILED || kind == FRAME_HOST_FAILED)
        REQUIRE(memchr(frame->data, '\0', frame->size));
    if (kind == FRAME_PUT || kind == FRAME_KEY)
        REQUIRE(frame->size && !frame->data[frame->size - 1] &&
                memchr(frame->data, '\0', frame->size - 1));
}

static bool read_frames(Bytes *stream, Direction direction)
{
    Frame frame;
    Read_result result;
    while ((result = frame_read(stream, direction, &job, &frame)) == READ_DONE)
        check_frame(&frame);
    return result != READ_MALFORMED;
}

/* Gives the lines in pieces, and returns the bytes that they carry. */
static Bytes unwrap(const char *data, size_t size, size_t piece)
{
    Bytes lines = {0}, stream = {0};
    for (size_t at = 0; at < size; at += piece) {
        bytes_append(&lines, data + at, MPIU_MIN(piece, size - at));
        Line line;
        for (Read_result result; (result = frames_unwrap(&lines, &line)) != READ_INCOMPLETE;)
            if (result == READ_DONE && line.sender >= 0)
                bytes_append(&stream, line.data, line.size);
        REQUIRE(lines.size <= WRAPPED_LINE_MAX);
    }
    free(lines.storage);
    return stream;
}

static void try_upwards(const char *data, size_t size)
{
    Bytes stream = unwrap(data, size, 700);
    read_frames(&stream, GOING_UP);
    free(stream.storage);

    Bytes raw = {0}, lines = {0};
    bytes_append(&raw, data, size);
    frames_wrap(&lines, 1, &raw);
    stream = unwrap(lines.data, lines.size, 1 + size % 1500);
    REQUIRE(stream.size == size && (!size || memcmp(stream.data, data, size) == 0));
    read_frames(&stream, GOING_UP);
    free(stream.storage);
    free(lines.storage);
    free(raw.storage);
}

static void free_environment(Environment *environment)
{
    free(environment->listed.items);
    free(environment->assignments.items);
}

static void try_description(const char *data, size_t size)
{
    char *copy = memcpy(allocate(size + !size, 1), data, size);
    Description description = {0};
    Job *read = &description.job;
    if (description_read(&description, copy, size)) {
        for (int rank = 0; rank < read->size; rank += 1 + read->size / 100) {
            REQUIRE(read->hosts.items[read->host_of[rank]]);
            REQUIRE(read->programs[job_appnum(read, rank)].argv[0]);
        }
    }
    for (int i = 0; i < read->program_count; i++) {
        free(read->programs[i].argv);
        free_environment(&read->programs[i].environment);
    }
    free_environment(&read->environment);
    free(read->programs);
    free(read->hosts.items);
    free(read->spawn_options.items);
    free(read->host_of);
    free(read->launcher.command.items);
    free(description.variables.items);
    free(copy);
}

static void try_downwards(const char *data, size_t size)
{
    Bytes stream = {0};
    bytes_append(&stream, data, size);
    Frame first;
    if (frame_read(&stream, GOING_DOWN, NULL, &first) == READ_DONE)
        try_description(first.data, first.size);
    read_frames(&stream, GOING_DOWN);
    free(stream.storage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_upwards((const char *)data, size);
    try_downwards((const char *)data, size);
    try_description((const char *)data, size);
    return 0;
}
