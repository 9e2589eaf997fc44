#include "import/heap_snapshot.h"

#include "store/heap.h"

const char *const heap_snapshot_types[HEAP_SNAPSHOT_VALUES] = {"alloc_objects", "alloc_space",
                                                               "inuse_objects", "inuse_space"};
const char *const heap_snapshot_units[HEAP_SNAPSHOT_VALUES] = {"count", "bytes", "count", "bytes"};

struct heap_snapshot heap_snapshot_start(struct catalog *catalog, uint32_t process_id)
{
    catalog_text(catalog, "heap_history", "none");
    return (struct heap_snapshot){catalog, heap_add(catalog, process_id, "malloc", NO_NUMBER),
                                  heap_add_dump(catalog, process_id, 0, HEAP_DUMP_IMPORT)};
}

void heap_snapshot_add(const struct heap_snapshot *snapshot, uint32_t callsite_id,
                       const int64_t values[HEAP_SNAPSHOT_VALUES])
{
    struct heap_change_row change = {snapshot->dump_id, snapshot->heap_id, callsite_id,
                                     .stage_id = NO_ID};
    /* What is in use was allocated, also where the file does not count allocations. */
    change.allocated.count = GREATEST(values[HEAP_ALLOC_OBJECTS], values[HEAP_INUSE_OBJECTS]);
    change.allocated.size = GREATEST(values[HEAP_ALLOC_SPACE], values[HEAP_INUSE_SPACE]);
    change.freed.count = change.allocated.count - values[HEAP_INUSE_OBJECTS];
    change.freed.size = change.allocated.size - values[HEAP_INUSE_SPACE];
    if (heap_amount_is_some(change.allocated))
        heap_add_change(snapshot->catalog, &change);
}
