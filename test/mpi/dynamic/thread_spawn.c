/* Threads spawn, talk and disconnect at once, while another waits at a port until it is closed. */
// ranks: 2
#include "jobs.h"

#include <pthread.h>

enum {
    THREADS = 3
};

static void *spawn_and_talk(void *comm)
{
    for (int round = 0; round < 2; round++) {
        MPI_Comm child = spawn_role("child", 1, MPI_INFO_NULL, *(MPI_Comm *)comm);
        swap_with_all(child, 1000);
        MPI_Comm_disconnect(&child);
    }
    return NULL;
}

static void *accept_in_vain(void *port)
{
    MPI_Comm inter;
    EXPECT_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
    return NULL;
}

int main(int argc, char **argv)
{
    self_path = argv[0];
    start_mpi(MPI_THREAD_MULTIPLE);
    if (argc > 1) {
        MPI_Comm parent = parent_comm();
        swap_with_all(parent, 1000);
        MPI_Comm_disconnect(&parent);
        return MPI_Finalize();
    }

    char port[MPI_MAX_PORT_NAME];
    pthread_t threads[THREADS], accepter;
    MPI_Comm comms[THREADS];
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Open_port(MPI_INFO_NULL, port);
    EXPECT(!pthread_create(&accepter, NULL, accept_in_vain, port));
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        EXPECT(!pthread_create(&threads[i], NULL, spawn_and_talk, &comms[i]));
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Close_port(port);
    pthread_join(accepter, NULL);
    return MPI_Finalize();
}
