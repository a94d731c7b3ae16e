/* nest.c - gives an algorithm another view of the schedule, and then restores the outer one. */
#include "coll/nest.h"

Coll_problem nest_problem(const Coll_problem *outer, Coll_kind kind, size_t bytes, int root)
{
    return (Coll_problem){.shape = outer->shape,
                          .layout = outer->layout,
                          .kind = kind,
                          .root = root,
                          .ordered = outer->ordered,
                          .bytes = bytes,
                          .unit = outer->unit};
}

void nest_build(Sched *s, const Team *team, Coll_problem inner, void (*build)(Sched *), int radix,
                Span input, Span output)
{
    if (team && team->rank < 0)
        return;
    const Coll_problem *problem = s->problem;
    const Team *outer_team = s->team;
    Sched_memory memory = s->memory;
    int outer_radix = s->radix, outer_input = s->input;
    size_t scratch_top = s->scratch_top;
    Model_way way = s->way;

    inner.in_place = span_is(input, output);
    if (team) {
        inner.shape.rank = team->rank;
        inner.shape.size = team->size;
    }
    s->problem = &inner;
    s->radix = radix;
    s->input = inner.in_place ? COLL_OUTPUT : COLL_INPUT;
    s->memory.starts[COLL_SCRATCH].offset += scratch_top;
    s->memory.starts[COLL_INPUT] = input;
    s->memory.starts[COLL_OUTPUT] = output;
    s->scratch_top = 0;
    sched_among(s, team);
    build(s);

    s->problem = problem;
    s->radix = outer_radix;
    s->input = outer_input;
    s->memory = memory;
    s->way = way;
    s->scratch_top = scratch_top;
    sched_among(s, outer_team);
}

static Coll_choice choose_on(const Coll_layout *layout, Coll_problem *inner)
{
    inner->layout = layout;
    inner->shape.size = layout->size;
    return coll_select_generic(inner);
}

static void nest_on(Sched *s, const Team *team, Coll_layout layout, Coll_problem inner, Span input,
                    Span output)
{
    if (team->rank < 0)
        return;
    Coll_choice choice = choose_on(&layout, &inner);
    nest_build(s, team, inner, choice.protocol->build, choice.radix, input, output);
}

void nest_in_node(Sched *s, const Team *node, Coll_problem inner, Span input, Span output)
{
    nest_on(s, node, coll_layout_box(1, 1, 1, node->size), inner, input, output);
}

void nest_between_nodes(Sched *s, const Team *deputies, Coll_problem inner, Span input, Span output)
{
    nest_on(s, deputies, coll_layout_box(deputies->size, 1, 1, 1), inner, input, output);
}

double nest_cost_in_node(Coll_problem inner)
{
    Coll_layout layout = coll_layout_box(1, 1, 1, inner.layout->places);
    return layout.size > 1 ? choose_on(&layout, &inner).cost : 0;
}

double nest_cost_between_nodes(Coll_problem inner)
{
    Coll_layout layout = coll_layout_box(inner.layout->nodes, 1, 1, 1);
    return layout.size > 1 ? choose_on(&layout, &inner).cost : 0;
}
