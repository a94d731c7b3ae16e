/* thread.h - the library's own threads, which leave all signals to the program's. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* Gives 0 or an error number. */
static inline int MPIU_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                                    void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        pthread_setname_np(*thread, name);
    return failure;
}
