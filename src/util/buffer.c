#include "util/buffer.h"

void MPIU_buffer_copy(const MPIU_Buffer *to, const MPIU_Buffer *from, size_t bytes)
{
    if (!to->layout) {
        MPIU_buffer_read(from, 0, bytes, to->base);
    } else if (!from->layout) {
        MPIU_buffer_write(to, 0, bytes, from->base);
    } else {
        char staged[8192];
        for (size_t offset = 0; offset < bytes; offset += sizeof staged) {
            size_t piece = MPIU_MIN(sizeof staged, bytes - offset);
            MPIU_buffer_read(from, offset, piece, staged);
            MPIU_buffer_write(to, offset, piece, staged);
        }
    }
}
