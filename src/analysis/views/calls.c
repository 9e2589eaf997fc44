/* The exact totals of OS calls: by name, and by target, thread or process. */
#include "analysis/resources.h"
#include "analysis/views/call_totals.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"

enum { USUAL_ROWS = 25 };

/* Each is an id in `texts`, where 0 is none. */
struct key {
    uint32_t owner, name, kind, target;
};

struct line {
    struct key key;
    int64_t calls, errors, bytes, total_ns, longest_ns;
    /* Where targets are summed: the one that took the most time. */
    uint32_t top_target;
    int64_t top_ns;
};

struct lines {
    struct interner keys;
    VECTOR(struct line) list;
};

static void lines_free(struct lines *lines)
{
    interner_free(&lines->keys);
    vector_free(&lines->list);
}

static void add_line(struct lines *lines, struct key key, const struct line *more)
{
    bool is_new;
    uint32_t index = intern_bytes(&lines->keys, &key, sizeof key, &is_new);
    if (is_new)
        vector_push(&lines->list, {.key = key});
    struct line *line = &lines->list.items[index];
    call_totals_add(&line->calls, more->calls);
    call_totals_add(&line->errors, more->errors);
    call_totals_add(&line->bytes, more->bytes);
    call_totals_add(&line->total_ns, more->total_ns);
    line->longest_ns = GREATEST(line->longest_ns, more->longest_ns);
    if (more->total_ns > line->top_ns) {
        line->top_ns = more->total_ns;
        line->top_target = more->key.target;
    }
}

static uint32_t text_id(struct interner *texts, const char *text)
{
    return intern_text(texts, text ? text : "", NULL);
}

static char *owner_of(const struct snapshot *snapshot, enum top_key by, uint32_t thread)
{
    if (by == TOP_BY_PROCESS)
        return call_totals_process(snapshot, snapshot->threads.items[thread].process);
    return by == TOP_BY_THREAD ? call_totals_thread(snapshot, thread) : NULL;
}

static struct error *load(const struct snapshot *snapshot, enum top_key by, const bool *passes,
                          struct interner *texts, struct lines *lines)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_call_totals_sql, &row));
    text_id(texts, NULL);
    while (sql_next_row(row, &error)) {
        uint32_t thread;
        TRY(column_id(row, 0, "os_thread", snapshot->threads.count, &thread));
        if (passes && !passes[thread])
            continue;
        AUTO_FREE char *owner = owner_of(snapshot, by, thread);
        struct line line = {.key = {text_id(texts, owner), text_id(texts, sql_column_text(row, 1)),
                                    text_id(texts, sql_column_text(row, 2)),
                                    text_id(texts, sql_column_text(row, 3))},
                            .calls = sqlite3_column_int64(row, 4),
                            .errors = sqlite3_column_int64(row, 5),
                            .bytes = sqlite3_column_int64(row, 6),
                            .total_ns = sqlite3_column_int64(row, 7),
                            .longest_ns = sqlite3_column_int64(row, 8)};
        add_line(lines, line.key, &line);
    }
    return error;
}

static int longer_first(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    int order = COMPARE(b->total_ns, a->total_ns);
    order = order ? order : COMPARE(b->calls, a->calls);
    return order ? order : memcmp(&a->key, &b->key, sizeof a->key);
}

static void add_columns(struct table *table, enum top_key by)
{
    const struct column columns[] = {
        {"percent", COLUMN_PERCENT, "share"},
        {"total_ns", COLUMN_WEIGHT, "time"},
        {"calls", COLUMN_COUNT, NULL},
        {"errors", COLUMN_COUNT, NULL},
        {"mean_ns", COLUMN_WEIGHT, "mean"},
        {"longest_ns", COLUMN_WEIGHT, "longest"},
        {"bytes", COLUMN_BYTES, NULL},
        {"name", COLUMN_PLAIN, "call"},
        {"kind", COLUMN_PLAIN, NULL},
        {by == TOP_BY_THREAD ? "thread" : "process", COLUMN_NAME, NULL},
        {by == TOP_BY_FILE ? "target" : "top_target", COLUMN_NAME,
         by == TOP_BY_FILE ? "on" : "longest on"},
    };
    enum { OWNER = COUNT_OF(columns) - 2 };
    table->unit = "ns";
    table_add_columns(table, columns, OWNER + (by == TOP_BY_THREAD || by == TOP_BY_PROCESS));
    table_add_columns(table, &columns[OWNER + 1], 1);
}

static void add_row(struct table *table, const struct interner *texts, const struct line *line,
                    int64_t whole)
{
    table_share(table, line->total_ns, whole);
    table_integer(table, line->total_ns);
    table_integer(table, line->calls);
    table_integer(table, line->errors);
    table_integer(table, line->total_ns / GREATEST(line->calls, 1));
    table_integer(table, line->longest_ns);
    table_positive(table, line->bytes);
    table_text(table, interned_text(texts, line->key.name));
    table_text(table, interned_text(texts, line->key.kind));
    if (line->key.owner)
        table_text(table, interned_text(texts, line->key.owner));
    table_text(table, interned_text(texts, line->key.target ? line->key.target : line->top_target));
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    enum top_key by = request->by;
    if (by == TOP_BY_LINE || by == TOP_BY_LIBRARY)
        return error_usage("the view 'calls' takes --by file, --by thread or --by process");
    AUTO_FREE bool *passes = NULL;
    TRY(call_totals_begin(snapshot, request, "calls", &passes));
    AUTO(interner_free) struct interner texts = {0};
    AUTO(lines_free) struct lines by_target = {0};
    TRY(load(snapshot, by, passes, &texts, &by_target));

    AUTO(lines_free) struct lines lines = {0};
    int64_t calls = 0, whole = 0;
    VECTOR_EACH (line, &by_target.list) {
        struct key key = line->key;
        key.target = by == TOP_BY_FILE ? key.target : 0;
        add_line(&lines, key, line);
        call_totals_add(&calls, line->calls);
        call_totals_add(&whole, line->total_ns);
    }
    vector_sort(&lines.list, longer_first);

    report_fact(report, "Calls", "%s, for %s over all threads", format_count(calls).text,
                format_duration((double)whole).text);
    size_t count = lines.list.count, shown = LEAST(count, rows_to_show(request, USUAL_ROWS));
    add_columns(&report->table, by);
    for (size_t i = 0; i < shown; i++)
        add_row(&report->table, &texts, &lines.list.items[i], whole);
    if (count == 0)
        report_remark(report, REMARK_OMISSION, "No calls were seen.");
    if (shown < count)
        report_remark(report, REMARK_OMISSION, "%s rows with less time are left out; see --limit.",
                      format_count((int64_t)(count - shown)).text);
    if (count > 0 && by == TOP_BY_FUNCTION)
        report_remark(report, REMARK_FOOTNOTE, "--by file splits these by path, peer and lock.");
    return NULL;
}

const struct analysis calls_analysis = {
    .name = "calls",
    .summary = "count, time, bytes and errors of OS calls (needs --os-calls)",
    .settings = {"by", "limit"},
    .shows_no_samples = true,
    .run = run,
};
