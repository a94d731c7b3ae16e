#include "adi/lifeline.h"

#include "adi/adi.h"
#include "adi/guest.h"
#include "adi/memory.h"
#include "adi/node.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/descriptor.h"
#include "util/settings.h"
#include "util/thread.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

enum {
    LOOK_MS = 100, /* between looks at a cut line, and before the first: the cause is told first */
    SECONDS_TO_TELL_OF_ABORT = 2,
    SECONDS_TO_ASK = 1
};

typedef struct {
    MPID_Process caller;
    enum {
        CALL_FOR_NOTHING,
        CALL_FOR_SEGMENT,
        CALL_TO_WATCH,
        CALL_ABOUT_LINK,
        CALL_TO_ABORT
    } purpose;
    int exit_status;
} Call;

struct Lifeline {
    Lifeline *next;
    uint64_t job;
    int holds, connections;
    bool is_meeting; /* the other job may count itself connected already */
    int watch;       /* the connection, or -1 */
    int64_t cut_at;  /* when it ended without a goodbye, or 0 */
    char door[MPI_MAX_PORT_NAME];
};

typedef struct Watcher {
    struct Watcher *next;
    int connection;
} Watcher;

/* Guards the lifelines. Only holders of the library's lock add or remove one. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Lifeline *lifelines;
static int disconnects; /* under way */

static MPIU_Door door;
static pthread_t thread;
static int events = -1, stop_bell = -1; /* an epoll and an eventfd, while the thread exists */
static Watcher *watchers;               /* the thread's */

static MPIU_Patience usual_patience(void)
{
    return (MPIU_Patience){.deadline = MPIU_deadline((double)MPIR_cvar.connect_time)};
}

static void listen_to(int descriptor)
{
    epoll_ctl(events, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){EPOLLIN, {.fd = descriptor}});
}

/* A forked child may hold the descriptor too, which would keep it in the set. */
static void hang_up(int descriptor)
{
    epoll_ctl(events, EPOLL_CTL_DEL, descriptor, NULL);
    close(descriptor);
}

static int call_door(const char *address, Call call, MPIU_Patience patience, int *connection)
{
    call.caller = MPID_process_of(MPIU_job.rank);
    MPIR_TRY(MPIU_door_call(address, patience, connection));
    if (MPIU_swap(*connection, &call, sizeof call, NULL, 0, patience))
        return MPI_SUCCESS;
    int err = MPIR_Error(MPI_ERR_OTHER, "lost a process of the other job: %s", strerror(errno));
    close(*connection);
    return err;
}

/* ---- Ending together */

void MPID_abort_connected_jobs(int exit_status)
{
    static atomic_bool has_told;
    if (atomic_exchange(&has_told, true))
        return;
    pthread_mutex_lock(&mutex);
    MPIU_Patience patience = {.deadline = MPIU_deadline(SECONDS_TO_TELL_OF_ABORT)};
    Call call = {.purpose = CALL_TO_ABORT, .exit_status = exit_status};
    for (const Lifeline *each = lifelines; each; each = each->next) {
        int connection;
        if (each->connections && !each->cut_at &&
            call_door(each->door, call, patience, &connection) == MPI_SUCCESS)
            close(connection);
    }
    pthread_mutex_unlock(&mutex);
}

/* With the mutex held. */
[[noreturn]] static void follow(Lifeline *lifeline, const char *fate, int exit_status)
{
    fprintf(stderr, "Meridian MPI: rank %d ends its job, since a connected job has %s\n",
            MPIU_job.rank, fate);
    lifeline->connections = 0;
    pthread_mutex_unlock(&mutex);
    MPID_abort_connected_jobs(exit_status);
    MPIU_pmi_abort(exit_status);
}

static Lifeline *find(uint64_t job)
{
    Lifeline *lifeline;
    LL_SEARCH_SCALAR(lifelines, lifeline, job, job);
    return lifeline;
}

/* Gives the milliseconds until the next look, or -1. The other job may have failed right after a
 * disconnect or a connect that this process has yet to return from. */
static int look_at_cut_lines(void)
{
    int next_look = -1;
    pthread_mutex_lock(&mutex);
    int64_t grace =
        disconnects ? MPIR_cvar.connect_time * MPIU_SECOND : (int64_t)LOOK_MS * MPIU_MILLISECOND;
    for (Lifeline *each = lifelines; each; each = each->next) {
        if (!each->cut_at)
            continue;
        if (each->connections && MPIU_now() - each->cut_at >= grace)
            follow(each, "failed", 1);
        next_look = LOOK_MS;
    }
    pthread_mutex_unlock(&mutex);
    return next_look;
}

/* ---- The thread */

static void take_call(int listener)
{
    int connection = MPIU_door_admit(&door, listener, usual_patience());
    if (connection < 0) {
        if (errno == EMFILE || errno == ENFILE)
            poll(NULL, 0, 10); /* the caller still waits, and would keep this thread spinning */
        return;
    }
    Call call;
    if (!MPIU_swap(connection, NULL, 0, &call, sizeof call, usual_patience()))
        call.purpose = CALL_FOR_NOTHING;

    if (call.purpose == CALL_TO_WATCH) {
        Watcher *watcher = MPID_allocate(sizeof *watcher, "a lifeline");
        *watcher = (Watcher){watchers, connection};
        watchers = watcher;
        listen_to(connection);
        return;
    }
    if (call.purpose == CALL_FOR_SEGMENT && listener == door.listeners[0])
        MPIU_send_descriptor(connection, "", 1, segment_descriptor());
    if (call.purpose == CALL_ABOUT_LINK)
        send(connection, &(char){guest_has_link(call.caller)}, 1, MSG_NOSIGNAL);
    close(connection);

    pthread_mutex_lock(&mutex);
    Lifeline *lifeline = call.purpose == CALL_TO_ABORT ? find(call.caller.job) : NULL;
    if (lifeline && (lifeline->connections || lifeline->is_meeting))
        follow(lifeline, "aborted", call.exit_status);
    pthread_mutex_unlock(&mutex);
}

static void dismiss(Watcher *watcher)
{
    send(watcher->connection, "", 1, MSG_NOSIGNAL);
    hang_up(watcher->connection);
    LL_DELETE(watchers, watcher);
    free(watcher);
}

/* The descriptor may have been closed since, and its number be another's by now. */
static void take_news(int descriptor)
{
    Watcher *watcher;
    LL_SEARCH_SCALAR(watchers, watcher, connection, descriptor);
    if (watcher) {
        dismiss(watcher);
        return;
    }
    pthread_mutex_lock(&mutex);
    Lifeline *lifeline;
    LL_SEARCH_SCALAR(lifelines, lifeline, watch, descriptor);
    char goodbye;
    ssize_t got = lifeline ? recv(descriptor, &goodbye, 1, MSG_DONTWAIT) : 0;
    if (lifeline && (got >= 0 || errno != EAGAIN)) {
        hang_up(descriptor);
        lifeline->watch = -1;
        lifeline->cut_at = got > 0 ? 0 : MPIU_now();
    }
    pthread_mutex_unlock(&mutex);
}

static bool is_listener(int descriptor)
{
    pthread_mutex_lock(&mutex);
    bool found = descriptor == door.listeners[0] || descriptor == door.listeners[1];
    pthread_mutex_unlock(&mutex);
    return found;
}

static void *serve(void *unused)
{
    for (struct epoll_event event;;) {
        if (epoll_wait(events, &event, 1, look_at_cut_lines()) != 1)
            continue;
        if (event.data.fd == stop_bell)
            return unused;
        if (is_listener(event.data.fd))
            take_call(event.data.fd);
        else
            take_news(event.data.fd);
    }
}

static void close_all(void)
{
    MPIU_door_close(&door);
    close(events);
    close(stop_bell);
    events = stop_bell = -1;
}

static int start_thread(void)
{
    MPIR_TRY(MPIU_door_open(&door));
    MPID_lock_expect_thread();
    events = epoll_create1(EPOLL_CLOEXEC);
    stop_bell = eventfd(0, EFD_CLOEXEC);
    int failure =
        events < 0 || stop_bell < 0 ? errno : MPIU_thread_start(&thread, "mpi-door", serve, NULL);
    if (failure) {
        close_all();
        return MPIR_Error(MPI_ERR_OTHER, "cannot start a thread to serve other jobs: %s",
                          strerror(failure));
    }
    listen_to(stop_bell);
    listen_to(door.listeners[0]);
    return MPI_SUCCESS;
}

int lifelines_start(bool for_other_machines)
{
    if (!lifelines_have_thread())
        MPIR_TRY(start_thread());
    if (!for_other_machines || door.listeners[1] >= 0)
        return MPI_SUCCESS;
    pthread_mutex_lock(&mutex);
    int err = MPIU_door_open_to_network(&door);
    pthread_mutex_unlock(&mutex);
    if (!err)
        listen_to(door.listeners[1]);
    return err;
}

const MPIU_Door *lifelines_door(void)
{
    return &door;
}

bool lifelines_have_thread(void)
{
    return events >= 0;
}

static void untie(Lifeline *lifeline)
{
    if (lifeline->watch >= 0)
        hang_up(lifeline->watch);
    lifeline->watch = -1;
}

void lifelines_stop(void)
{
    if (!lifelines_have_thread())
        return;
    eventfd_write(stop_bell, 1);
    pthread_join(thread, NULL);
    while (watchers)
        dismiss(watchers);
    for (Lifeline *each = lifelines; each; each = each->next)
        untie(each);
    close_all();
}

/* ---- Calling other doors */

int lifelines_fetch_segment(const char *address, Segment *segment)
{
    int connection;
    MPIR_TRY(
        call_door(address, (Call){.purpose = CALL_FOR_SEGMENT}, usual_patience(), &connection));
    MPIU_await(&(struct pollfd){connection, POLLIN, 0}, 1, usual_patience());
    int err = segment_receive(connection, segment);
    close(connection);
    return err;
}

int lifelines_find_source(const char *address, struct sockaddr_storage *source)
{
    int connection;
    MPIR_TRY(call_door(address, (Call){0}, usual_patience(), &connection));
    getsockname(connection, (struct sockaddr *)source, &(socklen_t){sizeof *source});
    close(connection);
    return MPI_SUCCESS;
}

bool lifelines_link_is_gone(const char *address)
{
    MPIU_Patience patience = {.deadline = MPIU_deadline(SECONDS_TO_ASK)};
    int connection;
    if (call_door(address, (Call){.purpose = CALL_ABOUT_LINK}, patience, &connection))
        return errno == ECONNREFUSED;
    char has_link;
    bool has_answered = MPIU_swap(connection, nullptr, 0, &has_link, 1, patience);
    close(connection);
    return has_answered && !has_link;
}

/* ---- Lifelines */

Lifeline *lifeline_hold(uint64_t job)
{
    pthread_mutex_lock(&mutex);
    Lifeline *lifeline = find(job);
    if (!lifeline) {
        lifeline = MPID_allocate(sizeof *lifeline, "a lifeline");
        *lifeline = (Lifeline){.next = lifelines, .job = job, .watch = -1};
        lifelines = lifeline;
    }
    lifeline->holds++;
    pthread_mutex_unlock(&mutex);
    return lifeline;
}

void lifeline_release(Lifeline *lifeline)
{
    pthread_mutex_lock(&mutex);
    if (--lifeline->holds == 0) {
        untie(lifeline);
        LL_DELETE(lifelines, lifeline);
        free(lifeline);
    }
    pthread_mutex_unlock(&mutex);
}

int lifeline_tie(Lifeline *lifeline, const char *address, bool watches)
{
    pthread_mutex_lock(&mutex);
    bool is_tied = lifeline->watch >= 0;
    lifeline->is_meeting = true;
    if (!is_tied)
        memcpy(lifeline->door, address, sizeof lifeline->door);
    pthread_mutex_unlock(&mutex);
    if (is_tied || !watches)
        return MPI_SUCCESS;

    int connection;
    MPIR_TRY(call_door(address, (Call){.purpose = CALL_TO_WATCH}, usual_patience(), &connection));
    pthread_mutex_lock(&mutex);
    lifeline->watch = connection;
    pthread_mutex_unlock(&mutex);
    listen_to(connection);
    return MPI_SUCCESS;
}

void lifeline_count_connection(Lifeline *lifeline, int change)
{
    pthread_mutex_lock(&mutex);
    lifeline->connections += change;
    lifeline->is_meeting &= change < 0;
    pthread_mutex_unlock(&mutex);
}

void MPID_count_disconnect(int change)
{
    pthread_mutex_lock(&mutex);
    disconnects += change;
    pthread_mutex_unlock(&mutex);
}
