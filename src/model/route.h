/* route.h - the links of a machine, and which of them a message crosses.
 *
 * A link is whatever has a bandwidth that messages share. What they do there is the caller's
 * affair.
 */
#pragma once

#include "model/machine.h"

typedef struct {
    const Model_machine *machine;
    const MPIU_Torus *torus;
    bool is_folded; /* node 0 stands for every node, and its links take the load of all */
} Model_network;

/* Links are numbered from 0. */
size_t model_link_count(const Model_network *network);

typedef void Model_crossing(void *traveller, size_t link, double bandwidth);

/* Calls `cross` for each link of finite bandwidth on the way from one rank to another. */
void model_route(const Model_network *network, Model_way way, int from, int to,
                 Model_crossing *cross, void *traveller);
