/* Fills the tables of heaps from a file that shows a heap at one moment. */
#pragma once

#include "store/catalog.h"

/* In the order of heap_snapshot_types. */
enum heap_snapshot_value {
    HEAP_ALLOC_OBJECTS,
    HEAP_ALLOC_SPACE,
    HEAP_INUSE_OBJECTS,
    HEAP_INUSE_SPACE,
    HEAP_SNAPSHOT_VALUES,
};

/* What pprof and jeprof call them. */
extern const char *const heap_snapshot_types[HEAP_SNAPSHOT_VALUES];
extern const char *const heap_snapshot_units[HEAP_SNAPSHOT_VALUES];

struct heap_snapshot {
    struct catalog *catalog;
    uint32_t heap_id, dump_id;
};

struct heap_snapshot heap_snapshot_start(struct catalog *catalog, uint32_t process_id);
/* No value is negative. */
void heap_snapshot_add(const struct heap_snapshot *snapshot, uint32_t callsite_id,
                       const int64_t values[HEAP_SNAPSHOT_VALUES]);
