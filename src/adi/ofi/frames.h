/* frames.h - what precedes the packets of a frame, on the wire. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t from, number;
} Frame_header;
