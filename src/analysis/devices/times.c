#include "analysis/devices/times.h"

#include "base/vector.h"

bool column_stretch(sqlite3_stmt *row, int column, int64_t *start, int64_t *end)
{
    /* Within these, the distance between any two times fits 64 bits. */
    const int64_t earliest = -(INT64_C(1) << 61), latest = INT64_C(1) << 62;
    int64_t ts = sqlite3_column_int64(row, column), dur = sqlite3_column_int64(row, column + 1);
    if (ts < earliest || ts > latest || dur < 0 || dur > latest - ts)
        return false;
    *start = ts;
    *end = ts + dur;
    return true;
}

size_t count_started(const void *items, size_t count, size_t item_size, int64_t value)
{
    const char *bytes = items;
    return BISECT(i, 0, count, *(const int64_t *)(bytes + i * item_size) <= value);
}
