/* Who calls a function, and whom it calls. */
#include "analysis/call_tree.h"
#include "analysis/views/registry.h"
#include "analysis/views/subject.h"

/* The calls between the subject and one other function, in one direction. */
struct edge {
    const char *name;
    uint32_t function;
    uint32_t times_on_stack;
    int64_t weight;
};

/* A stack that makes the same call again further in counts once. */
static void cross(struct edge *edge, const struct forest_walk *walk, const struct call_tree *tree)
{
    if (!walk->entering)
        edge->times_on_stack--;
    else if (edge->times_on_stack++ == 0)
        edge->weight += tree->total[walk->node];
}

static void weigh_edges(const struct call_tree *tree, const bool *marks, struct edge *callers,
                        struct edge *callees)
{
    AUTO(forest_walk_free) struct forest_walk walk;
    forest_walk_start(&walk, tree->parents.items, tree->self, call_tree_count(tree), NULL, NULL);
    while (forest_walk_next(&walk)) {
        uint32_t parent = tree->parents.items[walk.node];
        if (parent == ID_NONE)
            continue;
        uint32_t caller = tree->functions.items[parent], callee = tree->functions.items[walk.node];
        if (marks[callee])
            cross(&callers[caller], &walk, tree);
        if (marks[caller])
            cross(&callees[callee], &walk, tree);
    }
}

static int heavier_first(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    int order = COMPARE(b->weight, a->weight);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(a->function, b->function);
}

static void add_rows(const struct code *code, const struct subject *subject, const char *relation,
                     struct edge *edges, int64_t limit, struct report *report)
{
    size_t count = 0;
    for (uint32_t i = 0; i < code->functions.count; i++) {
        if (edges[i].weight)
            edges[count++] = (struct edge){code_function_name(code, i), i, 0, edges[i].weight};
    }
    qsort(edges, count, sizeof *edges, heavier_first);
    if (limit > 0 && count > (size_t)limit) {
        report_remark(report, REMARK_OMISSION, "%zu more %s left out.", count - (size_t)limit,
                      relation);
        count = (size_t)limit;
    }
    struct table *table = &report->table;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        table_text(table, relation);
        table_share(table, edge->weight, subject->selection.total);
        table_share(table, edge->weight, subject->tally.total);
        table_integer(table, edge->weight);
        table_text(table, edge->name);
        table_text(table, code_library_name(code, edge->function));
    }
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(subject_free) struct subject subject = {0};
    TRY(subject_find(snapshot, request, report, &subject));
    const struct column columns[] = {
        {"relation", COLUMN_HEADING, NULL},
        {"total_percent", COLUMN_PERCENT, "of all"},
        {"function_percent", COLUMN_PERCENT, "of this"},
        {"total", COLUMN_WEIGHT, metric_noun(subject.selection.metric)},
        {"function", COLUMN_NAME, NULL},
        {"library", COLUMN_NAME, NULL},
    };
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    if (!subject.tally.is_reached)
        return NULL;

    const struct code *code = &snapshot->callsites.code;
    AUTO(call_tree_free) struct call_tree tree = {0};
    TRY(call_tree_build(&snapshot->callsites, subject.selection.weights, NULL, &tree));
    AUTO_FREE struct edge *callers = mem_alloc(code->functions.count, sizeof *callers);
    AUTO_FREE struct edge *callees = mem_alloc(code->functions.count, sizeof *callees);
    weigh_edges(&tree, subject.marks, callers, callees);
    add_rows(code, &subject, "callers", callers, request->limit, report);
    add_rows(code, &subject, "callees", callees, request->limit, report);
    return NULL;
}

const struct analysis callers_analysis = {
    .name = "callers",
    .operand = "NAME",
    .summary = "the callers and callees of a function",
    .settings = {"limit"},
    .takes_labels = true,
    .run = run,
};
