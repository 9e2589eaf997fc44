#include "record/scan/objects.h"

#define ADDRESS_LIMIT (UINT64_C(1) << 57)

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, LARGEST_GAP = 16 << 20 };

struct gathering {
    struct objects *objects;
    struct heap_graph *graph;
    uint64_t differing_bits;
};

static void add_block(void *context, const struct heap_live_block *block)
{
    struct gathering *gathering = context;
    struct heap_graph *graph = gathering->graph;
    /* A named heap can tell of anything. */
    if (block->size > GRAPH_SIZE_LIMIT || block->address >= ADDRESS_LIMIT)
        return;
    if (strcmp(block->heap_name, "mmap") == 0) {
        vector_push(&gathering->objects->mappings, {block->address, block->address + block->size});
    } else if (graph->objects.count == GRAPH_LIMIT) {
        graph->is_cut_short = true;
    } else {
        uint32_t index = graph_add_object(graph, block->address, NO_ID, (int64_t)block->size);
        graph->objects.items[index].callsite_id = block->callsite_id;
        gathering->differing_bits |= block->address ^ graph->objects.items[0].address;
    }
}

/* By radix, as qsort would take longer than all the rest of a scan. */
static void sort_by_address(struct heap_graph *graph, uint64_t differing_bits)
{
    size_t count = graph->objects.count;
    struct graph_object *sorted = mem_resize(NULL, count, sizeof *sorted);
    while (differing_bits) {
        int shift = __builtin_ctzll(differing_bits);
        differing_bits &= ~((uint64_t)(DIGITS - 1) << shift);
        uint32_t places[DIGITS + 1] = {0};
        VECTOR_EACH (object, &graph->objects)
            places[(object->address >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        VECTOR_EACH (object, &graph->objects)
            sorted[places[(object->address >> shift) % DIGITS]++] = *object;
        struct graph_object *unsorted = graph->objects.items;
        graph->objects.items = sorted;
        graph->objects.capacity = count;
        sorted = unsorted;
    }
    free(sorted);
}

static void drop_inner_blocks(struct heap_graph *graph)
{
    struct graph_object *items = graph->objects.items;
    size_t kept = 1;
    for (size_t i = 1; i < graph->objects.count; i++) {
        struct graph_object *last = &items[kept - 1];
        if (items[i].address >= object_end(last))
            items[kept++] = items[i];
        else if (items[i].address == last->address && items[i].self_size > last->self_size)
            *last = items[i];
    }
    graph->objects.count = kept;
}

static void add_cluster(struct objects *objects, uint32_t first, uint32_t end)
{
    struct cluster cluster = {.start = objects->items[first].address,
                              .end = object_end(&objects->items[end - 1]),
                              .first_bucket = objects->buckets.count};
    uint64_t last_offset = cluster.end - 1 - cluster.start;
    while (last_offset >> cluster.shift >= end - first)
        cluster.shift++;
    uint32_t object = first;
    for (uint64_t bucket = 0; bucket <= last_offset >> cluster.shift; bucket++) {
        while (object_end(&objects->items[object]) <= cluster.start + (bucket << cluster.shift))
            object++;
        vector_push(&objects->buckets, object);
    }
    vector_push(&objects->buckets, end - 1);
    vector_push(&objects->clusters, cluster);
}

void objects_gather(struct objects *objects, const struct heap_ledger *ledger,
                    struct heap_graph *graph)
{
    struct gathering gathering = {.objects = objects, .graph = graph};
    heap_each_block(ledger, add_block, &gathering);
    if (graph->objects.count == 0)
        return;
    sort_by_address(graph, gathering.differing_bits);
    drop_inner_blocks(graph);

    const struct graph_object *items = objects->items = graph->objects.items;
    objects->count = (uint32_t)graph->objects.count;
    objects->lowest = items[0].address;
    objects->extent = object_end(&items[objects->count - 1]) - objects->lowest;
    for (uint32_t first = 0, end = 1; first < objects->count; end++) {
        if (end == objects->count ||
            items[end].address - object_end(&items[end - 1]) > LARGEST_GAP) {
            add_cluster(objects, first, end);
            first = end;
        }
    }
}

void objects_free(struct objects *objects)
{
    vector_free(&objects->mappings);
    vector_free(&objects->clusters);
    vector_free(&objects->buckets);
}

static uint32_t first_ending_after(const struct objects *objects, uint64_t address, uint32_t low,
                                   uint32_t high)
{
    return (uint32_t)BISECT(i, low, high, object_end(&objects->items[i]) <= address);
}

uint32_t objects_from(const struct objects *objects, uint64_t address)
{
    return first_ending_after(objects, address, 0, objects->count);
}

uint32_t objects_search(const struct objects *objects, uint64_t address)
{
    const struct cluster *clusters = objects->clusters.items;
    size_t at = BISECT(i, 0, objects->clusters.count, clusters[i].end <= address);
    if (at == objects->clusters.count || address < clusters[at].start)
        return NO_ID;
    const uint32_t *bucket = objects->buckets.items + clusters[at].first_bucket +
                             ((address - clusters[at].start) >> clusters[at].shift);
    uint32_t found = first_ending_after(objects, address, bucket[0], bucket[1]);
    return objects->items[found].address <= address ? found : NO_ID;
}
