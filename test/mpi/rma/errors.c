/* Erroneous calls give the standard's error classes, and change no memory. */
// ranks: 1 3
#include "flavors.h"

#include <sys/resource.h>

enum {
    INTS = 100000 /* enough for a long put */
};

static int next, values[INTS];

static int put_at(const Window *w, MPI_Aint offset, int count, MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    return MPI_Put(values, count * size, MPI_BYTE, next, w->starts[next] + offset, count, type,
                   w->handle);
}

/* A dynamic window's owner finds the fault, so that comes with the flush. */
static void expect_out_of_range(const Window *w, int code)
{
    int flushed = MPI_Win_flush(next, w->handle);
    EXPECT_CLASS(w->flavor == ATTACHED ? flushed : code, MPI_ERR_RMA_RANGE);
    EXPECT_EQ(w->flavor == ATTACHED ? code : flushed, MPI_SUCCESS);
}

static void test_ranges(Flavor flavor)
{
    const MPI_Aint bytes = sizeof values, last = bytes - sizeof(int);
    Window w = open_window(flavor, bytes);
    MPI_Win win = w.handle;
    MPI_Aint end = w.starts[next] + bytes;
    MPI_Datatype sparse, backward;
    MPI_Type_vector(2, 1, INTS, MPI_INT, &sparse);
    MPI_Type_vector(2, 1, -1, MPI_INT, &backward);
    MPI_Type_commit(&sparse);
    MPI_Type_commit(&backward);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);

    int result = 7;
    expect_out_of_range(&w, put_at(&w, last + 1, 1, MPI_INT));
    expect_out_of_range(&w, put_at(&w, last, 2, MPI_INT));
    expect_out_of_range(&w, put_at(&w, 4, INTS, MPI_INT));
    expect_out_of_range(&w, put_at(&w, 0, 1, sparse));
    expect_out_of_range(&w, put_at(&w, 0, 1, backward));
    expect_out_of_range(&w, MPI_Put(values, 1, MPI_INT, next, INTPTR_MAX, 1, MPI_INT, win));
    expect_out_of_range(&w, MPI_Get(&result, 1, MPI_INT, next, end, 1, MPI_INT, win));
    expect_out_of_range(&w,
                        MPI_Accumulate(values, 1, MPI_INT, next, end, 1, MPI_INT, MPI_SUM, win));
    expect_out_of_range(&w, MPI_Fetch_and_op(values, &result, MPI_INT, next, end, MPI_SUM, win));
    expect_out_of_range(&w, MPI_Compare_and_swap(values, values, &result, MPI_INT, next, end, win));
    EXPECT_EQ(result, 7);
    if (flavor == ATTACHED) {
        MPI_Request request;
        MPI_Rget(&result, 1, MPI_INT, next, end, 1, MPI_INT, win, &request);
        EXPECT_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE);
    } else {
        EXPECT_CLASS(put_at(&w, -4, 1, MPI_INT), MPI_ERR_DISP);
    }
    EXPECT_EQ(put_at(&w, 2 * bytes, 0, MPI_INT), MPI_SUCCESS);
    EXPECT_EQ(put_at(&w, last, 1, MPI_INT), MPI_SUCCESS);
    EXPECT_EQ(MPI_Win_unlock_all(win), MPI_SUCCESS);

    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < INTS; i++)
        EXPECT_EQ(((int *)w.base)[i], i == INTS - 1 ? -1 : 0);
    MPI_Type_free(&sparse);
    MPI_Type_free(&backward);
    close_window(&w);
}

#define EXPECT_SYNC(call) EXPECT_CLASS(call, MPI_ERR_RMA_SYNC)

static void expect_no_new_epoch(MPI_Win win, MPI_Group everyone)
{
    EXPECT_SYNC(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win));
    EXPECT_SYNC(MPI_Win_lock_all(0, win));
    EXPECT_SYNC(MPI_Win_start(everyone, 0, win));
    EXPECT_SYNC(MPI_Win_free(&win));
}

static void test_epochs(const Window *w)
{
    MPI_Win win = w->handle;
    MPI_Group everyone = group_of_world();
    int flag;
    EXPECT_SYNC(put_at(w, 0, 1, MPI_INT));
    EXPECT_SYNC(MPI_Win_unlock(next, win));
    EXPECT_SYNC(MPI_Win_unlock_all(win));
    EXPECT_SYNC(MPI_Win_flush(next, win));
    EXPECT_SYNC(MPI_Win_flush_local_all(win));
    EXPECT_SYNC(MPI_Win_complete(win));
    EXPECT_SYNC(MPI_Win_wait(win));
    EXPECT_SYNC(MPI_Win_test(win, &flag));

    MPI_Win_fence(0, win); /* opens no epoch, since a lock follows */
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    expect_no_new_epoch(win, everyone);
    EXPECT_SYNC(MPI_Win_fence(0, win));
    if (next != world_rank)
        EXPECT_SYNC(MPI_Put(values, 1, MPI_INT, world_rank, 0, 1, MPI_INT, win));
    MPI_Win_unlock(next, win);
    EXPECT_SYNC(put_at(w, 0, 1, MPI_INT));

    MPI_Win_lock_all(0, win);
    expect_no_new_epoch(win, everyone);
    EXPECT_SYNC(MPI_Win_unlock(next, win));
    MPI_Win_unlock_all(win);

    MPI_Win_fence(0, win);
    EXPECT_EQ(put_at(w, 0, 1, MPI_INT), MPI_SUCCESS);
    expect_no_new_epoch(win, everyone);
    EXPECT_SYNC(MPI_Win_flush(next, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    EXPECT_SYNC(put_at(w, 0, 1, MPI_INT));

    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    EXPECT_SYNC(MPI_Win_post(everyone, 0, win));
    EXPECT_SYNC(MPI_Win_free(&win));
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    expect_no_new_epoch(win, everyone);
    EXPECT_SYNC(put_at(w, 0, 1, MPI_INT));
    MPI_Win_complete(win);
    MPI_Win_test(win, &flag);
    EXPECT(flag);
    MPI_Group_free(&everyone);
}

static void never_called(void *in, void *inout, int *count, MPI_Datatype *type)
{
    FAIL("called with %p %p %p %p", in, inout, (void *)count, (void *)type);
}

static void test_arguments(MPI_Win win)
{
    int result[2];
    MPI_Op own;
    MPI_Datatype mixed, types[] = {MPI_INT, MPI_FLOAT};
    MPI_Op_create(never_called, true, &own);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, types, &mixed);
    EXPECT_CLASS(MPI_Win_lock(0, next, 0, win), MPI_ERR_LOCKTYPE);
    EXPECT_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, world_size, 0, win), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Win_fence(1, win), MPI_ERR_ASSERT);
    EXPECT_CLASS(MPI_Win_attach(win, result, 4), MPI_ERR_RMA_FLAVOR);
    EXPECT_CLASS(MPI_Win_sync(MPI_WIN_NULL), MPI_ERR_WIN);

    MPI_Win_lock_all(0, win);
    EXPECT_CLASS(MPI_Put(values, 1, MPI_INT, -7, 0, 1, MPI_INT, win), MPI_ERR_RANK);
    EXPECT_CLASS(MPI_Put(NULL, 1, MPI_INT, next, 0, 1, MPI_INT, win), MPI_ERR_BUFFER);
    EXPECT_CLASS(MPI_Put(values, 2, MPI_INT, next, 0, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
    EXPECT_CLASS(MPI_Get(result, 1, MPI_INT, next, 0, 2, MPI_INT, win), MPI_ERR_TRUNCATE);
    EXPECT_CLASS(MPI_Put(values, 2, MPI_INT, next, 0, 1, mixed, win), MPI_ERR_TYPE);
    MPI_Type_commit(&mixed);
    EXPECT_CLASS(MPI_Accumulate(values, 1, mixed, next, 0, 1, mixed, MPI_REPLACE, win),
                 MPI_ERR_TYPE);
    EXPECT_CLASS(MPI_Accumulate(values, 1, MPI_INT, next, 0, 1, MPI_FLOAT, MPI_SUM, win),
                 MPI_ERR_TYPE);
    EXPECT_CLASS(MPI_Accumulate(values, 1, MPI_INT, next, 0, 1, MPI_INT, own, win), MPI_ERR_OP);
    EXPECT_CLASS(MPI_Fetch_and_op(values, result, MPI_FLOAT, next, 0, MPI_BXOR, win), MPI_ERR_OP);
    EXPECT_CLASS(MPI_Fetch_and_op(values, result, mixed, next, 0, MPI_NO_OP, win), MPI_ERR_TYPE);
    EXPECT_CLASS(MPI_Fetch_and_op(NULL, result, MPI_INT, next, 0, MPI_SUM, win), MPI_ERR_BUFFER);
    EXPECT_CLASS(MPI_Compare_and_swap(values, values, result, MPI_FLOAT, next, 0, win),
                 MPI_ERR_TYPE);
    EXPECT_EQ(MPI_Put(NULL, 1, MPI_INT, MPI_PROC_NULL, -1, 1, MPI_INT, win), MPI_SUCCESS);
    EXPECT_EQ(MPI_Get_accumulate(NULL, 1, MPI_DATATYPE_NULL, result, 2, MPI_INT, next, 0, 2,
                                 MPI_INT, MPI_NO_OP, win),
              MPI_SUCCESS);
    MPI_Win_unlock_all(win);
    MPI_Op_free(&own);
    MPI_Type_free(&mixed);
}

/* A datatype may span regions, but not the gaps between them. */
static void test_attaching(void)
{
    static int memory[8];
    MPI_Win win;
    MPI_Aint start;
    MPI_Datatype every_fourth;
    MPI_Type_vector(2, 1, 4, MPI_INT, &every_fourth);
    MPI_Type_commit(&every_fourth);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Get_address(memory, &start);
    for (int i = 0; i < 3; i++)
        EXPECT_EQ(MPI_Win_attach(win, &memory[i * i], sizeof(int)), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Win_attach(win, &memory[3], 5), MPI_ERR_RMA_ATTACH);
    EXPECT_CLASS(MPI_Win_detach(win, &memory[2]), MPI_ERR_BASE);

    MPI_Win_fence(0, win);
    MPI_Put((int[]){1, 2}, 2, MPI_INT, 0, start, 2, MPI_INT, win);
    EXPECT_EQ(MPI_Win_fence(0, win), MPI_SUCCESS);
    MPI_Put((int[]){3, 4}, 2, MPI_INT, 0, start, 1, every_fourth, win);
    EXPECT_EQ(MPI_Win_fence(0, win), MPI_SUCCESS);
    MPI_Put(values, 5, MPI_INT, 0, start, 5, MPI_INT, win);
    EXPECT_CLASS(MPI_Win_fence(0, win), MPI_ERR_RMA_RANGE);
    MPI_Win_detach(win, &memory[4]);
    MPI_Put(values, 2, MPI_INT, 0, start, 1, every_fourth, win);
    EXPECT_CLASS(MPI_Win_fence(0, win), MPI_ERR_RMA_RANGE);
    EXPECT(memcmp(memory, (int[8]){3, 2, 0, 0, 4}, sizeof memory) == 0);
    MPI_Type_free(&every_fourth);
    MPI_Win_free(&win);
}

/* One rank's fault fails all of them, with no hang and no signal. */
static void test_creation(void)
{
    void *base;
    MPI_Win win;
    MPI_Comm world = MPI_COMM_WORLD;
    bool is_last = world_rank == world_size - 1;
    EXPECT_CLASS(MPI_Win_create(values, 4, !is_last, MPI_INFO_NULL, world, &win), MPI_ERR_DISP);
    for (int shift = 1; shift < 12; shift += 10)
        EXPECT_CLASS(MPI_Win_allocate(is_last && sizeof(MPI_Aint) > 4 ? INTPTR_MAX >> shift >> shift
                                                                      : INTPTR_MAX * is_last,
                                      1, MPI_INFO_NULL, world, &base, &win),
                     MPI_ERR_NO_MEM);
    if (!is_one_node())
        EXPECT_CLASS(MPI_Win_allocate_shared(1, 1, MPI_INFO_NULL, world, &base, &win),
                     MPI_ERR_RMA_SHARED);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max});
    if (ranks_per_node() > 1)
        EXPECT_CLASS(MPI_Win_allocate(1 << 21, 1, MPI_INFO_NULL, world, &base, &win),
                     MPI_ERR_NO_MEM);
    EXPECT_EQ(MPI_Alloc_mem(1 << 21, MPI_INFO_NULL, &base), MPI_SUCCESS);
    MPI_Free_mem(base);
    setrlimit(RLIMIT_FSIZE, &usual);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    next = (world_rank + 1) % world_size;
    memset(values, 0xff, sizeof values);
    for (Flavor flavor = 0; flavor < FLAVORS; flavor++)
        test_ranges(flavor);
    Window w = open_window(ALLOCATED, 64);
    MPI_Win_set_errhandler(w.handle, MPI_ERRORS_RETURN);
    test_epochs(&w);
    test_arguments(w.handle);
    close_window(&w);
    test_attaching();
    test_creation();
    return MPI_Finalize();
}
