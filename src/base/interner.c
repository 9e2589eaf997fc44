#include "base/interner.h"

#include <xxhash.h>

uint32_t intern_bytes(struct interner *interner, const void *bytes, size_t size, bool *added)
{
    /* A key whose hash is taken by another key takes the next hash. */
    for (uint64_t hash = XXH3_64bits(bytes, size);; hash++) {
        bool is_new;
        union map_value *id = map_insert(&interner->id_by_hash, hash, &is_new);
        if (is_new) {
            id->number = (int64_t)interner->keys.count;
            vector_push(&interner->keys, {arena_copy(&interner->arena, bytes, size), size});
        }
        const struct interned *key = &interner->keys.items[id->number];
        if (key->size == size && (size == 0 || memcmp(key->bytes, bytes, size) == 0)) {
            if (added)
                *added = is_new;
            return (uint32_t)id->number;
        }
    }
}

uint32_t intern_text(struct interner *interner, const char *text, bool *added)
{
    return intern_bytes(interner, text, strlen(text), added);
}

void interner_free(struct interner *interner)
{
    vector_free(&interner->keys);
    map_free(&interner->id_by_hash);
    arena_free(&interner->arena);
}
