#include "launch/picture.h"

#include "launch/source_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_GROUPS = 6, /* with more, ranks are alike even if their peers differ */
    MOST_GROUPS = 12,
    MOST_RANGES = 8,
    MOST_LINKS = 8,   /* of a cycle */
    LOOKUP_MS = 2000, /* for all source lines */
    NOBODY = -1
};

typedef const MPIU_Standstill *Record;
typedef bool Likeness(Record one, Record other);

static const Job *job;
static Record records;
static FILE *out;
static int lookup_time;

/* ---- Sets of ranks: a flag for each */

static bool *new_set(void)
{
    return allocate(job->size, sizeof(bool));
}

static int size_of(const bool set[])
{
    int size = 0;
    for (int rank = 0; rank < job->size; rank++)
        size += set[rank];
    return size;
}

static int first_of(const bool set[])
{
    const bool *first = memchr(set, true, job->size);
    return first ? (int)(first - set) : NOBODY;
}

/* Goes on with `one` or `many`, as the grammar needs. */
static void print_set(const bool set[], const char *one, const char *many)
{
    int size = size_of(set), ranges = 0;
    fputs(size == 1 ? "rank " : "ranks ", out);
    for (int first = 0, last; first < job->size && ranges <= MOST_RANGES; first = last + 1) {
        for (last = first; set[first] && last + 1 < job->size && set[last + 1];)
            last++;
        if (!set[first])
            continue;
        fputs(ranges ? "," : "", out);
        if (ranges++ == MOST_RANGES)
            fprintf(out, "... (%d in all)", size);
        else if (last > first)
            fprintf(out, "%d-%d", first, last);
        else
            fprintf(out, "%d", first);
    }
    fputs(size == 1 ? one : many, out);
}

/* Moves the first rank that is left, and all like it, into the group. NULL if none is left. */
static Record take_group(bool left[], bool group[], Likeness *alike)
{
    int first = first_of(left);
    for (int rank = 0; first != NOBODY && rank < job->size; rank++) {
        group[rank] = left[rank] && alike(&records[first], &records[rank]);
        left[rank] &= !group[rank];
    }
    return first == NOBODY ? NULL : &records[first];
}

/* ---- What each group does */

static bool do_the_same(Record one, Record other)
{
    return one->state == other->state && one->address == other->address &&
           strcmp(one->call, other->call) == 0 && strcmp(one->file, other->file) == 0 &&
           strcmp(one->text, other->text) == 0;
}

static bool have_same_peers(Record one, Record other)
{
    return do_the_same(one, other) && memcmp(one->peers, other->peers, sizeof one->peers) == 0;
}

static bool is_in_same_call(Record one, Record other)
{
    return one->state == other->state && strcmp(one->call, other->call) == 0;
}

/* The peer at one place in the group's text. */
static void print_peer(const bool group[], int place)
{
    bool *peers = new_set(), is_shift = true;
    int first = first_of(group);
    int shift = (records[first].peers[place] - first + job->size) % job->size;
    for (int rank = first; rank < job->size; rank++) {
        if (group[rank]) {
            peers[records[rank].peers[place]] = true;
            is_shift &= records[rank].peers[place] == (rank + shift) % job->size;
        }
    }
    if (size_of(peers) == 1 || !is_shift) {
        fputs(size_of(peers) == 1 ? "" : "one of ", out);
        print_set(peers, "", "");
    } else if (2 * shift > job->size) {
        fprintf(out, "its rank - %d", job->size - shift);
    } else {
        fprintf(out, "its rank + %d", shift);
    }
    free(peers);
}

static bool is_peer(char c)
{
    return c == *MPIU_AWAITED_PEER || c == *MPIU_OTHER_PEER;
}

static void print_text(const bool group[], const char *text)
{
    int place = 0;
    for (const char *c = text; *c; c++) {
        if (c == text || c[-1] == '\n')
            fputs("\n      ", out);
        if (is_peer(*c) && place < MPIU_STANDSTILL_PEERS)
            print_peer(group, place++);
        else if (*c != '\n')
            fputc(*c, out);
    }
}

static void print_host(const bool group[])
{
    int host = job->host_of[first_of(group)];
    for (int rank = 0; rank < job->size; rank++)
        if (group[rank] && job->host_of[rank] != host)
            return;
    if (!job_is_local(job))
        fprintf(out, " on %s", job->hosts.items[host]);
}

static void print_group(const bool group[], Record record, bool in_full)
{
    static const char *const doings[] = {[MPIU_RANK_RUNS] = "not waiting for another rank",
                                         [MPIU_RANK_LINGERS] = "finalized",
                                         [MPIU_RANK_FINALIZED] = "finalized",
                                         [MPIU_RANK_EXITED] = "finalized and exited"};
    fputs("\n  ", out);
    print_set(group, "", "");
    print_host(group);
    fprintf(out, ": %s", record->state == MPIU_RANK_WAITS ? record->call : doings[record->state]);
    if (!in_full)
        return;
    if (*record->file) {
        char *line = source_line(record->file, record->address, &lookup_time);
        fprintf(out, " at %s", line);
        free(line);
    }
    print_text(group, record->text);
}

static int count_groups(bool left[], bool group[], Likeness *alike)
{
    int count = 0;
    memset(left, true, job->size);
    while (count <= MOST_GROUPS && take_group(left, group, alike))
        count++;
    memset(left, true, job->size);
    return count;
}

static void print_groups(void)
{
    bool *left = new_set(), *group = new_set();
    Likeness *alike =
        count_groups(left, group, have_same_peers) <= FEW_GROUPS ? have_same_peers : do_the_same;
    Record record;
    for (int i = 0; i < MOST_GROUPS && (record = take_group(left, group, alike)); i++)
        print_group(group, record, true);
    for (int i = 0; i < MOST_GROUPS && (record = take_group(left, group, is_in_same_call)); i++)
        print_group(group, record, false);
    if (size_of(left))
        fprintf(out, "\n  and %d more", size_of(left));
    free(group);
    free(left);
}

/* ---- Causes */

static bool has_left(int rank)
{
    return records[rank].state >= MPIU_RANK_LINGERS ||
           strcmp(records[rank].call, "MPI_Finalize") == 0;
}

/* The first of the peers that a rank waits for that has left or, if not `gone`, is waiting. */
static int awaited_by(int rank, bool gone)
{
    int place = 0;
    for (const char *c = records[rank].text; *c && place < MPIU_STANDSTILL_PEERS; c++) {
        int peer = records[rank].peers[place];
        if (*c == *MPIU_AWAITED_PEER && has_left(peer) == gone &&
            records[peer].state != MPIU_RANK_RUNS)
            return peer;
        place += is_peer(*c);
    }
    return NOBODY;
}

static void print_deserters(void)
{
    bool *deserters = new_set(), *deserted = new_set();
    for (int rank = 0; rank < job->size; rank++) {
        int peer = awaited_by(rank, true);
        if (peer != NOBODY && (!has_left(rank) || records[peer].state != MPIU_RANK_WAITS))
            deserters[peer] = deserted[rank] = true;
    }
    if (size_of(deserters)) {
        fputs("\n  finalized: ", out);
        print_set(deserters, " has", " have");
        fputs(" called MPI_Finalize, while ", out);
        print_set(deserted, " waits", " wait");
        fputs(size_of(deserters) == 1 ? " for it" : " for them", out);
    }
    free(deserted);
    free(deserters);
}

static void print_cycle_from(int start)
{
    int length = 1;
    fprintf(out, "\n  cycle: %d", start);
    for (int rank = start; (rank = awaited_by(rank, false)) != start; length++)
        if (length < MOST_LINKS)
            fprintf(out, " -> %d", rank);
    if (length > MOST_LINKS)
        fprintf(out, " -> ... (%d ranks)", length);
    fprintf(out, " -> %d", start);
}

static void print_cycle(void)
{
    int *walk_of = allocate(job->size, sizeof *walk_of);
    for (int walk = 1; walk <= job->size; walk++) {
        int rank = walk - 1;
        for (; rank != NOBODY && !walk_of[rank]; rank = awaited_by(rank, false))
            walk_of[rank] = walk;
        if (rank != NOBODY && walk_of[rank] == walk) {
            print_cycle_from(rank);
            break;
        }
    }
    free(walk_of);
}

static bool are_at_same_collective(Record one, Record other)
{
    return one->collective.context == other->collective.context &&
           one->collective.number == other->collective.number;
}

static bool have_same_arguments(Record one, Record other)
{
    return one->collective.arguments == other->collective.arguments;
}

/* Of ranks that are at one collective. Empties the set. */
static void print_mismatch(bool left[])
{
    bool *group = new_set();
    Record record = take_group(left, group, have_same_arguments);
    if (size_of(left)) {
        fprintf(out, "\n  mismatch on %s:", record->collective.comm);
        for (int i = 0; record && i < FEW_GROUPS; i++) {
            fputs("\n      ", out);
            print_set(group, "", "");
            fprintf(out, " called %s%s", record->collective.is_past ? "" : record->call,
                    record->collective.details);
            record = take_group(left, group, have_same_arguments);
        }
    }
    free(group);
}

static bool has_passed(Record peer, Record waiter)
{
    for (int i = 0; i < MPIU_STANDSTILL_COMMS; i++)
        if (peer->passed[i].calls &&
            peer->passed[i].context == (uint32_t)waiter->collective.context)
            return (int32_t)(peer->passed[i].calls - (uint32_t)waiter->collective.number) >= 0;
    return false;
}

/* A peer that made the same call would have done its part before it went on. */
static void print_overtaken(void)
{
    for (int rank = 0; rank < job->size; rank++) {
        int peer = records[rank].peers[0];
        auto own = &records[rank].collective;
        if (own->context && !own->is_past && strchr(records[rank].text, *MPIU_AWAITED_PEER) &&
            has_passed(&records[peer], &records[rank])) {
            fprintf(out,
                    "\n  mismatch on %s: rank %d has gone on from the call where rank %d waits for "
                    "it in %s%s, so it made another call or gave another root or count",
                    own->comm, peer, rank, records[rank].call, own->details);
            return;
        }
    }
}

static void print_mismatches(void)
{
    bool *left = new_set(), *group = new_set();
    for (int rank = 0; rank < job->size; rank++)
        left[rank] = records[rank].collective.context != 0;
    for (int i = 0; i < MOST_GROUPS && take_group(left, group, are_at_same_collective); i++)
        print_mismatch(group);
    free(group);
    free(left);
}

char *picture_draw(const Job *given_job, const MPIU_Standstill given_records[])
{
    job = given_job;
    records = given_records;
    lookup_time = LOOKUP_MS;
    bool some_wait = false, is_checked = false;
    for (int rank = 0; rank < job->size; rank++) {
        some_wait |= records[rank].state == MPIU_RANK_WAITS;
        is_checked |= records[rank].is_checked != 0;
    }
    if (!some_wait)
        return NULL;

    char *text;
    size_t length;
    out = must_have(open_memstream(&text, &length));
    print_groups();
    print_deserters();
    print_mismatches();
    print_overtaken();
    print_cycle();
    if (is_checked)
        fputs("\n  With --check, sends wait for their receives and collectives for all ranks: a "
              "program that needs buffering is not portable",
              out);
    fclose(out);
    for (char *c = text; *c; c++) /* names come from the program, and go to a terminal */
        if (((unsigned char)*c < ' ' && *c != '\n') || *c == '\x7f')
            *c = '?';
    return text;
}
