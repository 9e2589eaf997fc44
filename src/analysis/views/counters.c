/* What each process used, and what its cgroups allowed: totals, means, peaks and a plot. */
#include "analysis/resources.h"
#include "analysis/throttling.h"
#include "analysis/trend.h"
#include "analysis/views/registry.h"
#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "derive/resources.h"

#include <inttypes.h>
#include <math.h>

enum {
    USUAL_LIMIT = 3,
    ONE_PROCESS = 2, /* rows of os_process, with that for none */
};

enum lane_column {
    LANE,
    SCOPE,
    PROCESS,
    PID,
    PROCESS_NAME,
    CGROUP,
    NAME,
    UNIT,
    IS_SUM,
    BLUR,
    SHIFT,
    SOURCE,
    LIFE_START,
    LIFE_END,
};

struct counter {
    const char *heading, *scope, *process, *cgroup, *name, *unit;
    int64_t pid; /* 0 if it is not of a process */
    double shift;
    struct trend trend;
};

struct listing {
    struct snapshot *snapshot;
    double start, end;
    bool *process_passes; /* NULL if all do */
    bool is_filtered, hides_program, names_sources;
    int64_t limit, processes, last_process;
    VECTOR(struct counter) counters;
    struct map index_by_lane;
};

static void listing_free(struct listing *listing)
{
    free(listing->process_passes);
    vector_free(&listing->counters);
    map_free(&listing->index_by_lane);
}

static struct error *choose_window(struct listing *listing, const struct filter *filter)
{
    int64_t duration;
    TRY(sql_integer(listing->snapshot->db, analysis_overview_sql, &duration));
    listing->is_filtered = filter->has_range || listing->process_passes;
    listing->start = filter->has_range ? fmax((double)filter->since_ns, 0) : 0;
    listing->end = (double)(filter->has_range ? LEAST(filter->until_ns, duration) : duration);
    return NULL;
}

static bool is_in_window(const struct listing *listing, sqlite3_stmt *row)
{
    return sqlite3_column_double(row, LIFE_START) < listing->end &&
           sqlite3_column_double(row, LIFE_END) > listing->start;
}

static bool is_wanted(struct listing *listing, sqlite3_stmt *row, const char *scope)
{
    if (!is_in_window(listing, row))
        return false;
    if (sqlite3_column_type(row, PROCESS) == SQLITE_NULL)
        return !listing->process_passes &&
               !(listing->hides_program && strcmp(scope, "program") == 0);
    int64_t process = sqlite3_column_int64(row, PROCESS);
    if ((uint64_t)process >= listing->snapshot->processes.count ||
        (listing->process_passes && !listing->process_passes[process]))
        return false;
    listing->processes += process != listing->last_process;
    listing->last_process = process;
    return listing->limit == 0 || listing->processes <= listing->limit;
}

static const char *keep_text(struct listing *listing, sqlite3_stmt *row, int column)
{
    const char *text = sql_column_text(row, column);
    return text ? arena_strdup(&listing->snapshot->arena, text) : "";
}

static const char *make_heading(struct listing *listing, const struct counter *counter,
                                int64_t source)
{
    AUTO_FREE char *subject = counter->pid
                                  ? mem_printf("%s (%" PRId64 ")", counter->process, counter->pid)
                              : *counter->cgroup ? mem_printf("cgroup %s", counter->cgroup)
                                                 : mem_printf("the whole %s", counter->scope);
    AUTO_FREE char *of_source = mem_printf("%s, source %" PRId64, subject, source);
    return arena_strdup(&listing->snapshot->arena, listing->names_sources ? of_source : subject);
}

static void add_counter(struct listing *listing, sqlite3_stmt *row)
{
    const char *prefix = "program.";
    struct counter counter = {.scope = keep_text(listing, row, SCOPE),
                              .process = keep_text(listing, row, PROCESS_NAME),
                              .cgroup = keep_text(listing, row, CGROUP),
                              .name = keep_text(listing, row, NAME),
                              .unit = keep_text(listing, row, UNIT),
                              .pid = sqlite3_column_int64(row, PID),
                              .shift = sqlite3_column_double(row, SHIFT),
                              .trend = {.is_sum = sqlite3_column_int(row, IS_SUM),
                                        .blur = sqlite3_column_double(row, BLUR),
                                        .start = listing->start,
                                        .end = listing->end,
                                        .born = sqlite3_column_double(row, LIFE_START),
                                        .died = sqlite3_column_double(row, LIFE_END)}};
    counter.name = text_without(counter.name, prefix);
    counter.heading = make_heading(listing, &counter, sqlite3_column_int64(row, SOURCE));
    map_insert(&listing->index_by_lane, (uint64_t)sqlite3_column_int64(row, LANE), NULL)->number =
        (int64_t)listing->counters.count;
    vector_push(&listing->counters, counter);
}

static struct error *load_counters(struct listing *listing)
{
    sqlite3 *db = listing->snapshot->db;
    int64_t start_ts, sources;
    TRY(sql_integer(db, derive_start_time_sql, &start_ts));
    TRY(sql_integer(db, "SELECT count(*) FROM source", &sources));
    listing->names_sources = sources > 1;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, analysis_usage_lanes_sql, &row));
    sqlite3_bind_int64(row, 1, start_ts);
    while (sql_next_row(row, &error)) {
        const char *scope = sql_column_text(row, SCOPE);
        if (scope && is_wanted(listing, row, scope))
            add_counter(listing, row);
    }
    return error;
}

static struct error *load_readings(struct listing *listing)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    if (listing->counters.count == 0)
        return NULL;
    TRY(sql_prepare(listing->snapshot->db, analysis_usage_readings_sql, &row));
    while (sql_next_row(row, &error)) {
        const union map_value *index =
            map_find(&listing->index_by_lane, (uint64_t)sqlite3_column_int64(row, 0));
        if (!index)
            continue;
        struct counter *counter = &listing->counters.items[index->number];
        trend_add(&counter->trend, sqlite3_column_double(row, 1) + counter->shift,
                  sqlite3_column_double(row, 2));
    }
    return error;
}

/* To two decimals, and within what the printers can show. */
static void add_measure(struct table *table, double value)
{
    const double largest = 9e18;
    value = fmin(fmax(round(value * 100) / 100, 0), largest);
    if (value == floor(value))
        table_integer(table, (int64_t)value);
    else
        table_real(table, value);
}

/* A sum's mean and peak are rates, and time in a second is a percentage. */
static void add_figures(struct table *table, const struct counter *counter)
{
    const struct trend *trend = &counter->trend;
    bool is_time = strcmp(counter->unit, "ns") == 0;
    double scale = !trend->is_sum ? 1 : is_time ? 100 : SECOND;
    AUTO_FREE char *rate = is_time ? mem_strdup("percent") : mem_printf("%s/s", counter->unit);
    if (trend->is_sum)
        add_measure(table, round(trend->amount));
    else
        table_null(table);
    table_text(table, trend->is_sum ? counter->unit : NULL);
    /* A mark of the highest value has no mean, and nor has what was seen only as it ended. */
    if (trend->amount > 0 && strcmp(counter->name, "mem.rss.watermark") != 0)
        add_measure(table, trend_mean(trend) * scale);
    else
        table_null(table);
    add_measure(table, trend->peak * scale);
    table_text(table, trend->is_sum ? rate : counter->unit);
}

static void add_rows(struct listing *listing, struct table *table)
{
    static const struct column columns[] = {
        {"subject", COLUMN_HEADING, NULL}, {"scope", COLUMN_DATA, NULL},
        {"pid", COLUMN_DATA, NULL},        {"process", COLUMN_DATA, NULL},
        {"cgroup", COLUMN_DATA, NULL},     {"counter", COLUMN_PLAIN, NULL},
        {"total", COLUMN_MEASURE, NULL},   {"total_unit", COLUMN_DATA, NULL},
        {"mean", COLUMN_MEASURE, NULL},    {"peak", COLUMN_MEASURE, NULL},
        {"unit", COLUMN_DATA, NULL},       {"plot", COLUMN_PLAIN, "over time"}};
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (counter, &listing->counters) {
        trend_finish(&counter->trend);
        if (!(counter->trend.peak > 0))
            continue;
        table_text(table, counter->heading);
        table_text(table, counter->scope);
        table_positive(table, counter->pid);
        table_text(table, counter->process);
        table_text(table, counter->cgroup);
        table_text(table, counter->name);
        add_figures(table, counter);
        table_text(table, trend_plot(&counter->trend).text);
    }
}

static void describe(const struct listing *listing, struct report *report)
{
    if (table_rows(&report->table) == 0) {
        report_remark(report, REMARK_OMISSION, "No counters were recorded%s.",
                      listing->is_filtered ? " for what the options choose" : "");
        return;
    }
    report_remark(report, REMARK_FOOTNOTE,
                  "Plots run from %s to %s, each to its own scale. Counters that stayed 0 are left "
                  "out.",
                  format_duration(listing->start).text, format_duration(listing->end).text);
    if (listing->snapshot->processes.count > ONE_PROCESS)
        report_remark(report, REMARK_FOOTNOTE,
                      "Very short processes, and the last moments of those that the command "
                      "starts, count only for the whole program.");
    if (listing->limit > 0 && listing->processes > listing->limit)
        report_remark(report, REMARK_OMISSION,
                      "Processes with less CPU time, %s in all, are left out; -n 0 shows them.",
                      format_count(listing->processes - listing->limit).text);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    bool is_usual = request->limit == REQUEST_USUAL;
    AUTO(listing_free)
    struct listing listing = {
        .snapshot = snapshot, .limit = is_usual ? USUAL_LIMIT : request->limit, .last_process = -1};
    TRY(filter_whole_processes(snapshot, &request->filter, "counters", &listing.process_passes));
    TRY(choose_window(&listing, &request->filter));
    /* The program's rows would only repeat those of its one process. */
    listing.hides_program = is_usual && snapshot->processes.count == ONE_PROCESS;
    TRY(load_counters(&listing));
    TRY(load_readings(&listing));
    add_rows(&listing, &report->table);
    describe(&listing, report);
    return throttling_explain(snapshot, report);
}

const struct analysis counters_analysis = {
    .name = "counters",
    .summary = "CPU, memory, faults, switches and I/O over time, and the limits of cgroups",
    .settings = {"limit"},
    .shows_no_samples = true,
    .run = run,
};
