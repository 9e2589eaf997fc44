/* Why an object, or those of a class, are alive: shortest paths from the roots. */
#include "analysis/graph/routes.h"
#include "analysis/resources.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

enum { USUAL_LIMIT = 3, LONGEST_PERIOD = 6, LEAST_FOLDED = 3, STACK_FUNCTIONS = 12 };

static const struct column columns[] = {
    {"heading", COLUMN_HEADING, NULL},   {"path", COLUMN_DATA, NULL},
    {"path_percent", COLUMN_DATA, NULL}, {"state", COLUMN_DATA, NULL},
    {"step", COLUMN_SEQUENCE, NULL},     {"retained_size", COLUMN_BYTES, "retained"},
    {"self_size", COLUMN_BYTES, "self"}, {"object", COLUMN_PLAIN, NULL},
    {"address", COLUMN_DATA, NULL},      {"through", COLUMN_NAME, NULL},
    {"class", COLUMN_NAME, NULL},        {"allocated_at", COLUMN_NAME, "allocated at"},
};

struct shown_path {
    const struct chosen_graph *graph;
    int64_t number;
    double percent; /* of the class; negative for one object */
    object_path steps;
    char *root, *heading;
};

static void shown_path_free(struct shown_path *path)
{
    vector_free(&path->steps);
    free(path->root);
    free(path->heading);
}

static char *heading_of(const struct shown_path *path)
{
    const struct chosen_graph *graph = path->graph;
    const char *state = graph_fate_name(graph, vector_last(&path->steps).fate);
    AUTO_FREE char *text = path->root ? mem_printf("%s, from %s", state, path->root)
                           : graph->is_native
                               ? mem_printf("%s: no root leads to it", state)
                               : mem_printf("%s: garbage, or held only by soft, weak or phantom "
                                            "references",
                                            state);
    if (path->percent < 0)
        return TAKE(text);
    return mem_printf("%" PRId64 ". %s of the bytes: %s", path->number,
                      format_percent(path->percent).text, text);
}

static struct error *add_step(const struct shown_path *path, const struct object_entry *step,
                              bool wants_data, struct table *table)
{
    table_text(table, path->heading);
    table_integer(table, path->number);
    table_real(table, path->percent < 0 ? 100 : path->percent);
    table_text(table, graph_fate_name(path->graph, step->fate));
    table_integer(table, step->path_length);
    table_integer(table, step->retained_size);
    table_integer(table, step->self_size);
    table_integer(table, step->id);
    graph_address_cell(table, step);
    if (wants_data && step->owner_id == NO_NUMBER)
        table_text(table, path->root);
    else
        TRY(graph_reference_cell(path->graph, table, step, wants_data));
    table_text(table, graph_class_name(path->graph, step->class));
    graph_site_cell(path->graph, table, step);
    return NULL;
}

/* How many steps from `at` on only repeat the classes just before them. The last of those stays. */
static size_t foldable_steps(const object_path *steps, size_t at)
{
    for (size_t period = 1; period <= LONGEST_PERIOD && period < at; period++) {
        size_t end = at;
        /* The step before `at` repeats too, so that the reference that closes the loop is shown. */
        for (end--;
             end < steps->count && steps->items[end].class == steps->items[end - period].class;)
            end++;
        if (end > at + GREATEST(period, (size_t)LEAST_FOLDED))
            return end - at - 1;
    }
    return 0;
}

static struct error *add_path(struct shown_path *path, int64_t id, const struct request *request,
                              struct report *report)
{
    TRY(graph_read_path(path->graph, id, &path->steps));
    TRY(graph_read_root(path->graph, path->steps.items[0].id, &path->root));
    path->heading = heading_of(path);
    int64_t shown = 0;
    for (size_t at = 0; at < path->steps.count; at++, shown++) {
        at += foldable_steps(&path->steps, at);
        TRY(add_step(path, &path->steps.items[at], request->wants_data, &report->table));
    }
    if (shown <= vector_last(&path->steps).path_length)
        report_remark(report, REMARK_OMISSION, "Long chains are folded where the steps jump.");
    return NULL;
}

static struct error *describe_object(const struct chosen_graph *graph,
                                     const struct object_entry *object, struct report *report)
{
    AUTO_FREE char *retained = graph_amount_text(
        graph, (struct graph_amount){object->retained_objects, object->retained_size});
    report_fact(report, "Object", "%" PRId64 ", %s at 0x%" PRIx64, object->id,
                graph_class_name(graph, object->class), object->address);
    report_fact(report, "Retains", "%s", retained);
    struct object_entry dominator = {0};
    if (object->dominator_id != NO_NUMBER) {
        TRY(graph_read_object(graph, object->dominator_id, &dominator));
        report_fact(report, "Retained by", "%" PRId64 ", %s: every path leads through it",
                    dominator.id, graph_class_name(graph, dominator.class));
    } else if (object->path_length > 0) {
        report_fact(report, "Retained by", "no one object: there are other paths");
    }
    AUTO_FREE char *stack = graph_site_text(&graph->classes, object->callsite, STACK_FUNCTIONS);
    if (*stack)
        report_fact(report, "Allocated at", "%s", stack);
    return NULL;
}

static struct error *find_address(const struct chosen_graph *graph, uint64_t address, int64_t *id)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool exists;
    TRY(sql_prepare(graph->snapshot->db, analysis_graph_object_at_sql, &row));
    sqlite3_bind_int64(row, 1, graph->first_object_id);
    sqlite3_bind_int64(row, 2, graph->end_object_id);
    sqlite3_bind_int64(row, 3, graph->id);
    sqlite3_bind_int64(row, 4, (int64_t)address);
    sqlite3_bind_int(row, 5, graph->is_native);
    TRY(sql_step(row, &exists));
    if (!exists)
        return error_new("this heap graph has no object at 0x%" PRIx64, address);
    *id = sqlite3_column_int64(row, 0);
    return NULL;
}

/* An id, or with 0x an address. */
static bool names_object(const char *text, uint64_t *number, bool *is_address)
{
    char *end;
    *is_address = strncasecmp(text, "0x", 2) == 0;
    errno = 0;
    *number = strtoull(text, &end, *is_address ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && !errno &&
           (*is_address || *number <= INT64_MAX);
}

static struct error *explain_object(const struct chosen_graph *graph, int64_t id,
                                    const struct request *request, struct report *report)
{
    AUTO(shown_path_free) struct shown_path path = {.graph = graph, .number = 1, .percent = -1};
    TRY(add_path(&path, id, request, report));
    return describe_object(graph, &vector_last(&path.steps), report);
}

static void describe_routes(const struct chosen_graph *graph, const char *name,
                            const struct routes *routes, size_t shown, struct report *report)
{
    AUTO_FREE char *amount = graph_amount_text(graph, routes->amount);
    report_fact(report, "Class", "%s: %s", name, amount);
    if (shown < routes->list.count)
        report_remark(report, REMARK_OMISSION, "There are %s more paths; --limit 0 shows them.",
                      format_count((int64_t)(routes->list.count - shown)).text);
    if (routes->sampled > 0)
        report_remark(report, REMARK_OMISSION,
                      "Shares are from %s objects, drawn by size: within 2.2 points, with 95%% "
                      "confidence. Rare paths may be missing.",
                      format_count(routes->sampled).text);
}

static struct error *explain_class(const struct chosen_graph *graph, const struct request *request,
                                   struct report *report)
{
    AUTO_FREE bool *marks = NULL;
    const char *name;
    TRY(graph_find_classes(graph, request->function, &marks, &name));
    AUTO(graph_routes_free) struct routes routes = {0};
    TRY(graph_find_routes(graph, marks, &routes));
    size_t shown = LEAST(routes.list.count, rows_to_show(request, USUAL_LIMIT));
    for (size_t i = 0; i < shown; i++) {
        const struct route *route = &routes.list.items[i];
        AUTO(shown_path_free) struct shown_path path = {.graph = graph, .number = (int64_t)i + 1};
        path.percent = routes.weight > 0 ? 100 * route->weight / routes.weight : 0;
        TRY(add_path(&path, route->example_id, request, report));
    }
    describe_routes(graph, name, &routes, shown, report);
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    AUTO(chosen_graph_free) struct chosen_graph graph = {0};
    uint64_t number;
    bool is_address, is_object = names_object(request->function, &number, &is_address);
    int64_t id = (int64_t)number;
    TRY(graph_choose_for_object(snapshot, request->filter,
                                is_object && !is_address ? id : NO_NUMBER, report, &graph));
    if (!graph.exists)
        return NULL;
    if (!is_object)
        return explain_class(&graph, request, report);
    if (is_address)
        TRY(find_address(&graph, number, &id));
    return explain_object(&graph, id, request, report);
}

const struct analysis why_analysis = {
    .name = "why",
    .operand = "OBJECT|CLASS",
    .summary = "the shortest paths from the roots of a heap graph to an object or a class",
    .settings = {"limit"},
    .shows_no_samples = true,
    .is_immune_to_overhead = true,
    .run = run,
};
