/* Every sort of constant goes into the library and comes back out, in either ABI. */
// ranks: 2
#include "../expect.h"

static MPI_Comm world;

static void check_version_and_handles(void)
{
    int major, minor, provided, result;
    MPI_Abi_get_version(&major, &minor);
#ifdef MPI_ABI_VERSION
    EXPECT(major == 1 && minor == 0);
    EXPECT(MPI_Comm_toint(MPI_COMM_WORLD) == 0x101 && MPI_Type_toint(MPI_INT) == 0x209);
    EXPECT(MPI_File_toint(MPI_FILE_NULL) == 0x118 && sizeof(MPI_Status) == 32);
    EXPECT((unsigned)MPI_Comm_toint(world) >= 4096);
#else
    EXPECT(major == -1 && minor == -1);
#endif
    EXPECT(MPI_Comm_fromint(MPI_Comm_toint(world)) == world);
    MPI_Query_thread(&provided);
    EXPECT_EQ(provided, MPI_THREAD_FUNNELED);
    MPI_Comm_compare(world, MPI_COMM_WORLD, &result);
    EXPECT_EQ(result, MPI_CONGRUENT);

    MPI_Comm none = world, self;
    MPI_Comm_split_type(world, MPI_UNDEFINED, 0, MPI_INFO_NULL, &none);
    MPI_Comm_split_type(MPI_COMM_SELF, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &self);
    MPI_Comm_free(&self);
    EXPECT(none == MPI_COMM_NULL && self == MPI_COMM_NULL);

    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_HOST, &value, &found);
    EXPECT(found && *value == MPI_PROC_NULL);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, &value, &found);
    EXPECT(found && *value == MPI_ANY_SOURCE);
}

static void check_ranks(void)
{
    MPI_Comm line, graph;
    int before, after, kind, ranks[2] = {MPI_PROC_NULL, 1}, translated[2];
    MPI_Cart_create(world, 1, &world_size, &(int){0}, 0, &line);
    MPI_Cart_shift(line, 0, 1, &before, &after);
    EXPECT_EQ(world_rank ? after : before, MPI_PROC_NULL);
    MPI_Topo_test(line, &kind);
    EXPECT_EQ(kind, MPI_CART);

    int sent[2] = {world_rank, world_rank}, got[2] = {7, 7}, ones[2] = {1, 1};
    MPI_Aint places[2] = {0, sizeof(int)};
    MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    MPI_Neighbor_alltoallw(sent, ones, places, types, got, ones, places, types, line);
    EXPECT(got[world_rank] == 7 && got[!world_rank] == !world_rank);
    MPI_Datatype *volatile unreadable = (MPI_Datatype *)8;
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, unreadable, sent, ones, (int[]){0, sizeof(int)}, types,
                  world);
    EXPECT(sent[0] == 0 && sent[1] == 1);

    MPI_Dist_graph_create_adjacent(world, 1, &before, MPI_UNWEIGHTED, 1, &after, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors(graph, 1, &got[0], MPI_UNWEIGHTED, 1, &got[1], MPI_UNWEIGHTED);
    EXPECT(got[0] == before && got[1] == after);

    MPI_Group group, empty;
    MPI_Comm_group(world, &group);
    MPI_Group_translate_ranks(group, 2, ranks, group, translated);
    EXPECT(translated[0] == MPI_PROC_NULL && translated[1] == 1);
    MPI_Group_difference(group, group, &empty);
    EXPECT(empty == MPI_GROUP_EMPTY);
    MPI_Group_free(&group);
    MPI_Comm_free(&graph);
    MPI_Comm_free(&line);
}

static void check_statuses(void)
{
    enum {
        MANY = 1000
    };
    static MPI_Request requests[MANY];
    static MPI_Status statuses[MANY];
    for (int i = 0; i < MANY; i++) {
        statuses[i].MPI_ERROR = 12345;
        MPI_Irecv(NULL, 0, MPI_INT, i % 2 ? MPI_ANY_SOURCE : MPI_PROC_NULL, MPI_ANY_TAG, world,
                  &requests[i]);
    }
    for (int i = 1; i < MANY; i += 2)
        MPI_Send(NULL, 0, MPI_INT, !world_rank, i, world);
    MPI_Waitall(MANY, requests, statuses);
    for (int i = 0; i < MANY; i++) {
        EXPECT(requests[i] == MPI_REQUEST_NULL && statuses[i].MPI_ERROR == 12345);
        EXPECT_EQ(statuses[i].MPI_SOURCE, i % 2 ? !world_rank : MPI_PROC_NULL);
        EXPECT_EQ(statuses[i].MPI_TAG, i % 2 ? i : MPI_ANY_TAG);
    }

    MPI_Message message;
    MPI_Mprobe(MPI_PROC_NULL, 0, world, &message, MPI_STATUS_IGNORE);
    EXPECT(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
    EXPECT(message == MPI_MESSAGE_NULL);

    void *buffer;
    int size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Buffer_detach(&buffer, &size);
    EXPECT(buffer == MPI_BUFFER_AUTOMATIC);
}

static void add_ints(void *in, void *inout, int *count, MPI_Datatype *type)
{
    EXPECT(*count == 1 && *type == MPI_INT);
    *(int *)inout += *(int *)in;
}

static void check_datatypes(void)
{
    int given[] = {4,
                   1,
                   2,
                   6,
                   8,
                   MPI_DISTRIBUTE_CYCLIC,
                   MPI_DISTRIBUTE_BLOCK,
                   2,
                   MPI_DISTRIBUTE_DFLT_DARG,
                   2,
                   2,
                   MPI_ORDER_FORTRAN};
    int got[LENGTH(given)], count, none, combiner, sum = world_rank + 1;
    MPI_Datatype array, old;
    MPI_Type_create_darray(4, 1, 2, given + 3, given + 5, given + 7, given + 9, given[11],
                           MPI_DOUBLE_INT, &array);
    MPI_Type_get_envelope(array, &count, &none, &none, &combiner);
    EXPECT(count == LENGTH(given) && combiner == MPI_COMBINER_DARRAY);
    MPI_Type_get_contents(array, count, 0, 1, got, NULL, &old);
    EXPECT(memcmp(got, given, sizeof got) == 0 && old == MPI_DOUBLE_INT);
    MPI_Type_free(&array);
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &old);
    EXPECT(old == MPI_REAL8);

    MPI_Op op;
    MPI_Op_create(add_ints, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, world);
    MPI_Op_free(&op);
    EXPECT(sum == 3 && op == MPI_OP_NULL);
}

static void check_windows(void)
{
    MPI_Win win;
    int *base, *value, found, old = -1;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, world, &base, &win);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &value, &found);
    EXPECT(found && *value == MPI_WIN_FLAVOR_ALLOCATE);
    MPI_Win_get_attr(win, MPI_WIN_MODEL, &value, &found);
    EXPECT(found && *value == MPI_WIN_UNIFIED);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &value, &found);
    EXPECT(found && value == base);

    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(&world_rank, 1, MPI_INT, !world_rank, 0, 1, MPI_INT, win);
    MPI_Put(&world_rank, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED | MPI_MODE_NOSTORE, win);
    MPI_Win_lock(MPI_LOCK_SHARED, !world_rank, MPI_MODE_NOCHECK, win);
    MPI_Fetch_and_op(NULL, &old, MPI_INT, !world_rank, 0, MPI_NO_OP, win);
    MPI_Win_unlock(!world_rank, win);
    MPI_Win_free(&win);
    EXPECT(old == world_rank && win == MPI_WIN_NULL);
}

static void check_files(void)
{
    char name[64];
    int id = getpid(), amode, mode = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE;
    snprintf(name, sizeof name, "constants-%d.tmp", id);
    MPI_File file = MPI_FILE_NULL;
    EXPECT_CLASS(MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                 MPI_ERR_NO_SUCH_FILE);
    EXPECT(file == MPI_FILE_NULL);
    MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &file);
    MPI_File_get_amode(file, &amode);
    EXPECT(amode == mode && MPI_File_fromint(MPI_File_toint(file)) == file);

    MPI_Status status;
    MPI_Offset position;
    int count;
    MPI_File_write_at(file, 4, &id, 1, MPI_INT, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    MPI_File_seek(file, -1, MPI_SEEK_END);
    MPI_File_seek(file, -2, MPI_SEEK_CUR);
    MPI_File_get_position(file, &position);
    MPI_File_close(&file);
    EXPECT(count == 4 && position == 5 && file == MPI_FILE_NULL && access(name, F_OK) < 0);

    mode = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_SEQUENTIAL | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &file);
    EXPECT_EQ(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native",
                                MPI_INFO_NULL),
              MPI_SUCCESS);
    MPI_File_close(&file);
}

static void check_failed_spawn(void)
{
    int codes[2] = {0};
    MPI_Comm children;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    EXPECT_CLASS(
        MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, world, &children, codes),
        MPI_ERR_SPAWN);
    EXPECT_CLASS(codes[1], MPI_ERR_SPAWN);
}

static int handled_code;

static void note_error(MPI_Comm *comm, int *code, ...)
{
    EXPECT(*comm == MPI_COMM_WORLD);
    handled_code = *code;
}

static void check_errors(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    for (int rank = -5; rank < 0; rank++)
        EXPECT_CLASS(MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD),
                     rank == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK);

    char text[MPI_MAX_ERROR_STRING];
    int length, first = MPI_Bcast(NULL, 0, MPI_INT, 9, MPI_COMM_WORLD);
    EXPECT(first == handled_code && first < MPI_ERR_LASTCODE);
    MPI_Error_string(first, text, &length);
    EXPECT(strstr(text, "root is 9") && strstr(text, "MPI_ERR_ROOT"));
    for (int i = 0; i < 300; i++)
        EXPECT_CLASS(MPI_Send(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD), MPI_ERR_TAG);
    EXPECT_CLASS(first, MPI_ERR_ROOT);
    EXPECT_CLASS(MPI_T_ERR_INVALID_NAME, MPI_T_ERR_INVALID_NAME);

    int added, *last, found;
    MPI_Add_error_class(&added);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    EXPECT(added == MPI_ERR_LASTCODE + 1 && *last == added);
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, added);
    EXPECT_EQ(handled_code, added);
}

int main(void)
{
    start_mpi(MPI_THREAD_FUNNELED);
    MPI_Comm_dup(MPI_COMM_WORLD, &world);
    check_version_and_handles();
    check_ranks();
    check_statuses();
    check_datatypes();
    check_windows();
    check_files();
    check_failed_spawn();
    check_errors();
    MPI_Comm_free(&world);
    MPI_Finalize();
}
