/* runtime.c - starting and ending the library, in the world model and for sessions. */
#include "mpir/runtime.h"

#include "adi/standstill.h"
#include "coll/coll.h"
#include "mpir/diagnose.h"
#include "mpir/dynamic.h"
#include "mpir/env.h"
#include "mpir/file.h"
#include "mpir/pt2pt.h"
#include "mpir/watch.h"
#include "pmi/pmi.h"
#include "pmi/wire.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum {
    WORLD_NOT_STARTED,
    WORLD_RUNNING,
    WORLD_ENDED
} World_state;

/* Atomic, since any thread may ask at any time, without the lock. */
static _Atomic World_state world;
static atomic_int users;

static int thread_level = MPI_THREAD_MULTIPLE;
static pthread_t main_thread;
static pid_t process;
static bool in_job;
static atomic_bool exiting;

bool MPIR_runtime_active(void)
{
    return users > 0;
}

bool MPIR_runtime_has_started(void)
{
    return process != 0;
}

static void leave_job_if_idle(void)
{
    if (!users && in_job) {
        in_job = false;
        MPID_standstill_leaving(true);
        MPIR_watch_finish();
        MPID_leave();
        MPID_standstill_leaving(false);
    }
}

/* A program of sessions may always open another, so it leaves the job only when it exits. */
static void at_exit(void)
{
    if (process != getpid())
        return;
    exiting = true;
    MPID_exiting();
    if (!users) {
        MPID_lock();
        leave_job_if_idle();
        MPID_unlock();
    }
}

/* mpi4py and Fortran make temporaries for each message, which malloc would give back to the kernel
 * and fault in again. Freeing a larger block raises its thresholds, unless the user has set them:
 * see mallopt(3). */
static void let_malloc_keep_temporaries(void)
{
    void *volatile block = malloc(4 << 20);
    free(block);
}

static int start_modules(void)
{
    MPIR_TRY(MPID_init());
    in_job = true;
    MPIR_diagnose_init();
    if (!process)
        atexit(at_exit);
    process = getpid();
    main_thread = pthread_self();
    MPIR_TRY(MPIR_request_init());
    MPIR_TRY(MPIR_datatype_init());
    MPIR_TRY(MPIR_coll_init());
    let_malloc_keep_temporaries();
    return MPIR_comm_init();
}

static void end_modules(void)
{
    MPIR_watch_report_leaks();
    MPIR_dynamic_finalize();
    MPIR_file_finalize();
    MPIR_coll_finalize();
    MPIR_datatype_finalize();
    MPIR_env_finalize();
}

static int acquire(void)
{
    if (!users)
        MPIR_TRY(start_modules());
    users++;
    MPIR_watch_init();
    return MPI_SUCCESS;
}

int MPIR_runtime_acquire(void)
{
    MPIR_diagnose_expect_sessions();
    return acquire();
}

void MPIR_runtime_release(void)
{
    /* This may wait, and another thread may open a session meanwhile. */
    if (users == 1)
        MPIR_Bsend_buffer_close(&MPIR_process_send_buffer);
    if (users == 1)
        end_modules();
    users--;
    if (exiting)
        leave_job_if_idle();
}

int MPIR_Init_thread(int *argc [[maybe_unused]], char ***argv [[maybe_unused]], int required,
                     int *provided)
{
    if (world != WORLD_NOT_STARTED)
        return MPIR_Error(MPI_ERR_OTHER, "MPI has been %s already",
                          world == WORLD_RUNNING ? "initialized" : "finalized");
    MPIR_TRY(acquire());
    int err = MPIR_comm_world_start();
    if (err) {
        MPIR_runtime_release();
        return err;
    }
    main_thread = pthread_self();
    thread_level = MPIU_MIN(MPIU_MAX(required, MPI_THREAD_SINGLE), MPI_THREAD_MULTIPLE);
    if (thread_level == MPI_THREAD_MULTIPLE)
        MPIR_diagnose_expect_threads();
    if (provided)
        *provided = thread_level;
    world = WORLD_RUNNING;
    return MPIR_dynamic_meet_parent();
}

int MPIR_Init(int *argc, char ***argv)
{
    return MPIR_Init_thread(argc, argv, MPI_THREAD_SINGLE, NULL);
}

int MPIR_Finalize(void)
{
    if (world != WORLD_RUNNING)
        return MPIR_Error(MPI_ERR_OTHER, "MPI %s",
                          world == WORLD_ENDED ? "has been finalized already"
                                               : "has not been initialized");
    MPIR_TRY(MPIR_comm_world_end());
    MPIR_runtime_release();
    world = WORLD_ENDED;
    leave_job_if_idle();
    return MPI_SUCCESS;
}

int MPIR_Initialized(int *flag)
{
    *flag = world != WORLD_NOT_STARTED;
    return MPI_SUCCESS;
}

int MPIR_Finalized(int *flag)
{
    *flag = world == WORLD_ENDED;
    return MPI_SUCCESS;
}

int MPIR_Query_thread(int *provided)
{
    *provided = thread_level;
    return MPI_SUCCESS;
}

int MPIR_Is_thread_main(int *flag)
{
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}

int MPIR_Abort(MPIR_Comm *comm [[maybe_unused]], int errorcode)
{
    fflush(stdout);
    fflush(stderr);
    MPID_abort_connected_jobs(MPIU_wire_exit_status(errorcode));
    MPIR_diagnose_abort();
    MPIU_pmi_abort(errorcode);
}
