/* worker.c - a file's thread, which makes long system calls while the process computes or serves
 * other ranks. It exists only while it has jobs, blocks all signals, and runs no task. */
#include "mpir/io/internal.h"
#include "util/thread.h"

#include <sched.h>
#include <utlist.h>

enum {
    WORTH_A_THREAD = 256 << 10
};

/* Borrowing leaves the process's own thread its cheap way to lock. */
static void borrow_lock(void)
{
    while (!MPID_lock_borrow())
        sched_yield();
}

static void *work(void *argument)
{
    Io_file *file = argument;
    borrow_lock();
    for (Io_job *job; (job = file->jobs);) {
        MPID_lock_give_back();
        job->work(job);
        borrow_lock();
        DL_DELETE(file->jobs, job);
        job->pending = false;
        MPID_expect_outside(-1);
        MPID_defer(job->then);
        MPID_wake_threads();
    }
    MPID_lock_give_back();
    return NULL;
}

/* With no jobs left, the thread has given the lock back for the last time. */
void io_worker_join(Io_file *file)
{
    if (file->has_thread)
        pthread_join(file->thread, NULL);
    file->has_thread = false;
}

static bool start_thread(Io_file *file)
{
    io_worker_join(file);
    MPID_lock_expect_thread();
    file->has_thread = MPIU_thread_start(&file->thread, "mpi-io", work, file) == 0;
    return file->has_thread;
}

void io_job_run(Io_file *file, Io_job *job, size_t bytes)
{
    job->pending = true;
    if (bytes >= WORTH_A_THREAD && !MPID_simulated && (file->jobs || start_thread(file))) {
        DL_APPEND(file->jobs, job);
        MPID_expect_outside(+1);
        return;
    }
    MPID_unlock();
    job->work(job);
    MPID_lock();
    job->pending = false;
}
