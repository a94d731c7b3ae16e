/* profile.c - counts this rank's calls, time and traffic. In a simulation the time is virtual. */
#include "adi/wait.h"
#include "coll/report.h"
#include "mpir/env.h"
#include "mpir/watch/internal.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    MOST_COLUMNS = 128, /* of the heat map; with more ranks, neighbours share one */
    SIZE_CLASSES = 65,
    MOST_COMM_NAMES = 256
};

typedef struct Watch_tally {
    uint64_t calls, bytes;
    double seconds, waited;
    UT_hash_handle hh;
    char name[];
} Tally;

static Tally *by_call, *by_comm, *by_protocol;
static uint64_t bytes_to[MOST_COLUMNS], messages_to[MOST_COLUMNS], sizes[SIZE_CLASSES];
static double started;

/* A callback may call MPI. Its time is the outer call's. */
static thread_local int depth;
static thread_local uint64_t bytes_of_call;

/* MPI_Wtime's, without what a simulation charges for that. */
static double now(void)
{
    return MPID_simulated ? MPID_simulated_time(false) : MPIR_Wtime();
}

static Tally *tally(Tally **table, const char *name)
{
    Tally *found;
    HASH_FIND_STR(*table, name, found);
    if (!found) {
        size_t length = strlen(name);
        found = watch_allocate(sizeof *found + length + 1);
        memcpy(found->name, name, length + 1);
        HASH_ADD(hh, *table, name, length, found);
    }
    return found;
}

static void add(Tally *to, uint64_t bytes, double seconds, double waited)
{
    to->calls++;
    to->bytes += bytes;
    to->seconds += seconds;
    to->waited += waited;
}

static void see_collective(Coll_kind kind, const char *protocol, size_t bytes, int64_t nanoseconds)
{
    char name[128];
    if (!MPIR_watching)
        return;
    stpcpy(stpcpy(stpcpy(name, coll_kind_names[kind]), " "), protocol);
    add(tally(&by_protocol, name), bytes, (double)nanoseconds / MPIU_SECOND, 0);
}

void profile_start(void)
{
    static Coll_watcher watcher = {.see = see_collective};
    coll_watch(&watcher);
    MPID_time_waits();
    started = now();
}

static Tally *tally_of_comm(const MPIR_Comm *comm)
{
    Tally *known;
    HASH_FIND_STR(by_comm, comm->name, known);
    return known ? known : tally(&by_comm, HASH_COUNT(by_comm) < MOST_COMM_NAMES ? comm->name : "");
}

void profile_begin(MPIR_Watched *call)
{
    if (depth++ == 0)
        bytes_of_call = 0;
    call->comm_tally = call->comm ? tally_of_comm(call->comm) : NULL; /* it may free that */
    call->waited_before = MPID_seconds_waited();
    call->began = now();
}

void profile_end(const MPIR_Watched *call)
{
    if (--depth > 0) {
        add(tally(&by_call, call->name), 0, 0, 0);
        return;
    }
    double seconds = now() - call->began;
    double waited = MPID_seconds_waited() - call->waited_before;
    if (call->found && !*call->found) /* a poll that misses is a way to wait */
        waited = seconds;
    add(tally(&by_call, call->name), bytes_of_call, seconds, waited);
    if (call->comm_tally)
        add(call->comm_tally, bytes_of_call, seconds, waited);
}

static int ranks_per_column(void)
{
    return (MPIU_job.size + MOST_COLUMNS - 1) / MOST_COLUMNS;
}

void profile_traffic(const Watch_operation *operation)
{
    uint64_t read = 0, written = 0;
    for (int i = 0; i < operation->span_count; i++) {
        const Watch_span *span = &operation->spans[i];
        uint64_t bytes = (uint64_t)span->block.count * span->block.type->size;
        *(span->written ? &written : &read) += bytes;
        if (!span->to.exists || span->to.rank < 0 || span->to.rank >= operation->comm->remote_size)
            continue;
        sizes[bytes ? 64 - __builtin_clzll(bytes) : 0]++;
        int peer = MPIR_Comm_peer(operation->comm, span->to.rank);
        if (peer < MPIU_job.size) {
            bytes_to[peer / ranks_per_column()] += bytes;
            messages_to[peer / ranks_per_column()]++;
        }
    }
    bytes_of_call += MPIU_MAX(read, written);
}

/* ---- JSON. Times are whole nanoseconds, which no locale can spoil. */

static void write_numbers(FILE *json, const char *key, const uint64_t numbers[], int count)
{
    while (count > 0 && !numbers[count - 1])
        count--;
    fprintf(json, ",\"%s\":[", key);
    for (int i = 0; i < count; i++)
        fprintf(json, "%s%" PRIu64, i ? "," : "", numbers[i]);
    fputc(']', json);
}

static void write_tallies(FILE *json, const char *key, Tally **table)
{
    fprintf(json, ",\"%s\":[", key);
    Tally *each, *next;
    HASH_ITER(hh, *table, each, next)
    {
        fputc('[', json);
        json_string(json, each->name);
        fprintf(json, ",%" PRIu64 ",%" PRIu64 ",%.0f,%.0f]%s", each->calls, each->bytes,
                each->seconds * MPIU_SECOND, each->waited * MPIU_SECOND, next ? "," : "");
        HASH_DEL(*table, each);
        free(each);
    }
    fputc(']', json);
}

void profile_write(FILE *json)
{
    char host[256] = "";
    if (MPID_simulated)
        snprintf(host, sizeof host, "node %d", MPID_torus.sites[MPIU_job.rank].node);
    else
        gethostname(host, sizeof host - 1);
    fprintf(json, "{\"time\":%.0f,\"width\":%d,\"host\":", (now() - started) * MPIU_SECOND,
            ranks_per_column());
    json_string(json, host);
    write_tallies(json, "calls", &by_call);
    write_tallies(json, "comms", &by_comm);
    write_tallies(json, "protocols", &by_protocol);
    write_numbers(json, "bytes", bytes_to, MOST_COLUMNS);
    write_numbers(json, "messages", messages_to, MOST_COLUMNS);
    write_numbers(json, "sizes", sizes, SIZE_CLASSES);
    fputc('}', json);
}
