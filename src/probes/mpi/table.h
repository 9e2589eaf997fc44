/* A hash table of entries that their owners allocate. Keys may repeat. All zeroes is an empty one.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of what the table holds. */
struct entry {
    struct entry *next;
    uint64_t key;
};

struct table {
    struct entry **buckets;
    size_t count;
    unsigned bits;
};

/* False if there is no memory. */
bool table_add(struct table *table, struct entry *entry);
/* The first with that key, or the one after `previous`. */
void *table_find(const struct table *table, uint64_t key, const struct entry *previous);
void table_remove(struct table *table, const struct entry *entry);
/* Frees its entries too, and leaves it empty. */
void table_free(struct table *table);

/* A list of entries that are in no table. With none in it one is allocated, which may give NULL. */
void *table_take_spare(struct entry **spares, size_t size);
void table_put_spare(struct entry **spares, struct entry *entry);
