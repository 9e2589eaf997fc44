/* How the rows of a tree are drawn. Only a fork indents, so deep chains stay narrow, and long runs
 * of recursion are folded into one line. */
#pragma once

#include "analysis/table.h"

struct outline_row {
    const char *prefix;
    bool is_folded;
    size_t folded_before; /* how many rows just above this one are */
};

/* The rows' labels are in the column after the depth. The result is in the arena. */
const struct outline_row *outline_draw(const struct table *table, size_t depth_column,
                                       struct arena *arena);
