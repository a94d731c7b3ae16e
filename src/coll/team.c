/* team.c - the teams that the layout gives: a node, all nodes, and a line of the torus. */
#include "coll/team.h"

static int deputy_of(const Coll_layout *layout, int node, int root, bool by_last)
{
    if (root >= 0 && coll_node_of(layout, root) == node)
        return root;
    return coll_rank_at(layout, node, by_last ? coll_node_size(layout, node) - 1 : 0);
}

int team_deputy_place(const Coll_layout *layout, int rank, int root, bool by_last)
{
    return coll_place_of(layout, deputy_of(layout, coll_node_of(layout, rank), root, by_last));
}

static int node_member(const Team *team, int place)
{
    return coll_rank_at(team->layout, team->start, place);
}

Team team_of_node(const Coll_layout *layout, int rank)
{
    int node = coll_node_of(layout, rank);
    return (Team){coll_place_of(layout, rank), coll_node_size(layout, node), node_member, layout,
                  .start = node};
}

static int deputy_member(const Team *team, int node)
{
    return deputy_of(team->layout, node, team->root, team->by_last);
}

Team team_of_deputies(const Coll_layout *layout, int rank, int root, bool by_last)
{
    int node = coll_node_of(layout, rank);
    bool is_deputy = deputy_of(layout, node, root, by_last) == rank;
    return (Team){is_deputy ? node : -1, layout->nodes, deputy_member, layout, root,
                  .by_last = by_last};
}

static int line_member(const Team *team, int coordinate)
{
    Coll_point point = coll_point_of(team->layout, team->start);
    point.at[team->axis] = coordinate;
    return deputy_member(team, coll_node_at(team->layout, point));
}

Team team_of_line(const Coll_layout *layout, int rank, int root, int axis)
{
    Team team = team_of_deputies(layout, rank, root, false);
    team.start = coll_node_of(layout, rank);
    team.axis = axis;
    team.member = line_member;
    team.size = layout->extent[axis];
    if (team.rank >= 0)
        team.rank = coll_point_of(layout, team.start).at[axis];
    return team;
}
