/* report.c - one record for each distinct choice, in the order of their first use. */
#include "coll/report.h"

#include "adi/adi.h"
#include "coll/cache.h"
#include "coll/memory.h"
#include "pmi/pmi.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <utlist.h>

const char *const coll_kind_names[COLL_KINDS] = {[COLL_BARRIER] = "barrier",
                                                 [COLL_BCAST] = "bcast",
                                                 [COLL_BCAST_TO_ALL] = "internal_bcast",
                                                 [COLL_GATHER] = "gather",
                                                 [COLL_GATHERV] = "gatherv",
                                                 [COLL_SCATTER] = "scatter",
                                                 [COLL_SCATTERV] = "scatterv",
                                                 [COLL_ALLGATHER] = "allgather",
                                                 [COLL_ALLGATHERV] = "allgatherv",
                                                 [COLL_ALLTOALL] = "alltoall",
                                                 [COLL_ALLTOALLV] = "alltoallv",
                                                 [COLL_ALLTOALLW] = "alltoallw",
                                                 [COLL_REDUCE] = "reduce",
                                                 [COLL_ALLREDUCE] = "allreduce",
                                                 [COLL_REDUCE_SCATTER] = "reduce_scatter",
                                                 [COLL_REDUCE_SCATTER_BLOCK] =
                                                     "reduce_scatter_block",
                                                 [COLL_SCAN] = "scan",
                                                 [COLL_EXSCAN] = "exscan",
                                                 [COLL_NEIGHBOR_ALLGATHER] = "neighbor_allgather",
                                                 [COLL_NEIGHBOR_ALLGATHERV] = "neighbor_allgatherv",
                                                 [COLL_NEIGHBOR_ALLTOALL] = "neighbor_alltoall",
                                                 [COLL_NEIGHBOR_ALLTOALLV] = "neighbor_alltoallv",
                                                 [COLL_NEIGHBOR_ALLTOALLW] = "neighbor_alltoallw"};

typedef struct Record {
    Coll_kind kind;
    const Coll_protocol *protocol;
    const char *reason;
    uint64_t calls, bytes, nanoseconds;
    struct Record *next;
} Record;

static Record *choices, *counts;
static Coll_watcher *watchers;
bool coll_is_counted;

static Record *find(Record *records, const Record *like)
{
    while (records && (records->kind != like->kind || records->protocol != like->protocol ||
                       records->reason != like->reason))
        records = records->next;
    return records;
}

static Record *add(Record **records, const Record *like)
{
    Record *record = malloc(sizeof *record);
    if (record) {
        *record = *like;
        LL_APPEND(*records, record);
    }
    return record;
}

void coll_report_run(const Coll_schedule *schedule)
{
    const Coll_problem *problem = &schedule->problem;
    Record made = {problem->kind, schedule->protocol, .reason = schedule->reason};
    if (!MPIR_cvar.verbose || problem->shape.rank != 0 || find(choices, &made))
        return;
    add(&choices, &made);

    char why[256] = "";
    if (schedule->refused)
        snprintf(why, sizeof why, ", because %s needs %s", MPIR_protocol_names[schedule->refused],
                 schedule->reason);
    fprintf(stderr, "DCMF: %s on %d ranks uses %s%s\n", coll_kind_names[problem->kind],
            problem->shape.size, schedule->protocol->name, why);
}

void coll_report_begin(void)
{
    coll_is_counted = MPIR_cvar.statistics || watchers;
}

void coll_watch(Coll_watcher *watcher)
{
    for (const Coll_watcher *known = watchers; known; known = known->next)
        if (known == watcher)
            return;
    LL_PREPEND(watchers, watcher);
    coll_is_counted = true;
    coll_cache_clear(); /* its schedules may take shortcuts */
}

int64_t coll_report_time(void)
{
    return MPID_simulated ? 1 + llround(MPID_simulated_time(false) * MPIU_SECOND) : MPIU_now();
}

void coll_count_call(const Coll_problem *problem, const Coll_protocol *protocol, size_t bytes,
                     int64_t began)
{
    if (!began)
        return;
    int64_t nanoseconds = coll_report_time() - began;
    for (const Coll_watcher *watcher = watchers; watcher; watcher = watcher->next)
        watcher->see(problem->kind, protocol->name, bytes, nanoseconds);

    Record made = {problem->kind, .protocol = protocol};
    Record *record = find(counts, &made);
    if (!record && !(record = add(&counts, &made)))
        return;
    record->calls++;
    record->bytes += bytes;
    record->nanoseconds += nanoseconds;
}

static void forget(Record **records)
{
    for (Record *next; *records; *records = next) {
        next = (*records)->next;
        free(*records);
    }
}

static void print_statistics(int rank)
{
    for (const Record *record = counts; record; record = record->next)
        fprintf(stderr, "DCMF: rank %d: %s by %s: %" PRIu64 " calls, %" PRIu64 " bytes, %.6f s\n",
                rank, coll_kind_names[record->kind], record->protocol->name, record->calls,
                record->bytes, (double)record->nanoseconds / 1e9);
    fprintf(stderr,
            "DCMF: rank %d: bytes kept: %zu for allreduce, %zu for reduce, %zu for alltoall\n",
            rank, coll_memory_kept(COLL_ALLREDUCE), coll_memory_kept(COLL_REDUCE),
            coll_memory_kept(COLL_ALLTOALLV));

    MPID_Queue_statistics queues = MPID_queue_statistics();
    fprintf(stderr,
            "DCMF: rank %d: queues: %" PRIu64 " unexpected messages, at most %" PRIu64
            " at once; searches passed over %" PRIu64 " messages and %" PRIu64 " receives\n",
            rank, queues.unexpected, queues.most_unexpected, queues.messages_passed,
            queues.receives_passed);
}

void coll_report_finish(void)
{
    if (MPIR_cvar.statistics)
        print_statistics(MPIU_job.rank);
    forget(&choices);
    forget(&counts);
}
