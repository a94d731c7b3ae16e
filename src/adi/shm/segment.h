/* segment.h - the memory that a node's ranks share: one anonymous file, with no name to clean up.
 */
#pragma once

#include <stddef.h>

/* Called by every rank of the job. Rank 0 makes a zeroed segment of `bytes`; all map it. Its pages
 * take memory only once they are touched. */
int segment_share(size_t bytes, void **base);
