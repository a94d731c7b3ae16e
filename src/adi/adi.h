/* adi.h - the only door to the device, which moves tagged byte streams between processes.
 *
 * Processes are named by local peer index; those of this job have their rank in it as index.
 * Messages from one peer that fit the same receive are matched in the order they were started.
 * Everything here needs the lock. Nothing fails: the device ends the job if memory runs out.
 */
#pragma once

#include "adi/lock.h"
#include "adi/meet.h"
#include "adi/request.h"
#include "adi/shm/lockbox.h"
#include "adi/shm/sharing.h"
#include "adi/simulated.h"
#include "util/torus.h"

/* For the messages of --check and --profile, which reports and predictions leave out. It is among
 * the predefined ids that communicators leave free. */
enum {
    MPID_CONTEXT_WATCH = 1 << 12
};

/* Joins the job, or resumes after MPID_leave: peers and messages last as long as the process. */
int MPID_init(void);

/* Afterwards the process may exit. In a job of several nodes the first call waits for all ranks. */
void MPID_leave(void);

/* The process has begun to exit, perhaps without leaving. Needs no lock. */
void MPID_exiting(void);

/* ---- Peers */

/* Peers share memory exactly if their nodes are equal. */
int MPID_peer_node(int peer);

/* Where the job's ranks lie on the torus. */
MPIU_EXTERN MPIU_Torus MPID_torus;

/* Whether some node of the job has more ranks than CPUs. The same on every rank. */
bool MPID_job_is_crowded(void);

/* A context id that no process has used or will mint. Its low MPID_CONTEXT_FREE_BITS are 0, for
 * the caller to tell kinds of traffic apart. Ids below 1 << 16 are left for predefined uses. */
uint64_t MPID_context_mint(void);

enum {
    MPID_HAULED_BYTES = 3 << 20, /* within a node, longer messages are copied only once */
    MPID_CONTEXT_FREE_BITS = 2,
    MPID_ANY_PEER = -1
};

/* ---- Sending */

/* Sends a message of up to a few KiB at once, with no request, or does nothing and gives false. */
MPIU_INLINE bool MPID_send_now(int peer, MPID_Envelope envelope, MPIU_Buffer buffer);

/* The same for a few bytes to a peer that has given this process a ring. Calls nothing. */
MPIU_INLINE bool MPID_send_short(int peer, MPID_Envelope envelope, MPIU_Buffer buffer);

/* A synchronous send is not done until its receive has started. */
void MPID_send_start(MPID_Request *request, int peer, MPID_Envelope envelope,
                     const MPIU_Buffer *buffer, bool synchronous);

/* Blocks. */
MPIU_INLINE void MPID_send(int peer, MPID_Envelope envelope, MPIU_Buffer buffer, bool synchronous);

/* ---- Receiving */

MPIU_INLINE void MPID_recv_start(MPID_Request *request, MPID_Envelope pattern, MPIU_Buffer buffer);

/* Blocks. `peer` is the pattern's source, or MPID_ANY_PEER: knowing it, the device can take the
 * message straight from that peer's ring, with no request and no matching. */
MPIU_INLINE MPID_Status MPID_recv(int peer, MPID_Envelope pattern, MPIU_Buffer buffer);

/* The first arrived message that fits, or NULL. Makes no progress. */
MPID_Message *MPID_probe(MPID_Envelope pattern, MPID_Status *status);

/* Hides a probed message from all matching. It must then be passed to MPID_recv_claimed. */
void MPID_claim(MPID_Message *message);
void MPID_recv_claimed(MPID_Request *request, MPID_Message *message, const MPIU_Buffer *buffer);

/* The request becomes done, with `cancelled` set unless it had been matched. */
void MPID_cancel(MPID_Request *request);

/* Drops the arrived messages of a context that nobody will receive on again. */
void MPID_context_retire(uint64_t context);

/* Waits until the answers that senders are waiting for have left, so that the process may exit. */
void MPID_send_answers(void);

/* Since the process began. Matches in arrival order are not counted, and so cost nothing. */
typedef struct {
    uint64_t unexpected, waiting, most_unexpected;
    uint64_t messages_passed, receives_passed; /* by searches */
} MPID_Queue_statistics;

MPID_Queue_statistics MPID_queue_statistics(void);

/* If set, is told of each unexpected message, on any thread. It may call only MPID_defer and
 * MPID_queue_statistics. */
MPIU_EXTERN void (*MPID_on_unexpected)(MPID_Status message);

/* ---- Calls: single packets that their receiver acts on as they arrive, even while it computes.
 * They need no credit. Those to one peer keep their order. */

typedef struct {
    MPID_Envelope envelope; /* its context names the listener; all the rest is the caller's */
    uint64_t amount;
    uint32_t numbers[2];
} MPID_Call;

/* The most data that a call to the peer can carry. */
size_t MPID_call_room(int peer);

/* Blocks until there is room for it. One that `may_linger` can wait for the next poll, to share its
 * way with others. */
void MPID_call(int peer, MPID_Call call, const MPIU_Buffer *data, bool may_linger);

/* Call with 1 when this process begins to depend on the peer's acting on a call, and then with -1.
 * Meanwhile its waits wake the helper of a peer that computes. */
void MPID_expect_answer(int peer, int change);

typedef struct MPID_Listener {
    /* Runs inside the device, on any thread. It may start receives, and call MPID_answer. */
    void (*hear)(struct MPID_Listener *listener, int peer, const MPID_Call *call, MPIU_Buffer data);
} MPID_Listener;

/* With NULL, calls on the context are dropped again. */
void MPID_listen(uint64_t context, MPID_Listener *listener);

/* MPID_send_start for a listener, and for the `on_done` of a receive that it has started. */
void MPID_answer(MPID_Request *request, int peer, MPID_Envelope envelope,
                 const MPIU_Buffer *buffer);

/* ---- Progress */

/* Work for the next poll. A task may start sends and receives and release the lock. */
typedef struct MPID_Task {
    void (*run)(struct MPID_Task *task);
    struct MPID_Task *next;
    bool queued;
} MPID_Task;

/* Does nothing if the task is queued already. */
void MPID_defer(MPID_Task *task);

/* For a running task that watches memory and has found no change: it runs again in the next poll,
 * and this run does not count as something that happened. */
void MPID_retry(MPID_Task *task);

/* Moves what can be moved and runs the tasks, without blocking. True if anything happened. */
bool MPID_poll(void);

/* For calls like MPI_Test that found nothing: gives way to other processes if that goes on. */
void MPID_poll_missed(void);

/* Wakes this process's sleeping threads, after a change that no packet caused. */
void MPID_wake_threads(void);

/* The library's one wait loop. Each turn polls, then spins, yields or sleeps without the lock:
 *     for (MPID_Waiter waiter = {0}; !condition;)
 *         MPID_wait_turn(&waiter);
 */
typedef struct {
    const void *subject;          /* for reports; may be NULL */
    int64_t idle_since, idle_for; /* nanoseconds */
    uint32_t doorbell;            /* its value once the waiter has said that it will sleep */
    bool has_slept;               /* since then */
    bool keeps_cpu;               /* the caller knows that no rank on this CPU could go on */
    uint8_t idle_turns;
    uint8_t subject_kind; /* any but a request must be set before each turn that may sleep */
} MPID_Waiter;

enum {
    MPID_SUBJECT_REQUEST,
    MPID_SUBJECT_PATTERN, /* an MPID_Envelope */
    MPID_SUBJECT_MEMBER,  /* of a lockbox */
    MPID_SUBJECT_LOCK     /* an MPID_Envelope with a window's context and a member as its source */
};

/* A job whose ranks all sleep in that loop is deadlocked. So call this with 1 while something other
 * than those ranks may end a wait, such as a file, a port or another job; and then with -1. */
void MPID_expect_outside(int change);

void MPID_wait_turn(MPID_Waiter *waiter);

MPIU_INLINE void MPID_wait(const MPID_Request *request)
{
    if (request->done)
        return;
    for (MPID_Waiter waiter = {.subject = request}; !request->done;)
        MPID_wait_turn(&waiter);
}

#include "adi/fast_path.h"
