/* Every view and export, on a profile whose rows come from the input: a byte picks a table, and a
 * byte for each of its columns picks a value. */
#include "analysis/diff/rows.h"
#include "analysis/query/query.h"
#include "export/svg/difference.h"
#include "fuzz/fuzz_views.h"
#include "store/format.h"

#include <unistd.h>

static const char *const inserts[] = {
    "INSERT INTO string (id, value) SELECT count(*), ? FROM string",
    "INSERT INTO mapping SELECT count(*), ?, '', 0, 0, 0, 0, 0, ?, ? FROM mapping",
    "INSERT INTO symbol SELECT count(*), ?, ?, ?, ? FROM symbol",
    "INSERT INTO frame SELECT count(*), ?, ?, ?, ?, ?, ?, NULL, NULL FROM frame",
    "INSERT INTO callsite SELECT count(*), ?, ?, 0 FROM callsite",
    "INSERT INTO callsite VALUES (?, ?, ?, 0)",
    "INSERT INTO metric VALUES (?, ?, ?, ?, ?)",
    "INSERT INTO callsite_total VALUES (0, ?, ?, ?)",
    "INSERT INTO thread_total VALUES (0, ?, ?, ?)",
    "INSERT INTO sample VALUES (NULL, 0, ?, ?, ?, ?, 0, 0, NULL, 0, NULL, NULL, NULL)",
    "INSERT INTO os_thread (process_id, tid, name) VALUES (?, ?, ?)",
    "INSERT INTO os_process (source_id, pid, name) VALUES (?, ?, ?)",
    "INSERT INTO source (format, clock_offset_ns, start_ts, end_ts) VALUES ('', ?, ?, ?)",
    "INSERT INTO stats VALUES (?, ?, ?)",
    "INSERT INTO call_target VALUES (?, ?, ?, NULL)",
    "INSERT INTO call_total VALUES (NULL, 0, ?, ?, 'lock', ?, ?, 0, ?, ?, ?)",
    "INSERT INTO lock_hold VALUES (NULL, ?, ?, ?, ?, ?)",
    "INSERT INTO lock_stack VALUES (?, ?, ?, ?, ?)",
    "INSERT INTO stage SELECT count(*), nullif(?, 7), ? FROM stage",
    "INSERT INTO stage_run VALUES (0, ?, ?, ?, ?, ?, ?, ?, ?)",
    ("INSERT INTO stage_total SELECT 0, count(*), CASE ?1 WHEN 0 THEN 'stage' WHEN 1 THEN 'other'"
     " WHEN 2 THEN 'histogram' WHEN 3 THEN 'ratio' WHEN 4 THEN 'latency' ELSE 'counter' END,"
     " ?2, ?3, 0, 'ns', ?4, ?5, ?6, ?6, ?7, ?6, ?7, ?6, ?7, ?2, ?8, ?6, ?6, ?7, ?7, ?7"
     " FROM stage_total"),
    "INSERT INTO stage_bucket VALUES (0, ?, ?, ?, ?)",
    "INSERT INTO causal_run VALUES (?, 0, ?, ?, ?, NULL, ?)",
    "INSERT INTO causal_candidate VALUES (?, ?, 'function', 0, ?, ?, ?, ?, ?)",
    "INSERT INTO causal_sample (run_id, count, location, inlines) VALUES (?, ?, ?, ?)",
    ("INSERT INTO causal_progress (experiment_id, name, kind, window_ns, delta, departure,"
     " in_flight_ns) VALUES (?, ?, CASE WHEN ? > 5 THEN 'latency' ELSE 'throughput' END,"
     " ?, ?, ?, ?)"),
    ("INSERT INTO causal_experiment (run_id, method, round, virtual_speedup, selection, duration)"
     " VALUES (0, CASE WHEN ? > 3 THEN 'delay' ELSE '' END, nullif(?, 7), ? % 3 * 50,"
     " nullif(?, 0), ?)"),
};

static const char first_rows[] =
    "BEGIN;"
    "INSERT INTO string VALUES (0, 'f'), (1, 'g');"
    "INSERT INTO metadata VALUES (0, 'call_threshold_ns', 0);"
    "INSERT INTO mapping VALUES (0, '[anon]', '', 0, 0, 0, 0, 0, NULL, NULL);"
    "INSERT INTO frame (id, mapping_id, rel_pc, name_id) VALUES (0, 0, 0, 0), (1, 0, 1, 1);"
    "INSERT INTO callsite VALUES (0, NULL, 0, 0), (1, 0, 1, 1);"
    "INSERT INTO callsite_total VALUES (0, 1, 3, 3);";

static void bind_value(sqlite3_stmt *insert, int index, uint8_t choice)
{
    static const char *const texts[] = {NULL,         "",        "f",      "cpu",
                                        "samples",    "bytes",   "cycles", "instructions",
                                        "cut_stacks", "\xff;\n<"};
    static const int64_t numbers[] = {-1, -7, INT64_MIN, INT64_MAX, INT64_MAX / 2, UINT32_MAX};
    if (choice < 160)
        sqlite3_bind_int(insert, index, choice % 8);
    else if (choice < 224)
        sqlite3_bind_text(insert, index, texts[choice % COUNT_OF(texts)], -1, SQLITE_STATIC);
    else
        sqlite3_bind_int64(insert, index, numbers[choice % COUNT_OF(numbers)]);
}

static struct error *write_profile(const char *path, const uint8_t *data, size_t size)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    sqlite3_open(path, &db);
    TRY(sql_run(db, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"));
    TRY(format_upgrade(db, &current_format, 0));
    TRY(sql_run(db, first_rows));
    for (const uint8_t *end = data + size; data < end;) {
        AUTO_FINALIZE sqlite3_stmt *insert = NULL;
        TRY(sql_prepare(db, inserts[*data++ % COUNT_OF(inserts)], &insert));
        for (int i = 1; i <= sqlite3_bind_parameter_count(insert) && data < end; i++)
            bind_value(insert, i, *data++);
        error_free(sql_finish(insert));
    }
    TRY(sql_run(db, "INSERT OR IGNORE INTO metric VALUES (0, 'cpu', 'samples', 1000, NULL)"));
    return sql_run(db, "COMMIT");
}

static struct error *run_views(const char *path, const struct request *request,
                               struct printer *printer)
{
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    TRY(snapshot_open(path, &snapshot));
    fuzz_views(&snapshot, request, printer);
    return NULL;
}

static struct error *run_diff(const char *path, const struct filter *filter, enum diff_key by,
                              struct printer *printer)
{
    AUTO(snapshot_close) struct snapshot before = {0}, after = {0};
    AUTO(diff_free) struct diff diff = {0};
    AUTO(report_free) struct report report = {0};
    TRY(snapshot_open(path, &before));
    TRY(snapshot_open(path, &after));
    const struct diff_profile profiles[] = {{&before, "before"}, {&after, "after"}};
    struct diff_request request = diff_request_new();
    request.filter = *filter;
    request.by = by;
    TRY(diff_run(profiles, &request, &diff, &report));
    if (by == DIFF_BY_TREE)
        return svg_write_difference(profiles, diff.comparisons.items, &report, printer->out);
    diff_add_rows(&diff, 0, printer->format != PRINT_TEXT, &report);
    printer_table(printer, &report.table, false);
    return NULL;
}

static struct error *print_page(void *printer, const struct table *page, bool continues)
{
    printer_table(printer, page, continues);
    return NULL;
}

static struct error *run_query(const char *path, struct printer *printer)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    AUTO(report_free) struct report report = {0};
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    TRY(snapshot_open(path, &snapshot));
    TRY(query_open(&snapshot, &db, &report));
    return query_run(db,
                     "SELECT * FROM experimental_flamegraph WHERE profile_type = 'perf' AND "
                     "upid_group = '0,1' AND ts >= 0 AND focus_str = 'f'",
                     print_page, printer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = "/tmp/tare-fuzz-XXXXXX";
    if (size < 2)
        return 0;
    close(mkstemp(path));
    if (write_profile(path, data + 2, size - 2))
        abort();
    AUTO(request_free) struct request request = request_new();
    request.function = "f";
    request.by = data[0] % (TOP_BY_PROCESS + 1);
    request.bottom_up = data[1] & 1;
    request.filter = (struct filter){.has_range = data[1] & 2, .until_ns = 5};
    if (data[1] & 4)
        vector_push(&request.filter.focus, "g");
    AUTO_FCLOSE FILE *out = fopen("/dev/null", "w");
    struct printer printer = {.out = out, .format = (data[1] >> 3) % (PRINT_CSV + 1)};
    error_free(run_views(path, &request, &printer));
    error_free(run_diff(path, &request.filter, data[0] % (DIFF_BY_TREE + 1), &printer));
    error_free(run_query(path, &printer));
    printer_finish(&printer);
    unlink(path);
    return 0;
}
