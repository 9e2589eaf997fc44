/* Stacks as a forest of functions: inlines are unfolded, and siblings that are the same are merged.
 */
#pragma once

#include "analysis/callsites.h"
#include "analysis/forest.h"

struct call_tree {
    VECTOR(uint32_t) parents;
    VECTOR(uint32_t) functions; /* of the first that was merged into the node */
    int64_t *self, *total;      /* by node, once it is weighed */
    uint32_t *leaves;           /* the innermost node of each callsite; ID_NONE if left out */
};

/* The stacks that have weight, weighed. Siblings merge if `identities` (by function) is the same
 * for them; with NULL, if they are the same function. */
MUST_CHECK struct error *call_tree_build(const struct callsites *callsites, const int64_t *weights,
                                         const uint32_t *identities, struct call_tree *tree);
/* Every stored stack, unweighed. Nodes come in the order of the callsites. */
MUST_CHECK struct error *call_tree_build_all(const struct callsites *callsites,
                                             const uint32_t *identities, struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

static inline size_t call_tree_count(const struct call_tree *tree)
{
    return tree->parents.count;
}
