/* One level of a heap graph's dominator tree. */
#include "analysis/graph/objects.h"
#include "analysis/resources.h"
#include "analysis/views/registry.h"
#include "base/decimal.h"

#include <inttypes.h>

enum { USUAL_LIMIT = 20 };

static const struct column columns[] = {
    {"retained_percent", COLUMN_PERCENT, "share"},
    {"retained_size", COLUMN_BYTES, "retained"},
    {"retained_objects", COLUMN_COUNT, "objects"},
    {"class", COLUMN_NAME, NULL},
    {"self_size", COLUMN_BYTES, "self"},
    {"native_size", COLUMN_BYTES, "native"},
    {"object", COLUMN_PLAIN, NULL},
    {"address", COLUMN_DATA, NULL},
    {"state", COLUMN_PLAIN, NULL},
    {"through", COLUMN_NAME, NULL},
    {"allocated_at", COLUMN_DATA, NULL},
};

static void add_amount(const struct chosen_graph *graph, struct graph_amount amount,
                       const char *name, struct table *table)
{
    table_share(table, amount.size, graph->whole.size);
    table_integer(table, amount.size);
    table_integer(table, amount.objects);
    table_text(table, name);
}

static struct graph_amount retained_by(const struct object_entry *object)
{
    return (struct graph_amount){object->retained_objects, object->retained_size};
}

static struct error *add_through(const struct chosen_graph *graph,
                                 const struct object_entry *object, struct table *table)
{
    if (object->owner_id != NO_NUMBER && object->owner_id == object->dominator_id)
        return graph_reference_cell(graph, table, object, false);
    AUTO_FREE char *root = NULL;
    TRY(graph_read_root(graph, object->id, &root));
    table_text(table, root);
    return NULL;
}

static struct error *add_object(const struct chosen_graph *graph, const struct object_entry *object,
                                struct table *table)
{
    add_amount(graph, retained_by(object), graph_class_name(graph, object->class), table);
    table_integer(table, object->self_size);
    table_positive(table, object->native_size);
    table_integer(table, object->id);
    graph_address_cell(table, object);
    table_text(table, graph_fate_name(graph, object->fate));
    TRY(add_through(graph, object, table));
    graph_site_cell(graph, table, object);
    return NULL;
}

/* It stays within what there is, whatever the file says. */
static void take_away(struct graph_amount *rest, struct graph_amount part)
{
    rest->objects -= LEAST(GREATEST(part.objects, 0), rest->objects);
    rest->size -= LEAST(GREATEST(part.size, 0), rest->size);
}

/* `rest` is all that lies below `parent`. */
static struct error *add_level(const struct chosen_graph *graph, int64_t parent, int64_t limit,
                               struct graph_amount rest, struct table *table)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(graph->snapshot->db, analysis_graph_dominated_sql, &row));
    sqlite3_bind_int64(row, 1, graph->first_object_id);
    sqlite3_bind_int64(row, 2, graph->end_object_id);
    sqlite3_bind_int64(row, 3, graph->id);
    if (parent != NO_NUMBER)
        sqlite3_bind_int64(row, 4, parent);
    sqlite3_bind_int64(row, 5, limit == REQUEST_USUAL ? USUAL_LIMIT : limit ? limit : INT64_MAX);
    while (sql_next_row(row, &error)) {
        struct object_entry object = {0};
        TRY(graph_read_object(graph, sqlite3_column_int64(row, 0), &object));
        TRY(add_object(graph, &object, table));
        take_away(&rest, retained_by(&object));
    }
    if (!error && rest.objects > 0) {
        add_amount(graph, rest, "[smaller objects]", table);
        while (table->cells.count % COUNT_OF(columns) != 0)
            table_null(table);
    }
    return error;
}

static struct error *read_id(const char *text, int64_t *id)
{
    if (!decimal_whole(text, 0, INT64_MAX, id))
        return error_usage("'%s' is no id of an object; tare report retained --objects lists them",
                           text);
    return NULL;
}

static struct error *describe_parent(const struct chosen_graph *graph, int64_t id,
                                     struct report *report, struct graph_amount *below)
{
    struct object_entry object = {0};
    TRY(graph_read_object(graph, id, &object));
    *below = retained_by(&object);
    AUTO_FREE char *amount = graph_amount_text(graph, *below);
    report_fact(report, "Object", "%" PRId64 ", %s", id, graph_class_name(graph, object.class));
    report_fact(report, "Retains", "%s", amount);
    take_away(below, (struct graph_amount){1, object.self_size});
    take_away(below, (struct graph_amount){0, object.native_size});
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    AUTO(chosen_graph_free) struct chosen_graph graph = {0};
    int64_t parent = NO_NUMBER;
    if (request->function)
        TRY(read_id(request->function, &parent));
    TRY(graph_choose_for_object(snapshot, request->filter, parent, report, &graph));
    if (!graph.exists)
        return NULL;
    struct graph_amount below = graph.whole;
    if (request->function)
        TRY(describe_parent(&graph, parent, report, &below));
    return add_level(&graph, parent, request->limit, below, &report->table);
}

const struct analysis dominators_analysis = {
    .name = "dominators",
    .operand = "[OBJECT]",
    .summary = "the objects at the top of a heap graph's dominator tree, or right below one",
    .settings = {"limit"},
    .shows_no_samples = true,
    .is_immune_to_overhead = true,
    .run = run,
};
