/* payload.c - message buffers, and the loops that write and check them at memory speed. */
#include "bench.h"

#include <stdlib.h>

/* Clang clones no function that a header declares plainly. */
#if defined __x86_64__ && !defined __clang__
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

enum {
    PAGE = 4096,
    WORD = sizeof(uint64_t)
};

typedef struct {
    char *memory;
    size_t bytes;
} Arena;

static char *reserve(Arena *arena, size_t bytes)
{
    if (bytes >= arena->bytes) {
        free(arena->memory);
        arena->bytes = (bytes / PAGE + 1) * PAGE;
        arena->memory = aligned_alloc(PAGE, arena->bytes);
        if (!arena->memory)
            give_up("out of memory for", "a buffer");
        memset(arena->memory, 1, arena->bytes);
    }
    return arena->memory;
}

char *send_buffer(size_t bytes)
{
    static Arena arena;
    return reserve(&arena, bytes);
}

char *receive_buffer(size_t bytes)
{
    static Arena arena;
    return reserve(&arena, bytes);
}

VECTORISED void fill_long(char *buffer, size_t bytes, uint64_t stamp)
{
    for (size_t i = 0; i < bytes / WORD; i++, stamp++)
        memcpy(buffer + i * WORD, &stamp, WORD);
    for (size_t i = bytes - bytes % WORD; i < bytes; i++, stamp >>= 8)
        buffer[i] = (char)stamp;
}

VECTORISED void check_long(const char *buffer, size_t bytes, uint64_t stamp)
{
    uint64_t difference = 0;
    for (size_t i = 0; i < bytes / WORD; i++, stamp++) {
        uint64_t word;
        memcpy(&word, buffer + i * WORD, WORD);
        difference |= word ^ stamp;
    }
    for (size_t i = bytes - bytes % WORD; i < bytes; i++, stamp >>= 8)
        difference |= (uint8_t)(buffer[i] ^ stamp);
    if (difference)
        wrong_data();
}

VECTORISED void fill_doubles(double *values, int count, double first, double step)
{
    for (int i = 0; i < count; i++)
        values[i] = first + i * step;
}

VECTORISED void check_doubles(const double *values, int count, double first, double step)
{
    uint64_t difference = 0;
    for (int i = 0; i < count; i++) {
        double expected = first + i * step;
        uint64_t expected_bits, bits;
        memcpy(&expected_bits, &expected, WORD);
        memcpy(&bits, &values[i], WORD);
        difference |= bits ^ expected_bits;
    }
    if (difference)
        wrong_data();
}
