/* The slowest requests and stage calls, each split by what its thread did meanwhile. */
#include "analysis/resources.h"
#include "analysis/throttling.h"
#include "analysis/views/breakdown.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"
#include "base/suggest.h"

#include <inttypes.h>

enum { USUAL_COUNT = 5, MOST_COUNT = 200, PRUNE_AT = 1 << 16 };

enum candidate_column { SPAN, IS_REQUEST, NAME, TIME, LENGTH, THREAD, END_THREAD };

struct call {
    int64_t span, name, ts, dur;
    uint32_t thread, worker; /* that began it, and that ended it */
    bool is_request;
    size_t rank; /* among those of its name */
};

typedef VECTOR(struct call) call_list;

static int slower_first(const struct call *a, const struct call *b)
{
    int order = COMPARE(b->dur, a->dur);
    return order ? order : COMPARE(a->span, b->span);
}

static int compare_names(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    int order = COMPARE(b->is_request, a->is_request);
    order = order ? order : COMPARE(a->name, b->name);
    return order ? order : slower_first(a, b);
}

/* Requests come before stages. The slowest call of each name comes before the second slowest of
 * any, or an outer stage would crowd out all others. */
static int compare_ranks(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    int order = COMPARE(b->is_request, a->is_request);
    order = order ? order : COMPARE(a->rank, b->rank);
    return order ? order : slower_first(a, b);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    int order = COMPARE(b->is_request, a->is_request);
    return order ? order : slower_first(a, b);
}

/* Keeps the `count` slowest of each name. */
static void prune(call_list *calls, size_t count)
{
    vector_sort(calls, compare_names);
    size_t kept = 0;
    struct call last = {.span = -1};
    VECTOR_EACH (call, calls) {
        bool is_same =
            call > calls->items && call->name == last.name && call->is_request == last.is_request;
        call->rank = is_same ? last.rank + 1 : 0;
        last = *call;
        if (call->rank < count)
            calls->items[kept++] = last;
    }
    calls->count = kept;
}

static struct error *read_call(const struct snapshot *snapshot, sqlite3_stmt *row,
                               struct call *call)
{
    *call = (struct call){.span = sqlite3_column_int64(row, SPAN),
                          .name = sqlite3_column_int64(row, NAME),
                          .is_request = sqlite3_column_int(row, IS_REQUEST)};
    TRY(wall_column_time(row, TIME, false, &call->ts));
    TRY(wall_column_time(row, LENGTH, true, &call->dur));
    TRY(column_id(row, THREAD, "thread", snapshot->threads.count, &call->thread));
    TRY(column_optional_id(row, END_THREAD, "thread", snapshot->threads.count, &call->worker));
    call->worker = call->worker == ID_NONE || call->worker == 0 ? call->thread : call->worker;
    return NULL;
}

static struct error *find_slowest(const struct snapshot *snapshot, const struct request *request,
                                  const struct wall *wall, size_t count, call_list *calls)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_slow_candidates_sql, &row));
    sqlite3_bind_text(row, 1, request->function, -1, SQLITE_STATIC);
    for (size_t prune_at = PRUNE_AT; sql_next_row(row, &error);) {
        struct call call;
        TRY(read_call(snapshot, row, &call));
        struct wall_window range = wall_range(snapshot, &request->filter, wall, call.worker);
        if (GREATEST(range.from, call.ts) < LEAST(range.to, call.ts + call.dur))
            vector_push(calls, call);
        if (calls->count >= prune_at) {
            prune(calls, count);
            prune_at = 2 * calls->count + PRUNE_AT;
        }
    }
    prune(calls, count);
    vector_sort(calls, compare_ranks);
    calls->count = LEAST(calls->count, count);
    vector_sort(calls, compare_lengths);
    return error;
}

static struct error *explain_none(const struct snapshot *snapshot, const char *name,
                                  struct report *report)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    AUTO(arena_free) struct arena names = {0};
    struct error *error;
    struct suggestions near = {.wanted = name ? name : ""};
    bool has_any = false, has_name = !name;
    TRY(sql_prepare(snapshot->db, analysis_slow_names_sql, &row));
    while (sql_next_row(row, &error)) {
        const char *each = arena_strdup(&names, sql_column_text(row, 0));
        has_any = true;
        has_name |= name && each && strcmp(each, name) == 0;
        suggestions_offer(&near, each ? each : "");
    }
    TRY(error);
    AUTO_FREE char *hint = suggestions_text(&near, "");
    if (has_any && !has_name)
        return error_new("the profile has no request or stage '%s'%s", name, hint);
    report_remark(report, REMARK_OMISSION, "%s",
                  has_any ? "No request or stage call that ended passes the filters."
                          : "The profile has no requests or stage calls. Mark them with "
                            "TARE_LATENCY_BEGIN and TARE_LATENCY_END, or TARE_STAGE, of tare.h.");
    return NULL;
}

static char *thread_text(const struct snapshot *snapshot, uint32_t id)
{
    const struct snapshot_thread *thread = &snapshot->threads.items[id];
    return mem_printf("%s %" PRId64, *thread->name ? thread->name : "thread", thread->tid);
}

struct listing {
    const struct snapshot *snapshot;
    const struct wall *wall;
    const struct breakdown *breakdown;
    sqlite3_stmt *details;
};

static struct error *add_call(const struct listing *listing, const struct call *call,
                              uint32_t index, struct report *report)
{
    const struct snapshot *snapshot = listing->snapshot;
    sqlite3_stmt *row = listing->details;
    bool exists;
    sqlite3_reset(row);
    sqlite3_bind_int64(row, 1, call->span);
    TRY(sql_step(row, &exists));
    const char *name = exists && sql_column_text(row, 0) ? sql_column_text(row, 0) : "[unnamed]";
    struct cell id = {0};
    if (exists && sqlite3_column_type(row, 1) != SQLITE_NULL)
        id = integer_cell(sqlite3_column_int64(row, 1));

    const struct snapshot_thread *worker = &snapshot->threads.items[call->worker];
    double at = (double)call->ts + (double)worker->clock_offset - (double)listing->wall->start_ts;
    AUTO_FREE char *id_text = id.type ? mem_printf(" %" PRId64, id.integer) : mem_strdup("");
    AUTO_FREE char *thread = thread_text(snapshot, call->worker);
    AUTO_FREE char *heading = mem_printf("%u. %s%s: %s at %.3f s, %s %s", index + 1, name, id_text,
                                         format_duration((double)call->dur).text, at / 1e9,
                                         call->worker == call->thread ? "on" : "handed to", thread);
    const struct cell lead[] = {text_cell(heading),
                                integer_cell(index + 1),
                                text_cell(call->is_request ? "request" : "stage"),
                                text_cell(name),
                                id,
                                integer_cell(worker->tid),
                                integer_cell(call->ts),
                                integer_cell(call->dur)};
    breakdown_add_rows(listing->breakdown, index, lead, COUNT_OF(lead), &report->table);
    if (call->worker != call->thread)
        report_remark(report, REMARK_FOOTNOTE,
                      "A request that was handed on is split by what the thread that ended it did "
                      "from the request's start, work for others included.");
    const struct wall_window *window = &listing->wall->windows.items[index];
    if (window->to - window->from < call->dur)
        report_remark(report, REMARK_FOOTNOTE,
                      "Part of a call lies outside its thread's recorded life, and is not split.");
    return NULL;
}

static void add_columns(struct table *table)
{
    static const struct column columns[] = {
        {"heading", COLUMN_HEADING, NULL}, {"rank", COLUMN_DATA, NULL}, {"kind", COLUMN_DATA, NULL},
        {"name", COLUMN_DATA, NULL},       {"id", COLUMN_DATA, NULL},   {"tid", COLUMN_DATA, NULL},
        {"ts", COLUMN_DATA, NULL},         {"dur", COLUMN_DATA, NULL}};
    table_add_columns(table, columns, COUNT_OF(columns));
    breakdown_add_columns(table);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(wall_free) struct wall wall = {0};
    AUTO_VECTOR call_list calls = {0};
    TRY(wall_load_lives(snapshot, &request->filter, &wall));
    size_t count = request->limit == REQUEST_USUAL ? USUAL_COUNT : (size_t)request->limit;
    TRY(find_slowest(snapshot, request, &wall, count > 0 ? count : MOST_COUNT, &calls));
    add_columns(&report->table);
    if (calls.count == 0)
        return explain_none(snapshot, request->function, report);

    AUTO_FREE uint32_t *groups = mem_alloc(calls.count, sizeof *groups);
    for (uint32_t i = 0; i < calls.count; i++) {
        const struct call *call = &calls.items[i];
        struct wall_window life = wall.lives[call->worker];
        vector_push(&wall.windows, {call->worker, GREATEST(life.from, call->ts),
                                    LEAST(life.to, call->ts + call->dur)});
        groups[i] = i;
    }
    TRY(wall_split(snapshot, &request->filter, true, report, &wall));
    AUTO(breakdown_free) struct breakdown breakdown = breakdown_new(request);
    TRY(breakdown_make(snapshot, &wall, groups, calls.count, &breakdown));

    AUTO_FINALIZE sqlite3_stmt *details = NULL;
    TRY(sql_prepare(snapshot->db, analysis_slow_span_sql, &details));
    struct listing listing = {snapshot, &wall, &breakdown, details};
    for (uint32_t i = 0; i < calls.count; i++)
        TRY(add_call(&listing, &calls.items[i], i, report));
    if (count == 0 && calls.count == MOST_COUNT)
        report_remark(report, REMARK_OMISSION, "Only the slowest %d are split; see --limit.",
                      MOST_COUNT);
    return throttling_explain(snapshot, report);
}

const struct analysis slow_analysis = {
    .name = "slow",
    .operand = "[NAME]",
    .summary = "the slowest requests or stage calls, split into CPU and waits (needs --off-cpu)",
    .settings = {"limit", "threshold"},
    .run = run,
};
