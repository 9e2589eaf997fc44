/* Finds which of many address ranges holds an address. All zeroes is an empty index. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

struct address_range {
    uint64_t low, high; /* `high` is just past the end */
    uint64_t value;
};

struct range_index {
    VECTOR(struct address_range) ranges;
    size_t flat_count; /* if it is the count, the ranges are sorted and do not overlap */
};

void range_index_add(struct range_index *index, uint64_t low, uint64_t high, uint64_t value);
/* Of the ranges that hold the address, the greatest value. The first call after additions sorts. */
bool range_index_find(struct range_index *index, uint64_t address, uint64_t *value);
void range_index_free(struct range_index *index);
