/* segment.h - the memory that a node's ranks share: one anonymous file, with no name to clean up.
 */
#pragma once

#include <stddef.h>

/* The node's leader makes and maps a zeroed segment, whose pages take memory only once touched. */
int segment_offer(size_t bytes, void **base);

/* After a barrier, the leader hands it out while the node's other ranks fetch it. */
int segment_hand_out(void);
int segment_fetch(void **base);
