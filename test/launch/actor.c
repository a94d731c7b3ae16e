/* actor.c - the MPI program of mpiexec's tests. Its first argument names the part that it plays. */
#include "../mpi/expect.h"

#include <signal.h>
#include <sys/resource.h>

static const char *argument;
static struct sigaction first_actions[32]; /* by signal, from before MPI_Init */

static int number(void)
{
    return (int)strtol(argument, NULL, 10);
}

static void say(const char *text)
{
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        _exit(1);
}

static void wait_forever(void)
{
    MPI_Recv(NULL, 0, MPI_BYTE, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    FAIL("received what nobody sent");
}

static void hello(void)
{
    int mine = world_rank + 1, sum;
    MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d, sum %d\n", world_rank, world_size, sum);
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void appnum(void)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &value, &found);
    EXPECT(found);
    printf("rank %d of %d, program %d, %s\n", world_rank, world_size, *value, argument);
}

static void broadcast(void)
{
    int value = world_rank == 0 ? number() : -1;
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    EXPECT_EQ(value, number());
}

/* Rank 0 starts late, and only once the others have seen the end of their input. */
static void read_numbers(void)
{
    if (world_rank != 0)
        EXPECT_EQ(getchar(), EOF);
    barrier();
    if (world_rank != 0)
        return;

    sleep(1);
    int count = 0;
    for (char line[32]; fgets(line, sizeof line, stdin);)
        EXPECT_EQ(strtol(line, NULL, 10), ++count);
    EXPECT_EQ(count, number());
}

/* Lines of 200 bytes, each in three writes. */
static void write_lines(void)
{
    char filler[188] = "";
    memset(filler, 'a' + world_rank, sizeof filler - 1);
    for (int i = 0; i < number(); i++) {
        char head[32];
        snprintf(head, sizeof head, "%d %9d ", world_rank, i);
        say(head);
        say(filler);
        say("\n");
    }
}

static void prompt(void)
{
    if (world_rank == 0) {
        printf("size? ");
        fflush(stdout);
        char line[32];
        EXPECT(fgets(line, sizeof line, stdin));
        printf("%s", line);
    }
    barrier();
    write_lines();
}

static void exit_early(void)
{
    _exit(number());
}

/* Prints through stdio, without flushing. */
static void only_rank_1_goes_on(void)
{
    if (world_rank != 1)
        wait_forever();
    printf("last words\n");
}

static void abort_job(void)
{
    only_rank_1_goes_on();
    MPI_Abort(MPI_COMM_WORLD, number());
}

static void crash(void)
{
    only_rank_1_goes_on();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL); /* not a sanitizer's handler */
    raise(SIGSEGV);
}

static void desert(void)
{
    only_rank_1_goes_on();
    exit_early();
}

static void fail_after_finalize(void)
{
    MPI_Finalize();
    if (world_rank == 1)
        exit(number());
    usleep(500 * 1000);
    puts("outlived rank 1");
    exit(0);
}

static void on_signal(int signal)
{
    say(signal == SIGINT ? "SIGINT\n" : "SIGUSR1\n");
}

static void block(void)
{
    signal(SIGINT, on_signal);
    signal(SIGUSR1, on_signal);
    printf("pid %d\n", getpid());
    wait_forever();
}

static void run_command(void)
{
    if (world_rank == 0)
        EXPECT_EQ(system(argument), 0); // NOLINT(bugprone-command-processor): as programs do
    hello();
}

/* Each rank sends a megabyte to each, by way of a communicator of its own session. */
static void exchange_in_session(void)
{
    enum {
        COUNT = 1 << 18
    };
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "actor", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);

    static int out[COUNT], in[COUNT];
    for (int i = 0; i < COUNT; i++)
        out[i] = i * world_size + world_rank;
    for (int step = 0; step < world_size; step++) {
        int from = (world_rank + world_size - step) % world_size;
        MPI_Sendrecv(out, COUNT, MPI_INT, (world_rank + step) % world_size, 0, in, COUNT, MPI_INT,
                     from, 0, comm, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT; i++)
            EXPECT_EQ(in[i], i * world_size + from);
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

/* Most ranks first meet after MPI_Finalize. */
static void return_in_sessions(void)
{
    hello();
    MPI_Finalize();
    exchange_in_session();
    exchange_in_session();
    exit(0);
}

/* The others wait for rank 1, which dies in a session that it opened after MPI_Finalize. */
static void desert_a_late_session(void)
{
    MPI_Finalize();
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    if (world_rank == 1)
        exit(number());
    exchange_in_session();
    FAIL("exchanged with a rank that has gone");
}

static void leave_abruptly(void)
{
    MPI_Finalize();
    exit_early();
}

/* A signal that the program blocks stays pending only if every other thread blocks it too. */
static void keep_signals(void)
{
    sigset_t usr2;
    sigemptyset(&usr2);
    sigaddset(&usr2, SIGUSR2);
    sigprocmask(SIG_BLOCK, &usr2, NULL);
    kill(getpid(), SIGUSR2);
    hello();
    MPI_Finalize();
    EXPECT_EQ(sigwaitinfo(&usr2, NULL), SIGUSR2);

    for (int signal = 1; signal < 32; signal++) {
        struct sigaction now;
        sigaction(signal, NULL, &now);
        EXPECT(now.sa_handler == first_actions[signal].sa_handler);
    }
    exit(0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } parts[] = {{"hello", hello},
                 {"barrier", barrier},
                 {"appnum", appnum},
                 {"broadcast", broadcast},
                 {"read", read_numbers},
                 {"write", write_lines},
                 {"prompt", prompt},
                 {"exit", exit_early},
                 {"abort", abort_job},
                 {"crash", crash},
                 {"desert", desert},
                 {"fail-late", fail_after_finalize},
                 {"block", block},
                 {"system", run_command},
                 {"sessions", return_in_sessions},
                 {"desert-late", desert_a_late_session},
                 {"leave", leave_abruptly},
                 {"signals", keep_signals}};

    EXPECT(argc > 1);
    argument = argc > 2 ? argv[2] : "0";
    for (int signal = 1; signal < 32; signal++)
        sigaction(signal, NULL, &first_actions[signal]);
    start_mpi(MPI_THREAD_SINGLE);
    for (int i = 0; i < LENGTH(parts); i++) {
        if (strcmp(argv[1], parts[i].name) == 0) {
            parts[i].play();
            return MPI_Finalize();
        }
    }
    FAIL("no part is named %s", argv[1]);
}
