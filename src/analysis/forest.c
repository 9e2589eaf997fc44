#include "analysis/forest.h"

#include "base/vector.h"

int64_t *forest_totals(const uint32_t *parents, const int64_t *self, size_t count)
{
    int64_t *totals = mem_dense(mem_alloc(count, sizeof *totals));
    for (size_t node = count; node-- > 0;) {
        totals[node] += self[node];
        if (parents[node] != ID_NONE)
            totals[parents[node]] += totals[node];
    }
    return totals;
}

static void sort_siblings(struct forest_walk *walk, size_t count,
                          int (*compare)(const void *, const void *, void *), void *context)
{
    AUTO_VECTOR VECTOR(uint32_t) siblings = {0};
    for (size_t parent = 0; parent <= count; parent++) {
        uint32_t *link = parent < count ? &walk->first_child[parent] : &walk->first_root;
        siblings.count = 0;
        for (uint32_t node = *link; node != ID_NONE; node = walk->next_sibling[node])
            vector_push(&siblings, node);
        if (siblings.count < 2)
            continue;
        qsort_r(siblings.items, siblings.count, sizeof *siblings.items, compare, context);
        VECTOR_EACH (node, &siblings) {
            *link = *node;
            link = &walk->next_sibling[*node];
        }
        *link = ID_NONE;
    }
}

void forest_walk_start(struct forest_walk *walk, const uint32_t *parents, const int64_t *self,
                       size_t count, int (*compare)(const void *, const void *, void *),
                       void *context)
{
    *walk = (struct forest_walk){
        .parents = parents,
        .first_child = mem_alloc(count, sizeof(uint32_t)),
        .next_sibling = mem_alloc(count, sizeof(uint32_t)),
        .first_root = ID_NONE,
    };
    memset(walk->first_child, 0xff, count * sizeof(uint32_t));
    for (size_t node = count; node-- > 0;) {
        if (self[node] == 0 && walk->first_child[node] == ID_NONE)
            continue;
        uint32_t parent = parents[node];
        uint32_t *first = parent == ID_NONE ? &walk->first_root : &walk->first_child[parent];
        walk->next_sibling[node] = *first;
        *first = (uint32_t)node;
    }
    if (compare)
        sort_siblings(walk, count, compare, context);
}

bool forest_walk_next(struct forest_walk *walk)
{
    if (!walk->started) {
        walk->started = walk->entering = true;
        walk->node = walk->first_root;
    } else if (walk->entering && walk->first_child[walk->node] != ID_NONE) {
        walk->node = walk->first_child[walk->node];
        walk->depth++;
    } else if (walk->entering) {
        walk->entering = false;
    } else if (walk->next_sibling[walk->node] != ID_NONE) {
        walk->node = walk->next_sibling[walk->node];
        walk->entering = true;
    } else {
        walk->node = walk->parents[walk->node];
        walk->depth--;
    }
    return walk->node != ID_NONE;
}

void forest_walk_skip(struct forest_walk *walk)
{
    walk->first_child[walk->node] = ID_NONE;
}

void forest_walk_free(struct forest_walk *walk)
{
    free(walk->first_child);
    free(walk->next_sibling);
}
