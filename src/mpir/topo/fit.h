/* fit.h - lays a Cartesian grid over nodes and the torus. Needs no running job. */
#pragma once

#include "coll/layout.h"

/* For a grid with as many points as the layout has ranks: sets ranks[point], with points in
 * row-major order. No more neighbours are in different nodes than with ranks[i] = i; and that is
 * the result, unless another has fewer such, or as many and fewer hops. False if memory runs out.
 */
bool topology_fit(const Coll_layout *layout, int ndims, const int dims[], const int periods[],
                  int ranks[]);
