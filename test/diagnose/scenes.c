/* scenes.c - programs that hang, and correct ones that look as if they did. The first argument
 * names the scene; the second is the number of barriers before it, of which 100 give a lockbox. */
#include "../mpi/expect.h"

#include <pthread.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static const char *program;
static int value, result;
static char large[1 << 22];
static unsigned lateness; /* seconds: longer than it takes to find a deadlock */

static int next(void)
{
    return (world_rank + 1) % world_size;
}

/* ---- Wrong programs */

static void ring(void)
{
    MPI_Recv(&value, 1, MPI_INT, next(), 9, WORLD, IGNORE); /* the line of ring */
}

static void sends(void)
{
    MPI_Send(large, sizeof large, MPI_CHAR, next(), 3, WORLD);
}

static void wrong_tag(void)
{
    MPI_Send(&value, 1, MPI_INT, next(), 7, WORLD);
    MPI_Probe(MPI_ANY_SOURCE, 8, WORLD, IGNORE);
}

/* Only under --check. */
static void early_return(void)
{
    if (world_rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    if (world_rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
}

static void lone_dup(void)
{
    MPI_Comm copy;
    if (world_rank == 1)
        MPI_Comm_dup(WORLD, &copy);
    ring();
}

static void wrong_comm(void)
{
    MPI_Comm other;
    MPI_Request unrelated, request;
    MPI_Comm_dup(WORLD, &other);
    MPI_Comm_set_name(other, "%s\033[2J\nsolver");
    MPI_Irecv(&result, 1, MPI_INT, next(), 55, WORLD, &unrelated);
    MPI_Send(&value, 1, MPI_INT, next(), 5, WORLD);
    MPI_Irecv(&value, 1, MPI_INT, next(), 5, other, &request);
    MPI_Wait(&request, IGNORE);
}

static void many_requests(void)
{
    MPI_Request requests[20];
    for (int i = 0; i < LENGTH(requests); i++)
        MPI_Irecv(large + i, 1, MPI_CHAR, next(), i, WORLD, &requests[i]);
    MPI_Send(NULL, 0, MPI_CHAR, next(), 99, WORLD); /* makes the receiver index its queue */
    MPI_Waitany(LENGTH(requests), requests, &value, IGNORE);
}

static void reversed(void)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, -world_rank, &comm);
    MPI_Recv(&value, 1, MPI_INT, 0, MPI_ANY_TAG, comm, IGNORE);
}

static void own_tags(void)
{
    MPI_Recv(&value, 1, MPI_INT, next(), world_rank, WORLD, IGNORE);
}

static void kinds(void)
{
    if (world_rank == 0)
        MPI_Barrier(WORLD);
    else
        MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD);
}

static void nonblocking(void)
{
    MPI_Request request;
    if (world_rank != 0)
        ring();
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

static void no_root(void)
{
    MPI_Bcast(&value, 1, MPI_INT, next(), WORLD);
}

static void all_roots(void)
{
    MPI_Bcast(&value, 1, MPI_INT, world_rank, WORLD);
}

/* The two sizes get different algorithms. */
static void counts(void)
{
    MPI_Bcast(large, world_rank ? 4000 : 4, MPI_BYTE, 0, WORLD);
    if (world_rank == 0)
        ring();
}

static void no_count(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Allreduce(&value, &result, world_rank ? 1 : 0, MPI_INT, MPI_SUM, comm);
}

static void bad_argument(void)
{
    MPI_Send(&value, 1, MPI_INT, world_size, 0, WORLD); /* the line of bad_argument */
}

static void absent(void)
{
    if (world_rank == 0)
        ring();
    MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD);
}

static void finalizes(void)
{
    if (world_rank != 0)
        MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
}

/* The extra barrier pairs with that of rank 0's MPI_Finalize, which therefore gets through. */
static void exits(void)
{
    if (world_rank != 0) {
        MPI_Barrier(WORLD);
        ring();
    }
}

static void file(void)
{
    MPI_File handle;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &handle);
    if (world_rank != 0)
        ring();
    MPI_File_close(&handle);
}

static MPI_Win new_window(void)
{
    MPI_Win window;
    MPI_Win_allocate(1, 1, MPI_INFO_NULL, WORLD, &(void *){NULL}, &window);
    return window;
}

static void fence(void)
{
    MPI_Win window = new_window();
    MPI_Win_fence(0, window);
    if (world_rank != 0)
        ring();
    MPI_Win_fence(0, window);
}

static void locks(void)
{
    MPI_Win window = new_window();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world_rank, 0, window);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next(), 0, window);
}

static void *receive_in_thread(void *unused)
{
    ring();
    return unused;
}

static void threads_all_wait(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, receive_in_thread, NULL);
    ring();
}

static void one_computes(void)
{
    puts("waiting");
    if (world_rank == 0)
        pause();
    MPI_Recv(&value, 1, MPI_INT, 0, 4, WORLD, IGNORE);
}

/* ---- Correct programs */

static void send_to_all(void)
{
    for (int rank = 1; rank < world_size; rank++)
        MPI_Send(&(int){42}, 1, MPI_INT, rank, 9, WORLD);
}

static void receive_from_first(void)
{
    MPI_Recv(&value, 1, MPI_INT, 0, 9, WORLD, IGNORE);
    EXPECT_EQ(value, 42);
}

static void late_sender(void)
{
    if (world_rank != 0) {
        receive_from_first();
        return;
    }
    sleep(lateness);
    send_to_all();
}

static void late_receiver(void)
{
    if (world_rank == 0) {
        send_to_all();
        return;
    }
    sleep(lateness);
    receive_from_first();
}

/* At any moment all but one are asleep, and each has been so for long. */
static void slow_token(void)
{
    for (unsigned lap = 0; lap < lateness; lap++) {
        if (lap || world_rank != 0)
            ring();
        usleep(1000000 / world_size);
        MPI_Send(&value, 1, MPI_INT, (world_rank + world_size - 1) % world_size, 9, WORLD);
    }
    if (world_rank == 0)
        ring();
}

/* The test cuts the network once the ranks are connected, and mends it much later. */
static void held_back(void)
{
    MPI_Barrier(WORLD);
    puts("connected");
    while (access("cut", F_OK))
        usleep(10000);
    MPI_Barrier(WORLD);
}

static void *send_late(void *unused)
{
    sleep(lateness);
    MPI_Send(&value, 1, MPI_INT, (world_rank + world_size - 1) % world_size, 9, WORLD);
    return unused;
}

static void threads_send_late(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    ring();
    pthread_join(thread, NULL);
}

static void late_child(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(program, (char *[]){"late_child", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    } else {
        sleep(lateness);
    }
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

/* A client could come at any time. */
static void server(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm client;
    if (world_rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
}

/* Rank 0 comes back in a session, long after MPI_Finalize. */
static void returns(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Finalize();
    sleep(world_rank == 0 ? lateness : 0);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "again", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_disconnect(&comm);
    MPI_Session_finalize(&session);
    exit(0);
}

#define SCENE(name) {#name, name}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {SCENE(ring),
              SCENE(sends),
              SCENE(wrong_tag),
              SCENE(early_return),
              SCENE(lone_dup),
              SCENE(wrong_comm),
              SCENE(many_requests),
              SCENE(reversed),
              SCENE(own_tags),
              SCENE(kinds),
              SCENE(nonblocking),
              SCENE(no_root),
              SCENE(all_roots),
              SCENE(counts),
              SCENE(no_count),
              SCENE(bad_argument),
              SCENE(absent),
              SCENE(finalizes),
              SCENE(exits),
              SCENE(threads_all_wait),
              SCENE(one_computes),
              SCENE(late_sender),
              SCENE(late_receiver),
              SCENE(slow_token),
              SCENE(threads_send_late),
              SCENE(held_back),
              SCENE(returns),
              SCENE(file),
              SCENE(fence),
              SCENE(locks),
              SCENE(late_child),
              SCENE(server)};

int main(int argc, char **argv)
{
    EXPECT(argc > 1);
    program = argv[0];
    const char *seconds = getenv("TEST_LATENESS");
    lateness = seconds ? (unsigned)strtoul(seconds, NULL, 10) : 4;
    start_mpi(strncmp(argv[1], "threads", 7) == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    for (long barriers = argc > 2 ? strtol(argv[2], NULL, 10) : 0; barriers > 0; barriers--)
        MPI_Barrier(WORLD);

    int scene = 0;
    while (strcmp(scenes[scene].name, argv[1]) != 0)
        EXPECT(++scene < LENGTH(scenes));
    scenes[scene].play();
    MPI_Finalize();
    return 0;
}
