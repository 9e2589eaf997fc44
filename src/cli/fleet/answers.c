#include "cli/fleet/answers.h"

#include "analysis/devices/lateness.h"
#include "analysis/views/registry.h"
#include "cli/diffing.h"
#include "cli/fleet/spark.h"
#include "cli/report_options.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "codec/json_tree.h"
#include "derive/zoom/build.h"
#include "import/fleet/fleet.h"
#include "store/blank/blank.h"
#include "store/output.h"

const struct option_spec fleet_choice_options[] = {
    {.name = "label",
     .value = "KEY=VALUE",
     .help = "only what has this label; host and rank are labels too",
     .repeats = true},
    {.name = "since",
     .value = "TIME",
     .help = "only from this time on: 2030-01-31T12:00, with Z for UTC, or 2h for that long ago"},
    {.name = "until", .value = "TIME", .help = "only up to this time"},
    {0},
};

typedef struct error *result_reader(struct input *input, sqlite3 *db);

/* The options that are left for the analysis. */
static struct arguments without_choices(const struct arguments *arguments)
{
    struct arguments rest = {0};
    VECTOR_EACH (option, &arguments->options) {
        if (!option_in_table(fleet_choice_options, option->spec->name))
            vector_push(&rest.options, *option);
    }
    return rest;
}

static struct error *open_result(const struct arguments *arguments, const struct spark_job *job,
                                 size_t index, result_reader *read, struct snapshot *snapshot)
{
    AUTO(input_close) struct input input = {0};
    AUTO_DATABASE sqlite3 *db = NULL;
    TRY(spark_open_result(job, index, arguments->operands.items[0], &input));
    TRY(blank_profile_open(&db));
    TRY(read(&input, db));
    return snapshot_adopt(TAKE(db), snapshot);
}

static void add_cell(struct table *table, const struct json_node *node, json_text *buffer)
{
    const char *text = json_node_text(node, buffer);
    int64_t integer;
    if (node->type != JSON_LITERAL)
        table_bytes(table, text, strlen(text));
    else if (json_node_is(node, "null"))
        table_null(table);
    else if (!strpbrk(text, ".eE") && json_node_integer(node, 0, &integer))
        table_integer(table, integer);
    else
        table_finite(table, strtod(text, NULL));
}

/* Each row is an array, and the first has the names. */
static struct error *print_rows(struct input *input, struct printer *printer)
{
    enum { PAGE_ROWS = 1000 };
    AUTO(json_reader_free) struct json_reader reader = {.input = input};
    AUTO(json_tree_free) struct json_tree tree = {0};
    AUTO(table_free) struct table table = {0};
    AUTO(arena_free) struct arena names = {0};
    AUTO_VECTOR json_text buffer = {0};
    bool continues = false;
    while (json_next_document(&reader) && json_take_tree(&reader, &tree)) {
        bool is_heading = table.columns.count == 0;
        JSON_EACH (node, tree.nodes.items) {
            if (is_heading)
                vector_push(&table.columns,
                            {.name = arena_strdup(&names, json_node_text(node, &buffer))});
            else
                add_cell(&table, node, &buffer);
        }
        if (table_rows(&table) == PAGE_ROWS) {
            printer_table(printer, &table, continues);
            table_clear_rows(&table);
            continues = true;
        }
    }
    if (table_rows(&table) > 0 ||
        (!continues && table.columns.count > 0 && printer->format != PRINT_TEXT))
        printer_table(printer, &table, continues);
    printer_finish(printer);
    return json_fault(&reader);
}

struct error *fleet_show_table(const struct arguments *arguments)
{
    struct printer printer = {.out = stdout};
    AUTO(spark_close) struct spark_job job = {0};
    AUTO(input_close) struct input input = {0};
    TRY(read_format(arguments, &printer.format));
    TRY(spark_run(arguments, &job));
    TRY(spark_open_result(&job, 0, arguments->operands.items[0], &input));
    TRY(print_rows(&input, &printer));
    return terminal_flush_output();
}

typedef struct error *snapshot_maker(const struct arguments *arguments,
                                     const struct request *request, struct snapshot *snapshot);

static struct error *show_view(const struct arguments *arguments, const char *name,
                               snapshot_maker *make)
{
    const struct analysis *view = analysis_find(name);
    AUTO(arguments_free) struct arguments rest = without_choices(arguments);
    AUTO(request_free) struct request request = request_new();
    struct printer printer = {.out = stdout};
    TRY(read_report_options(&rest, view, &request, &printer.format));

    AUTO(snapshot_close) struct snapshot snapshot = {0};
    AUTO(report_free) struct report report = {0};
    TRY(make(arguments, &request, &snapshot));
    TRY(analysis_run(view, &snapshot, &request, &report));
    printer_report(&printer, &report);
    return terminal_flush_output();
}

static struct error *make_sums(const struct arguments *arguments, const struct request *request,
                               struct snapshot *snapshot)
{
    (void)request;
    AUTO(spark_close) struct spark_job job = {0};
    TRY(spark_run(arguments, &job));
    return open_result(arguments, &job, 0, fleet_import_sums, snapshot);
}

struct error *fleet_show_top(const struct arguments *arguments)
{
    return show_view(arguments, "top", make_sums);
}

static struct error *append_source_id(sqlite3 *db, uint32_t source, char **list)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool exists;
    TRY(sql_prepare(db, "SELECT value FROM metadata WHERE source_id = ? AND name = 'source_id'",
                    &row));
    sqlite3_bind_int64(row, 1, source);
    TRY(sql_step(row, &exists));
    AUTO_FREE char *start = *list;
    *list = mem_printf("%s %s", start ? start : "", exists ? sql_column_text(row, 0) : "");
    return NULL;
}

/* The sources of the slowest rank and of the one that it is compared with, or NULL. */
static struct error *find_suspects(struct snapshot *snapshot, const struct request *request,
                                   char **ids)
{
    AUTO(roster_free) struct roster roster = {0};
    AUTO(job_parts_free) struct job_parts parts = {0};
    AUTO(lateness_free) struct lateness lateness = {0};
    TRY(roster_load(snapshot, &request->devices, &roster));
    TRY(job_parts_load(snapshot, &roster, &parts));
    if (parts.all.count > 0)
        TRY(lateness_measure(snapshot->db, &parts, &lateness));
    if (lateness.slow.count == 0)
        return NULL;
    const uint32_t members[] = {lateness.slow.items[0], lateness.peer};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (members[i] < roster.devices.count)
            TRY(append_source_id(snapshot->db, roster.devices.items[members[i]].source, ids));
    }
    return NULL;
}

/* Collectives tell who is slow. To tell why takes the kernels and calls of two ranks alone. */
static struct error *make_job(const struct arguments *arguments, const struct request *request,
                              struct snapshot *snapshot)
{
    AUTO(spark_close) struct spark_job job = {0};
    AUTO_FREE char *suspects = NULL;
    TRY(spark_run(arguments, &job));
    TRY(open_result(arguments, &job, 0, fleet_import_job, snapshot));
    if (!request->wants_data)
        TRY(find_suspects(snapshot, request, &suspects));
    if (!suspects)
        return NULL;
    snapshot_close(snapshot);
    TRY(spark_ask(&job, suspects));
    return open_result(arguments, &job, 0, fleet_import_job, snapshot);
}

struct error *fleet_show_ranks(const struct arguments *arguments)
{
    return show_view(arguments, "ranks", make_job);
}

static struct error *open_sides(const struct arguments *arguments, struct diff_profile *sides)
{
    static const char *const options[DIFF_SIDES] = {"before", "after"};
    AUTO(spark_close) struct spark_job job = {0};
    TRY(spark_run(arguments, &job));
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        struct snapshot *snapshot = sides[side].snapshot;
        TRY(open_result(arguments, &job, side, fleet_import_sums, snapshot));
        TRY(snapshot_metadata(snapshot, "selection", &sides[side].name));
        if (!sides[side].name)
            sides[side].name = options[side];
    }
    return NULL;
}

struct error *fleet_show_diff(const struct arguments *arguments, int *status)
{
    AUTO(arguments_free) struct arguments rest = without_choices(arguments);
    return diff_show(&rest, open_sides, arguments, status);
}

static struct error *fill_profile(void *input, sqlite3 *db)
{
    TRY(fleet_import_sums(input, db));
    return zoom_derive(db);
}

struct error *fleet_write_profile(const struct arguments *arguments)
{
    const char *path;
    TRY(read_profile_output(arguments, &path));
    AUTO(spark_close) struct spark_job job = {0};
    AUTO(input_close) struct input input = {0};
    TRY(spark_run(arguments, &job));
    TRY(spark_open_result(&job, 0, arguments->operands.items[0], &input));
    TRY(output_make(path, (struct output_content){fill_profile, &input}));
    terminal_message("wrote %s; tare view shows it", path);
    return NULL;
}
