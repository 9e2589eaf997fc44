#include "probes/mpi/table.h"

#include <stdlib.h>

enum { FIRST_BITS = 4 };

static struct entry **bucket_of(const struct table *table, uint64_t key)
{
    return &table->buckets[(key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - table->bits)];
}

static void link_entry(const struct table *table, struct entry *entry)
{
    struct entry **bucket = bucket_of(table, entry->key);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct table *table)
{
    struct table grown = {NULL, table->count, table->buckets ? table->bits + 1 : FIRST_BITS};
    grown.buckets = calloc((size_t)1 << grown.bits, sizeof(struct entry *));
    if (!grown.buckets)
        return;
    for (size_t i = 0; table->buckets && i < (size_t)1 << table->bits; i++) {
        for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(&grown, entry);
        }
    }
    free(table->buckets);
    *table = grown;
}

bool table_add(struct table *table, struct entry *entry)
{
    if (!table->buckets || table->count >> table->bits)
        grow(table);
    if (!table->buckets)
        return false;
    link_entry(table, entry);
    table->count++;
    return true;
}

void *table_find(const struct table *table, uint64_t key, const struct entry *previous)
{
    if (!table->buckets)
        return NULL;
    struct entry *entry = previous ? previous->next : *bucket_of(table, key);
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

void table_remove(struct table *table, const struct entry *entry)
{
    struct entry **link = bucket_of(table, entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
}

void table_free(struct table *table)
{
    for (size_t i = 0; table->buckets && i < (size_t)1 << table->bits; i++) {
        for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    }
    free(table->buckets);
    *table = (struct table){0};
}

void *table_take_spare(struct entry **spares, size_t size)
{
    struct entry *spare = *spares;
    if (!spare)
        return malloc(size);
    *spares = spare->next;
    return spare;
}

void table_put_spare(struct entry **spares, struct entry *entry)
{
    entry->next = *spares;
    *spares = entry;
}
