/* Random group operations, against lists of world ranks. */
// ranks: 1 2 13
#include "members.h"

enum {
    KEPT = 8,
    ROUNDS = 3000
};

typedef struct {
    MPI_Group group;
    Members model;
} Pair;

static uint64_t seed = 1;

static int below(int bound)
{
    return (int)random_below(&seed, bound);
}

static void append_filtered(Members *to, const Members *from, const Members *filter, bool inside)
{
    for (int i = 0; i < from->size; i++)
        if ((place_in(filter, from->ranks[i]) != MPI_UNDEFINED) == inside)
            to->ranks[to->size++] = from->ranks[i];
}

static Members random_ranks(int size)
{
    Members chosen = {0};
    for (int tries = size ? below(2 * size + 1) : 0; tries > 0; tries--) {
        int rank = below(size);
        if (place_in(&chosen, rank) == MPI_UNDEFINED)
            chosen.ranks[chosen.size++] = rank;
    }
    return chosen;
}

/* Up to three ranges that do not overlap. `chosen` gets their ranks. */
static int random_ranges(int size, int ranges[][3], Members *chosen)
{
    int count = 0;
    for (int tries = size ? 3 : 0; tries > 0; tries--) {
        int first = below(size), last = below(size);
        int stride = (last < first ? -1 : 1) * (1 + below(3));
        Members grown = *chosen;
        bool overlaps = false;
        for (int rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
            overlaps |= place_in(chosen, rank) != MPI_UNDEFINED;
            grown.ranks[grown.size++] = rank;
        }
        if (!overlaps) {
            memcpy(ranges[count++], (int[]){first, last, stride}, sizeof *ranges);
            *chosen = grown;
        }
    }
    return count;
}

static Pair choose(const Pair *from)
{
    Pair result = {0};
    Members chosen = {0};
    bool include = below(2);
    if (below(2)) {
        chosen = random_ranks(from->model.size);
        (include ? MPI_Group_incl : MPI_Group_excl)(from->group, chosen.size, chosen.ranks,
                                                    &result.group);
    } else {
        int ranges[3][3], count = random_ranges(from->model.size, ranges, &chosen);
        (include ? MPI_Group_range_incl : MPI_Group_range_excl)(from->group, count, ranges,
                                                                &result.group);
    }
    Members all = every(0, 1, from->model.size);
    append_filtered(&result.model, include ? &chosen : &all, &chosen, include);
    for (int i = 0; i < result.model.size; i++)
        result.model.ranks[i] = from->model.ranks[result.model.ranks[i]];
    return result;
}

static Pair operate(const Pair *a, const Pair *b)
{
    Pair result = {0};
    switch (below(6)) {
    case 0:
    case 1:
        MPI_Group_union(a->group, b->group, &result.group);
        result.model = a->model;
        append_filtered(&result.model, &b->model, &a->model, false);
        return result;
    case 2:
        MPI_Group_intersection(a->group, b->group, &result.group);
        append_filtered(&result.model, &a->model, &b->model, true);
        return result;
    case 3:
        MPI_Group_difference(a->group, b->group, &result.group);
        append_filtered(&result.model, &a->model, &b->model, false);
        return result;
    default:
        return choose(a);
    }
}

static void check_against(const Pair *a, const Pair *b)
{
    int size, rank, result, translated[MAX_RANKS];
    MPI_Group_size(a->group, &size);
    MPI_Group_rank(a->group, &rank);
    EXPECT_EQ(size, a->model.size);
    EXPECT_EQ(rank, place_in(&a->model, world_rank));
    EXPECT_EQ(a->group == MPI_GROUP_EMPTY, size == 0);

    Members ranks = every(0, 1, size);
    ranks.ranks[size] = MPI_PROC_NULL;
    MPI_Group_translate_ranks(a->group, size + 1, ranks.ranks, b->group, translated);
    EXPECT_EQ(translated[size], MPI_PROC_NULL);
    bool similar = size == b->model.size, identical = similar;
    for (int i = 0; i < size; i++) {
        EXPECT_EQ(translated[i], place_in(&b->model, a->model.ranks[i]));
        similar &= translated[i] != MPI_UNDEFINED;
        identical &= translated[i] == i;
    }
    MPI_Group_compare(a->group, b->group, &result);
    EXPECT_EQ(result, identical ? MPI_IDENT : similar ? MPI_SIMILAR : MPI_UNEQUAL);
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    Pair kept[KEPT];
    for (int i = 0; i < KEPT; i++) {
        MPI_Comm_group(MPI_COMM_WORLD, &kept[i].group);
        kept[i].model = every(0, 1, world_size);
    }
    /* The first stays the world. */
    for (int round = 0; round < ROUNDS; round++) {
        const Pair *first = &kept[below(KEPT)];
        Pair result = operate(first, &kept[below(KEPT)]);
        for (int i = 0; i < KEPT; i++) {
            check_against(&result, &kept[i]);
            check_against(&kept[i], &result);
        }
        Pair *replaced = &kept[1 + below(KEPT - 1)];
        MPI_Group_free(&replaced->group);
        EXPECT(replaced->group == MPI_GROUP_NULL);
        *replaced = result;
    }
    for (int i = 0; i < KEPT; i++)
        MPI_Group_free(&kept[i].group);
    return MPI_Finalize();
}
