/* segment.h - the memory that a node's ranks share: one anonymous file, with no name to clean up.
 */
#pragma once

#include <stddef.h>

typedef struct {
    void *base;
    size_t bytes;
} Segment;

/* The node's leader makes and maps a zeroed segment, whose pages take memory only once touched. */
int segment_offer(size_t bytes, Segment *segment);

/* After a barrier, the leader hands it out while the node's other ranks fetch it. */
int segment_hand_out(void);
int segment_fetch(Segment *segment);

/* Other jobs on the node are sent the descriptor, and map the segment beside their own. */
int segment_descriptor(void);
int segment_receive(int connection, Segment *segment);

/* Accepts one that is all 0. */
void segment_unmap(const Segment *segment);
