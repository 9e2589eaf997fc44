#include "symbols/range_index.h"

/* The ranges that have begun, as a heap with the greatest value on top. */
typedef VECTOR(struct address_range) range_heap;

static void heap_push(range_heap *heap, struct address_range range)
{
    vector_push(heap, range);
    size_t at = heap->count - 1;
    for (; at > 0 && heap->items[(at - 1) / 2].value < range.value; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = range;
}

static void heap_pop(range_heap *heap)
{
    struct address_range moved = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && heap->items[child + 1].value > heap->items[child].value)
            child++;
        if (heap->items[child].value <= moved.value)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
}

static int compare_lows(const void *left, const void *right)
{
    const struct address_range *a = left;
    const struct address_range *b = right;
    return COMPARE(a->low, b->low);
}

void range_index_add(struct range_index *index, uint64_t low, uint64_t high, uint64_t value)
{
    if (low >= high)
        return;
    struct address_range *last = index->ranges.count ? &vector_last(&index->ranges) : NULL;
    bool stays_flat = index->flat_count == index->ranges.count && (!last || last->high <= low);
    if (last && last->high == low && last->value == value) {
        last->high = high;
        return;
    }
    vector_push(&index->ranges, (struct address_range){low, high, value});
    index->flat_count += stays_flat;
}

static void flatten(struct range_index *index)
{
    vector_sort(&index->ranges, compare_lows);
    const struct address_range *ranges = index->ranges.items;
    size_t count = index->ranges.count;
    struct range_index flat = {0};
    AUTO_VECTOR range_heap open = {0};
    uint64_t at = 0;
    for (size_t next = 0; next < count || open.count > 0;) {
        if (open.count == 0)
            at = ranges[next].low;
        while (next < count && ranges[next].low <= at)
            heap_push(&open, ranges[next++]);
        while (open.count > 0 && open.items[0].high <= at)
            heap_pop(&open);
        if (open.count == 0)
            continue;
        uint64_t end = open.items[0].high;
        if (next < count && ranges[next].low < end)
            end = ranges[next].low;
        range_index_add(&flat, at, end, open.items[0].value);
        at = end;
    }
    range_index_free(index);
    *index = flat;
}

bool range_index_find(struct range_index *index, uint64_t address, uint64_t *value)
{
    if (index->flat_count != index->ranges.count)
        flatten(index);
    size_t low = 0;
    size_t high = index->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct address_range *range = &index->ranges.items[middle];
        if (address < range->low) {
            high = middle;
        } else if (address >= range->high) {
            low = middle + 1;
        } else {
            *value = range->value;
            return true;
        }
    }
    return false;
}

void range_index_free(struct range_index *index)
{
    vector_free(&index->ranges);
    index->flat_count = 0;
}
