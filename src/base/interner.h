/* Gives each distinct run of bytes an id, from 0 in order of first sight. All zeroes is an empty
 * interner. A struct can be a key if it has no padding. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct interned {
    const char *bytes; /* NUL-terminated; lasts as long as the interner */
    size_t size;
};

struct interner {
    VECTOR(struct interned) keys; /* by id */
    struct map id_by_hash;
    struct arena arena;
};

/* `added` may be NULL. */
uint32_t intern_bytes(struct interner *interner, const void *bytes, size_t size, bool *added);
uint32_t intern_text(struct interner *interner, const char *text, bool *added);
void interner_free(struct interner *interner);

static inline const char *interned_text(const struct interner *interner, uint32_t id)
{
    return interner->keys.items[id].bytes;
}
