/* names.h - the standard's three names for each function of coll.h. No info hint is used. */
#pragma once

#define MPIR_BLOCKING ((MPIR_Form){0})
#define MPIR_NONBLOCKING(request) ((MPIR_Form){(request), false})
#define MPIR_PERSISTENT(info, request) ((void)(info), (MPIR_Form){(request), true})

#define MPIR_Barrier(...) MPIR_Coll_barrier(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ibarrier(a, request) MPIR_Coll_barrier(a, MPIR_NONBLOCKING(request))
#define MPIR_Barrier_init(a, info, request) MPIR_Coll_barrier(a, MPIR_PERSISTENT(info, request))

#define MPIR_Bcast(...) MPIR_Coll_bcast(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ibcast(a, b, c, d, e, request) \
    MPIR_Coll_bcast(a, b, c, d, e, MPIR_NONBLOCKING(request))
#define MPIR_Bcast_init(a, b, c, d, e, info, request) \
    MPIR_Coll_bcast(a, b, c, d, e, MPIR_PERSISTENT(info, request))

#define MPIR_Gather(...) MPIR_Coll_gather(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Igather(a, b, c, d, e, f, g, h, request) \
    MPIR_Coll_gather(a, b, c, d, e, f, g, h, MPIR_NONBLOCKING(request))
#define MPIR_Gather_init(a, b, c, d, e, f, g, h, info, request) \
    MPIR_Coll_gather(a, b, c, d, e, f, g, h, MPIR_PERSISTENT(info, request))

#define MPIR_Gatherv(...) MPIR_Coll_gatherv(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Igatherv(a, b, c, d, e, f, g, h, i, request) \
    MPIR_Coll_gatherv(a, b, c, d, e, f, g, h, i, MPIR_NONBLOCKING(request))
#define MPIR_Gatherv_init(a, b, c, d, e, f, g, h, i, info, request) \
    MPIR_Coll_gatherv(a, b, c, d, e, f, g, h, i, MPIR_PERSISTENT(info, request))

#define MPIR_Scatter(...) MPIR_Coll_scatter(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Iscatter(a, b, c, d, e, f, g, h, request) \
    MPIR_Coll_scatter(a, b, c, d, e, f, g, h, MPIR_NONBLOCKING(request))
#define MPIR_Scatter_init(a, b, c, d, e, f, g, h, info, request) \
    MPIR_Coll_scatter(a, b, c, d, e, f, g, h, MPIR_PERSISTENT(info, request))

#define MPIR_Scatterv(...) MPIR_Coll_scatterv(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Iscatterv(a, b, c, d, e, f, g, h, i, request) \
    MPIR_Coll_scatterv(a, b, c, d, e, f, g, h, i, MPIR_NONBLOCKING(request))
#define MPIR_Scatterv_init(a, b, c, d, e, f, g, h, i, info, request) \
    MPIR_Coll_scatterv(a, b, c, d, e, f, g, h, i, MPIR_PERSISTENT(info, request))

#define MPIR_Allgather(...) MPIR_Coll_allgather(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Iallgather(a, b, c, d, e, f, g, request) \
    MPIR_Coll_allgather(a, b, c, d, e, f, g, MPIR_NONBLOCKING(request))
#define MPIR_Allgather_init(a, b, c, d, e, f, g, info, request) \
    MPIR_Coll_allgather(a, b, c, d, e, f, g, MPIR_PERSISTENT(info, request))

#define MPIR_Allgatherv(...) MPIR_Coll_allgatherv(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Iallgatherv(a, b, c, d, e, f, g, h, request) \
    MPIR_Coll_allgatherv(a, b, c, d, e, f, g, h, MPIR_NONBLOCKING(request))
#define MPIR_Allgatherv_init(a, b, c, d, e, f, g, h, info, request) \
    MPIR_Coll_allgatherv(a, b, c, d, e, f, g, h, MPIR_PERSISTENT(info, request))

#define MPIR_Alltoall(...) MPIR_Coll_alltoall(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ialltoall(a, b, c, d, e, f, g, request) \
    MPIR_Coll_alltoall(a, b, c, d, e, f, g, MPIR_NONBLOCKING(request))
#define MPIR_Alltoall_init(a, b, c, d, e, f, g, info, request) \
    MPIR_Coll_alltoall(a, b, c, d, e, f, g, MPIR_PERSISTENT(info, request))

#define MPIR_Alltoallv(...) MPIR_Coll_alltoallv(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ialltoallv(a, b, c, d, e, f, g, h, i, request) \
    MPIR_Coll_alltoallv(a, b, c, d, e, f, g, h, i, MPIR_NONBLOCKING(request))
#define MPIR_Alltoallv_init(a, b, c, d, e, f, g, h, i, info, request) \
    MPIR_Coll_alltoallv(a, b, c, d, e, f, g, h, i, MPIR_PERSISTENT(info, request))

#define MPIR_Alltoallw(...) MPIR_Coll_alltoallw(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ialltoallw(a, b, c, d, e, f, g, h, i, request) \
    MPIR_Coll_alltoallw(a, b, c, d, e, f, g, h, i, MPIR_NONBLOCKING(request))
#define MPIR_Alltoallw_init(a, b, c, d, e, f, g, h, i, info, request) \
    MPIR_Coll_alltoallw(a, b, c, d, e, f, g, h, i, MPIR_PERSISTENT(info, request))

#define MPIR_Reduce(...) MPIR_Coll_reduce(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ireduce(a, b, c, d, e, f, g, request) \
    MPIR_Coll_reduce(a, b, c, d, e, f, g, MPIR_NONBLOCKING(request))
#define MPIR_Reduce_init(a, b, c, d, e, f, g, info, request) \
    MPIR_Coll_reduce(a, b, c, d, e, f, g, MPIR_PERSISTENT(info, request))

#define MPIR_Allreduce(...) MPIR_Coll_allreduce(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Iallreduce(a, b, c, d, e, f, request) \
    MPIR_Coll_allreduce(a, b, c, d, e, f, MPIR_NONBLOCKING(request))
#define MPIR_Allreduce_init(a, b, c, d, e, f, info, request) \
    MPIR_Coll_allreduce(a, b, c, d, e, f, MPIR_PERSISTENT(info, request))

#define MPIR_Reduce_scatter(...) MPIR_Coll_reduce_scatter(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ireduce_scatter(a, b, c, d, e, f, request) \
    MPIR_Coll_reduce_scatter(a, b, c, d, e, f, MPIR_NONBLOCKING(request))
#define MPIR_Reduce_scatter_init(a, b, c, d, e, f, info, request) \
    MPIR_Coll_reduce_scatter(a, b, c, d, e, f, MPIR_PERSISTENT(info, request))

#define MPIR_Reduce_scatter_block(...) MPIR_Coll_reduce_scatter_block(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ireduce_scatter_block(a, b, c, d, e, f, request) \
    MPIR_Coll_reduce_scatter_block(a, b, c, d, e, f, MPIR_NONBLOCKING(request))
#define MPIR_Reduce_scatter_block_init(a, b, c, d, e, f, info, request) \
    MPIR_Coll_reduce_scatter_block(a, b, c, d, e, f, MPIR_PERSISTENT(info, request))

#define MPIR_Scan(...) MPIR_Coll_scan(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Iscan(a, b, c, d, e, f, request) \
    MPIR_Coll_scan(a, b, c, d, e, f, MPIR_NONBLOCKING(request))
#define MPIR_Scan_init(a, b, c, d, e, f, info, request) \
    MPIR_Coll_scan(a, b, c, d, e, f, MPIR_PERSISTENT(info, request))

#define MPIR_Exscan(...) MPIR_Coll_exscan(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Iexscan(a, b, c, d, e, f, request) \
    MPIR_Coll_exscan(a, b, c, d, e, f, MPIR_NONBLOCKING(request))
#define MPIR_Exscan_init(a, b, c, d, e, f, info, request) \
    MPIR_Coll_exscan(a, b, c, d, e, f, MPIR_PERSISTENT(info, request))

#define MPIR_Neighbor_allgather(...) MPIR_Coll_neighbor_allgather(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ineighbor_allgather(a, b, c, d, e, f, g, request) \
    MPIR_Coll_neighbor_allgather(a, b, c, d, e, f, g, MPIR_NONBLOCKING(request))
#define MPIR_Neighbor_allgather_init(a, b, c, d, e, f, g, info, request) \
    MPIR_Coll_neighbor_allgather(a, b, c, d, e, f, g, MPIR_PERSISTENT(info, request))

#define MPIR_Neighbor_allgatherv(...) MPIR_Coll_neighbor_allgatherv(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ineighbor_allgatherv(a, b, c, d, e, f, g, h, request) \
    MPIR_Coll_neighbor_allgatherv(a, b, c, d, e, f, g, h, MPIR_NONBLOCKING(request))
#define MPIR_Neighbor_allgatherv_init(a, b, c, d, e, f, g, h, info, request) \
    MPIR_Coll_neighbor_allgatherv(a, b, c, d, e, f, g, h, MPIR_PERSISTENT(info, request))

#define MPIR_Neighbor_alltoall(...) MPIR_Coll_neighbor_alltoall(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ineighbor_alltoall(a, b, c, d, e, f, g, request) \
    MPIR_Coll_neighbor_alltoall(a, b, c, d, e, f, g, MPIR_NONBLOCKING(request))
#define MPIR_Neighbor_alltoall_init(a, b, c, d, e, f, g, info, request) \
    MPIR_Coll_neighbor_alltoall(a, b, c, d, e, f, g, MPIR_PERSISTENT(info, request))

#define MPIR_Neighbor_alltoallv(...) MPIR_Coll_neighbor_alltoallv(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ineighbor_alltoallv(a, b, c, d, e, f, g, h, i, request) \
    MPIR_Coll_neighbor_alltoallv(a, b, c, d, e, f, g, h, i, MPIR_NONBLOCKING(request))
#define MPIR_Neighbor_alltoallv_init(a, b, c, d, e, f, g, h, i, info, request) \
    MPIR_Coll_neighbor_alltoallv(a, b, c, d, e, f, g, h, i, MPIR_PERSISTENT(info, request))

#define MPIR_Neighbor_alltoallw(...) MPIR_Coll_neighbor_alltoallw(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ineighbor_alltoallw(a, b, c, d, e, f, g, h, i, request) \
    MPIR_Coll_neighbor_alltoallw(a, b, c, d, e, f, g, h, i, MPIR_NONBLOCKING(request))
#define MPIR_Neighbor_alltoallw_init(a, b, c, d, e, f, g, h, i, info, request) \
    MPIR_Coll_neighbor_alltoallw(a, b, c, d, e, f, g, h, i, MPIR_PERSISTENT(info, request))

#define MPIR_Bcast_to_all(...) MPIR_Coll_bcast_to_all(__VA_ARGS__, MPIR_BLOCKING)
#define MPIR_Ibcast_to_all(a, b, c, d, request) \
    MPIR_Coll_bcast_to_all(a, b, c, d, MPIR_NONBLOCKING(request))
