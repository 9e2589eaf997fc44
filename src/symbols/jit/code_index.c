/* Grids of cells, each 8 times as coarse as the last. A piece goes into the finest grid where it
 * touches two cells at most, so adding is constant time and a lookup probes a few short lists. */
#include "symbols/jit/code_index.h"

enum {
    FINEST_SHIFT = 9,
    SHIFT_STEP = 3,
    LEVELS = 19,
};

static unsigned shift_of(unsigned level)
{
    return FINEST_SHIFT + SHIFT_STEP * level;
}

static uint64_t cell_of(uint64_t address, unsigned level)
{
    return (address >> shift_of(level)) * LEVELS + level;
}

static void link_into(struct code_index *index, uint64_t cell, const struct jit_code *code)
{
    union map_value *newest = map_insert(&index->newest_link, cell, NULL);
    vector_push(&index->links,
                (struct code_link){code->start, code->size, (uint32_t)index->pieces.count,
                                   (uint32_t)newest->number});
    newest->number = (int64_t)index->links.count;
}

void code_index_add(struct code_index *index, const struct jit_code *code)
{
    unsigned level = 0;
    while (level + 1 < LEVELS && code->size > UINT64_C(1) << shift_of(level))
        level++;
    vector_push(&index->pieces, *code);
    index->used_levels |= 1U << level;
    uint64_t first = cell_of(code->start, level);
    uint64_t last = cell_of(code->start + code->size - 1, level);
    link_into(index, first, code);
    if (last != first)
        link_into(index, last, code);
}

uint32_t code_index_find(const struct code_index *index, uint64_t address, int64_t time)
{
    uint32_t before = 0;
    uint32_t after = 0;
    for (uint32_t levels = index->used_levels; levels; levels &= levels - 1) {
        const union map_value *newest =
            map_find(&index->newest_link, cell_of(address, (unsigned)__builtin_ctz(levels)));
        for (uint32_t number = newest ? (uint32_t)newest->number : 0; number;) {
            const struct code_link *link = &index->links.items[number - 1];
            number = link->code > before ? link->older : 0;
            if (link->code < before || address - link->start >= link->size)
                continue;
            if (index->pieces.items[link->code - 1].time <= time)
                before = link->code;
            else if (after == 0 || link->code < after)
                after = link->code;
        }
    }
    return before ? before : after;
}

void code_index_free(struct code_index *index)
{
    vector_free(&index->pieces);
    vector_free(&index->links);
    map_free(&index->newest_link);
}
