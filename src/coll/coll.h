/* coll.h - the collective operations.
 *
 * One function serves the blocking, nonblocking and persistent form of each; coll/names.h gives
 * them the standard's names: MPIR_Bcast, MPIR_Ibcast, MPIR_Bcast_init and so on. Arguments that
 * are not significant on a rank are not read there.
 */
#pragma once

#include "coll/names.h"
#include "mpir/counts.h"
#include "mpir/request.h"

typedef struct MPIR_Datatype MPIR_Datatype;
typedef struct MPIR_Op MPIR_Op;

/* The form of a call. A blocking one has no request. */
typedef struct {
    MPIR_Request **request;
    bool persistent;
} MPIR_Form;

/* As much of the name of the communicator's latest protocol as fits. Empty if there was none. */
int MPIR_Get_coll_protocol(MPIR_Comm *comm, char *name, int length);

int MPIR_Coll_barrier(MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_bcast(void *buffer, MPI_Count count, MPIR_Datatype *type, int root, MPIR_Comm *comm,
                    MPIR_Form form);
int MPIR_Coll_gather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                     void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype, int root,
                     MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_gatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                      void *recvbuf, MPIR_Counts recvcounts, MPIR_Counts displs,
                      MPIR_Datatype *recvtype, int root, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_scatter(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                      void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype, int root,
                      MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_scatterv(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts displs,
                       MPIR_Datatype *sendtype, void *recvbuf, MPI_Count recvcount,
                       MPIR_Datatype *recvtype, int root, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_allgather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                        void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                        MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_allgatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                         void *recvbuf, MPIR_Counts recvcounts, MPIR_Counts displs,
                         MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_alltoall(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                       void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype, MPIR_Comm *comm,
                       MPIR_Form form);
int MPIR_Coll_alltoallv(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts sdispls,
                        MPIR_Datatype *sendtype, void *recvbuf, MPIR_Counts recvcounts,
                        MPIR_Counts rdispls, MPIR_Datatype *recvtype, MPIR_Comm *comm,
                        MPIR_Form form);
int MPIR_Coll_alltoallw(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts sdispls,
                        MPIR_Datatype *const sendtypes[], void *recvbuf, MPIR_Counts recvcounts,
                        MPIR_Counts rdispls, MPIR_Datatype *const recvtypes[], MPIR_Comm *comm,
                        MPIR_Form form);
int MPIR_Coll_reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                     MPIR_Op *op, int root, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                        MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_reduce_scatter(const void *sendbuf, void *recvbuf, MPIR_Counts recvcounts,
                             MPIR_Datatype *type, MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_reduce_scatter_block(const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                                   MPIR_Datatype *type, MPIR_Op *op, MPIR_Comm *comm,
                                   MPIR_Form form);
int MPIR_Coll_scan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                   MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_exscan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *type,
                     MPIR_Op *op, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_neighbor_allgather(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                                 void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                                 MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_neighbor_allgatherv(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                                  void *recvbuf, MPIR_Counts recvcounts, MPIR_Counts displs,
                                  MPIR_Datatype *recvtype, MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_neighbor_alltoall(const void *sendbuf, MPI_Count sendcount, MPIR_Datatype *sendtype,
                                void *recvbuf, MPI_Count recvcount, MPIR_Datatype *recvtype,
                                MPIR_Comm *comm, MPIR_Form form);
int MPIR_Coll_neighbor_alltoallv(const void *sendbuf, MPIR_Counts sendcounts, MPIR_Counts sdispls,
                                 MPIR_Datatype *sendtype, void *recvbuf, MPIR_Counts recvcounts,
                                 MPIR_Counts rdispls, MPIR_Datatype *recvtype, MPIR_Comm *comm,
                                 MPIR_Form form);
int MPIR_Coll_neighbor_alltoallw(const void *sendbuf, MPIR_Counts sendcounts,
                                 const MPI_Aint sdispls[], MPIR_Datatype *const sendtypes[],
                                 void *recvbuf, MPIR_Counts recvcounts, const MPI_Aint rdispls[],
                                 MPIR_Datatype *const recvtypes[], MPIR_Comm *comm, MPIR_Form form);

/* Gives rank 0's bytes to every member, of both groups in an intercommunicator. There, all members
 * of the root's group pass `i_am_root` as true and the others as false; elsewhere it is ignored. */
int MPIR_Coll_bcast_to_all(void *data, size_t bytes, MPIR_Comm *comm, bool i_am_root,
                           MPIR_Form form);

/* Frees what the collectives keep for a communicator, if anything. */
void MPIR_Coll_state_free(MPIR_Comm *comm);

int MPIR_coll_init(void);

/* Frees the cached schedules and scratch memory. */
void MPIR_coll_finalize(void);
