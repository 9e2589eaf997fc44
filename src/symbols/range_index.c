#include "symbols/range_index.h"

#include "base/queue.h"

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

/* Puts the greatest value first in a queue. */
static int64_t key_of(uint64_t value)
{
    return (int64_t)(value ^ INT64_MAX);
}

static void flatten(struct range_index *index)
{
    vector_sort(&index->ranges, compare_lows);
    const struct address_range *ranges = index->ranges.items;
    size_t count = index->ranges.count;
    struct range_index flat = {0};
    AUTO_VECTOR priority_queue open = {0}; /* the places of the ranges that have begun */
    uint64_t at = 0;
    for (size_t next = 0; next < count || open.count > 0;) {
        if (open.count == 0)
            at = ranges[next].low;
        for (; next < count && ranges[next].low <= at; next++)
            queue_push(&open, (struct queue_item){key_of(ranges[next].value), 0, (int64_t)next});
        while (open.count > 0 && ranges[open.items[0].value].high <= at)
            queue_pop(&open);
        if (open.count == 0)
            continue;
        const struct address_range *top = &ranges[open.items[0].value];
        uint64_t end = top->high;
        if (next < count && ranges[next].low < end)
            end = ranges[next].low;
        range_index_add(&flat, at, end, top->value);
        at = end;
    }
    range_index_free(index);
    *index = flat;
}

bool range_index_find(struct range_index *index, uint64_t address, uint64_t *value)
{
    if (index->flat_count != index->ranges.count)
        flatten(index);
    const struct address_range *ranges = index->ranges.items;
    size_t at = BISECT(i, 0, index->ranges.count, ranges[i].high <= address);
    if (at == index->ranges.count || address < ranges[at].low)
        return false;
    *value = ranges[at].value;
    return true;
}

void range_index_free(struct range_index *index)
{
    vector_free(&index->ranges);
    index->flat_count = 0;
}
