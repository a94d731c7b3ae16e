/* Layouts against a naive model, and grids that are fitted to them. */
#include "coll/layout.h"

#include "mpir/topo/fit.h"
#include "run.h"
#include "util/hash.h"

#include <limits.h>
#include <stdlib.h>

/* Check's own assertions make a system call each. */
#define REQUIRE(condition) ((condition) ? (void)0 : ck_abort_msg("not so: %s", #condition))

enum {
    MOST_RANKS = 65536
};

static MPIU_Torus torus;
static int peers[MOST_RANKS];

static int draw(int bound)
{
    static uint64_t draws;
    return (int)(MPIU_hash(0, draws++) % bound);
}

static void start_job(int ranks, int places, const int extent[], const char *mapping)
{
    MPIU_torus_destroy(&torus);
    MPIU_Torus_plan plan = {ranks, NULL, places, {extent[0], extent[1], extent[2]}, mapping, NULL};
    REQUIRE(MPIU_torus_create(&plan, &torus) == MPI_SUCCESS);
    for (int rank = 0; rank < ranks; rank++)
        peers[rank] = rank;
}

static Coll_layout *layout_of(int size)
{
    return coll_layout_create(&torus, &(MPIR_Rank_map){.table = peers}, size);
}

/* Some ranks of some job: a random set, a box or a stride, perhaps shuffled. Gives their number. */
static int draw_members(void)
{
    static const char *const orders[] = {"TXYZ", "XYZT", "TZXY", "YZXT"};
    int extent[] = {1 + draw(4), 1 + draw(3), 1 + draw(3)}, places = 1 + draw(4);
    int room = extent[0] * extent[1] * extent[2] * places;
    start_job(draw(3) ? room : 1 + draw(room), places, extent, orders[draw(4)]);

    int way = draw(4), axis = draw(4), stride = 1 + draw(3), size = 0;
    for (int peer = 0; peer < torus.ranks; peer++) {
        bool chosen[] = {true, draw(2), torus.sites[peer].at[axis] > 0, peer % stride == 0};
        if (chosen[way])
            peers[size++] = peer;
    }
    for (int swaps = draw(2) * draw(size + 1); swaps > 0; swaps--) {
        int one = draw(size), other = draw(size), peer = peers[one];
        peers[one] = peers[other];
        peers[other] = peer;
    }
    return MPIU_MAX(size, 1);
}

static const MPIU_Site *site_of(int rank)
{
    return &torus.sites[peers[rank]];
}

static void check_members(const Coll_layout *layout, int size)
{
    int nodes = 0, fullest = 0, changes = 0;
    for (int rank = 0; rank < size; rank++) {
        int leader = -1, place = 0, count = 0, node = coll_node_of(layout, rank);
        for (int other = size - 1; other >= 0; other--) {
            if (site_of(other)->node == site_of(rank)->node) {
                leader = other;
                place += other < rank;
                count++;
            }
        }
        REQUIRE(node == (leader == rank ? nodes++ : coll_node_of(layout, leader)));
        REQUIRE(coll_place_of(layout, rank) == place && coll_rank_at(layout, node, place) == rank);
        REQUIRE(coll_leader(layout, node) == leader && coll_node_size(layout, node) == count);
        fullest = MPIU_MAX(fullest, count);
        changes += rank == 0 || site_of(rank)->node != site_of(rank - 1)->node;
    }
    REQUIRE(layout->size == size && layout->nodes == nodes && layout->places == fullest);
    REQUIRE(layout->is_even == (fullest * nodes == size));
    REQUIRE(layout->is_blocked == (changes == nodes));
    REQUIRE(layout->is_global == (size == torus.ranks));
}

static void check_box(const Coll_layout *layout)
{
    int low[3] = {INT_MAX, INT_MAX, INT_MAX}, high[3] = {0}, volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        for (int rank = 0; rank < layout->size; rank++) {
            low[axis] = MPIU_MIN(low[axis], site_of(rank)->at[axis]);
            high[axis] = MPIU_MAX(high[axis], site_of(rank)->at[axis]);
        }
        volume *= high[axis] - low[axis] + 1;
    }
    bool filled = volume == layout->nodes;
    REQUIRE(layout->is_rectangle == filled);
    for (int node = 0; node < layout->nodes; node++) {
        Coll_point point = coll_point_of(layout, node);
        REQUIRE(coll_node_at(layout, point) == node);
        for (int axis = 0; axis < 3; axis++) {
            int at = site_of(coll_leader(layout, node))->at[axis] - low[axis];
            REQUIRE(point.at[axis] == (filled ? at : axis ? 0 : node));
            REQUIRE(layout->extent[axis] == (filled ? high[axis] - low[axis] + 1
                                             : axis ? 1
                                                    : layout->nodes));
        }
    }
}

static bool answer_alike(const Coll_layout *a, const Coll_layout *b)
{
    bool alike =
        a->size == b->size && a->is_global == b->is_global && a->is_rectangle == b->is_rectangle;
    for (int rank = 0; alike && rank < a->size; rank++) {
        int node = coll_node_of(a, rank);
        Coll_point one = coll_point_of(a, node), other = coll_point_of(b, coll_node_of(b, rank));
        alike = node == coll_node_of(b, rank) && !memcmp(&one, &other, sizeof one);
    }
    return alike;
}

START_TEST(layouts_match_the_model_and_only_equal_ones_share_an_id)
{
    static Coll_layout *layouts[3000];
    int tabled = 0, irregular = 0;
    for (size_t i = 0; i < MPIU_LENGTH(layouts); i++) {
        int size = draw_members();
        layouts[i] = layout_of(size);
        check_members(layouts[i], size);
        check_box(layouts[i]);
        tabled += layouts[i]->tables.node_of != NULL;
        irregular += !layouts[i]->is_rectangle;
        for (size_t j = 0; j < i; j++)
            REQUIRE((layouts[i]->id == layouts[j]->id) == answer_alike(layouts[i], layouts[j]));
    }
    ck_assert(tabled > 100 && irregular > 100);
    for (size_t i = 0; i < MPIU_LENGTH(layouts); i++)
        free(layouts[i]);
}
END_TEST

START_TEST(large_regular_layouts_have_no_tables)
{
    static const char *const orders[] = {"TXYZ", "ZYXT"};
    for (int i = 0; i < 2; i++) {
        start_job(MOST_RANKS, 4, (int[]){32, 32, 16}, orders[i]);
        Coll_layout *world = layout_of(MOST_RANKS), *half = layout_of(MOST_RANKS / 2);
        ck_assert(!world->tables.node_of && !half->tables.node_of && half->is_rectangle);
        ck_assert_int_eq(world->id == coll_layout_box(32, 32, 16, 4).id, i == 0);
        free(world);
        free(half);
    }
}
END_TEST

/* ---- Grids */

typedef struct {
    int cut, farthest;
} Quality;

static Quality measure(const Coll_layout *layout, const int dims[3], bool periodic,
                       const int ranks[])
{
    Quality quality = {0, 0};
    for (int point = 0; point < layout->size; point++) {
        for (int dim = 0; dim < 3; dim++) {
            int at[] = {point / dims[2] / dims[1], point / dims[2] % dims[1], point % dims[2]};
            if (++at[dim] == dims[dim] && !periodic)
                continue;
            at[dim] %= dims[dim];
            int from = coll_node_of(layout, ranks[point]), hops = 0;
            int to = coll_node_of(layout, ranks[(at[0] * dims[1] + at[1]) * dims[2] + at[2]]);
            for (int axis = 0; axis < 3; axis++) {
                int gap =
                    abs(coll_point_of(layout, from).at[axis] - coll_point_of(layout, to).at[axis]);
                hops += MPIU_MIN(gap, layout->extent[axis] - gap);
            }
            quality.cut += from != to;
            quality.farthest = MPIU_MAX(quality.farthest, hops);
        }
    }
    return quality;
}

/* Checks that the new order is a permutation, and no worse than the old. */
static Quality fit(const Coll_layout *layout, const int dims[3], bool periodic)
{
    static int ranks[MOST_RANKS], sorted[MOST_RANKS];
    REQUIRE(topology_fit(layout, 3, dims, (int[]){periodic, periodic, periodic}, ranks));
    memset(sorted, -1, layout->size * sizeof *sorted);
    for (int point = 0; point < layout->size; point++) {
        REQUIRE(ranks[point] >= 0 && ranks[point] < layout->size && sorted[ranks[point]] < 0);
        sorted[ranks[point]] = ranks[point];
    }
    Quality quality = measure(layout, dims, periodic, ranks);
    REQUIRE(quality.cut <= measure(layout, dims, periodic, sorted).cut);
    return quality;
}

static const struct {
    int torus[4], dims[3];
    bool periodic;
    Quality best;
} grids[] = {
    {{2, 2, 1, 16}, {8, 8, 1}, false, {16, 1}},              /* quarters */
    {{2, 3, 5, 1}, {3, 5, 2}, true, {90, 1}},                /* the torus, turned */
    {{4, 4, 4, 1}, {1, 64, 1}, false, {63, 1}},              /* a snake */
    {{4, 4, 4, 4}, {32, 8, 1}, true, {16 * 8 + 4 * 32, 1}},  /* one dimension folded */
    {{8, 16, 8, 64}, {32, 32, 64}, true, {3 * 65536 / 4, 1}} /* cubes of 4 by 4 by 4 */
};

START_TEST(grids_that_can_fit_perfectly_do)
{
    const int *box = grids[_i].torus;
    Coll_layout layout = coll_layout_box(box[0], box[1], box[2], box[3]);
    Quality quality = fit(&layout, grids[_i].dims, grids[_i].periodic);
    ck_assert_int_eq(quality.cut, grids[_i].best.cut);
    ck_assert_int_eq(quality.farthest, grids[_i].best.farthest);
}
END_TEST

START_TEST(unequal_nodes_get_compact_shares)
{
    start_job(1024, 65, (int[]){0, 0, 0}, NULL);
    Coll_layout *layout = layout_of(1024);
    int squares = 2 * 3 * 32; /* the cut of 16 equal nodes; in rank order it is about 500 */
    ck_assert_int_le(fit(layout, (int[]){32, 32, 1}, false).cut, squares * 5 / 4);
    free(layout);
}
END_TEST

START_TEST(any_grid_goes_on_any_layout)
{
    for (int trial = 0; trial < 3000; trial++) {
        int size = draw_members(), dims[] = {1, 1, 1};
        for (int rest = size, factor = 2; rest > 1; factor++)
            for (; rest % factor == 0; rest /= factor)
                dims[draw(3)] *= factor;
        Coll_layout *layout = layout_of(size);
        fit(layout, dims, draw(2));
        free(layout);
    }
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("layout");
    tcase_set_timeout(cases, 120);
    tcase_add_test(cases, layouts_match_the_model_and_only_equal_ones_share_an_id);
    tcase_add_test(cases, large_regular_layouts_have_no_tables);
    tcase_add_loop_test(cases, grids_that_can_fit_perfectly_do, 0, MPIU_LENGTH(grids));
    tcase_add_test(cases, unequal_nodes_get_compact_shares);
    tcase_add_test(cases, any_grid_goes_on_any_layout);
    return run_test_case(cases);
}
