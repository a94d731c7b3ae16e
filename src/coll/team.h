/* team.h - some of a communicator's ranks, numbered from 0, for an algorithm to run among.
 *
 * Where a team has one rank of each node, that is the node's deputy: the `root` if it is there, and
 * else the node's first rank, or its last.
 */
#pragma once

#include "coll/layout.h"

typedef struct Team {
    int rank, size;                                    /* `rank` is -1 if this rank is no member */
    int (*member)(const struct Team *team, int index); /* its rank in the communicator */

    /* For `member`. */
    const Coll_layout *layout;
    int root, start, axis;
    bool by_last;
} Team;

/* The ranks of `rank`'s node, by place. */
Team team_of_node(const Coll_layout *layout, int rank);

/* The deputies of all nodes, by node. `root` may be -1. */
Team team_of_deputies(const Coll_layout *layout, int rank, int root, bool by_last);

/* The deputies on the line through `rank`'s node, by their coordinate on `axis`. */
Team team_of_line(const Coll_layout *layout, int rank, int root, int axis);

/* The place of the deputy of `rank`'s node. */
int team_deputy_place(const Coll_layout *layout, int rank, int root, bool by_last);
