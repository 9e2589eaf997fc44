/* Trees held as an array of parents, where a parent comes before its children and a root's parent
 * is ID_NONE. Stacks can be very deep, so nothing here recurses. */
#pragma once

#include "analysis/checks.h"

/* Each node's own weight plus that of its descendants, in a new array. */
int64_t *forest_totals(const uint32_t *parents, const int64_t *self, size_t count);

/* A depth-first walk that visits each node twice: on the way in and on the way out. */
struct forest_walk {
    uint32_t node, depth;
    bool entering;

    const uint32_t *parents;
    uint32_t *first_child, *next_sibling;
    uint32_t first_root;
    bool started;
};

/* Passes over the subtrees in which every `self` is 0. Siblings come in the order of `compare`,
 * which is given pointers to two ids and `context`, or in the order of their ids if it is NULL. */
void forest_walk_start(struct forest_walk *walk, const uint32_t *parents, const int64_t *self,
                       size_t count, int (*compare)(const void *, const void *, void *),
                       void *context);
bool forest_walk_next(struct forest_walk *walk);
/* Passes over the descendants of the node just entered. It is still left. */
void forest_walk_skip(struct forest_walk *walk);
void forest_walk_free(struct forest_walk *walk);
