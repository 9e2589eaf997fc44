#include "base/map.h"

#include "base/memory.h"

enum { FIRST_CAPACITY = 16 };

static size_t home_of(const struct map *map, uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    __extension__ unsigned __int128 product = (unsigned __int128)key * golden_ratio;
    uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);
    return (folded ^ folded >> 32) & (map->capacity - 1);
}

/* The entry that holds `key`, or the free one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key)
{
    if (key == 0)
        return &map->entries[map->capacity];
    size_t at = home_of(map, key);
    while (map->entries[at].key != key && map->entries[at].key != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static bool is_used(const struct map *map, const struct map_entry *entry)
{
    return entry == &map->entries[map->capacity] ? map->has_zero : entry->key != 0;
}

union map_value *map_find(const struct map *map, uint64_t key)
{
    if (map->count == 0)
        return NULL;
    struct map_entry *entry = probe(map, key);
    return is_used(map, entry) ? &entry->value : NULL;
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    map->entries = mem_dense(mem_alloc(map->capacity + 1, sizeof *map->entries));
    MAP_EACH (entry, &old)
        *probe(map, entry->key) = *entry;
    free(old.entries);
}

union map_value *map_insert(struct map *map, uint64_t key, bool *added)
{
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    struct map_entry *entry = probe(map, key);
    bool is_new = !is_used(map, entry);
    if (is_new) {
        *entry = (struct map_entry){.key = key};
        map->has_zero |= key == 0;
        map->count++;
    }
    if (added)
        *added = is_new;
    return &entry->value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_find(map, key))
        return;
    map->count--;
    if (key == 0) {
        map->has_zero = false;
        return;
    }
    /* Later entries of the run move back into the hole, so lookups need no tombstones. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].key != 0; at = (at + 1) & mask) {
        size_t from_home = (at - home_of(map, map->entries[at].key)) & mask;
        if (from_home >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].key = 0;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

struct map_entry *map_next(const struct map *map, struct map_entry *entry)
{
    if (!map->entries)
        return NULL;
    for (entry = entry ? entry + 1 : map->entries; entry <= &map->entries[map->capacity]; entry++) {
        if (is_used(map, entry))
            return entry;
    }
    return NULL;
}
