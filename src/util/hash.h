/* hash.h - 64-bit digests, by which processes and caches tell long things apart. */
#pragma once

#include "util/compiler.h"

/* Adds a value to a digest, which starts as 0. The mixing is that of SplitMix64. */
static inline uint64_t MPIU_hash(uint64_t digest, uint64_t value)
{
    digest = (digest ^ value) + 0x9e3779b97f4a7c15;
    digest = (digest ^ digest >> 30) * 0xbf58476d1ce4e5b9;
    digest = (digest ^ digest >> 27) * 0x94d049bb133111eb;
    return digest ^ digest >> 31;
}

static inline uint64_t MPIU_hash_ints(uint64_t digest, const int values[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = MPIU_hash(digest, (uint64_t)values[i]);
    return digest;
}

/* 0 for an empty text. */
static inline uint64_t MPIU_hash_text(const char *text)
{
    uint64_t digest = 0;
    for (; *text; text++)
        digest = MPIU_hash(digest, (unsigned char)*text);
    return digest;
}
