/* actor.c - the MPI program of mpiexec's tests. Its first argument names the part that it plays. */
#include "../mpi/expect.h"

#include <signal.h>
#include <sys/resource.h>

static const char *argument;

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
        EXPECT_EQ(system(argument), 0);
    hello();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } parts[] = {
        {"hello", hello},         {"barrier", barrier},   {"appnum", appnum},
        {"broadcast", broadcast}, {"read", read_numbers}, {"write", write_lines},
        {"prompt", prompt},       {"exit", exit_early},   {"abort", abort_job},
        {"crash", crash},         {"desert", desert},     {"fail-late", fail_after_finalize},
        {"block", block},         {"system", run_command}};

    EXPECT(argc > 1);
    argument = argc > 2 ? argv[2] : "0";
    start_mpi(MPI_THREAD_SINGLE);
    for (int i = 0; i < LENGTH(parts); i++) {
        if (strcmp(argv[1], parts[i].name) == 0) {
            parts[i].play();
            return MPI_Finalize();
        }
    }
    FAIL("no part is named %s", argv[1]);
}
