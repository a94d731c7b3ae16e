/* Scenes for simulate.sh, which runs each on a machine of its own. The expected times are worked
 * out by hand from that machine's figures. */
#include "../mpi/expect.h"

#include <math.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define EXPECT_TIME(actual, expected) \
    do { \
        double actual_ = (actual), expected_ = (expected); \
        if (fabs(actual_ - expected_) > 1e-9 * expected_ + 1e-15) \
            FAIL("%s is %.12g s, expected %.12g", #actual, actual_, expected_); \
    } while (0)

enum {
    ENVELOPE = 16,
    MEGA = 1000000,
    MOST_FLOWS = 100,
    MOST_RANKS = 24,
    HOPS = 4
};

static char out[3 * MEGA], in[3 * MEGA];

static double timed_send(int bytes, int to)
{
    double start = MPI_Wtime();
    MPI_Send(out, bytes, MPI_BYTE, to, 0, WORLD);
    return MPI_Wtime() - start;
}

static double timed_receive(int from)
{
    double start = MPI_Wtime();
    MPI_Recv(in, sizeof in, MPI_BYTE, from, 0, WORLD, MPI_STATUS_IGNORE);
    return MPI_Wtime() - start;
}

/* os = 0:1e-6:1e-9;1024:3e-6:5e-10, ois = 7e-6, or = 0:2e-6:0, and a free network. */
static void overheads(void)
{
    MPI_Request request;
    if (world_rank == 1) {
        EXPECT_TIME(timed_receive(0), 0);
        EXPECT_TIME(timed_receive(0), 2.024e-6 + 2e-6);
        timed_receive(0);
        timed_receive(0);
        EXPECT_TIME(MPI_Wtime(), 2.024e-6 + 3.5125e-6 + 2e-6); /* no `or` for the long one */
        timed_receive(0);
        return;
    }
    EXPECT_TIME(timed_send(0, 1), 0);
    EXPECT_TIME(timed_send(1024, 1), 2.024e-6);
    EXPECT_TIME(timed_send(1025, 1), 3.5125e-6);
    EXPECT_TIME(timed_send(65536, 1), 2e-6); /* only waits for its receive */
    double start = MPI_Wtime();
    MPI_Isend(out, 8, MPI_BYTE, 1, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_TIME(MPI_Wtime() - start, 7e-6);
}

/* 10 us and 125 MB/s, with SMPI's default factors. */
static void transfer(void)
{
    if (world_rank == 0)
        timed_send(1000, 1);
    else
        EXPECT_TIME(timed_receive(0), 1.950 * 10e-6 + 1016 / (0.342 * 125e6));
}

static void miss(int times)
{
    for (int i = 0, flag; i < times; i++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &flag, MPI_STATUS_IGNORE);
        EXPECT(!flag);
    }
}

/* iprobe = 1e-4 and test = 1e-5. Both ranks do this at once, each with its own counts. */
static void poll_series(double probing, double testing)
{
    int flag;
    MPI_Request request;
    for (int round = 0; round < 2; round++) {
        double start = MPI_Wtime();
        miss(100);
        MPI_Send(out, 0, MPI_BYTE, world_rank, 1, WORLD);
        MPI_Iprobe(world_rank, 1, WORLD, &flag, MPI_STATUS_IGNORE);
        EXPECT(flag);
        EXPECT_TIME(MPI_Wtime() - start, probing);
        MPI_Recv(in, 0, MPI_BYTE, world_rank, 1, WORLD, MPI_STATUS_IGNORE);

        start = MPI_Wtime();
        MPI_Irecv(in, 0, MPI_BYTE, world_rank, 1, WORLD, &request);
        for (int i = 0; i < 4; i++) {
            if (i == 3)
                MPI_Send(out, 0, MPI_BYTE, world_rank, 1, WORLD);
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
            EXPECT_EQ(flag, i == 3);
        }
        EXPECT_TIME(MPI_Wtime() - start, testing);
    }
}

static void growing_polls(void)
{
    poll_series(0.5151, 10e-5);
}

static void even_polls(void)
{
    poll_series(0.0101, 4e-5);
}

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A host of 10 Gflop/s simulates one of 3.4. Time without the CPU does not count. */
static void computing(void)
{
    double before = cpu_time(), start = MPI_Wtime();
    for (double until = cpu_time() + 2e-3; cpu_time() < until;)
        continue;
    usleep(20000);
    double passed = MPI_Wtime() - start, used = cpu_time() - before;
    EXPECT(passed > 0.98 * 5.88e-3 && passed < 1.02 * used * 10 / 3.4);
}

/* Rank 1 can hear from rank 0 outside MPI only if both run at once. That needs rank 1 not to have
 * fallen asleep, so it may take some tries. Times stay those of the machine: 10 us of latency. */
static void side_by_side(void)
{
    _Atomic int *signal;
    MPI_Win win;
    MPI_Win_allocate_shared(world_rank ? 0 : sizeof *signal, 1, MPI_INFO_NULL, WORLD, &signal,
                            &win);
    MPI_Win_shared_query(win, 0, &(MPI_Aint){0}, &(int){0}, &signal);
    *signal = 0;
    for (int round = 1, has_met = 0; !has_met; round++) {
        EXPECT(round < 1000);
        MPI_Sendrecv(out, 0, MPI_BYTE, !world_rank, 0, in, 0, MPI_BYTE, !world_rank, 0, WORLD,
                     MPI_STATUS_IGNORE);
        ++*signal;
        for (double until = cpu_time() + 5e-3; *signal < 2 * round && cpu_time() < until;)
            continue;
        has_met = *signal == 2 * round;
        MPI_Allreduce(MPI_IN_PLACE, &has_met, 1, MPI_INT, MPI_LAND, WORLD);
    }
    MPI_Win_free(&win);

    /* A posted receive is matched in time, though its rank is away for 2 ms. */
    double shortest = 1;
    for (int round = 0; round < 20; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        double sent = 0;
        if (world_rank == 1)
            MPI_Irecv(&sent, 1, MPI_DOUBLE, 0, 1, WORLD, &request);
        MPI_Barrier(WORLD);
        for (double until = cpu_time() + (world_rank ? 2e-3 : round * 10e-6); cpu_time() < until;)
            continue;
        if (world_rank == 0) {
            sent = MPI_Wtime();
            MPI_Ssend(&sent, 1, MPI_DOUBLE, 1, 1, WORLD);
            shortest = fmin(shortest, MPI_Wtime() - sent);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT(MPI_Wtime() > sent + 9.9e-6);
    }
    EXPECT(world_rank || shortest < 1e-3);
}

/* Latency 1 ms, iprobe 10 ms, and messages under 100 bytes move before their receive. */
static void thresholds(void)
{
    if (world_rank == 0) {
        EXPECT_TIME(timed_send(99, 1), 0);
        EXPECT_TIME(timed_send(100, 1), 0);
        EXPECT_TIME(timed_send(1000, 1), 12e-3);
        MPI_Ssend(out, 1, MPI_BYTE, 1, 0, WORLD);
        EXPECT_TIME(MPI_Wtime(), 13e-3);
        return;
    }
    miss(1);
    EXPECT_TIME(timed_receive(0), 0);
    for (int i = 0; i < 3; i++)
        EXPECT_TIME(timed_receive(0), 1e-3);
}

/* The data of a posted receive moves while both ranks are busy: here, reading a slow clock. */
static void overlap(void)
{
    MPI_Request request;
    if (world_rank == 0)
        MPI_Isend(out, MEGA, MPI_BYTE, 1, 0, WORLD, &request);
    else
        MPI_Irecv(in, MEGA, MPI_BYTE, 0, 0, WORLD, &request);
    EXPECT_TIME(MPI_Wtime(), 5);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_TIME(MPI_Wtime(), 10);
}

typedef struct {
    int from, to, load; /* the bytes on the wire */
    double arrival;
} Flow;

static void run_flows(const Flow flows[], int count)
{
    static char places[3 * sizeof in];
    char *place = places;
    MPI_Request receives[MOST_FLOWS], sends[MOST_FLOWS];
    for (int i = 0; i < count; i++) {
        int bytes = flows[i].load - ENVELOPE;
        receives[i] = sends[i] = MPI_REQUEST_NULL;
        if (flows[i].to == world_rank)
            MPI_Irecv(place, bytes, MPI_BYTE, flows[i].from, i, WORLD, &receives[i]);
        if (flows[i].from == world_rank)
            MPI_Isend(out, bytes, MPI_BYTE, flows[i].to, i, WORLD, &sends[i]);
        place += bytes;
    }
    for (int i; MPI_Waitany(count, receives, &i, MPI_STATUS_IGNORE), i != MPI_UNDEFINED;)
        EXPECT_TIME(MPI_Wtime(), flows[i].arrival);
    for (int i = 0; i < count; i++)
        MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
    /* So that MPI_Finalize adds nothing to the links meanwhile. */
    while (count == MOST_FLOWS && MPI_Wtime() < 10)
        continue;
}

/* 1 MB/s through a switch. Three share the way into rank 0. That leaves 2/3 of the way out of rank
 * 1 for its other message, and all of it after 3 s. */
static void switched(void)
{
    const Flow flows[] = {{1, 0, MEGA, 3},
                          {2, 0, MEGA, 3},
                          {3, 0, 2 * MEGA, 4},
                          {1, 2, 3 * MEGA, 4},
                          {0, 1, MEGA, 1}};
    run_flows(flows, LENGTH(flows));
}

/* A ring of 6 with links of 1 MB/s and hops of 1 s. The first flow is alone on the link from 1 to 2
 * for a second. The third goes the other way, and the last wraps around. */
static void torus(void)
{
    const Flow flows[] = {
        {1, 2, 2 * MEGA, 4}, {0, 2, 2 * MEGA, 5}, {2, 1, MEGA, 2}, {0, 5, MEGA, 2}};
    run_flows(flows, LENGTH(flows));
}

/* Two ranks a node. Both share their node's 1 MB/s; within it 4 MB/s serve both directions. */
static void nodes(void)
{
    const Flow flows[] = {{0, 2, MEGA, 2}, {1, 3, MEGA, 2}, {0, 1, MEGA, 0.5}, {1, 0, MEGA, 0.5}};
    run_flows(flows, LENGTH(flows));
    MPI_Comm node;
    int size;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    EXPECT_EQ(size, 2);
    MPI_Comm_free(&node);
}

static int link_of(Flow flow, int hop)
{
    return (int[HOPS]){3 * flow.from, 3 * flow.from + 2, 3 * flow.to + 2, 3 * flow.to + 1}[hop];
}

static bool crosses(Flow flow, int link)
{
    for (int hop = 0; hop < HOPS; hop++)
        if (link_of(flow, hop) == link)
            return true;
    return false;
}

/* Progressive filling, from scratch after each arrival. A switch gives each rank 1 MB/s each way,
 * and 1.5 MB/s for both. */
static void work_out_arrivals(Flow flows[], int count)
{
    double left[count], rate[count], now = 0;
    for (int i = 0; i < count; i++)
        left[i] = flows[i].load;
    for (int arrived = 0; arrived < count; arrived++) {
        int links = 3 * world_size, first = -1;
        double spare[3 * MOST_RANKS] = {0};
        for (int link = 0; link < links; link++)
            spare[link] = link % 3 == 2 ? 1.5 * MEGA : MEGA;
        memset(rate, 0, sizeof rate);
        for (;;) {
            int users[3 * MOST_RANKS] = {0}, tightest = -1;
            for (int i = 0; i < count; i++)
                for (int hop = 0; hop < HOPS && !flows[i].arrival && !rate[i]; hop++)
                    users[link_of(flows[i], hop)]++;
            for (int link = 0; link < links; link++)
                if (users[link] &&
                    (tightest < 0 || spare[link] / users[link] < spare[tightest] / users[tightest]))
                    tightest = link;
            if (tightest < 0)
                break;
            double share = spare[tightest] / users[tightest];
            for (int i = 0; i < count; i++) {
                if (flows[i].arrival || rate[i] || !crosses(flows[i], tightest))
                    continue;
                rate[i] = share;
                for (int hop = 0; hop < HOPS; hop++)
                    spare[link_of(flows[i], hop)] -= share;
            }
        }
        for (int i = 0; i < count; i++)
            if (rate[i] && (first < 0 || left[i] / rate[i] < left[first] / rate[first]))
                first = i;
        EXPECT(first >= 0);
        double passed = left[first] / rate[first];
        for (int i = 0; i < count; i++)
            left[i] -= rate[i] * passed;
        flows[first].arrival = now += passed;
    }
}

/* Random flows, whose shares depend on each other across the whole machine. */
static void tangle(void)
{
    Flow flows[MOST_FLOWS];
    uint64_t plan = (uint64_t)world_size;
    EXPECT(world_size > 1 && world_size <= MOST_RANKS);
    for (Flow *flow = flows; flow < flows + LENGTH(flows); flow++) {
        int from = (int)random_below(&plan, world_size);
        int to = (from + 1 + (int)random_below(&plan, world_size - 1)) % world_size;
        *flow = (Flow){from, to, ENVELOPE + 1 + (int)random_below(&plan, 50000), 0};
    }
    work_out_arrivals(flows, LENGTH(flows));
    run_flows(flows, LENGTH(flows));
}

/* 1 MB/s into rank 0, which is full to within 1% however many flows share it. */
static void throng(void)
{
    const int each = 60, mean = 1000;
    for (int i = 0; i < each; i++)
        if (world_rank)
            MPI_Send(out, mean + 10 * (2 * i + 1 - each) + 2 * world_rank - world_size - ENVELOPE,
                     MPI_BYTE, 0, 0, WORLD);
    for (int i = 0; !world_rank && i < each * (world_size - 1); i++)
        timed_receive(MPI_ANY_SOURCE);
    EXPECT(world_rank || fabs(MPI_Wtime() * MEGA / (each * (world_size - 1) * mean) - 1) < 0.01);
}

/* Higher ranks send first in virtual time, and last by the host's. Only the clock costs time. */
static void order(void)
{
    for (int way = 0; way < 3; way++) {
        MPI_Barrier(WORLD);
        if (world_rank) {
            usleep(2000 * world_rank);
            for (int i = world_rank; i < world_size; i++)
                MPI_Wtime();
            MPI_Send(out, 1, MPI_BYTE, 0, way, WORLD);
            continue;
        }
        MPI_Request requests[8] = {MPI_REQUEST_NULL};
        for (int from = 1; way == 1 && from < world_size; from++)
            MPI_Irecv(in + from, 1, MPI_BYTE, from, way, WORLD, &requests[from]);
        for (int expected = world_size - 1; expected; expected--) {
            MPI_Status status;
            int index, flag = way != 2;
            while (!flag)
                MPI_Iprobe(MPI_ANY_SOURCE, way, WORLD, &flag, MPI_STATUS_IGNORE);
            if (way == 1)
                MPI_Waitany(world_size, requests, &index, &status);
            else
                MPI_Recv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, way, WORLD, &status);
            EXPECT_EQ(status.MPI_SOURCE, expected);
        }
    }
}

/* Loops of calls that cost nothing end all the same. The latency is 0.25 s. */
static void free_loops(void)
{
    int flag = 0;
    if (world_rank == 0)
        timed_send(0, 1);
    while (world_rank == 1 && !flag)
        MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    if (world_rank == 1) {
        EXPECT_TIME(MPI_Wtime(), 0.25);
        timed_receive(0);
    }
    while (MPI_Wtime() < 1)
        continue;
}

/* Prints a digest of who served whom, and when, while the host delays the ranks at random. */
static void medley(void)
{
    uint64_t digest = 0, whim = (uint64_t)getpid(), plan = (uint64_t)world_rank;
    for (int round = 0; round < 40; round++) {
        MPI_Request request;
        MPI_Status status;
        int bytes = (int)random_below(&plan, 100000), sum = 1, flag = 0;
        usleep((unsigned)random_below(&whim, 30));
        if (world_rank)
            MPI_Send(out, bytes, MPI_BYTE, 0, round, WORLD);
        for (int i = 1; world_rank == 0 && i < world_size; i++) {
            MPI_Recv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, round, WORLD, &status);
            digest = 31 * digest + (uint64_t)status.MPI_SOURCE;
        }
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
        for (; !flag; digest++)
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        EXPECT_EQ(sum, world_size);
        MPI_Alltoall(out, 3000, MPI_BYTE, in, 3000, MPI_BYTE, WORLD);
        MPI_Barrier(WORLD);
    }
    if (world_rank == 0)
        printf("%llx %a\n", (unsigned long long)digest, MPI_Wtime());
}

/* Prints the time of a barrier, and of a broadcast of 1 MB, on a busy communicator. */
static void collectives(void)
{
    for (int i = 0; i < 100; i++)
        MPI_Barrier(WORLD);
    double times[2] = {MPI_Wtime()};
    MPI_Barrier(WORLD);
    times[1] = MPI_Wtime();
    MPI_Bcast(out, MEGA, MPI_BYTE, 0, WORLD);
    times[0] = times[1] - times[0];
    times[1] = MPI_Wtime() - times[1];
    MPI_Allreduce(MPI_IN_PLACE, times, 2, MPI_DOUBLE, MPI_MAX, WORLD);
    if (world_rank == 0)
        printf("barrier %.1f, bcast %.1f.\n", times[0], times[1]);
}

/* 1 MB/s. However many are under way, the link is never idle and never carries more. */
static void flood(void)
{
    for (int i = 0; i < 50000; i++)
        if (world_rank == 0)
            MPI_Send(out, 400 + i % 200 - ENVELOPE, MPI_BYTE, 1, 0, WORLD);
        else
            MPI_Recv(in, 600, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (world_rank == 1) {
        EXPECT_TIME(MPI_Wtime(), 50000 * 499.5 / 1e6);
        timed_send(0, 0);
    } else {
        timed_receive(1); /* so that MPI_Finalize adds nothing to the link meanwhile */
    }
}

static void other_jobs(void)
{
    MPI_Comm other;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EXPECT_CLASS(MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &other,
                                MPI_ERRCODES_IGNORE),
                 MPI_ERR_UNSUPPORTED_OPERATION);
    EXPECT_CLASS(MPI_Comm_accept("port", MPI_INFO_NULL, 0, WORLD, &other),
                 MPI_ERR_UNSUPPORTED_OPERATION);
}

static void stuck(void)
{
    timed_receive(!world_rank);
}

/* simulate.sh reads the times from the profile. */
static void profiled(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (world_rank == 0)
        MPI_Isend(out, 8, MPI_BYTE, 1, 0, WORLD, &request);
    else
        MPI_Recv(in, 8, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
#define SCENE(name) \
    { \
        #name, name \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(overheads),  SCENE(transfer),    SCENE(growing_polls), SCENE(even_polls),
                  SCENE(computing),  SCENE(thresholds),  SCENE(overlap),       SCENE(switched),
                  SCENE(torus),      SCENE(nodes),       SCENE(order),         SCENE(free_loops),
                  SCENE(medley),     SCENE(collectives), SCENE(stuck),         SCENE(flood),
                  SCENE(other_jobs), SCENE(profiled),    SCENE(tangle),        SCENE(side_by_side),
                  SCENE(throng)};
    start_mpi(MPI_THREAD_SINGLE);
    int scene = 0;
    while (argc == 2 && scene < LENGTH(scenes) && strcmp(scenes[scene].name, argv[1]) != 0)
        scene++;
    EXPECT(argc == 2 && scene < LENGTH(scenes));
    scenes[scene].play();
    return MPI_Finalize();
}
