/* layout.c - makes a layout's tables, and drops them again if strides say the same. */
#include "coll/layout.h"

#include "adi/adi.h"
#include "util/hash.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int cell_at(const Coll_layout *layout, Coll_point point)
{
    return (point.at[2] * layout->extent[1] + point.at[1]) * layout->extent[0] + point.at[0];
}

Coll_point coll_point_of(const Coll_layout *layout, int node)
{
    const int *extent = layout->extent, *stride = layout->node_stride;
    if (!layout->tables.node_of)
        return (Coll_point){{node / stride[0] % extent[0], node / stride[1] % extent[1],
                             node / stride[2] % extent[2]}};
    int cell = layout->tables.cell_of[node];
    return (Coll_point){
        {cell % extent[0], cell / extent[0] % extent[1], cell / extent[0] / extent[1]}};
}

int coll_node_at(const Coll_layout *layout, Coll_point point)
{
    if (layout->tables.node_of)
        return layout->tables.node_in[cell_at(layout, point)];
    const int *stride = layout->node_stride;
    return point.at[0] * stride[0] + point.at[1] * stride[1] + point.at[2] * stride[2];
}

static void set_id(Coll_layout *layout)
{
    int flags = layout->is_global + 2 * layout->is_rectangle + 4 * !layout->tables.node_of;
    uint64_t id = MPIU_hash(0, (uint64_t)layout->size << 3 | flags);
    if (layout->nodes > 1) {
        id = MPIU_hash_ints(id, (int[]){layout->places, layout->place_stride}, 2);
        id = MPIU_hash_ints(id, layout->extent, MPIU_AXES);
        id = MPIU_hash_ints(id, layout->node_stride, MPIU_AXES);
    }
    if (layout->tables.node_of) {
        id = MPIU_hash_ints(id, layout->tables.node_of, layout->size);
        id = MPIU_hash_ints(id, layout->tables.cell_of, layout->nodes);
    }
    layout->id = id;
}

static Coll_layout box(int x, int y, int z, int places, bool is_global)
{
    Coll_layout layout = {.size = x * y * z * places,
                          .nodes = x * y * z,
                          .places = places,
                          .extent = {x, y, z},
                          .is_global = is_global,
                          .is_rectangle = true,
                          .is_even = true,
                          .is_blocked = true,
                          .place_stride = 1,
                          .node_stride = {1, y > 1 ? x : 1, z > 1 ? x * y : 1}};
    set_id(&layout);
    return layout;
}

Coll_layout coll_layout_box(int x, int y, int z, int places)
{
    return box(x, y, z, places, true);
}

/* ---- Tables */

/* Its tables follow it in one allocation, with room for `nodes` nodes. */
static Coll_layout *allocate(int size, int nodes)
{
    Coll_layout *layout =
        calloc(1, sizeof *layout + (3 * ((size_t)size + nodes) + 1) * sizeof(int));
    if (!layout)
        return NULL;
    struct Coll_layout_tables *tables = &layout->tables;
    layout->size = size;
    tables->node_of = (int *)(layout + 1);
    tables->place_of = tables->node_of + size;
    tables->members = tables->place_of + size;
    tables->cell_of = tables->members + size;
    tables->node_in = tables->cell_of + nodes;
    tables->starts = tables->node_in + nodes;
    return layout;
}

static bool find_nodes(Coll_layout *layout, const MPIU_Torus *torus, const MPIR_Rank_map *ranks)
{
    int *numbers = calloc(torus->nodes, sizeof *numbers); /* by the torus's node, from 1 */
    if (!numbers)
        return false;
    const struct Coll_layout_tables *tables = &layout->tables;
    for (int rank = 0; rank < layout->size; rank++) {
        int *number = &numbers[torus->sites[MPIR_Rank_map_peer(ranks, rank)].node];
        if (!*number)
            *number = ++layout->nodes;
        tables->node_of[rank] = *number - 1;
        tables->place_of[rank] = tables->starts[*number]++;
    }
    free(numbers);

    for (int node = 0; node < layout->nodes; node++) {
        layout->places = MPIU_MAX(layout->places, tables->starts[node + 1]);
        tables->starts[node + 1] += tables->starts[node];
    }
    layout->is_even = (int64_t)layout->places * layout->nodes == layout->size;
    layout->is_blocked = true;
    for (int rank = 0; rank < layout->size; rank++) {
        int index = tables->starts[tables->node_of[rank]] + tables->place_of[rank];
        tables->members[index] = rank;
        layout->is_blocked &= index == rank;
    }
    return true;
}

static void find_box(Coll_layout *layout, const MPIU_Torus *torus, const MPIR_Rank_map *ranks)
{
    int low[MPIU_AXES];
    int64_t volume = 1;
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        int high = 0;
        low[axis] = INT_MAX;
        for (int node = 0; node < layout->nodes; node++) {
            int at = torus->sites[MPIR_Rank_map_peer(ranks, coll_leader(layout, node))].at[axis];
            low[axis] = MPIU_MIN(low[axis], at);
            high = MPIU_MAX(high, at);
        }
        layout->extent[axis] = high - low[axis] + 1;
        volume *= layout->extent[axis];
    }
    layout->is_rectangle = volume == layout->nodes;
    if (!layout->is_rectangle)
        memcpy(layout->extent, (int[]){layout->nodes, 1, 1}, sizeof layout->extent);

    for (int node = 0; node < layout->nodes; node++) {
        const int *at = torus->sites[MPIR_Rank_map_peer(ranks, coll_leader(layout, node))].at;
        Coll_point point = {{at[0] - low[0], at[1] - low[1], at[2] - low[2]}};
        int cell = layout->is_rectangle ? cell_at(layout, point) : node;
        layout->tables.cell_of[node] = cell;
        layout->tables.node_in[cell] = node;
    }
}

/* ---- Strides */

/* The only ones that could describe the layout: those of its first steps. */
static Coll_layout guess_strides(const Coll_layout *layout)
{
    Coll_layout guess = *layout;
    guess.tables = (struct Coll_layout_tables){0};
    guess.place_stride = coll_node_size(layout, 0) > 1 ? coll_rank_at(layout, 0, 1) : 1;
    for (int axis = 0; axis < MPIU_AXES; axis++) {
        Coll_point step = {{0}};
        step.at[axis] = layout->extent[axis] > 1;
        guess.node_stride[axis] = MPIU_MAX(coll_node_at(layout, step), 1);
    }
    return guess;
}

static bool describes(const Coll_layout *guess, const Coll_layout *layout)
{
    for (int rank = 0; rank < layout->size; rank++)
        if (coll_node_of(guess, rank) != coll_node_of(layout, rank))
            return false;
    for (int node = 0; node < layout->nodes; node++) {
        Coll_point point = coll_point_of(guess, node);
        if (coll_node_at(layout, point) != node || coll_node_at(guess, point) != node)
            return false;
    }
    return true;
}

static Coll_layout *copy_of(Coll_layout layout)
{
    Coll_layout *copy = malloc(sizeof *copy);
    if (copy)
        *copy = layout;
    return copy;
}

Coll_layout *coll_layout_create(const MPIU_Torus *torus, const MPIR_Rank_map *ranks, int size)
{
    if (torus->nodes == 1)
        return copy_of(box(1, 1, 1, size, size == torus->ranks));

    Coll_layout *layout = allocate(size, MPIU_MIN(size, torus->nodes));
    if (!layout || !find_nodes(layout, torus, ranks)) {
        free(layout);
        return NULL;
    }
    find_box(layout, torus, ranks);
    layout->is_global = size == torus->ranks;

    Coll_layout guess = guess_strides(layout);
    if (describes(&guess, layout)) {
        free(layout);
        layout = copy_of(guess);
    }
    if (layout)
        set_id(layout);
    return layout;
}

/* Jobs share no torus. Their nodes lie on a line, in the order of their first members. */
static Coll_layout *create_across_jobs(const MPIR_Group *group)
{
    int most_nodes = 1;
    for (int rank = 0; rank < group->size; rank++)
        most_nodes = MPIU_MAX(most_nodes, MPID_peer_node(MPIR_Group_peer(group, rank)) + 1);
    int *numbers = calloc(most_nodes, sizeof *numbers); /* from 1 */
    MPIU_Torus line = {.ranks = -1, .sites = calloc(group->size, sizeof *line.sites)};
    Coll_layout *layout = NULL;
    if (numbers && line.sites) {
        for (int rank = 0; rank < group->size; rank++) {
            int *number = &numbers[MPID_peer_node(MPIR_Group_peer(group, rank))];
            if (!*number)
                *number = ++line.nodes;
            line.sites[rank] = (MPIU_Site){*number - 1, {*number - 1}};
        }
        layout = coll_layout_create(&line, &(MPIR_Rank_map){.stride = 1}, group->size);
    }
    free(numbers);
    free(line.sites);
    return layout;
}

const Coll_layout *coll_layout_of(MPIR_Group *group)
{
    if (!group->layout)
        group->layout = group->has_guests
                            ? create_across_jobs(group)
                            : coll_layout_create(&MPID_torus, &group->peers, group->size);
    return group->layout;
}
