/* The call tree from the roots down, or from the sampled functions up through their callers. */
#include "analysis/call_tree.h"
#include "analysis/selection/selection.h"
#include "analysis/views/registry.h"

#define USUAL_THRESHOLD_PERCENT 0.5

enum {
    /* Each level up costs a pass over the stacks, so recursion must not be followed to its end. */
    USUAL_DEPTH_BOTTOM_UP = 64
};

struct drawing {
    const struct code *code;
    const struct call_tree *tree;
    struct table *table;
    int64_t whole;
    double least_weight;
    int64_t depth_limit;
    VECTOR(int64_t) ancestors; /* the ids of the rows above the next one, by depth */
    bool dropped_light, dropped_deep;
};

/* Whether a node is shown. */
static bool admit(struct drawing *drawing, uint32_t depth, int64_t weight)
{
    bool is_light = (double)llabs(weight) < drawing->least_weight;
    bool is_deep = drawing->depth_limit > 0 && depth >= drawing->depth_limit;
    drawing->dropped_light |= is_light;
    drawing->dropped_deep |= is_deep && !is_light;
    return !is_light && !is_deep;
}

static void add_row(struct drawing *drawing, uint32_t depth, uint32_t function, int64_t self,
                    int64_t total)
{
    struct table *table = drawing->table;
    int64_t id = (int64_t)table_rows(table);
    vector_resize(&drawing->ancestors, (size_t)depth + 1);
    drawing->ancestors.items[depth] = id;
    table_integer(table, id);
    if (depth > 0)
        table_integer(table, drawing->ancestors.items[depth - 1]);
    else
        table_null(table);
    table_weights(table, self, total, drawing->whole);
    table_integer(table, depth);
    table_text(table, code_function_name(drawing->code, function));
    table_text(table, code_library_name(drawing->code, function));
}

static int compare_functions(const struct drawing *drawing, uint32_t a, uint32_t b)
{
    int order = strcmp(code_function_name(drawing->code, a), code_function_name(drawing->code, b));
    return order ? order : COMPARE(a, b);
}

static int heavier_node_first(const void *left, const void *right, void *context)
{
    const struct drawing *drawing = context;
    const struct call_tree *tree = drawing->tree;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(tree->total[b], tree->total[a]);
    return order ? order
                 : compare_functions(drawing, tree->functions.items[a], tree->functions.items[b]);
}

static void draw_top_down(struct drawing *drawing)
{
    const struct call_tree *tree = drawing->tree;
    AUTO(forest_walk_free) struct forest_walk walk;
    forest_walk_start(&walk, tree->parents.items, tree->self, call_tree_count(tree),
                      heavier_node_first, drawing);
    while (forest_walk_next(&walk)) {
        if (!walk.entering)
            continue;
        if (admit(drawing, walk.depth, tree->total[walk.node]))
            add_row(drawing, walk.depth, tree->functions.items[walk.node], tree->self[walk.node],
                    tree->total[walk.node]);
        else
            forest_walk_skip(&walk);
    }
}

/* A stack on its way from its leaf to its root. */
struct climber {
    uint32_t node, function;
    int64_t weight;
};

/* A row that is yet to be shown: the run of climbers that have passed the same functions. */
struct party {
    size_t first, count;
    uint32_t depth, function;
    int64_t weight;
};

typedef VECTOR(struct party) party_stack;

static int compare_climbers(const void *left, const void *right)
{
    const struct climber *a = left, *b = right;
    return COMPARE(a->function, b->function);
}

static int lighter_party_first(const void *left, const void *right, void *drawing)
{
    const struct party *a = left, *b = right;
    int order = COMPARE(a->weight, b->weight);
    return order ? order : compare_functions(drawing, b->function, a->function);
}

/* Splits a run of climbers by function, and stacks the parties so that the heaviest comes next. */
static void split(struct drawing *drawing, struct climber *climbers, size_t first, size_t count,
                  uint32_t depth, party_stack *waiting)
{
    size_t known = waiting->count;
    qsort(climbers + first, count, sizeof *climbers, compare_climbers);
    for (size_t at = first; at < first + count;) {
        struct party party = {.first = at, .depth = depth, .function = climbers[at].function};
        for (; at < first + count && climbers[at].function == party.function; at++, party.count++)
            party.weight += climbers[at].weight;
        if (admit(drawing, depth, party.weight))
            vector_push(waiting, party);
    }
    if (waiting->count > known)
        qsort_r(waiting->items + known, waiting->count - known, sizeof *waiting->items,
                lighter_party_first, drawing);
}

static void draw_bottom_up(struct drawing *drawing)
{
    const struct call_tree *tree = drawing->tree;
    AUTO_FREE struct climber *climbers = mem_alloc(call_tree_count(tree), sizeof *climbers);
    size_t count = 0;
    for (uint32_t node = 0; node < call_tree_count(tree); node++) {
        if (tree->self[node])
            climbers[count++] =
                (struct climber){node, tree->functions.items[node], tree->self[node]};
    }
    AUTO_VECTOR party_stack waiting = {0};
    split(drawing, climbers, 0, count, 0, &waiting);
    while (waiting.count > 0) {
        struct party party = waiting.items[--waiting.count];
        add_row(drawing, party.depth, party.function, party.depth ? 0 : party.weight, party.weight);
        count = 0;
        for (size_t i = party.first; i < party.first + party.count; i++) {
            uint32_t caller = tree->parents.items[climbers[i].node];
            if (caller != ID_NONE)
                climbers[party.first + count++] =
                    (struct climber){caller, tree->functions.items[caller], climbers[i].weight};
        }
        split(drawing, climbers, party.first, count, party.depth + 1, &waiting);
    }
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    bool bottom_up = request->bottom_up;
    const struct column columns[] = {
        {"id", COLUMN_DATA, NULL},
        {"parent_id", COLUMN_DATA, NULL},
        {"self_percent", bottom_up ? COLUMN_DATA : COLUMN_PERCENT, "self"},
        {"total_percent", COLUMN_PERCENT, bottom_up ? "share" : "total"},
        {"self", COLUMN_DATA, NULL},
        {"total", COLUMN_DATA, NULL},
        {"depth", COLUMN_DEPTH, NULL},
        {"function", COLUMN_NAME, bottom_up ? "function, then its callers" : NULL},
        {"library", COLUMN_NAME, NULL},
    };
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    AUTO(selection_free) struct selection selection = {0};
    AUTO(call_tree_free) struct call_tree tree = {0};
    TRY(selection_make(snapshot, &request->filter, SELECT_BY_CALLSITE, report, &selection));
    TRY(call_tree_build(&snapshot->callsites, selection.weights, NULL, &tree));
    selection_describe(&selection, report);

    double threshold =
        request->threshold_percent < 0 ? USUAL_THRESHOLD_PERCENT : request->threshold_percent;
    int64_t usual_depth = bottom_up ? USUAL_DEPTH_BOTTOM_UP : 0;
    struct drawing drawing = {
        .code = &snapshot->callsites.code,
        .tree = &tree,
        .table = &report->table,
        .whole = selection.total,
        .least_weight = (double)llabs(selection.total) * threshold / 100,
        .depth_limit = request->depth == REQUEST_USUAL ? usual_depth : request->depth,
    };
    (bottom_up ? draw_bottom_up : draw_top_down)(&drawing);
    vector_free(&drawing.ancestors);
    if (table_rows(&report->table) > 1)
        report_remark(report, REMARK_FOOTNOTE,
                      "A row without a branch of its own %s the row above.",
                      bottom_up ? "calls" : "is called by");
    if (drawing.dropped_light)
        report_remark(report, REMARK_OMISSION, "Calls under %g%% are left out; see --threshold.",
                      threshold);
    if (drawing.dropped_deep)
        report_remark(report, REMARK_OMISSION, "Only %s levels are shown; see --depth.",
                      format_count(drawing.depth_limit).text);
    return NULL;
}

const struct analysis tree_analysis = {
    .name = "tree",
    .summary = "the call tree, from the top down or the bottom up",
    .settings = {"bottom-up", "threshold", "depth"},
    .takes_labels = true,
    .run = run,
};
