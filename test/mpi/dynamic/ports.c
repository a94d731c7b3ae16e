/* Ports, joining and published names: between two halves of a job, and with a job that it spawns.
 */
// ranks: 2 3
#include "jobs.h"

#include <arpa/inet.h>
#include <sys/socket.h>

static char port[MPI_MAX_PORT_NAME];

static void test_refusals(void)
{
    MPI_Comm inter = MPI_COMM_NULL, world = MPI_COMM_WORLD;
    MPI_Info brief = info_of("timeout", "0.02"), wrong = info_of("timeout", "soon");
    if (world_rank == 1)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 1, world);

    expect_message(MPI_Comm_connect("here:27", brief, 0, world, &inter), MPI_ERR_PORT,
                   "not a name");
    expect_message(MPI_Comm_connect(port, wrong, 0, world, &inter), MPI_ERR_INFO_VALUE, "soon");
    expect_message(MPI_Comm_connect(port, brief, 0, world, &inter), MPI_ERR_PORT, "in time");
    /* The caller that gave up is passed over. */
    expect_message(MPI_Comm_accept(port, brief, 1, world, &inter), MPI_ERR_PORT, "in time");
    expect_message(MPI_Comm_accept(port, brief, 0, world, &inter), MPI_ERR_PORT, "no port");

    /* A mistyped secret is refused, and the port goes on to take the right one. */
    if (world_rank == 0) {
        char mistyped[sizeof port], *digit = memcpy(mistyped, port, sizeof port);
        for (int field = 0; field < 4; field++)
            digit = strchr(digit, '/') + 1;
        *digit = *digit == '0' ? '1' : '0';
        expect_message(MPI_Comm_connect(mistyped, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter),
                       MPI_ERR_PORT, "secret");
        EXPECT(inter == MPI_COMM_NULL);
        char line[sizeof port + 2]; /* as read from a file */
        snprintf(line, sizeof line, "%s\r\n", port);
        EXPECT(!MPI_Comm_connect(line, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter));
    } else if (world_rank == 1) {
        EXPECT(!MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter));
        EXPECT(!MPI_Close_port(port));
        EXPECT_CLASS(MPI_Close_port(port), MPI_ERR_PORT);
    }
    if (world_rank < 2) {
        swap_with_all(inter, 10);
        MPI_Comm_disconnect(&inter);
    }
    MPI_Barrier(world);
    expect_message(MPI_Comm_connect(port, MPI_INFO_NULL, 0, world, &inter), MPI_ERR_PORT, "closed");
    EXPECT_CLASS(MPI_Comm_join(-1, &inter), MPI_ERR_ARG);
    MPI_Info_free(&brief);
    MPI_Info_free(&wrong);
}

static void test_names(void)
{
    char found[MPI_MAX_PORT_NAME];
    const char *service = "a/../b c\n";
    if (world_rank == 0)
        EXPECT(!MPI_Publish_name(service, MPI_INFO_NULL, "one"));
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(!MPI_Lookup_name(service, MPI_INFO_NULL, found) && strcmp(found, "one") == 0);
    expect_message(MPI_Publish_name(service, MPI_INFO_NULL, "two"), MPI_ERR_SERVICE, "already");
    EXPECT_CLASS(MPI_Unpublish_name(service, MPI_INFO_NULL, "two"), MPI_ERR_SERVICE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        EXPECT(!MPI_Unpublish_name(service, MPI_INFO_NULL, "one"));
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_CLASS(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_ERR_NAME);
}

/* Whether a side still knows the other when they meet again is its own affair: each in turn keeps
 * the other's group, frees without waiting, or leaves a message unreceived. */
static void reconnect(bool is_server)
{
    MPI_Group kept = MPI_GROUP_NULL;
    for (int round = 0; round < 12; round++) {
        MPI_Comm inter;
        MPI_Group remote;
        EXPECT(!(is_server ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0,
                                                                 MPI_COMM_WORLD, &inter));
        for (int count = 0; count < 12; count++)
            swap_with_all(inter, count == 11 ? 70000 : count);
        MPI_Comm_remote_group(inter, &remote);
        if (kept != MPI_GROUP_NULL) {
            int comparison;
            MPI_Group_compare(kept, remote, &comparison);
            EXPECT_EQ(comparison, MPI_IDENT);
            MPI_Group_free(&kept);
        }
        if (round >> is_server & 1 && round < 11)
            kept = remote;
        else
            MPI_Group_free(&remote);
        if (round % 3 == is_server)
            MPI_Send(&round, 1, MPI_INT, 0, 99, inter);
        EXPECT(!(round / 4 == 1 ? MPI_Comm_free : MPI_Comm_disconnect)(&inter));
    }
}

static void join(int connection)
{
    MPI_Comm inter;
    char byte = 0;
    EXPECT(!MPI_Comm_join(connection, &inter));
    EXPECT(write(connection, "x", 1) == 1 && read(connection, &byte, 1) == 1 && byte == 'x');
    close(connection);
    swap_with_all(inter, 3);
    MPI_Comm_disconnect(&inter);
}

enum {
    LATE_COUNT = 100000
};

static int late[LATE_COUNT];

static void serve(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    EXPECT(listener >= 0);
    EXPECT(!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 1) &&
           !getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
    if (world_rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        EXPECT(!MPI_Publish_name("server", MPI_INFO_NULL, port));
    }
    MPI_Comm children = spawn_role("client", 2, MPI_INFO_NULL, MPI_COMM_WORLD);
    MPI_Bcast(&address, sizeof address, MPI_BYTE, world_rank ? MPI_PROC_NULL : MPI_ROOT, children);
    MPI_Comm_disconnect(&children);
    reconnect(true);
    if (world_rank == 0) {
        join(accept(listener, NULL, NULL));
        MPI_Comm last;
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &last);
        usleep(50000); /* for the sender to reach MPI_Finalize */
        MPI_Recv(late, LATE_COUNT, MPI_INT, 0, 0, last, MPI_STATUS_IGNORE);
        EXPECT_EQ(late[LATE_COUNT - 1], 7);
        MPI_Comm_free(&last);
    }
    close(listener);
}

static void be_client(MPI_Comm parent)
{
    struct sockaddr_in address;
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, parent);
    MPI_Comm_disconnect(&parent);
    EXPECT(!MPI_Lookup_name("server", MPI_INFO_NULL, port));
    reconnect(false);
    if (world_rank == 0) {
        int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        EXPECT(connection >= 0 &&
               !connect(connection, (struct sockaddr *)&address, sizeof address));
        join(connection);

        /* MPI_Finalize must finish a send that nothing else waits for. */
        MPI_Comm last;
        MPI_Request request;
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &last);
        late[LATE_COUNT - 1] = 7;
        MPI_Isend(late, LATE_COUNT, MPI_INT, 0, 0, last, &request);
        MPI_Request_free(&request);
        MPI_Comm_free(&last);
    }
}

int main(int argc, char **argv)
{
    char names[64];
    snprintf(names, sizeof names, "names-%d", (int)getppid());
    if (argc == 1)
        setenv("DCMF_NAME_DIR", names, true);
    self_path = argv[0];
    start_mpi(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (argc > 1) {
        be_client(parent_comm());
    } else {
        test_refusals();
        test_names();
        serve();
    }
    MPI_Finalize();
    if (argc == 1 && world_rank == 0)
        EXPECT(!rmdir(names)); /* the name that was left has been withdrawn */
}
