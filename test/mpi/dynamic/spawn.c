/* Spawning: arguments, info keys and failures; and what works on communicators that span jobs. */
// ranks: 1 3
#include "jobs.h"

#include <limits.h>

enum {
    ROUNDS = 40 /* more than a communicator needs to take a lockbox */
};

static int attribute(int key)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : -1;
}

static void check_collectives(MPI_Comm comm, int count)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int *in = zeroed((size_t)count * size, sizeof *in),
        *out = zeroed((size_t)count * size, sizeof *out);
    int last = count - 1, triangle = size * (size - 1) / 2, root = count % size;
    for (int i = 0; i < count * size; i++)
        in[i] = rank + 100 * i;

    MPI_Barrier(comm);
    MPI_Allreduce(in, out, count, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(out[last], triangle + 100 * last * size);
    MPI_Reduce(in, out, count, MPI_INT, MPI_MAX, root, comm);
    EXPECT(rank != root || out[last] == size - 1 + 100 * last);
    MPI_Scan(in, out, count, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(out[0], rank * (rank + 1) / 2);
    MPI_Reduce_scatter_block(in, out, count, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(out[0], triangle + 100 * rank * count * size);
    MPI_Scatter(in, count, MPI_INT, out, count, MPI_INT, root, comm);
    EXPECT_EQ(out[0], root + 100 * rank * count);
    MPI_Gather(in, count, MPI_INT, out, count, MPI_INT, root, comm);
    EXPECT(rank != root || out[count * size - 1] == size - 1 + 100 * last);
    MPI_Allgather(in, count, MPI_INT, out, count, MPI_INT, comm);
    for (int other = 0; other < size; other++)
        EXPECT_EQ(out[other * count + last], other + 100 * last);
    MPI_Request request;
    MPI_Ialltoall(in, count, MPI_INT, out, count, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int other = 0; other < size; other++)
        EXPECT_EQ(out[other * count + last], other + 100 * (rank * count + last));
    MPI_Bcast(in, count, MPI_INT, root, comm);
    EXPECT_EQ(in[last], root + 100 * last);
    free(out);
    free(in);
}

static void use_merged(MPI_Comm merged)
{
    int rank, size, node_size;
    MPI_Comm_rank(merged, &rank);
    MPI_Comm_size(merged, &size);
    for (int round = 1; round <= ROUNDS; round++)
        check_collectives(merged, round % 20 ? round : 20000 + round);

    int *exposed;
    MPI_Win window;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, merged, &exposed, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    EXPECT_EQ(*exposed, (rank + size - 1) % size);
    MPI_Win_free(&window);

    MPI_Comm node, half, across, grid;
    MPI_Comm_split_type(merged, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_size);
    EXPECT(getenv("DCMF_RANKS_PER_NODE") ? node_size <= ranks_per_node() : node_size == size);
    EXPECT_EQ(count_lines_with("/proc/self/maps", "libfabric") > 0, node_size < size);
    MPI_Cart_create(merged, 1, &size, (int[]){1}, true, &grid);
    check_collectives(grid, 3);

    MPI_Comm_split(merged, rank % 2, -rank, &half);
    int leaders[] = {(size - 1) / 2 * 2, size / 2 * 2 - 1};
    MPI_Intercomm_create(half, 0, merged, leaders[1 - rank % 2], 0, &across);
    swap_with_all(across, 5);
    MPI_Comm *made[] = {&node, &half, &across, &grid, &merged};
    for (int i = 0; i < LENGTH(made); i++)
        MPI_Comm_free(made[i]);
}

/* Parents and children together spawn a third job, so all three end up in one communicator. */
static void merge(MPI_Comm inter, bool is_new, bool is_last)
{
    static const int counts[] = {0, 1, 500, 9000, 300000};
    for (int i = 0; i < LENGTH(counts); i++)
        swap_with_all(inter, counts[i]);
    MPI_Comm merged;
    MPI_Intercomm_merge(inter, is_new, &merged);
    if (!is_last)
        merge(spawn_role("third", 1, MPI_INFO_NULL, merged), false, true);
    use_merged(merged);
    MPI_Comm_disconnect(&inter);
}

typedef struct {
    int appnum, universe_size, size, returns_errors;
    char arguments[64], directory[PATH_MAX], variable[16], keys[128];
} Report;

static void report(MPI_Comm parent, char **argv)
{
    Report own = {attribute(MPI_APPNUM), attribute(MPI_UNIVERSE_SIZE), .size = world_size};
    MPI_Errhandler errhandler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &errhandler);
    own.returns_errors = errhandler == MPI_ERRORS_RETURN;
    for (char *end = own.arguments; *++argv;)
        end += sprintf(end, "<%s>", *argv);
    EXPECT(getcwd(own.directory, sizeof own.directory));
    snprintf(own.variable, sizeof own.variable, "%s", getenv("SET_BY_PARENT"));

    static const char *const keys[] = {"maxprocs", "soft", "mpi_initial_errhandler"};
    for (int i = 0, found; i < LENGTH(keys); i++) {
        char value[24] = "none", *end = strchr(own.keys, '\0');
        MPI_Info_get_string(MPI_INFO_ENV, keys[i], &(int){sizeof value}, value, &found);
        sprintf(end, "<%s>", value);
    }

    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_get_name(parent, name, &(int){0});
    EXPECT(strcmp(name, "MPI_COMM_PARENT") == 0 && parent_comm() == parent);
    MPI_Send(&own, sizeof own, MPI_BYTE, 0, 0, parent);
    MPI_Comm_disconnect(&parent);
    EXPECT(parent_comm() == MPI_COMM_NULL);
}

static void test_multiple(void)
{
    char here[PATH_MAX], *path = realpath(self_path, NULL);
    EXPECT(path && getcwd(here, sizeof here));
    char *base = strrchr(path, '/');
    *base++ = '\0';
    setenv("SET_BY_PARENT", "late", 1);
    MPI_Info infos[] = {info_of("path", path), MPI_INFO_NULL, info_of("soft", "7,0:9:2,1")};
    MPI_Info_set(infos[0], "wdir", "/");
    MPI_Info_set(infos[0], "host", "localhost");
    MPI_Info_set(infos[0], "mpi_initial_errhandler", "MPI_ERRORS_RETURN");
    MPI_Info_set(infos[2], "appnum", "42");

    int root = world_size - 1, codes[4];
    MPI_Comm children;
    char *commands[] = {base, self_path, self_path};
    char **argvs[] = {(char *[]){"-n", ":", "", "a b\n", NULL}, (char *[]){NULL}, (char *[]){NULL}};
    if (world_rank == root)
        MPI_Comm_spawn_multiple(3, commands, argvs, (int[]){1, 0, 3}, infos, root, MPI_COMM_WORLD,
                                &children, codes);
    else
        MPI_Comm_spawn_multiple(-1, NULL, NULL, NULL, NULL, root, MPI_COMM_WORLD, &children, codes);
    for (int i = 0; i < LENGTH(codes); i++)
        EXPECT_CLASS(codes[i], i < 3 ? MPI_SUCCESS : MPI_ERR_SPAWN);

    for (int child = 0; world_rank == 0 && child < 3; child++) {
        Report got;
        MPI_Recv(&got, sizeof got, MPI_BYTE, child, 0, children, MPI_STATUS_IGNORE);
        int universe_size = attribute(MPI_UNIVERSE_SIZE);
        EXPECT_EQ(got.size, 3);
        EXPECT_EQ(got.appnum, child ? 42 : 0);
        EXPECT_EQ(got.universe_size, universe_size > 3 ? universe_size : 3);
        EXPECT_EQ(got.returns_errors, !child);
        EXPECT(strcmp(got.arguments, child ? "" : "<-n><:><><a b\n>") == 0);
        EXPECT(strcmp(got.directory, child ? here : "/") == 0);
        EXPECT(strcmp(got.keys, child ? "<3><7,0:9:2,1><mpi_errors_are_fatal>"
                                      : "<1><none><MPI_ERRORS_RETURN>") == 0);
        EXPECT(strcmp(got.variable, "late") == 0);
    }
    MPI_Comm_disconnect(&children);
    MPI_Info_free(&infos[0]);
    MPI_Info_free(&infos[2]);
    free(path);
}

static void test_failures(void)
{
    static const struct {
        char *command, *argument, *key, *value;
        int error_class;
        char *part;
    } cases[] = {{"no-such-program", NULL, "", "", MPI_ERR_SPAWN, "'no-such-program': not found"},
                 {"/dev/null", NULL, "", "", MPI_ERR_SPAWN, "Permission denied"},
                 {"true", NULL, "", "", MPI_ERR_SPAWN, "without calling MPI_Init"},
                 {"false", NULL, "", "", MPI_ERR_SPAWN, "exited with status 1"},
                 {"sleep", "1000", "timeout", "0.02", MPI_ERR_SPAWN, "in time"},
                 {"true", NULL, "wdir", "/no/such", MPI_ERR_SPAWN, "/no/such"},
                 {"true", NULL, "file", "/no/hosts", MPI_ERR_SPAWN, "/no/hosts"},
                 {"true", NULL, "host", "$(x)", MPI_ERR_SPAWN, "-host"},
                 {"true", NULL, "arch", "pdp11", MPI_ERR_SPAWN, "pdp11"},
                 {"true", NULL, "soft", "9:3:-2", MPI_ERR_SPAWN, "allows no number"},
                 {"true", NULL, "soft", "1:", MPI_ERR_INFO_VALUE, "soft"},
                 {"", NULL, "", "", MPI_ERR_ARG, "empty"}};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < LENGTH(cases); i++) {
        MPI_Info info = info_of(*cases[i].key ? cases[i].key : "unknown",
                                *cases[i].value ? cases[i].value : "1");
        MPI_Comm children = MPI_COMM_NULL;
        int codes[2] = {0};
        int code = MPI_Comm_spawn(cases[i].command, (char *[]){cases[i].argument, NULL}, 2, info, 0,
                                  MPI_COMM_WORLD, &children, codes);
        expect_message(code, cases[i].error_class, cases[i].part);
        EXPECT(children == MPI_COMM_NULL);
        if (*cases[i].command)
            EXPECT(codes[0] == codes[1] && class_of(codes[1]) == cases[i].error_class);
        MPI_Info_free(&info);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv)
{
    self_path = argv[0];
    start_mpi(MPI_THREAD_SINGLE);
    const char *role = argc > 1 ? argv[1] : "";
    if (parent_comm() == MPI_COMM_NULL) {
        test_failures();
        test_multiple();
        merge(spawn_role("second", 2, MPI_INFO_NULL, MPI_COMM_WORLD), false, false);
    } else if (strcmp(role, "second") == 0 || strcmp(role, "third") == 0) {
        merge(parent_comm(), true, *role == 't');
    } else {
        report(parent_comm(), argv);
    }
    MPI_Finalize();
}
