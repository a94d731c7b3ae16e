/* Sessions before, beside and after the world model. */
// ranks: 1 2 5
#include "members.h"

enum {
    COUNT = 1 << 18
};

static MPI_Session open_session(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    return session;
}

static MPI_Comm comm_of(MPI_Session session, Members members)
{
    MPI_Group world;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group group = group_of(world, members);
    MPI_Comm_create_from_group(group, "org.example.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                               &comm);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return comm;
}

static void process_sets(MPI_Session session)
{
    int count, known = 0;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int n = 0; n < count; n++) {
        char name[MPI_MAX_PSET_NAME_LEN] = "?", size_text[16];
        int needed = 0, length = 4, size, rank;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &needed, name);
        EXPECT(strcmp(name, "?") == 0);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
        EXPECT(strcmp(name, "mpi") == 0);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &needed, name);
        EXPECT_EQ(needed, strlen(name) + 1);

        MPI_Group group;
        MPI_Info info;
        MPI_Group_from_session_pset(session, name, &group);
        MPI_Group_size(group, &size);
        MPI_Group_rank(group, &rank);
        MPI_Group_free(&group);
        MPI_Session_get_pset_info(session, name, &info);
        snprintf(size_text, sizeof size_text, "%d", size);
        expect_value(info, "mpi_size", size_text);
        MPI_Info_free(&info);

        if (strcmp(name, "mpi://WORLD") == 0)
            known++, world_rank = rank, world_size = size;
        known += strcmp(name, "mpi://SELF") == 0 && size == 1 && rank == 0;
    }
    EXPECT_EQ(known, 2);

    MPI_Group lower_case;
    EXPECT_EQ(MPI_Group_from_session_pset(session, "mpi://world", &lower_case), MPI_SUCCESS);
    MPI_Group_free(&lower_case);
}

static void hints(void)
{
    MPI_Session session;
    MPI_Info info = info_with("thread_level", "MPI_THREAD_FUNNELED");
    MPI_Info_set(info, "mpi_memory_alloc_kinds", "cuda:device,mpi:alloc_mem,system");
    MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    expect_value(info, "thread_level", "MPI_THREAD_FUNNELED");
    expect_value(info, "mpi_memory_alloc_kinds", "mpi,system,mpi:alloc_mem");
    MPI_Info_free(&info);

    MPI_Comm comm = comm_of(session, every(0, 1, world_size)), part;
    expect_hint(comm, "mpi_memory_alloc_kinds", "mpi,system,mpi:alloc_mem");
    const char *psets[] = {"mpi://WORLD", "mpi://SELF", "mpi://NOBODY"};
    Members parts[] = {every(0, 1, world_size), every(world_rank, 1, world_rank + 1), {0}};
    for (int i = 0; i < LENGTH(psets); i++) {
        info = info_with("mpi_pset_name", psets[i]);
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &part);
        expect_members(part, parts[i]);
        MPI_Info_free(&info);
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    EXPECT(session == MPI_SESSION_NULL);
}

/* Two ranks finalize with a message under way, while the rest wait for them elsewhere. */
static void finalize_completes_traffic(MPI_Comm elsewhere, bool buffered, bool comm_freed)
{
    if (world_rank < 2 && world_size > 1) {
        int *data = zeroed(COUNT, sizeof *data);
        MPI_Session session = open_session();
        MPI_Comm comm = comm_of(session, every(0, 1, 2));
        MPI_Request request;
        if (world_rank == 0)
            data[COUNT - 1] = 7;
        if (world_rank == 0 && buffered) {
            MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
            MPI_Ibsend(data, COUNT, MPI_INT, 1, 0, comm, &request);
        } else if (world_rank == 0) {
            MPI_Isend(data, COUNT, MPI_INT, 1, 0, comm, &request);
        } else {
            MPI_Irecv(data, COUNT, MPI_INT, 0, 0, comm, &request);
        }
        MPI_Request_free(&request);
        if (comm_freed)
            MPI_Comm_free(&comm);
        MPI_Session_finalize(&session);
        EXPECT_EQ(data[COUNT - 1], 7);
        free(data);
    }
    MPI_Barrier(elsewhere);
}

/* Requests that were never freed are no traffic to wait for. */
static void finalize_ignores_idle_requests(void)
{
    MPI_Session session = open_session();
    MPI_Comm comm = comm_of(session, every(0, 1, world_size));
    MPI_Request requests[2];
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, comm, &requests[0]);
    MPI_Barrier_init(comm, MPI_INFO_NULL, &requests[1]);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* Rank 0 exits after it has received more synchronous sends than it can acknowledge at once. */
static void leave_a_sleeping_sender(MPI_Comm comm)
{
    static MPI_Request requests[5000];
    if (world_rank == 1) {
        for (int i = 0; i < LENGTH(requests); i++)
            MPI_Issend(NULL, 0, MPI_INT, 0, 0, comm, &requests[i]);
        MPI_Send(NULL, 0, MPI_INT, 0, 1, comm);
        usleep(200000);
        MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
    } else if (world_rank == 0 && world_size > 1) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 1, comm, MPI_STATUS_IGNORE);
        for (int i = 0; i < LENGTH(requests); i++)
            MPI_Recv(NULL, 0, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&comm);
}

int main(void)
{
    MPI_Session session = open_session();
    process_sets(session);
    char size_text[16];
    snprintf(size_text, sizeof size_text, "%d", world_size);
    expect_value(MPI_INFO_ENV, "maxprocs", size_text);
    Members everyone = every(0, 1, world_size), reversed = every(world_size - 1, -1, world_size);
    expect_members(comm_of(session, everyone), everyone);
    MPI_Session_finalize(&session);
    hints();

    int initialized;
    session = open_session();
    MPI_Comm comm = comm_of(session, reversed);
    MPI_Initialized(&initialized);
    EXPECT(!initialized);
    MPI_Init(NULL, NULL);
    expect_sides(MPI_COMM_WORLD, everyone, everyone);
    for (int i = 0; i < 4; i++)
        finalize_completes_traffic(MPI_COMM_WORLD, i & 1, i & 2);
    finalize_ignores_idle_requests();
    MPI_Finalize();
    expect_members(comm, reversed);
    MPI_Session_finalize(&session);

    session = open_session();
    expect_members(comm_of(session, everyone), everyone);
    leave_a_sleeping_sender(comm_of(session, everyone));
    return MPI_Session_finalize(&session);
}
