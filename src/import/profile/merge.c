#include "import/profile/merge.h"

#include "import/database/unpack.h"
#include "import/profile/rows.h"
#include "import/profile/stacks.h"
#include "import/resources.h"
#include "store/reader.h"
#include "store/resources.h"

struct merger {
    sqlite3 *db;
    struct merge_plan plan;
    struct known_stacks known;
    struct catalog *metrics; /* of the profile being read: it joins them by the rules of imports */
};

static void merger_free(struct merger *merger)
{
    merge_plan_free(&merger->plan);
    known_stacks_free(&merger->known);
    if (merger->metrics)
        catalog_free(merger->metrics);
}

static struct error *open_copy(struct input *input, sqlite3 **db)
{
    AUTO(unpacked_remove) struct unpacked copy = {0};
    TRY(unpack_database(input, &copy));
    if (copy.is_cut_short)
        return error_new("%s is cut short, and part of a profile cannot be opened", input->name);
    struct error *error = profile_open(copy.path, db);
    return error ? error_wrap(error, "the unpacked copy of %s", input->name) : NULL;
}

struct error *profile_open_input(struct input *input, const char *path, sqlite3 **db)
{
    if (strcmp(path, "-") == 0 || input_file(input) < 0)
        return open_copy(input, db);
    /* Closing it later would drop the locks that SQLite holds on the same file. */
    input_close(input);
    return profile_open(path, db);
}

static struct error *open_path(const char *path, sqlite3 **db)
{
    AUTO(input_close) struct input input = {0};
    TRY(input_open(path, &input));
    return profile_open_input(&input, path, db);
}

bool profile_is_recording(const char *path)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    int64_t inputs = 0;
    struct error *error = open_path(path, &db);
    if (!error)
        error = sql_integer(db, "SELECT count(*) FROM metadata WHERE name = 'input'", &inputs);
    /* One that cannot be read may be a rank of the job, and the merge says what is wrong. */
    error_free(error);
    return inputs == 0;
}

static struct error *join_metric(struct merger *merger, struct profile_rows *rows)
{
    enum { ID, NAME, UNIT, PERIOD, COUNTED };
    struct metric_row metric = {
        NO_ID, sql_column_text(rows->row, NAME), sql_column_text(rows->row, UNIT),
        sql_column_number(rows->row, PERIOD), sql_column_number(rows->row, COUNTED)};
    if (!metric.name || !metric.unit)
        return error_new("it is damaged: a metric has no name or unit");
    catalog_put_metric(merger->metrics, &metric);
    map_insert(&rows->table->columns.items[ID].space->matches, (uint64_t)rows->ids[ID], NULL)
        ->number = metric.id;

    const struct metric_row *joined = &vector_last(&catalog_batch(merger->metrics)->metrics);
    sqlite3_stmt *insert = rows->table->insert;
    sqlite3_clear_bindings(insert);
    sqlite3_bind_int64(insert, ID + 1, joined->id);
    sqlite3_bind_text(insert, NAME + 1, joined->name, -1, SQLITE_TRANSIENT);
    sqlite3_bind_text(insert, UNIT + 1, joined->unit, -1, SQLITE_TRANSIENT);
    if (joined->period_ns != NO_NUMBER)
        sqlite3_bind_int64(insert, PERIOD + 1, joined->period_ns);
    if (joined->counted_total != NO_NUMBER)
        sqlite3_bind_int64(insert, COUNTED + 1, joined->counted_total);
    return sql_finish(insert);
}

static struct error *join_metrics(struct merger *merger, sqlite3 *from)
{
    if (merger->metrics)
        catalog_free(merger->metrics);
    merger->metrics = catalog_new(&(struct source_row){.format = "tare"});
    TRY(catalog_continue(merger->metrics, merger->db));
    merge_plan_space(&merger->plan, "metric")->is_matched = true;
    AUTO(profile_rows_close) struct profile_rows rows;
    TRY(profile_rows_open(from, merge_plan_table(&merger->plan, "metric"), &rows));
    while (profile_rows_next(&rows))
        TRY(join_metric(merger, &rows));
    TRY(TAKE(rows.error));
    VECTOR_EACH (note, &catalog_batch(merger->metrics)->notes)
        TRY(import_note(merger->db, note->name, "%s", note->text));
    return NULL;
}

static struct error *copy_table(struct merger *merger, sqlite3 *from,
                                const struct table_plan *table)
{
    bool is_weighed = strcmp(table->name, "sample") == 0;
    int metric = is_weighed ? table_plan_column(table, "metric_id") : 0;
    int weight = is_weighed ? table_plan_column(table, "weight") : 0;
    AUTO(profile_rows_close) struct profile_rows rows;
    TRY(profile_rows_open(from, table, &rows));
    while (profile_rows_next(&rows)) {
        if (is_weighed)
            rows.ids[weight] = catalog_weigh(merger->metrics, (uint32_t)rows.ids[metric],
                                             sqlite3_column_int64(rows.row, weight));
        TRY(profile_rows_write(&rows));
    }
    return TAKE(rows.error);
}

/* Runs a statement on the rows that the profile has added to a table. */
static struct error *run_on_new(struct merger *merger, const char *sql, const char *table,
                                const char *text)
{
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    TRY(sql_prepare(merger->db, sql, &statement));
    sqlite3_bind_int64(statement, 1, merge_plan_space(&merger->plan, table)->start);
    if (text)
        sqlite3_bind_text(statement, 2, text, -1, SQLITE_STATIC);
    return sql_finish(statement);
}

static struct error *add_profile(struct merger *merger, sqlite3 *from, const char *path)
{
    struct merge_plan *plan = &merger->plan;
    /* A change takes up to two ids. */
    TRY(sql_integer(merger->db, store_next_heap_row_sql,
                    &merge_plan_space(plan, "heap_change")->end));
    VECTOR_EACH (space, &plan->spaces) {
        (*space)->start = (*space)->end;
        map_free(&(*space)->matches);
    }
    TRY(stacks_merge(&merger->known, plan, from));
    TRY(join_metrics(merger, from));
    VECTOR_EACH (table, &plan->tables) {
        const struct column_plan *key = &table->columns.items[0];
        if (key->role != COLUMN_NEW_ID || !key->space->is_matched)
            TRY(copy_table(merger, from, table));
    }
    TRY(run_on_new(merger, import_merge_callsite_totals_sql, "sample", NULL));
    TRY(run_on_new(merger, import_merge_thread_totals_sql, "sample", NULL));
    return run_on_new(merger, import_merge_name_input_sql, "source", path);
}

static struct error *merge_one(struct merger *merger, const char *path)
{
    AUTO_DATABASE sqlite3 *from = NULL;
    TRY(open_path(path, &from));
    /* One that is still being recorded is read as of one moment. */
    TRY(sql_run(from, "BEGIN"));
    TRY(sql_run(merger->db, "BEGIN IMMEDIATE"));
    struct error *error = sql_end_transaction(merger->db, add_profile(merger, from, path));
    return error ? error_wrap(error, "cannot merge %s", path) : NULL;
}

static struct error *note_repeats(sqlite3 *db)
{
    int64_t repeats = 0;
    TRY(sql_integer(db, import_merge_repeated_slices_sql, &repeats));
    if (repeats == 0)
        return NULL;
    return import_note(db, "overlap of files",
                       "Some of the time is in more than one file, and counts once for each. "
                       "Saves of the flight recorder may overlap: read them one at a time.");
}

struct error *profiles_merge(const path_list *paths, sqlite3 *db)
{
    if (paths->count == 0)
        return NULL;
    AUTO(merger_free) struct merger merger = {.db = db};
    TRY(merge_plan_make(db, &merger.plan));
    VECTOR_EACH (path, paths)
        TRY(merge_one(&merger, *path));
    return note_repeats(db);
}
