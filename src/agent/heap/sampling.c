#include "agent/heap/sampling.h"

#include "agent/hash.h"
#include "agent/heap/state.h"

enum {
    RESTING_BYTES = 4096,
    KEYS_PER_NODE = 3,
    NODES_PER_SLAB = 8192,
    MOST_SLABS = 4096,
    FRACTION_BITS = 24,
};

#define LN_2 UINT64_C(0xb17217f8) /* times 2^32 */

/* Nodes are never freed, so a chain can be read while it grows. */
struct node {
    _Atomic uint64_t keys[KEYS_PER_NODE];
    struct node *next;
};

__thread uint64_t sampling_budget;
_Atomic uint16_t sampling_counts[SAMPLING_BUCKETS];
_Atomic uint16_t sampling_wants_all_frees = 1;

static __thread uint64_t random_state;
static __thread bool budget_is_drawn;
static struct node *_Atomic chains[SAMPLING_BUCKETS];
static struct node *_Atomic slabs[MOST_SLABS];
static _Atomic uint64_t nodes_taken;

static uint64_t random_bits(void)
{
    if (!random_state)
        random_state = (uint64_t)log_ticks() ^ (uint64_t)channel_task().tid << 40;
    return hash_scramble(random_state += HASH_GOLDEN_RATIO);
}

/* -log2(bits / 2^64) in fixed point. Floating point would raise flags that are the program's. */
static uint64_t minus_log2(uint64_t bits)
{
    int zeroes = __builtin_clzll(bits | 1);
    uint64_t mantissa = (bits | 1) << zeroes >> 32, fraction = 0; /* from 1 to 2, times 2^31 */
    for (int i = 0; i < FRACTION_BITS; i++) {
        mantissa = mantissa * mantissa >> 31;
        uint64_t carry = mantissa >> 32;
        fraction = fraction << 1 | carry;
        mantissa >>= carry;
    }
    return ((uint64_t)(zeroes + 1) << FRACTION_BITS) - fraction;
}

/* An exponential distance, rounded up. */
static void draw_budget(uint64_t interval_bytes)
{
    __uint128_t distance = (__uint128_t)(minus_log2(random_bits()) * LN_2) * interval_bytes;
    sampling_budget = (uint64_t)(distance >> (32 + FRACTION_BITS)) + 1;
    budget_is_drawn = true;
}

bool sampling_chooses(size_t size, uint64_t interval_bytes)
{
    bool was_drawn = budget_is_drawn;
    draw_budget(interval_bytes);
    if (was_drawn)
        return true;
    if (sampling_passes(size))
        return false;
    draw_budget(interval_bytes);
    return true;
}

void sampling_rest(void)
{
    budget_is_drawn = false;
    sampling_budget = RESTING_BYTES;
}

void sampling_after_fork(void)
{
    random_state = sampling_budget = 0;
    budget_is_drawn = false;
}

static struct node *new_node(void)
{
    uint64_t index = nodes_taken++;
    if (index >= (uint64_t)MOST_SLABS * NODES_PER_SLAB)
        return NULL;
    struct node *_Atomic *place = &slabs[index / NODES_PER_SLAB], *slab = *place;
    struct pages pages = {0};
    if (!slab && pages_reserve(&pages, NODES_PER_SLAB * sizeof *slab)) {
        if (atomic_compare_exchange_strong(place, &slab, pages.memory))
            slab = pages.memory;
        else
            pages_free(&pages);
    }
    return slab ? &slab[index % NODES_PER_SLAB] : NULL;
}

static bool replace_key(size_t bucket, uint64_t old, uint64_t key)
{
    for (struct node *node = chains[bucket]; node; node = node->next) {
        for (size_t i = 0; i < KEYS_PER_NODE; i++) {
            uint64_t found = node->keys[i];
            if (found == old && atomic_compare_exchange_strong(&node->keys[i], &found, key))
                return true;
        }
    }
    return false;
}

bool sampling_remember(uint64_t key)
{
    size_t bucket = sampling_bucket(key);
    /* Its free went unseen. */
    if (sampling_counts[bucket] && replace_key(bucket, key, key))
        return true;
    if (sampling_counts[bucket] > INT16_MAX)
        return false;
    if (!replace_key(bucket, 0, key)) {
        struct node *node = new_node();
        if (!node)
            return false;
        node->keys[0] = key;
        node->next = chains[bucket];
        while (!atomic_compare_exchange_weak(&chains[bucket], &node->next, node))
            continue;
    }
    sampling_counts[bucket]++;
    return true;
}

bool sampling_forget(uint64_t key)
{
    size_t bucket = sampling_bucket(key);
    if (!sampling_counts[bucket] || !replace_key(bucket, key, 0))
        return false;
    sampling_counts[bucket]--;
    return true;
}
