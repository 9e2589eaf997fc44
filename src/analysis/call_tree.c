#include "analysis/call_tree.h"

enum { NODE_LIMIT = 200 * 1000 * 1000 };

/* Most nodes have few children, so the first are in a list and only the others are hashed. */
enum { LISTED_CHILDREN = 4 };

struct family {
    uint32_t first_child, next_sibling, identity;
};

struct children {
    const uint32_t *identities;
    VECTOR(struct family) families; /* by node */
    struct map others;
};

static void children_free(struct children *children)
{
    vector_free(&children->families);
    map_free(&children->others);
}

/* Where the child is kept, or is to be. NULL if the list has no room for it. */
static uint32_t *place_in_list(struct children *children, uint32_t parent, uint32_t identity)
{
    struct family *families = children->families.items;
    uint32_t *place = &families[parent].first_child;
    for (int i = 0; i < LISTED_CHILDREN; i++) {
        if (*place == ID_NONE || families[*place].identity == identity)
            return place;
        place = &families[*place].next_sibling;
    }
    return NULL;
}

/* It is added if it is new. */
static uint32_t child_of(struct children *children, struct call_tree *tree, uint32_t parent,
                         uint32_t function)
{
    uint32_t next = (uint32_t)call_tree_count(tree);
    uint32_t identity = children->identities ? children->identities[function] : function;
    uint32_t *listed =
        parent < children->families.count ? place_in_list(children, parent, identity) : NULL;
    if (listed) {
        if (*listed != ID_NONE)
            return *listed;
        *listed = next;
    } else {
        bool is_new;
        union map_value *child = map_insert(&children->others, map_pair(parent, identity), &is_new);
        if (!is_new)
            return (uint32_t)child->number;
        child->number = next;
    }
    vector_push(&children->families, {ID_NONE, ID_NONE, identity});
    vector_push(&tree->parents, parent);
    vector_push(&tree->functions, function);
    return next;
}

static struct error *add_stacks(const struct callsites *callsites, const bool *wanted,
                                const uint32_t *identities, struct call_tree *tree)
{
    const struct code *code = &callsites->code;
    AUTO(children_free) struct children children = {.identities = identities};
    tree->leaves = mem_dense(mem_alloc(callsites_count(callsites), sizeof *tree->leaves));
    for (size_t callsite = 0; callsite < callsites_count(callsites); callsite++) {
        tree->leaves[callsite] = ID_NONE;
        if (!wanted[callsite])
            continue;
        uint32_t caller = callsites->parents.items[callsite];
        uint32_t node = caller == ID_NONE ? ID_NONE : tree->leaves[caller];
        struct code_frame run = code->frames.items[callsites->frames.items[callsite]];
        for (uint32_t i = run.first; i < run.first + run.count; i++) {
            uint32_t function = code->locations.items[code->inlines.items[i]].function;
            node = child_of(&children, tree, node, function);
        }
        if (call_tree_count(tree) > NODE_LIMIT)
            return error_new("the call tree has more than the limit of %d nodes", NODE_LIMIT);
        tree->leaves[callsite] = node;
    }
    return NULL;
}

struct error *call_tree_build(const struct callsites *callsites, const int64_t *weights,
                              const uint32_t *identities, struct call_tree *tree)
{
    size_t count = callsites_count(callsites);
    AUTO_FREE bool *wanted = mem_alloc(count, sizeof *wanted);
    for (size_t callsite = count; callsite-- > 0;) {
        uint32_t caller = callsites->parents.items[callsite];
        wanted[callsite] |= weights[callsite] != 0;
        if (caller != ID_NONE)
            wanted[caller] |= wanted[callsite];
    }
    TRY(add_stacks(callsites, wanted, identities, tree));
    tree->self = mem_dense(mem_alloc(call_tree_count(tree), sizeof *tree->self));
    for (size_t callsite = 0; callsite < count; callsite++) {
        if (wanted[callsite])
            tree->self[tree->leaves[callsite]] += weights[callsite];
    }
    tree->total = forest_totals(tree->parents.items, tree->self, call_tree_count(tree));
    return NULL;
}

struct error *call_tree_build_all(const struct callsites *callsites, const uint32_t *identities,
                                  struct call_tree *tree)
{
    size_t count = callsites_count(callsites);
    AUTO_FREE bool *wanted = mem_alloc(count, sizeof *wanted);
    for (size_t callsite = 0; callsite + 1 < count; callsite++)
        wanted[callsite] = true;
    return add_stacks(callsites, wanted, identities, tree);
}

void call_tree_free(struct call_tree *tree)
{
    vector_free(&tree->parents);
    vector_free(&tree->functions);
    free(tree->self);
    free(tree->total);
    free(tree->leaves);
}
