/* fortran.c - cases whose calls are made from Fortran, in a program that has kernels.F90. */
#include "bench.h"

enum {
    WINDOW = 64,
    STRIDE = 3,
    SERIALS = 1 << 24 /* so that their sums fit an INTEGER */
};

[[gnu::weak]] int fortran_ping_pong(void *out, void *in, int count, int stride, int rank, int first,
                                    int last);
[[gnu::weak]] int fortran_windows(void *out, void *in, int length, int rank, int first, int last);
[[gnu::weak]] int fortran_sums(void *out, void *in, int count, int ranks, int first, int last);

typedef struct {
    void *out, *in;
    int count, first, last;
} Task;

static Task task_of(Batch batch, size_t room)
{
    if (!fortran_ping_pong)
        give_up("this program was built without", "Fortran");
    int first = (int)(batch.serial % SERIALS);
    return (Task){send_buffer(room), receive_buffer(room), batch.bytes / (int)sizeof(double), first,
                  first + (int)batch.repeats - 1};
}

static int ping_pong(Batch batch, int stride)
{
    Task task = task_of(batch, (size_t)stride * batch.bytes);
    if (fortran_ping_pong(task.out, task.in, task.count, stride, rank, task.first, task.last))
        wrong_data();
    return 2;
}

static int latency(Batch batch)
{
    return ping_pong(batch, 1);
}

static int section(Batch batch)
{
    return ping_pong(batch, STRIDE);
}

static int rate(Batch batch)
{
    Task task = task_of(batch, WINDOW * sizeof(double));
    if (fortran_windows(task.out, task.in, WINDOW, rank, task.first, task.last))
        wrong_data();
    return WINDOW;
}

static int allreduce(Batch batch)
{
    Task task = task_of(batch, batch.bytes);
    if (fortran_sums(task.out, task.in, task.count, ranks, task.first, task.last))
        wrong_data();
    return 1;
}

const Case fortran_cases[] = {{"fortran-latency", latency},
                              {"fortran-section", section},
                              {"fortran-rate", rate},
                              {"fortran-allreduce", allreduce},
                              {0}};
