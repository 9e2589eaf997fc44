/* What a timeline is made of: single things, and blocks that stand for several short ones. */
#pragma once

#include "base/vector.h"
#include "store/value.h"

#include <stdbool.h>

enum zoom_form { ZOOM_SPANS, ZOOM_SAMPLES, ZOOM_READINGS, ZOOM_LINKS };

/* Deeper spans share the last row. */
enum { ZOOM_ROWS = 1024, ZOOM_COARSEST = 62 };
/* Times are held within this of the profile's start, so that their differences cannot overflow. */
#define ZOOM_LATEST (INT64_C(1) << 60)

/* A block has the `id` and `name` of its longest span, or of one of its samples drawn by lot.
 * A link is filed under the id of one span, as its `start`, and has the other's as its `id`. */
struct zoom_item {
    int64_t start, end; /* from the profile's start */
    int64_t id;
    int64_t count; /* above 1 in a block */
    union {
        struct {
            int64_t sum;  /* of the lengths of spans, or the weights of samples */
            int64_t peak; /* the longest length, or the highest lot */
        };
        struct {
            double low, high; /* of readings */
        };
    };
    uint32_t name; /* a string, or a sample's callsite; NO_ID for none */
    uint32_t row;
};

typedef VECTOR(struct zoom_item) zoom_items;

/* An item of no length is inside from `from` on. */
static inline bool zoom_overlaps(int64_t start, int64_t end, int64_t from, int64_t to)
{
    return start < to && (end > from || start >= from);
}

static inline int64_t zoom_clamp(int64_t time)
{
    return time > ZOOM_LATEST ? ZOOM_LATEST : time < -ZOOM_LATEST ? -ZOOM_LATEST : time;
}

/* The same for the same sample, and as good as random among samples. */
static inline int64_t zoom_lot(int64_t start, uint32_t callsite)
{
    uint64_t mixed = ((uint64_t)start + callsite) * UINT64_C(0x9e3779b97f4a7c15);
    return (int64_t)(((mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93)) >> 43);
}

/* Makes blocks of the items that start in the same row and cell of 2^shift ns, and are shorter than
 * a cell. The others stay as they are. Items that are out of order make more blocks than needed. */
void zoom_merge(enum zoom_form form, int shift, zoom_items *items);
