/* A profile's stages, and which of them --stage chooses. */
#pragma once

#include "analysis/filter.h"

struct stage_node {
    uint32_t parent; /* ID_NONE at the top; else lower than its own id */
    const char *name;
};

/* All zeroes is an empty one. The names last as long as the snapshot. */
typedef VECTOR(struct stage_node) stage_tree;

MUST_CHECK struct error *stage_tree_load(struct snapshot *snapshot, stage_tree *tree);

/* Makes an array that says for each stage whether its own time passes, and after those the same for
 * the time outside all stages. It stays NULL if all does. `*count` is the number of stages. */
MUST_CHECK struct error *filter_stages(struct snapshot *snapshot, const struct filter *filter,
                                       bool **passes, size_t *count);

/* Looks up the row's stage in that array, which may be NULL. */
MUST_CHECK struct error *column_stage_passes(sqlite3_stmt *row, int column, const bool *passes,
                                             size_t count, bool *does_pass);

/* "a/b/c", with `leaf` after it unless that is NULL. `stage` may be ID_NONE. A very deep one starts
 * with "...". The caller frees it. */
char *stage_path(const stage_tree *tree, uint32_t stage, const char *leaf);
