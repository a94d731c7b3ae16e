/* Windows as objects, the layout of their memory, and items that are no plain words. */
// ranks: 1 4
#include "flavors.h"

#include <dirent.h>

static int next, previous, deletions, handled;

static int note_deletion(MPI_Win win, int keyval, void *value, void *state)
{
    EXPECT(win != MPI_WIN_NULL && keyval != MPI_KEYVAL_INVALID && value == state);
    deletions++;
    return MPI_SUCCESS;
}

static void note_error(MPI_Win *win, int *code, ...)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Win_get_name(*win, name, &length);
    EXPECT(strcmp(name, "halo") == 0 && length == 4);
    handled = class_of(*code);
}

static void *attribute(MPI_Win win, int keyval)
{
    void *value;
    int flag;
    MPI_Win_get_attr(win, keyval, &value, &flag);
    EXPECT(flag);
    return value;
}

static void expect_hint(MPI_Win win, const char *key, const char *expected)
{
    char value[64];
    int flag, length = sizeof value;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &length, value, &flag);
    EXPECT(expected ? flag && strcmp(value, expected) == 0 : !flag);
    MPI_Info_free(&info);
}

static void test_object(void)
{
    double memory[5];
    int keyval, comparison;
    MPI_Win win;
    MPI_Info info;
    MPI_Comm comm;
    MPI_Group group, everyone = group_of_world();
    MPI_Errhandler handler;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "rar,waw");
    MPI_Info_set(info, "unknown", "1");
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Win_create(memory, sizeof memory, sizeof *memory, info, comm, &win);
    MPI_Comm_free(&comm);

    EXPECT(attribute(win, MPI_WIN_BASE) == memory);
    EXPECT_EQ(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), sizeof memory);
    EXPECT_EQ(*(int *)attribute(win, MPI_WIN_DISP_UNIT), sizeof *memory);
    EXPECT_EQ(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_CREATE);
    EXPECT_EQ(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
#ifndef MPI_ABI_VERSION
    EXPECT(MPI_Win_f2c(MPI_Win_c2f(win)) == win);
#endif
    MPI_Win_get_group(win, &group);
    MPI_Group_compare(group, everyone, &comparison);
    EXPECT_EQ(comparison, world_size > 1 ? MPI_SIMILAR : MPI_IDENT);

    /* Ranks are the window's, which here run against the world's. */
    double own = world_rank;
    MPI_Win_post(everyone, 0, win);
    MPI_Win_start(group, 0, win);
    MPI_Put(&own, 1, MPI_DOUBLE, world_rank, 4, 1, MPI_DOUBLE, win);
    MPI_Win_complete(win);
    for (int done = false; !done;)
        MPI_Win_test(win, &done);
    EXPECT_EQ(memory[4], world_size - 1 - world_rank);

    MPI_Info_set(info, "accumulate_ordering", "rar,wow");
    MPI_Info_set(info, "no_locks", "true");
    expect_hint(win, "no_locks", "false");
    MPI_Win_set_info(win, info);
    expect_hint(win, "no_locks", "true");
    expect_hint(win, "accumulate_ordering", "rar,waw");
    expect_hint(win, "mpi_memory_alloc_kinds", "mpi,system");
    expect_hint(win, "unknown", NULL);

    MPI_Win_get_errhandler(win, &handler);
    EXPECT(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(note_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_set_name(win, "halo");
    MPI_Win_complete(win);
    EXPECT_EQ(handled, MPI_ERR_RMA_SYNC);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    EXPECT_EQ(handled, MPI_ERR_OTHER);

    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, note_deletion, &keyval, memory);
    MPI_Win_set_attr(win, keyval, memory);
    EXPECT(attribute(win, keyval) == memory);
    MPI_Win_delete_attr(win, keyval);
    MPI_Win_set_attr(win, keyval, memory);
    MPI_Win_free_keyval(&keyval);
    MPI_Win_free(&win);
    EXPECT_EQ(deletions, 2);
    MPI_Group_free(&group);
    MPI_Group_free(&everyone);
    MPI_Info_free(&info);
}

/* Rank r has 3r bytes, each of which holds r. */
static void test_shared_layout(MPI_Comm node, bool apart)
{
    int rank, size, unit;
    char *own, *base, *expected = NULL;
    MPI_Aint bytes;
    MPI_Win win;
    MPI_Info info;
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", apart ? "true" : "false");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
    MPI_Win_allocate_shared(3L * rank, rank + 1, info, node, &own, &win);
    MPI_Info_free(&info);
    memset(own, rank, 3UL * rank);
    MPI_Win_fence(0, win);
    for (int other = 1; other < size; other++, expected = base + bytes) {
        MPI_Win_shared_query(win, other == 1 ? MPI_PROC_NULL : other, &bytes, &unit, &base);
        EXPECT(bytes == 3L * other && unit == other + 1 && base[bytes - 1] == other);
        EXPECT(apart || other == 1 ? (uintptr_t)base % (1 << 20) == 0 : base == expected);
    }
    MPI_Win_free(&win);
}

/* Only memory that can be shared shows its size. */
static void test_query(Flavor flavor)
{
    int unit;
    char *base;
    MPI_Aint bytes;
    Window w = open_window(flavor, 10);
    MPI_Win_fence(0, w.handle);
    ((char *)w.base)[9] = (char)world_rank;
    MPI_Win_fence(0, w.handle);
    MPI_Win_shared_query(w.handle, next, &bytes, &unit, &base);
    bool is_near = next / ranks_per_node() == world_rank / ranks_per_node();
    EXPECT_EQ(bytes, next == world_rank || (is_near && flavor != FROM_MALLOC) ? 10 : 0);
    EXPECT(!bytes || base[9] == next);
    close_window(&w);
}

typedef struct {
    short value;
    short padding;
    int index;
} Short_int;

typedef struct {
    float value;
    short index;
} Float_short;

/* Pairs have holes, and so many make the calls end in awkward places. */
static void test_pairs(Flavor flavor)
{
    enum {
        PAIRS = 9001
    };
    static Short_int given[PAIRS], old[PAIRS];
    Window w = open_window(flavor, sizeof given + sizeof(Float_short));
    Short_int *own = w.base;
    Float_short *unnamed = (Float_short *)(own + PAIRS), least = {-1.5f, (short)world_rank};
    MPI_Datatype float_short;
    MPI_Type_get_value_index(MPI_FLOAT, MPI_SHORT, &float_short);
    for (int i = 0; i < PAIRS; i++) {
        own[i] = (Short_int){1, 77, 5};
        given[i] = (Short_int){(short)(i % 3), 88, i};
    }
    MPI_Win_fence(0, w.handle);
    MPI_Get_accumulate(given, PAIRS - 1, MPI_SHORT_INT, old, PAIRS, MPI_SHORT_INT, next,
                       w.starts[next], PAIRS, MPI_SHORT_INT, MPI_MAXLOC, w.handle);
    MPI_Accumulate(&least, 1, float_short, next, w.starts[next] + (MPI_Aint)sizeof given, 1,
                   float_short, MPI_MINLOC, w.handle);
    MPI_Win_fence(0, w.handle);
    for (int i = 0; i < PAIRS; i++) {
        bool wins = i < PAIRS - 1 && (i % 3 == 2 || (i % 3 == 1 && i < 5));
        EXPECT(own[i].value == (wins ? i % 3 : 1) && own[i].index == (wins ? i : 5));
        EXPECT(own[i].padding == 77 && old[i].value == 1 && old[i].index == 5);
    }
    EXPECT(unnamed->value == -1.5f && unnamed->index == previous);
    close_window(&w);
}

/* One variable serves as an input and as the result. */
static void test_odd_items(Flavor flavor)
{
    Window w = open_window(flavor, 64);
    MPI_Aint start = w.starts[next];
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, w.handle);
    for (int i = 0; i < 3; i++) {
        long double wide = 1.5;
        double real = 0.25;
        int unaligned = 3;
        char compare = 0, swapped = 'x';
        MPI_Fetch_and_op(&wide, &wide, MPI_LONG_DOUBLE, next, start, MPI_SUM, w.handle);
        MPI_Fetch_and_op(&real, &real, MPI_DOUBLE, next, start + 16, MPI_SUM, w.handle);
        MPI_Fetch_and_op(&unaligned, &unaligned, MPI_INT, next, start + 25, MPI_SUM, w.handle);
        MPI_Compare_and_swap(&swapped, &compare, &compare, MPI_CHAR, next, start + 33, w.handle);
        MPI_Win_flush_local_all(w.handle);
        EXPECT(wide == 1.5 * i && real == 0.25 * i && unaligned == 3 * i);
        EXPECT_EQ(compare, i ? 'x' : 0);
    }
    /* An empty origin updates nothing, and Fortran's kinds are reduced like their named types. */
    double before, step = 8;
    MPI_Datatype kind;
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &kind);
    for (int count = 0; count < 3; count++) {
        MPI_Get_accumulate(&step, count > 0, kind, &before, 1, kind, next, start + 16, 1, kind,
                           MPI_SUM, w.handle);
        MPI_Win_flush(next, w.handle);
        EXPECT(before == (count < 2 ? 0.75 : 8.75));
    }
    MPI_Win_unlock(next, w.handle);
    close_window(&w);
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    EXPECT(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Windows must leave no descriptor or mapping. */
static void test_many(MPI_Comm node)
{
    char *base;
    int descriptors = count_entries("/proc/self/fd"), files = count_entries("/proc/self/map_files");
    for (int i = 0; i < 50; i++) {
        MPI_Win win;
        MPI_Win_allocate(i, 1, MPI_INFO_NULL, node, &base, &win);
        MPI_Win_free(&win);
    }
    EXPECT(count_entries("/proc/self/fd") < descriptors + 25);
    EXPECT(count_entries("/proc/self/map_files") < files + 25);
}

int main(void)
{
    MPI_Comm node;
    start_mpi(MPI_THREAD_SINGLE);
    next = (world_rank + 1) % world_size;
    previous = (world_rank + world_size - 1) % world_size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    test_object();
    test_shared_layout(node, false);
    test_shared_layout(node, true);
    for (Flavor flavor = 0; flavor < FLAVORS; flavor++) {
        if (flavor < MIXED)
            test_query(flavor);
        test_pairs(flavor);
        test_odd_items(flavor);
    }
    test_many(node);
    MPI_Comm_free(&node);
    return MPI_Finalize();
}
