/* Hashes of numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* A place for an address or the like, in a table of up to 2^24. */
static inline size_t hash_slot(uint64_t key, size_t slots)
{
    return (key * HASH_GOLDEN_RATIO >> 40) % slots;
}

/* Each bit of the result depends on all those of the seed. */
static inline uint64_t hash_scramble(uint64_t seed)
{
    seed = (seed ^ seed >> 32) * HASH_GOLDEN_RATIO;
    seed = (seed ^ seed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return seed ^ seed >> 32;
}
