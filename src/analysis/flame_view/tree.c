#include "analysis/flame_view/tree.h"

#include "analysis/call_tree.h"
#include "analysis/overhead.h"
#include "analysis/selection/of_heaps.h"
#include "analysis/selection/selection.h"

#include <math.h>
#include <xxhash.h>

#define KEY_MASK ((UINT64_C(1) << (4 * FLAME_KEY_DIGITS)) - 1)

uint64_t flame_name_key(const char *name)
{
    return XXH3_64bits(name, strlen(name)) & KEY_MASK;
}

static uint32_t add_function(struct flame_tree *tree, const char *name, const char *library)
{
    vector_push(&tree->functions, {arena_strdup(&tree->arena, name),
                                   arena_strdup(&tree->arena, library), flame_name_key(name)});
    return (uint32_t)tree->functions.count - 1;
}

static void start(struct flame_tree *tree, size_t count, const struct metric *metric)
{
    tree->metric = arena_strdup(&tree->arena, metric->name);
    tree->unit = arena_strdup(&tree->arena, metric->unit);
    tree->noun = arena_strdup(&tree->arena, metric_noun(metric));
    tree->count = count;
    tree->parents = mem_dense(mem_alloc(count, sizeof *tree->parents));
    tree->node_functions = mem_dense(mem_alloc(count, sizeof *tree->node_functions));
    tree->first_children = mem_dense(mem_alloc(count, sizeof *tree->first_children));
    tree->next_siblings = mem_dense(mem_alloc(count, sizeof *tree->next_siblings));
    tree->keys = mem_dense(mem_alloc(count, sizeof *tree->keys));
    tree->self = mem_dense(mem_alloc(count, sizeof *tree->self));
    tree->total = mem_dense(mem_alloc(count, sizeof *tree->total));
    tree->parents[FLAME_ROOT] = tree->next_siblings[FLAME_ROOT] = ID_NONE;
    add_function(tree, "all", "");
}

/* Works out the rest from the parents, the functions and the nodes' own weights. */
static void finish(struct flame_tree *tree)
{
    memset(tree->first_children, 0xff, tree->count * sizeof *tree->first_children);
    memcpy(tree->total, tree->self, tree->count * sizeof *tree->total);
    for (uint32_t node = (uint32_t)tree->count - 1; node != FLAME_ROOT; node--) {
        uint32_t parent = tree->parents[node];
        tree->total[parent].value += tree->total[node].value;
        tree->total[parent].width += tree->total[node].width;
        tree->next_siblings[node] = tree->first_children[parent];
        tree->first_children[parent] = node;
    }
    /* Namesakes in two binaries may be siblings, so a path's key takes in the binaries. */
    AUTO_FREE uint64_t *steps = mem_alloc(tree->functions.count, sizeof *steps);
    for (size_t i = 0; i < tree->functions.count; i++) {
        const struct flame_function *function = &tree->functions.items[i];
        steps[i] =
            XXH3_64bits_withSeed(function->library, strlen(function->library), function->key);
    }
    for (size_t node = 1; node < tree->count; node++) {
        uint64_t path[] = {tree->keys[tree->parents[node]], steps[tree->node_functions[node]]};
        tree->keys[node] = XXH3_64bits(path, sizeof path) & KEY_MASK;
    }
}

static void copy_calls(const struct call_tree *calls, const struct code *code,
                       struct flame_tree *tree)
{
    AUTO_FREE uint32_t *functions = mem_alloc(code->functions.count, sizeof *functions);
    for (size_t call = 0, node = 1; node < tree->count; call++, node++) {
        uint32_t parent = calls->parents.items[call], function = calls->functions.items[call];
        if (functions[function] == FLAME_ROOT)
            functions[function] = add_function(tree, code_function_name(code, function),
                                               code_library_name(code, function));
        tree->parents[node] = parent == ID_NONE ? FLAME_ROOT : parent + 1;
        tree->node_functions[node] = functions[function];
        tree->self[node] =
            (struct flame_weight){calls->self[call], fabs((double)calls->self[call])};
    }
}

struct error *flame_tree_build(struct snapshot *snapshot, const struct filter *filter,
                               struct flame_tree *tree)
{
    AUTO(selection_free) struct selection selection = {0};
    AUTO(call_tree_free) struct call_tree calls = {0};
    TRY(heap_check_filter(snapshot, filter));
    TRY(selection_make(snapshot, filter, SELECT_BY_CALLSITE, &tree->report, &selection));
    TRY(call_tree_build(&snapshot->callsites, selection.weights, NULL, &calls));
    selection_describe(&selection, &tree->report);
    start(tree, call_tree_count(&calls) + 1, selection.metric);
    tree->report.table.unit = tree->unit;
    copy_calls(&calls, &snapshot->callsites.code, tree);
    finish(tree);
    if (!selection.is_of_heap)
        overhead_warn(snapshot, &tree->report);
    return selection_warn(snapshot, filter, &tree->report);
}

static void copy_rows(const struct comparison *comparison, struct flame_tree *tree)
{
    AUTO(map_free) struct map function_by_name = {0};
    for (size_t node = 1; node < tree->count; node++) {
        const struct comparison_row *row = &comparison->rows.items[node];
        const struct amount *sides = row->measures[DIFF_SELF].sides;
        bool is_new;
        /* A comparison keeps one copy of each name. */
        union map_value *function = map_insert(&function_by_name, (uintptr_t)row->name, &is_new);
        if (is_new)
            function->number = add_function(tree, row->name, row->library ? row->library : "");
        tree->parents[node] = row->parent;
        tree->node_functions[node] = (uint32_t)function->number;
        tree->self[node].width = fabs(sides[DIFF_BEFORE].value) + fabs(sides[DIFF_AFTER].value);
    }
}

static struct error *compare_by(const struct diff_profile profiles[DIFF_SIDES],
                                struct diff_request request, enum diff_key by, struct diff *diff,
                                struct report *report)
{
    request.by = by;
    request.wants_one = true;
    TRY(diff_run(profiles, &request, diff, report));
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        /* These would be the snapshots' strings. */
        struct comparison *comparison = diff->comparisons.items;
        struct gauge *gauge = &comparison->gauges[side];
        gauge->metric = arena_strdup(&comparison->texts.arena, gauge->metric);
        gauge->unit = arena_strdup(&comparison->texts.arena, gauge->unit);
    }
    return NULL;
}

struct error *flame_tree_compare(const struct diff_profile profiles[DIFF_SIDES],
                                 const struct diff_request *request, struct flame_tree *tree)
{
    AUTO(report_free) struct report repeated = {0};
    TRY(compare_by(profiles, *request, DIFF_BY_TREE, &tree->by_stack, &tree->report));
    TRY(compare_by(profiles, *request, DIFF_BY_FUNCTION, &tree->by_function, &repeated));
    const struct comparison *comparison = flame_tree_comparison(tree);
    const struct gauge *gauge = &comparison->gauges[DIFF_BEFORE];
    start(tree, comparison->rows.count,
          &(struct metric){.name = gauge->metric, .unit = gauge->unit});
    copy_rows(comparison, tree);
    finish(tree);
    return NULL;
}

void flame_tree_free(struct flame_tree *tree)
{
    vector_free(&tree->functions);
    report_free(&tree->report);
    free(tree->parents);
    free(tree->node_functions);
    free(tree->first_children);
    free(tree->next_siblings);
    free(tree->keys);
    free(tree->self);
    free(tree->total);
    diff_free(&tree->by_stack);
    diff_free(&tree->by_function);
    arena_free(&tree->arena);
}

bool *flame_tree_mark_named(const struct flame_tree *tree, const char *name)
{
    uint64_t key = flame_name_key(name);
    if (name[0] == '#' && strlen(name) == FLAME_KEY_DIGITS + 1 &&
        strspn(name + 1, "0123456789abcdef") == FLAME_KEY_DIGITS)
        key = strtoull(name + 1, NULL, 16);
    bool *marks = mem_alloc(tree->functions.count, sizeof *marks);
    for (size_t i = FLAME_ROOT + 1; i < tree->functions.count; i++)
        marks[i] = tree->functions.items[i].key == key;
    return marks;
}

bool *flame_tree_mark_outermost(const struct flame_tree *tree, const bool *function_marks)
{
    AUTO_FREE bool *is_inside = mem_alloc(tree->count, sizeof *is_inside);
    bool *marks = mem_alloc(tree->count, sizeof *marks);
    for (size_t node = 1; node < tree->count; node++) {
        bool is_below = is_inside[tree->parents[node]];
        marks[node] = !is_below && function_marks[tree->node_functions[node]];
        is_inside[node] = is_below || marks[node];
    }
    return marks;
}
