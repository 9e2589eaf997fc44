#include "derive/zoom/item.h"

static void absorb(enum zoom_form form, struct zoom_item *block, const struct zoom_item *item)
{
    block->start = LEAST(block->start, item->start);
    block->end = GREATEST(block->end, item->end);
    block->count = saturated_sum(block->count, item->count);
    if (form == ZOOM_READINGS) {
        block->low = LEAST(block->low, item->low);
        block->high = GREATEST(block->high, item->high);
        return;
    }
    block->sum = saturated_sum(block->sum, item->sum);
    if (item->peak > block->peak) {
        block->peak = item->peak;
        block->id = item->id;
        block->name = item->name;
    }
}

void zoom_merge(enum zoom_form form, int shift, zoom_items *items)
{
    struct zoom_item *open[ZOOM_ROWS] = {0};
    size_t kept = 0;
    VECTOR_EACH (item, items) {
        bool is_short = item->count > 1 || (item->end - item->start) >> shift == 0;
        struct zoom_item *block = open[item->row];
        if (is_short && block && block->start >> shift == item->start >> shift) {
            absorb(form, block, item);
            continue;
        }
        items->items[kept] = *item;
        if (is_short)
            open[item->row] = &items->items[kept];
        kept++;
    }
    items->count = kept;
}
