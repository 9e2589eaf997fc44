/* A hash table from 64-bit keys to 64-bit values or pointers. All zeroes is an empty one.
 * For longer keys, get an id from an interner first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

union map_value {
    int64_t number;
    void *pointer;
};

struct map_entry {
    uint64_t key;
    union map_value value;
};

struct map {
    struct map_entry *entries; /* key 0 marks a free entry; the real key 0 follows the last one */
    size_t capacity, count;
    bool has_zero;
};

/* The returned pointers last until the next insertion or removal. */
union map_value *map_find(const struct map *map, uint64_t key);
/* Finds the key, or adds it with the value 0. `added` may be NULL. */
union map_value *map_insert(struct map *map, uint64_t key, bool *added)
    __attribute__((returns_nonnull));
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* The entry after `entry` (NULL starts), in no particular order; NULL at the end. */
struct map_entry *map_next(const struct map *map, struct map_entry *entry);

// NOLINTBEGIN(bugprone-macro-parentheses): `entry` is the name being declared
#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))
// NOLINTEND(bugprone-macro-parentheses)

static inline void *map_pointer(const struct map *map, uint64_t key)
{
    union map_value *value = map_find(map, key);
    return value ? value->pointer : NULL;
}

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
