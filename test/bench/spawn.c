/* spawn.c - starting two more processes, hearing from them, and disconnecting. */
#include "bench.h"

#include <limits.h>
#include <unistd.h>

enum {
    CHILDREN = 2
};

/* Both sides learn the sum of the other's ranks. */
void greet_and_disconnect(MPI_Comm other)
{
    int own_rank, size, sum;
    MPI_Comm_rank(other, &own_rank);
    MPI_Comm_remote_size(other, &size);
    MPI_Allreduce(&own_rank, &sum, 1, MPI_INT, MPI_SUM, other);
    if (sum != size * (size - 1) / 2)
        wrong_data();
    MPI_Comm_disconnect(&other);
}

static int spawn(Batch batch)
{
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        give_up("cannot find", "its own file");
    for (long i = 0; i < batch.repeats; i++) {
        MPI_Comm children;
        MPI_Comm_spawn(self, (char *[]){"launch", NULL}, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &children, MPI_ERRCODES_IGNORE);
        greet_and_disconnect(children);
    }
    return 1;
}

const Case spawn_cases[] = {{"spawn", spawn}, {NULL, NULL}};
