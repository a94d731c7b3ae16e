/* Programs for --check and --profile to look at, on 3 ranks. The argument picks one. */
#include "../expect.h"

#define WORLD MPI_COMM_WORLD

static int ints[64], more[64];
static MPI_Request requests[4];

static MPI_Datatype record_of(MPI_Datatype first, MPI_Datatype second)
{
    MPI_Datatype record;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){first, second},
                           &record);
    MPI_Type_commit(&record);
    return record;
}

static void wrong_type(void)
{
    if (world_rank == 0)
        MPI_Send(ints, 2, MPI_INT, 1, 7, WORLD);
    else if (world_rank == 1)
        MPI_Recv(ints, 5, MPI_FLOAT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

static void wrong_order_of_fields(void)
{
    MPI_Message message;
    if (world_rank == 0) {
        MPI_Send_init(ints, 3, record_of(MPI_INT, MPI_FLOAT), 1, 7, WORLD, requests);
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    } else if (world_rank == 1) {
        MPI_Mprobe(0, 7, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(ints, 3, record_of(MPI_FLOAT, MPI_INT), &message, MPI_STATUS_IGNORE);
    }
}

static void overlap(void)
{
    if (world_rank != 1)
        return;
    MPI_Irecv(ints, 4, MPI_INT, 0, 0, WORLD, &requests[0]);
    MPI_Irecv(ints + 3, 4, MPI_INT, 2, 0, WORLD, &requests[1]);
}

static void modified(void)
{
    if (world_rank == 0) {
        MPI_Isend(ints, 4, MPI_INT, 1, 0, WORLD, requests);
        ints[3]++;
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    } else if (world_rank == 1) {
        MPI_Recv(ints, 4, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static void wrong_op(void)
{
    MPI_Allreduce(ints, more, 1, MPI_INT, world_rank == 2 ? MPI_MAX : MPI_SUM, WORLD);
}

static void wrong_count(void)
{
    MPI_Bcast(ints, world_rank == 2 ? 3 : 2, MPI_INT, 0, WORLD);
}

static void wrong_type_later(void)
{
    MPI_Ibcast(ints, 2, world_rank == 2 ? MPI_FLOAT : MPI_INT, 0, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void wrong_block(void)
{
    MPI_Gatherv(ints, 1, MPI_INT, more, (int[]){1, 1, 2}, (int[]){0, 1, 2}, MPI_INT, 0, WORLD);
}

static void wrong_root(void)
{
    MPI_Reduce(ints, more, 1, MPI_INT, MPI_SUM, world_rank == 1, WORLD);
}

static void buffered(void)
{
    MPI_Send(ints, 0, MPI_INT, (world_rank + 1) % 3, 0, WORLD);
    MPI_Recv(more, 0, MPI_INT, (world_rank + 2) % 3, 0, WORLD, MPI_STATUS_IGNORE);
}

static void leak(void)
{
    MPI_Comm freed, kept;
    MPI_Comm_dup(WORLD, &freed);
    MPI_Comm_split(WORLD, 0, 0, &kept);
    MPI_Comm_free(&freed);
    for (int i = 0; i < world_rank; i++)
        record_of(MPI_INT, MPI_INT);
}

/* What only looks wrong: equal signatures of unlike types, receives that end out of order,
 * interleaved buffers, a shared send buffer, and a cancelled send. */
static void innocent(void)
{
    int next = (world_rank + 1) % 3, previous = (world_rank + 2) % 3;
    MPI_Datatype pair = record_of(MPI_INT, MPI_INT), every_other;
    MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Irecv(more, 1, every_other, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(more + 1, 1, MPI_FLOAT, previous, 1, WORLD, &requests[1]);
    MPI_Isend(ints, 1, pair, next, 1, WORLD, &requests[2]);
    MPI_Isend(ints, 1, MPI_FLOAT, next, 1, WORLD, &requests[3]);
    for (int i = 3; i >= 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Gather(ints, 1, pair, more, 2, MPI_INT, 1, WORLD);

    MPI_Isend(ints, 1, MPI_FLOAT, next, 2, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Sendrecv_replace(ints, 1, MPI_INT, next, 2, previous, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
    MPI_Type_free(&every_other);
}

/* More of the same: pair types, types that cannot be freed, both widths of a collective, empty
 * blocks, and one-sided buffers that a flush gives back before their requests end. */
static void also_innocent(void)
{
    int next = (world_rank + 1) % 3, previous = (world_rank + 2) % 3;
    MPI_Datatype record = record_of(MPI_FLOAT, MPI_INT), kept;
    MPI_Sendrecv(ints, 2, MPI_2INT, next, 0, more, 4, MPI_INT, previous, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Isendrecv(ints, 2, record, next, 0, more, 2, MPI_FLOAT_INT, previous, 0, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(ints, 1, MPI_DOUBLE, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&record);
    MPI_Type_get_value_index(MPI_FLOAT, MPI_INT, &kept);
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &kept);
    MPI_Type_create_f90_real(6, 30, &kept);
    if (world_rank == 0)
        MPI_Bcast_c(ints, 1, kept, 0, WORLD);
    else
        MPI_Bcast(ints, 1, kept, 0, WORLD);
    const int none[3] = {0};
    const MPI_Datatype nulls[3] = {MPI_DATATYPE_NULL, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    MPI_Alltoallw(ints, none, none, nulls, more, none, none, nulls, WORLD);

    MPI_Win win;
    int *exposed;
    MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &exposed, &win);
    MPI_Win_lock_all(0, win);
    MPI_Rput(ints, 1, MPI_INT, next, 0, 1, MPI_INT, win, &requests[0]);
    MPI_Rget(more, 1, MPI_INT, next, 1, 1, MPI_INT, win, &requests[1]);
    MPI_Win_flush(next, win);
    ints[0]++;
    MPI_Bcast(more, 1, MPI_INT, 0, WORLD);
    for (int i = 0; i < 2; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* Rank 0 computes for 0.3 s while the others wait. Then rank r sends 10 times 4 << r bytes on. */
static void profiled(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_name(comm, "</script><b id=\"x\">\\ & \n");
    if (world_rank == 0)
        usleep(300000);
    MPI_Bcast(ints, 5, MPI_INT, 0, comm);
    MPI_Send_init(ints, 1 << world_rank, MPI_INT, (world_rank + 1) % 3, 0, comm, &requests[0]);
    MPI_Recv_init(more, 4, MPI_INT, MPI_ANY_SOURCE, 0, comm, &requests[1]);
    for (int i = 0; i < 10; i++) {
        MPI_Status statuses[2];
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
#define PROGRAM(name) {#name, name},
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {PROGRAM(wrong_type) PROGRAM(wrong_order_of_fields) PROGRAM(overlap)
                        PROGRAM(modified) PROGRAM(wrong_op) PROGRAM(wrong_count)
                            PROGRAM(wrong_block) PROGRAM(wrong_root) PROGRAM(wrong_type_later)
                                PROGRAM(buffered) PROGRAM(leak) PROGRAM(innocent)
                                    PROGRAM(also_innocent) PROGRAM(profiled)};
    for (int i = 0; argc == 2 && i < LENGTH(programs); i++) {
        if (strcmp(argv[1], programs[i].name) == 0) {
            start_mpi(MPI_THREAD_SINGLE);
            programs[i].run();
            MPI_Barrier(WORLD);
            return MPI_Finalize();
        }
    }
    FAIL("no such program");
}
