#include "launch/deadlock.h"

#include "launch/loop.h"
#include "launch/output.h"
#include "launch/picture.h"

#include <stdlib.h>
#include <string.h>

static const Job *job;
static void (*end_job)(void);
static MPIU_Standstill *records; /* by rank; NULL until the first comes */
static int settled;
static bool is_judging = true, is_suspect, is_certain;
static int doubts, patience;

void deadlock_start(const Job *given_job, void (*end)(void))
{
    job = given_job;
    end_job = end;
}

void deadlock_stop(void)
{
    is_judging = false;
}

char *deadlock_picture(void)
{
    return records ? picture_draw(job, records) : NULL;
}

static const char *reason_to_go_on(void)
{
    if (doubts & MPIU_DOUBT_THREADS)
        return "another thread may still call MPI";
    if (doubts & MPIU_DOUBT_OUTSIDE)
        return "a file, a port or another job may still end a wait";
    if (doubts & MPIU_DOUBT_NETWORK)
        return "data may still be on its way between nodes";
    if (doubts & MPIU_DOUBT_SESSIONS)
        return "a rank that has finalized may still open a session";
    return "DCMF_DEADLOCK is 1";
}

/* Once in a job: a program that is rightly still for so long is likely to be so again. */
static void warn(void)
{
    static bool has_warned;
    if (!is_judging || settled < job->size || !is_suspect || has_warned)
        return;
    has_warned = true;
    char *picture = deadlock_picture();
    char *what = doubts ? formatted("possible deadlock: no message has moved for %d s", patience)
                        : formatted("deadlock: no rank can go on");
    char *text = formatted("%s. The job runs on, since %s%s", what, reason_to_go_on(), picture);
    output_note(text);
    free(text);
    free(what);
    free(picture);
}

static void judge(void)
{
    static Timer warning = {.expired = warn};
    int action = MPIU_DEADLOCK_END;
    unsigned states = 0;
    uint64_t balance = 0;
    doubts = patience = 0;
    for (const MPIU_Standstill *record = records; record < records + job->size; record++) {
        states |= 1u << record->state;
        balance += record->balance;
        doubts |= record->doubts;
        patience = MPIU_MAX(patience, record->patience);
        if (record->state == MPIU_RANK_WAITS)
            action = MPIU_MIN(action, record->action);
    }
    if (!(states & 1u << MPIU_RANK_FINALIZED))
        doubts &= ~MPIU_DOUBT_SESSIONS;
    if (balance)
        doubts |= MPIU_DOUBT_NETWORK;

    is_suspect = states & 1u << MPIU_RANK_WAITS && action != MPIU_DEADLOCK_IGNORE;
    is_certain = is_suspect && !doubts && action == MPIU_DEADLOCK_END;
    if (is_certain)
        end_job();
    else
        timer_start(&warning, doubts ? patience * 1000 : 0);
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static void make_harmless(MPIU_Standstill *record)
{
    TERMINATE(record->call);
    TERMINATE(record->file);
    TERMINATE(record->collective.comm);
    TERMINATE(record->collective.details);
    TERMINATE(record->text);
    record->state = MPIU_MIN(record->state, MPIU_RANK_EXITED);
    record->is_settled = record->is_settled != 0;
    record->patience = MPIU_MIN(record->patience, RANKS_MAX);
    for (int i = 0; i < MPIU_STANDSTILL_PEERS; i++)
        if (record->peers[i] < 0 || record->peers[i] >= job->size)
            record->peers[i] = 0;
}

void deadlock_take_record(int rank, const char *data, size_t size)
{
    if (size != sizeof *records || is_certain)
        return;
    if (!records)
        records = allocate(job->size, sizeof *records);
    settled -= records[rank].is_settled;
    memcpy(&records[rank], data, size);
    make_harmless(&records[rank]);
    settled += records[rank].is_settled;
    if (is_judging && settled == job->size)
        judge();
}
