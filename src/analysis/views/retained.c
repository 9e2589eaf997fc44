/* What keeps the memory of a heap graph alive, by class or by object. */
#include "analysis/graph/objects.h"
#include "analysis/resources.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"

enum { USUAL_LIMIT = 20, USUAL_GARBAGE_LIMIT = 5 };

static const struct column class_columns[] = {
    {"state", COLUMN_HEADING, NULL},
    {"retained_percent", COLUMN_PERCENT, "share"},
    {"retained_size", COLUMN_BYTES, "retained"},
    {"self_size", COLUMN_BYTES, "self"},
    {"native_size", COLUMN_BYTES, "native"},
    {"objects", COLUMN_COUNT, NULL},
    {"largest_object", COLUMN_PLAIN, "largest's id"},
    {"class", COLUMN_NAME, NULL},
    {"allocated_at", COLUMN_NAME, "largest allocated at"},
};

static const struct column object_columns[] = {
    {"state", COLUMN_HEADING, NULL},
    {"retained_percent", COLUMN_PERCENT, "share"},
    {"retained_size", COLUMN_BYTES, "retained"},
    {"self_size", COLUMN_BYTES, "self"},
    {"native_size", COLUMN_BYTES, "native"},
    {"retained_objects", COLUMN_COUNT, "objects"},
    {"object", COLUMN_PLAIN, NULL},
    {"address", COLUMN_PLAIN, NULL},
    {"class", COLUMN_NAME, NULL},
    {"allocated_at", COLUMN_NAME, "allocated at"},
};

/* The rows of one state. */
struct group {
    const struct chosen_graph *graph;
    struct table *table;
    const char *state;
    size_t room;
    int64_t left_out;
};

static bool takes(struct group *group, enum graph_fate fate)
{
    if (strcmp(graph_fate_name(group->graph, fate), group->state) != 0)
        return false;
    group->left_out += group->room == 0;
    if (group->room == 0)
        return false;
    group->room--;
    return true;
}

static void add_sizes(const struct group *group, int64_t retained, int64_t self, int64_t native)
{
    table_text(group->table, group->state);
    table_share(group->table, retained, group->graph->whole.size);
    table_integer(group->table, retained);
    table_integer(group->table, self);
    table_positive(group->table, native);
}

static struct error *add_classes(struct group *group)
{
    VECTOR_EACH (row, &group->graph->rows) {
        if (!takes(group, row->fate))
            continue;
        struct object_entry largest = {.callsite = ID_NONE};
        if (group->graph->is_native)
            TRY(graph_read_object(group->graph, row->largest_id, &largest));
        add_sizes(group, row->retained_size, row->self_size, row->native_size);
        table_integer(group->table, row->objects);
        table_integer(group->table, row->largest_id);
        table_text(group->table, graph_class_name(group->graph, row->class));
        graph_site_cell(group->graph, group->table, &largest);
    }
    return NULL;
}

static struct error *add_objects(struct group *group)
{
    const struct chosen_graph *graph = group->graph;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(graph->snapshot->db, analysis_graph_holders_sql, &row));
    sqlite3_bind_int64(row, 1, graph->id);
    while (sql_next_row(row, &error)) {
        struct object_entry object = {0};
        TRY(graph_read_object(graph, sqlite3_column_int64(row, 0), &object));
        if (!takes(group, object.fate))
            continue;
        add_sizes(group, object.retained_size, object.self_size, object.native_size);
        table_integer(group->table, object.retained_objects);
        table_integer(group->table, object.id);
        graph_address_cell(group->table, &object);
        table_text(group->table, graph_class_name(graph, object.class));
        graph_site_cell(graph, group->table, &object);
    }
    return error;
}

static void add_total(const struct chosen_graph *graph, enum graph_fate fate, struct report *report)
{
    AUTO_FREE char *label = mem_strdup(graph_fate_name(graph, fate));
    AUTO_FREE char *amount = graph_amount_text(graph, graph->fates[fate]);
    label[0] += 'A' - 'a';
    bool is_leak = graph->is_native && fate == GRAPH_DEFINITELY_LOST && graph->fates[fate].size > 0;
    struct remark total = {.kind = REMARK_FACT, .label = label, .topic = is_leak ? "lost" : NULL};
    report_finding(report, total, "%s", amount);
}

static void add_footnotes(const struct chosen_graph *graph, struct report *report)
{
    report_remark(report, REMARK_FOOTNOTE,
                  "Retained is what would be freed with these objects; rows overlap.");
    if (graph->is_native)
        report_remark(report, REMARK_FOOTNOTE,
                      "Indirectly lost blocks are held only by lost ones, and possibly lost blocks "
                      "only through pointers into the middle of a block.");
    else
        report_remark(report, REMARK_FOOTNOTE,
                      "Unreachable objects are garbage, or held only by soft, weak or phantom "
                      "references.");
    report_remark(report, REMARK_FOOTNOTE,
                  "tare report why CLASS, or why OBJECT, shows what holds them.");
}

static struct error *add_group(const struct chosen_graph *graph, enum graph_fate fate,
                               const struct request *request, struct report *report)
{
    bool is_garbage = !graph->is_native && !graph_fate_is_held(fate) &&
                      graph->fates[fate].size < graph->fates[GRAPH_REACHABLE].size;
    size_t room = rows_to_show(request, is_garbage ? USUAL_GARBAGE_LIMIT : USUAL_LIMIT);
    struct group group = {graph, &report->table, graph_fate_name(graph, fate), room, 0};
    add_total(graph, fate, report);
    TRY(request->by_object ? add_objects(&group) : add_classes(&group));
    if (group.left_out == 1)
        report_remark(report, REMARK_OMISSION, "1 more %s is %s; --limit 0 shows it.",
                      request->by_object ? "large object" : "class", group.state);
    else if (group.left_out > 1)
        report_remark(report, REMARK_OMISSION, "%s more %s are %s; --limit 0 shows them.",
                      format_count(group.left_out).text,
                      request->by_object ? "large objects" : "classes", group.state);
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    static const enum graph_fate native_order[] = {GRAPH_DEFINITELY_LOST, GRAPH_INDIRECTLY_LOST,
                                                   GRAPH_POSSIBLY_LOST, GRAPH_REACHABLE};
    static const enum graph_fate java_order[] = {GRAPH_REACHABLE, GRAPH_DEFINITELY_LOST};
    if (request->by_object)
        table_add_columns(&report->table, object_columns, COUNT_OF(object_columns));
    else
        table_add_columns(&report->table, class_columns, COUNT_OF(class_columns));
    AUTO(chosen_graph_free) struct chosen_graph graph = {0};
    TRY(graph_check_filter(&request->filter, false));
    TRY(graph_choose(snapshot, &request->filter, report, &graph));
    if (!graph.exists)
        return NULL;
    size_t count = graph.is_native ? COUNT_OF(native_order) : COUNT_OF(java_order);
    for (size_t i = 0; i < count; i++)
        TRY(add_group(&graph, graph.is_native ? native_order[i] : java_order[i], request, report));
    add_footnotes(&graph, report);
    return NULL;
}

const struct analysis retained_analysis = {
    .name = "retained",
    .summary = "what keeps the memory of a heap graph alive, and what has leaked",
    .settings = {"limit", "objects"},
    .shows_no_samples = true,
    .is_immune_to_overhead = true,
    .run = run,
};
