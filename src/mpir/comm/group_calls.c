/* group_calls.c - the standard's queries and set operations. None takes over O(n log n). */
#include "mpir/group.h"

#include "util/error.h"

#include <stdlib.h>

int MPIR_Group_size(const MPIR_Group *group, int *size)
{
    *size = group->size;
    return MPI_SUCCESS;
}

int MPIR_Group_rank(const MPIR_Group *group, int *rank)
{
    *rank = group->rank;
    return MPI_SUCCESS;
}

int MPIR_Group_free(MPIR_Group *group)
{
    MPIR_Group_release(group);
    return MPI_SUCCESS;
}

static int check_rank(const MPIR_Group *group, const char *array, int at, int64_t rank)
{
    if (rank >= 0 && rank < group->size)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_RANK, "%s[%d] names rank %lld, but the group has %d members", array,
                      at, (long long)rank, group->size);
}

/* The rank in `to`, which is indexed, of a member of `from`. */
static int translate(const MPIR_Group *from, int rank, const MPIR_Group *to)
{
    return MPIR_Group_rank_of(to, MPIR_Group_peer(from, rank));
}

int MPIR_Group_translate_ranks(const MPIR_Group *group1, int n, const int ranks1[],
                               MPIR_Group *group2, int ranks2[])
{
    for (int i = 0; i < n; i++)
        if (ranks1[i] != MPI_PROC_NULL)
            MPIR_TRY(check_rank(group1, "ranks1", i, ranks1[i]));
    MPIR_TRY(MPIR_Group_index(group2));
    for (int i = 0; i < n; i++)
        ranks2[i] =
            ranks1[i] == MPI_PROC_NULL ? MPI_PROC_NULL : translate(group1, ranks1[i], group2);
    return MPI_SUCCESS;
}

int MPIR_Group_count_common(const MPIR_Group *group1, MPIR_Group *group2, int *count)
{
    MPIR_TRY(MPIR_Group_index(group2));
    *count = 0;
    for (int rank = 0; rank < group1->size; rank++)
        *count += translate(group1, rank, group2) != MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static bool same_order(const MPIR_Group *group1, const MPIR_Group *group2)
{
    /* Two members settle a stride. */
    bool strided = !group1->peers.table && !group2->peers.table;
    int telling = strided ? MPIU_MIN(group1->size, 2) : group1->size;
    for (int rank = 0; rank < telling; rank++)
        if (MPIR_Group_peer(group1, rank) != MPIR_Group_peer(group2, rank))
            return false;
    return true;
}

int MPIR_Group_compare(const MPIR_Group *group1, MPIR_Group *group2, int *result)
{
    if (group1->size != group2->size) {
        *result = MPI_UNEQUAL;
    } else if (group1 == group2 || same_order(group1, group2)) {
        *result = MPI_IDENT;
    } else {
        int common;
        MPIR_TRY(MPIR_Group_count_common(group1, group2, &common));
        *result = common == group1->size ? MPI_SIMILAR : MPI_UNEQUAL;
    }
    return MPI_SUCCESS;
}

/* ---- Set operations */

/* All of `head`, then those of `from` that are in `filter`, or those that are not. */
static int combine(const MPIR_Group *head, const MPIR_Group *from, MPIR_Group *filter,
                   bool in_filter, MPIR_Group **out)
{
    if (from->size && filter->size && from->session != filter->session)
        return MPIR_Error(MPI_ERR_GROUP, "the groups do not come from the same session");
    MPIR_TRY(MPIR_Group_index(filter));

    MPIR_Group_builder builder = {.capacity = head->size + from->size};
    for (int rank = 0; rank < head->size; rank++)
        MPIR_Group_add(&builder, MPIR_Group_peer(head, rank));
    for (int rank = 0; rank < from->size; rank++)
        if ((translate(from, rank, filter) != MPI_UNDEFINED) == in_filter)
            MPIR_Group_add(&builder, MPIR_Group_peer(from, rank));
    return MPIR_Group_build(&builder, from->size ? from->session : head->session, out);
}

int MPIR_Group_union(MPIR_Group *group1, MPIR_Group *group2, MPIR_Group **out)
{
    return combine(group1, group2, group1, false, out);
}

int MPIR_Group_intersection(MPIR_Group *group1, MPIR_Group *group2, MPIR_Group **out)
{
    return combine(&MPIR_group_empty, group1, group2, true, out);
}

int MPIR_Group_difference(MPIR_Group *group1, MPIR_Group *group2, MPIR_Group **out)
{
    return combine(&MPIR_group_empty, group1, group2, false, out);
}

/* ---- Choosing by rank */

/* The ranks that a call names: a list, or else ranges. */
typedef struct {
    int n;
    bool by_ranges;
    const int *ranks;
    int (*ranges)[3];
} Choice;

typedef struct {
    int first, stride;
    int64_t count;
} Run;

static int read_run(const Choice *choice, int at, Run *run)
{
    if (!choice->by_ranges) {
        *run = (Run){choice->ranks[at], 1, 1};
        return MPI_SUCCESS;
    }
    int first = choice->ranges[at][0], last = choice->ranges[at][1], stride = choice->ranges[at][2];
    if (stride == 0 || (stride > 0 ? last < first : last > first))
        return MPIR_Error(MPI_ERR_ARG, "ranges[%d] cannot get from %d to %d with a stride of %d",
                          at, first, last, stride);
    *run = (Run){first, stride, ((int64_t)last - first) / stride + 1};
    return MPI_SUCCESS;
}

/* Marks the chosen ranks, and adds them in their order to `builder` unless that is NULL. */
static int mark_chosen(const MPIR_Group *group, const Choice *choice, bool chosen[],
                       MPIR_Group_builder *builder)
{
    const char *array = choice->by_ranges ? "ranges" : "ranks";
    for (int at = 0; at < choice->n; at++) {
        Run run;
        MPIR_TRY(read_run(choice, at, &run));
        for (int64_t rank = run.first; run.count-- > 0; rank += run.stride) {
            MPIR_TRY(check_rank(group, array, at, rank));
            if (chosen[rank])
                return MPIR_Error(MPI_ERR_RANK, "%s[%d] names rank %d a second time", array, at,
                                  (int)rank);
            chosen[rank] = true;
            if (builder)
                MPIR_Group_add(builder, MPIR_Group_peer(group, (int)rank));
        }
    }
    return MPI_SUCCESS;
}

static int choose(const MPIR_Group *group, Choice choice, bool include, MPIR_Group **out)
{
    bool *chosen = calloc((size_t)group->size + 1, sizeof *chosen);
    if (!chosen)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to choose among %d ranks", group->size);

    MPIR_Group_builder builder = {.capacity = group->size};
    int err = mark_chosen(group, &choice, chosen, include ? &builder : NULL);
    for (int rank = 0; !err && !include && rank < group->size; rank++)
        if (!chosen[rank])
            MPIR_Group_add(&builder, MPIR_Group_peer(group, rank));
    free(chosen);

    if (!err)
        return MPIR_Group_build(&builder, group->session, out);
    free(builder.table);
    return err;
}

int MPIR_Group_incl(const MPIR_Group *group, int n, const int ranks[], MPIR_Group **out)
{
    return choose(group, (Choice){.n = n, .ranks = ranks}, true, out);
}

int MPIR_Group_excl(const MPIR_Group *group, int n, const int ranks[], MPIR_Group **out)
{
    return choose(group, (Choice){.n = n, .ranks = ranks}, false, out);
}

int MPIR_Group_range_incl(const MPIR_Group *group, int n, int ranges[][3], MPIR_Group **out)
{
    return choose(group, (Choice){.n = n, .by_ranges = true, .ranges = ranges}, true, out);
}

int MPIR_Group_range_excl(const MPIR_Group *group, int n, int ranges[][3], MPIR_Group **out)
{
    return choose(group, (Choice){.n = n, .by_ranges = true, .ranges = ranges}, false, out);
}
