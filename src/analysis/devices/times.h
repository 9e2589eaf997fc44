/* Times as the views of accelerators read, sum and search them. */
#pragma once

#include "store/sql.h"
#include "store/value.h"

/* Reads the columns ts and dur. False for a span that never ended, or whose times make no sense. */
bool column_stretch(sqlite3_stmt *row, int column, int64_t *start, int64_t *end);

/* No real sum gets near the limit, at which it stops. `ns` is not negative. */
static inline void add_time(int64_t *sum, int64_t ns)
{
    *sum = saturated_sum(*sum, ns);
}

/* For items that begin with an int64_t and are sorted by it: how many have it at most `value`. */
size_t count_started(const void *items, size_t count, size_t item_size, int64_t value);
