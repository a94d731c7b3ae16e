#include "adi/standstill.h"

#include "adi/lifeline.h"
#include "adi/node.h"
#include "adi/ticket.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/settings.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PERIOD = MPIU_STANDSTILL_PERIOD_MS * MPIU_MILLISECOND,
    NEARLY_A_PERIOD = PERIOD / 10 * 9,
    MOST_SLEEPERS = 256 /* further ones count as threads that may still act */
};

/* A thread that has waited from `began` on. It looked in vain between `checked` and `seen`. */
typedef struct {
    const void *thread;
    int64_t began, checked, seen;
    uint32_t doorbell;
} Sleeper;

/* While this stays the same, the process stands still. */
typedef struct {
    int64_t doorbell, sleepers, threads, last_began, doubts;
    uint64_t balance;
} Observation;

static const MPID_Narrator *narrator;
static Sleeper sleepers[MOST_SLEEPERS];
static __thread int64_t began;
static __thread unsigned naps;
static int64_t began_leaving;
static int outside;

static Observation observed;
static MPIU_Standstill told; /* its state is MPIU_RANK_RUNS once it has been taken back */

void MPID_standstill_narrate(const MPID_Narrator *given)
{
    narrator = given;
}

void MPID_expect_outside(int change)
{
    outside += change;
}

/* ---- What is unfinished */

static void (*visitor)(const MPID_Open *open);

static void visit_receive(const MPID_Request *request)
{
    visitor(&(MPID_Open){MPID_OPEN_RECEIVE, request->envelope, MPID_ANY_PEER, 0, request});
}

static void visit_send(const MPID_Request *request)
{
    visitor(&(MPID_Open){MPID_OPEN_SEND, request->envelope, request->peer->index, request->bytes,
                         request});
}

static void visit_if_unanswered(const MPID_Request *request)
{
    if (request->stage == MPID_STAGE_AWAITING || request->stage == MPID_STAGE_CANCELLING)
        visit_send(request);
}

void MPID_visit_open(void (*visit)(const MPID_Open *open))
{
    visitor = visit;
    match_visit_receives(visit_receive);
    ticket_visit(visit_if_unanswered);
    for (MPID_Link *each = MPID_backlogged.next; each != &MPID_backlogged; each = each->next) {
        MPID_Link *backlog = &MPIU_CONTAINER(each, MPID_Peer, backlogged)->backlog;
        for (MPID_Link *link = backlog->next; link != backlog; link = link->next)
            if (request_of(link)->envelope.context)
                visit_send(request_of(link));
    }
    const MPID_Link *all = &MPID_queues.unexpected;
    for (MPID_Link *link = all->next; link != all; link = link->next) {
        const MPID_Message *message = MPIU_CONTAINER(link, MPID_Message, link);
        visit(&(MPID_Open){MPID_OPEN_MESSAGE, message->envelope, message->peer->index,
                           message->bytes, NULL});
    }
}

/* ---- Observing */

/* 0 if unknown. */
static long count_program_threads(void)
{
    static const char field[] = "Threads:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return 0;
    long threads = 0;
    for (char line[256]; !threads && fgets(line, sizeof line, status);)
        if (strncmp(line, field, strlen(field)) == 0)
            threads = strtol(line + strlen(field), NULL, 10) - MPID_helper_is_running() -
                      lifelines_have_thread();
    fclose(status);
    return threads;
}

/* Mixed, so that frames on different channels do not cancel out. */
static uint64_t weight_of_channel(int from, int to)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t weight = ((uint64_t)from << 32 | (uint32_t)to) * golden;
    weight = (weight ^ weight >> 32) * golden;
    return (weight ^ weight >> 29) | 1;
}

static uint64_t balance_of_frames(void)
{
    uint64_t balance = 0;
    for (int rank = 0; MPID_placement.many_nodes && rank < MPIU_job.size; rank++) {
        const MPID_Peer *peer = MPID_peers[rank];
        if (peer && peer->is_remote)
            balance += peer->ofi.frames_sent * weight_of_channel(MPIU_job.rank, rank) -
                       peer->ofi.frames_received * weight_of_channel(rank, MPIU_job.rank);
    }
    return balance;
}

static bool is_asleep(const Sleeper *sleeper, uint32_t doorbell, int64_t now)
{
    return sleeper->doorbell == doorbell && now - sleeper->seen < 2 * (int64_t)PERIOD;
}

/* Gives the earliest time that a sleeper last checked. */
static int64_t observe(uint32_t doorbell, int64_t now, Observation *observation)
{
    int64_t checked = now;
    *observation = (Observation){
        .doorbell = doorbell, .threads = count_program_threads(), .balance = balance_of_frames()};
    for (const Sleeper *each = sleepers; each < sleepers + MOST_SLEEPERS; each++) {
        if (is_asleep(each, doorbell, now)) {
            observation->sleepers++;
            observation->last_began = MPIU_MAX(observation->last_began, each->began);
            checked = MPIU_MIN(checked, each->checked);
        }
    }
    if (outside)
        observation->doubts |= MPIU_DOUBT_OUTSIDE;
    if (ofi_is_sending() || ofi_has_direct_transfers())
        observation->doubts |= MPIU_DOUBT_NETWORK;
    return checked;
}

/* ---- Telling */

/* The calling thread's entry, which is new for a new wait. NULL if there is no room. */
static Sleeper *find_sleeper(int64_t wait_began, uint32_t doorbell, int64_t now)
{
    Sleeper *own = NULL;
    for (Sleeper *each = sleepers; each < sleepers + MOST_SLEEPERS; each++)
        if (each->thread == __builtin_thread_pointer() || (!own && !is_asleep(each, doorbell, now)))
            own = each;
    if (own && (own->thread != __builtin_thread_pointer() || own->began != wait_began ||
                own->doorbell != doorbell))
        *own = (Sleeper){__builtin_thread_pointer(), wait_began, 0, wait_began, doorbell};
    return own;
}

/* Notes that the calling thread has looked in vain. True if it is now to speak for the process. */
static bool check_in(int64_t wait_began, uint32_t doorbell, int64_t now)
{
    Sleeper *own = find_sleeper(wait_began, doorbell, now), *first = sleepers;
    if (!own || now - own->seen < NEARLY_A_PERIOD)
        return false;
    own->checked = own->seen;
    own->seen = now;
    while (!is_asleep(first, doorbell, now))
        first++;
    return first == own;
}

static void write_record(const MPID_Waiter *waiter, MPIU_Standstill *record)
{
    *record = (MPIU_Standstill){.state = waiter ? MPIU_RANK_WAITS : MPIU_RANK_LINGERS,
                                .action = (uint8_t)MPIR_cvar.deadlock,
                                .patience = (int32_t)MPIR_cvar.deadlock_patience};
    if (waiter) {
        MPID_unlock(); /* it takes the loader's lock, whose holder may be calling MPI */
        narrator->find_call(record);
        MPID_lock();
        narrator->describe(waiter, record);
    }
}

/* `waiter` is NULL for the helper. */
static void tell(const MPID_Waiter *waiter, uint32_t doorbell, int64_t now)
{
    Observation observation;
    int64_t checked = observe(doorbell, now, &observation);
    if (memcmp(&observation, &observed, sizeof observed) != 0 || told.state == MPIU_RANK_RUNS) {
        MPIU_Standstill record;
        int64_t since = MPIU_now();
        write_record(waiter, &record);
        if (observation.sleepers == observation.threads)
            record.doubts &= ~MPIU_DOUBT_THREADS;
        record.doubts |= observation.doubts;
        record.balance = observation.balance;
        record.since = since;
        observed = observation;
        told = record;
    }
    told.checked = checked;
    if (atomic_load(&shm_receiver.inbox->doorbell) != doorbell)
        return;

    if (MPIU_pmi_takes_standstills())
        MPIU_pmi_tell_standstill(&told);
    else if (told.since < checked && !told.doubts && told.action == MPIU_DEADLOCK_END)
        MPIR_fatal("deadlock: the job's only rank is blocked in %s", told.call);
}

static void look_in_vain(const MPID_Waiter *waiter, int64_t wait_began, uint32_t doorbell)
{
    int64_t now = MPIU_now();
    if (now - wait_began >= NEARLY_A_PERIOD && narrator &&
        (MPIU_pmi_takes_standstills() || (waiter && MPIU_job.size == 1)) &&
        check_in(wait_began, doorbell, now))
        tell(waiter, doorbell, now);
}

void standstill_begin(void)
{
    began = MPIU_now();
    naps = 0;
}

/* A waiter that takes only first sleeps is trying a lock, and its first tries hold back. */
void standstill_continue(const MPID_Waiter *waiter)
{
    enum {
        TIMID_NAPS = 64
    };
    if (waiter->has_slept || ++naps > TIMID_NAPS)
        look_in_vain(waiter, began, waiter->doorbell);
}

void standstill_end(void)
{
    if (told.state != MPIU_RANK_RUNS && MPIU_pmi_takes_standstills())
        MPIU_pmi_tell_standstill(NULL);
    told.state = MPIU_RANK_RUNS;
}

void MPID_standstill_leaving(bool begins)
{
    began_leaving = begins ? MPIU_now() : 0;
}

void standstill_stand_in(void)
{
    if (began_leaving)
        look_in_vain(NULL, began_leaving, doorbell_arm(&shm_receiver.inbox->doorbell));
}
