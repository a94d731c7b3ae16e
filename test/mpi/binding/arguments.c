/* Each kind of bad argument gives its class, and a message with the call, argument and value. */
// ranks: 2
#include "rejects.h"

#include <limits.h>

#define WORLD MPI_COMM_WORLD

static int in[4], out[4], value;
static MPI_Request request;
static MPI_Status status;

static void messages(void)
{
    REJECTS(MPI_Send(in, -3, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "count is -3");
    REJECTS(MPI_Send_c(in, -(1LL << 40), MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT,
            "count is -1099511627776");
    REJECTS(MPI_Send_c(in, 1LL << 61, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "overflow");
    REJECTS(MPI_Send(in, 1, MPI_INT, 2, 0, WORLD), MPI_ERR_RANK, "dest is 2");
    REJECTS(MPI_Send(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK, "dest is -2");
    REJECTS(MPI_Send(in, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG, "tag is -1");
    REJECTS(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buf is NULL");
    REJECTS(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buf is MPI_IN_PLACE");
    REJECTS(MPI_Recv(out, 1, MPI_INT, MPI_ROOT, 0, WORLD, &status), MPI_ERR_RANK, "source is -3");
    REJECTS(MPI_Recv(out, 1, MPI_INT, 2, 0, WORLD, &status), MPI_ERR_RANK, "source is 2");
    REJECTS(MPI_Recv(out, 1, MPI_INT, 0, -2, WORLD, &status), MPI_ERR_TAG, "tag is -2");
    REJECTS(MPI_Recv(out, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG, "status is NULL");
    REJECTS(MPI_Irecv(out, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG, "request is NULL");
    REJECTS(MPI_Sendrecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, NULL, 1, MPI_INT, 0, 0, WORLD, &status),
            MPI_ERR_BUFFER, "recvbuf is NULL");
    REJECTS(MPI_Waitall(-1, &request, &status), MPI_ERR_COUNT, "count is -1");
    REJECTS(MPI_Waitall(1, NULL, &status), MPI_ERR_ARG, "array_of_requests is NULL");
    REJECTS(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &value), MPI_ERR_ARG, "MPI_STATUS_IGNORE");

    EXPECT_EQ(MPI_Send(NULL, 1, MPI_INT, MPI_PROC_NULL, INT_MAX, WORLD), MPI_SUCCESS);
    EXPECT_EQ(MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, 0, 0, NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF,
                           &status),
              MPI_SUCCESS);
    EXPECT_EQ(MPI_Waitall(0, NULL, NULL), MPI_SUCCESS);
}

static void handles(void)
{
    REJECTS(MPI_Comm_rank(MPI_COMM_NULL, &value), MPI_ERR_COMM, "comm is MPI_COMM_NULL");
    REJECTS(MPI_Comm_rank(MPI_INT, &value), MPI_ERR_COMM, "comm is 0x4c000405");
    REJECTS(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG, "rank is NULL");
    REJECTS(MPI_Comm_free(NULL), MPI_ERR_ARG, "comm is NULL");
    REJECTS(MPI_Comm_remote_size(WORLD, &value), MPI_ERR_COMM, "not an intercommunicator");
    REJECTS(MPI_Send(in, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE, "is MPI_DATATYPE_NULL");
    REJECTS(MPI_Group_size(MPI_GROUP_NULL, &value), MPI_ERR_GROUP, "group is MPI_GROUP_NULL");
    REJECTS(MPI_Info_get_nkeys(MPI_INFO_NULL, &value), MPI_ERR_INFO, "info is MPI_INFO_NULL");
    REJECTS(MPI_Comm_set_info(WORLD, WORLD), MPI_ERR_INFO, "info is 0x44000000");
    REJECTS(MPI_Session_get_num_psets(MPI_SESSION_NULL, MPI_INFO_NULL, &value), MPI_ERR_SESSION,
            "session is MPI_SESSION_NULL");
    REJECTS(MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL), MPI_ERR_ERRHANDLER, "errhandler");

    /* No small number, and no handle of another kind, passes for a handle. */
    for (int handle = -300; handle < 300; handle++) {
        EXPECT_CLASS(MPI_Comm_size(handle, &value), MPI_ERR_COMM);
        EXPECT_CLASS(MPI_Group_size(handle, &value), MPI_ERR_GROUP);
        EXPECT_CLASS(MPI_Type_size(handle, &value), MPI_ERR_TYPE);
        EXPECT_CLASS(MPI_Op_commutative(handle, &value), MPI_ERR_OP);
        EXPECT_CLASS(MPI_Info_get_nkeys(handle, &value), MPI_ERR_INFO);
    }

    MPI_Comm comm = WORLD;
    EXPECT_CLASS(MPI_Comm_free(&comm), MPI_ERR_COMM);
    EXPECT_EQ(comm, WORLD);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm freed = comm;
    MPI_Comm_free(&comm);
    EXPECT_EQ(comm, MPI_COMM_NULL);
    REJECTS(MPI_Barrier(freed), MPI_ERR_COMM, "has been freed");
    REJECTS(MPI_Comm_free(&freed), MPI_ERR_COMM, "has been freed");
}

static void datatypes(void)
{
    MPI_Datatype type, outer;
    int lengths[] = {1, -4};
    MPI_Aint displs[] = {0, 8};
    MPI_Datatype types[] = {MPI_INT, MPI_DATATYPE_NULL};
    REJECTS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT, "count is -1");
    REJECTS(MPI_Type_vector(1, -2, 1, MPI_INT, &type), MPI_ERR_ARG, "blocklength is -2");
    REJECTS(MPI_Type_create_hindexed(2, lengths, displs, MPI_INT, &type), MPI_ERR_ARG,
            "array_of_blocklengths[1] is -4");
    REJECTS(MPI_Type_create_hindexed(1, lengths, NULL, MPI_INT, &type), MPI_ERR_ARG,
            "array_of_displacements is NULL");
    REJECTS(MPI_Type_struct(2, (int[]){1, 1}, displs, types, &type), MPI_ERR_TYPE,
            "array_of_types[1] is MPI_DATATYPE_NULL");
    REJECTS(MPI_Pack(in, 1, MPI_INT, NULL, 4, &value, WORLD), MPI_ERR_BUFFER, "outbuf is NULL");

    MPI_Type_contiguous(1 << 30, MPI_INT, &type);
    REJECTS(MPI_Isend(in, 0, type, 0, 0, WORLD, &request), MPI_ERR_TYPE, "not committed");

    MPI_Count size;
    MPI_Type_size(type, &value);
    MPI_Type_size_c(type, &size);
    EXPECT_EQ(value, MPI_UNDEFINED);
    EXPECT_EQ(size, 1LL << 32);

    /* A handle ends when it is freed, even though another type keeps the object. */
    MPI_Type_dup(type, &outer);
    MPI_Datatype freed = type;
    MPI_Type_free(&type);
    REJECTS(MPI_Type_size(freed, &value), MPI_ERR_TYPE, "has been freed");
    MPI_Type_free(&outer);
}

static void collectives(void)
{
    int counts[] = {1, -5}, ones[] = {1, 1}, displs[] = {0, 1};
    REJECTS(MPI_Bcast(in, 1, MPI_INT, 2, WORLD), MPI_ERR_ROOT, "root is 2");
    REJECTS(MPI_Ibcast(in, 1, MPI_INT, MPI_ROOT, WORLD, &request), MPI_ERR_ROOT, "root is -3");
    REJECTS(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    REJECTS(MPI_Barrier_init(WORLD, MPI_INFO_NULL, NULL), MPI_ERR_ARG, "request is NULL");
    REJECTS(MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP, "is MPI_OP_NULL");
    REJECTS(MPI_Allreduce(in, out, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP, "MPI_BAND");
    REJECTS(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER,
            "sendbuf and recvbuf");
    REJECTS(MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER,
            "recvbuf is MPI_IN_PLACE");
    REJECTS(MPI_Reduce_local(in, in, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "inbuf and inoutbuf");
    REJECTS(MPI_Reduce(MPI_IN_PLACE, out, 1, MPI_INT, MPI_SUM, 1 - world_rank, WORLD),
            MPI_ERR_BUFFER, "but the root is");
    REJECTS(MPI_Gather(in, 1, MPI_INT, NULL, 1, MPI_INT, world_rank, WORLD), MPI_ERR_BUFFER,
            "recvbuf is NULL");
    REJECTS(MPI_Allgatherv(in, 1, MPI_INT, out, counts, displs, MPI_INT, WORLD), MPI_ERR_COUNT,
            "recvcounts[1] is -5");
    REJECTS(MPI_Reduce_scatter_c(in, out, (MPI_Count[]){1, -6}, MPI_INT, MPI_SUM, WORLD),
            MPI_ERR_COUNT, "recvcounts[1] is -6");
    REJECTS(MPI_Alltoallv(in, ones, NULL, MPI_INT, out, ones, displs, MPI_INT, WORLD), MPI_ERR_ARG,
            "sdispls is NULL");
    REJECTS(MPI_Alltoallv(in, ones, displs, MPI_INT, in, ones, displs, MPI_INT, WORLD),
            MPI_ERR_BUFFER, "sendbuf and recvbuf");
    MPI_Datatype types[] = {MPI_INT, MPI_DATATYPE_NULL};
    REJECTS(MPI_Alltoallw(in, ones, displs, types, out, ones, displs, types, WORLD), MPI_ERR_TYPE,
            "sendtypes[1] is MPI_DATATYPE_NULL");
    EXPECT_CLASS(MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);
}

int main(void)
{
    start_mpi_returning_errors();
    messages();
    handles();
    datatypes();
    collectives();
    MPI_Finalize();
}
