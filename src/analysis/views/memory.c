/* What each process's resident memory is made of: at its peak, at its end, and over time. */
#include "analysis/resources.h"
#include "analysis/trend.h"
#include "analysis/views/registry.h"
#include "base/file.h"
#include "base/quantity.h"
#include "derive/resources.h"

#include <inttypes.h>

enum { USUAL_LIMIT = 3, KIB = 1024 };

enum snapshot_column {
    PROCESS,
    TIME,
    REASON,
    WATERMARK,
    SWAP,
    HUGETLB,
    LIVE,
    IS_ESTIMATE,
    IS_PARTIAL,
    FIRST_AMOUNT, /* those from WHOLE_HEAP to TARE */
};

enum portion {
    LIVE_HEAP,
    SLACK,
    WHOLE_HEAP, /* in place of those two, where the blocks are not known */
    STACKS,
    FILES,
    SHARED,
    ANONYMOUS,
    TARE,
    RESIDENT,
    SWAPPED,
    HUGE_PAGES,
    PORTIONS,
};

static const char *const portion_names[PORTIONS] = {
    [LIVE_HEAP] = "live heap",
    [SLACK] = "allocator slack",
    [WHOLE_HEAP] = "heap (live and slack)",
    [STACKS] = "stacks",
    [FILES] = "files",
    [SHARED] = "shared memory",
    [ANONYMOUS] = "other anonymous",
    [TARE] = "tare's own",
    [RESIDENT] = "resident",
    [SWAPPED] = "swapped out",
    [HUGE_PAGES] = "reserved huge pages",
};

struct moment {
    int64_t time;
    int64_t bytes[PORTIONS];
};

/* The snapshots of one process. */
struct history {
    int64_t process;
    VECTOR(struct moment) moments;
    int64_t watermark;
    bool knows_blocks, is_estimate, is_partial, has_end;
};

static void history_free(struct history *history)
{
    vector_free(&history->moments);
}

/* Within what can be added up, whatever the file says. */
static int64_t column_bytes(sqlite3_stmt *row, int column)
{
    int64_t kb = GREATEST(sqlite3_column_int64(row, column), 0);
    return LEAST(kb, INT64_C(1) << 48) * KIB;
}

static void add_moment(struct history *history, sqlite3_stmt *row)
{
    struct moment moment = {.time = sqlite3_column_int64(row, TIME)};
    int64_t *bytes = moment.bytes;
    for (int portion = WHOLE_HEAP; portion <= TARE; portion++) {
        bytes[portion] = column_bytes(row, FIRST_AMOUNT + portion - WHOLE_HEAP);
        bytes[RESIDENT] += bytes[portion];
    }
    bytes[SWAPPED] = column_bytes(row, SWAP);
    bytes[HUGE_PAGES] = column_bytes(row, HUGETLB);
    if (sqlite3_column_type(row, LIVE) != SQLITE_NULL) {
        bytes[LIVE_HEAP] = LEAST(column_bytes(row, LIVE), bytes[WHOLE_HEAP]);
        bytes[SLACK] = bytes[WHOLE_HEAP] - bytes[LIVE_HEAP];
        bytes[WHOLE_HEAP] = 0;
        history->knows_blocks = true;
    }
    const char *reason = sql_column_text(row, REASON);
    history->has_end = reason && strcmp(reason, "interval") != 0 && strcmp(reason, "peak") != 0;
    history->is_estimate |= sqlite3_column_int(row, IS_ESTIMATE) != 0;
    history->is_partial = sqlite3_column_int(row, IS_PARTIAL) != 0;
    history->watermark = GREATEST(history->watermark, column_bytes(row, WATERMARK));
    vector_push(&history->moments, moment);
}

static const struct moment *highest_of(const struct history *history)
{
    const struct moment *peak = history->moments.items;
    VECTOR_EACH (moment, &history->moments) {
        if (moment->bytes[RESIDENT] > peak->bytes[RESIDENT])
            peak = moment;
    }
    return peak;
}

/* A reading misses the blocks that came or went while it was taken. Another that is as high may
 * have them. */
static const struct moment *peak_of(const struct history *history)
{
    const struct moment *peak = highest_of(history);
    int64_t highest = peak->bytes[RESIDENT];
    VECTOR_EACH (moment, &history->moments) {
        if (moment->bytes[RESIDENT] >= highest - highest / 100 &&
            moment->bytes[LIVE_HEAP] > peak->bytes[LIVE_HEAP] + highest / 20)
            peak = moment;
    }
    return peak;
}

static struct trend trend_of(const struct history *history, enum portion portion)
{
    double first = (double)history->moments.items[0].time;
    double last = (double)vector_last(&history->moments).time;
    /* The last snapshot gets a slice of its own. */
    double end = last + (last - first) / (TREND_SLICES - 1) + 1;
    struct trend trend = {.start = first, .end = end, .born = first, .died = end};
    VECTOR_EACH (moment, &history->moments)
        trend_add(&trend, (double)moment->time, (double)moment->bytes[portion]);
    trend_finish(&trend);
    return trend;
}

static void add_columns(struct table *table)
{
    static const struct column columns[] = {
        {"subject", COLUMN_HEADING, NULL},       {"pid", COLUMN_DATA, NULL},
        {"process", COLUMN_DATA, NULL},          {"peak_time_ns", COLUMN_DATA, NULL},
        {"end_time_ns", COLUMN_DATA, NULL},      {"part", COLUMN_PLAIN, NULL},
        {"peak_bytes", COLUMN_BYTES, "at peak"}, {"peak_percent", COLUMN_PERCENT, "share"},
        {"end_bytes", COLUMN_BYTES, "at end"},   {"highest_bytes", COLUMN_BYTES, "highest"},
        {"plot", COLUMN_PLAIN, "over time"}};
    table_add_columns(table, columns, COUNT_OF(columns));
}

static bool is_shown_when_empty(const struct history *history, enum portion portion)
{
    return portion <= SLACK ? history->knows_blocks
                            : portion == STACKS || portion == FILES || portion == ANONYMOUS;
}

static void add_rows(const struct history *history, const struct snapshot_process *process,
                     struct table *table)
{
    const struct moment *peak = peak_of(history), *end = &vector_last(&history->moments);
    AUTO_FREE char *heading =
        mem_printf("%s (%" PRId64 "): peak at %s, %s at %s", process->name, process->pid,
                   format_duration((double)peak->time).text, history->has_end ? "end" : "last seen",
                   format_duration((double)end->time).text);
    for (enum portion portion = 0; portion < PORTIONS; portion++) {
        struct trend trend = trend_of(history, portion);
        if (trend.peak == 0 && !is_shown_when_empty(history, portion))
            continue;
        table_text(table, heading);
        table_integer(table, process->pid);
        table_text(table, process->name);
        table_integer(table, peak->time);
        table_integer(table, end->time);
        table_text(table, portion_names[portion]);
        table_integer(table, peak->bytes[portion]);
        table_share(table, peak->bytes[portion], portion <= RESIDENT ? peak->bytes[RESIDENT] : 0);
        table_integer(table, end->bytes[portion]);
        table_integer(table, (int64_t)trend.peak);
        table_text(table, history->moments.count > 1 ? trend_plot(&trend).text : NULL);
    }
}

static void add_caveats(const struct history *history, const struct snapshot_process *process,
                        bool is_whole, struct report *report)
{
    const int64_t least_miss = 1 << 20;
    int64_t peak = highest_of(history)->bytes[RESIDENT];
    if (is_whole && history->watermark - peak > GREATEST(peak / 20, least_miss))
        report_remark(report, REMARK_WARNING,
                      "The kernel saw %s resident in %s (%" PRId64
                      "), at a moment that no snapshot caught.",
                      format_bytes(history->watermark).text, process->name, process->pid);
    if (!history->knows_blocks)
        report_remark(report, REMARK_OMISSION,
                      "Without --heap, live blocks cannot be told from slack, and large blocks and "
                      "the heaps of allocators other than glibc's count as other anonymous.");
    else
        report_remark(report, REMARK_FOOTNOTE,
                      "Live heap is the resident part of the blocks in use. Slack is what else the "
                      "allocator keeps resident: freed blocks, headers and padding.");
    if (is_whole && history->knows_blocks && !history->has_end)
        report_remark(report, REMARK_FOOTNOTE,
                      "A process may have grown after it was last seen; tare report heap has its "
                      "blocks up to the end.");
    if (history->is_estimate)
        report_remark(report, REMARK_FOOTNOTE,
                      "Live heap is estimated from sampled blocks; --heap=all measures it.");
    if (history->is_partial)
        report_remark(report, REMARK_WARNING,
                      "Blocks from before a process was forked or recorded are not known, and "
                      "count as slack or other anonymous.");
}

static struct error *add_largest_files(sqlite3 *db, const struct history *history,
                                       struct report *report)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    AUTO_FREE char *list = NULL;
    struct error *error;
    TRY(sql_prepare(db, analysis_memory_files_sql, &row));
    sqlite3_bind_int64(row, 1, history->process);
    sqlite3_bind_int64(row, 2, highest_of(history)->bytes[RESIDENT] / KIB);
    while (sql_next_row(row, &error)) {
        AUTO_FREE char *before = list;
        const char *path = sql_column_text(row, 0);
        list = mem_printf("%s%s%s (%s)", before ? before : "", before ? ", " : "",
                          path_basename(path ? path : ""), format_bytes(column_bytes(row, 1)).text);
    }
    if (list)
        report_remark(report, REMARK_FOOTNOTE, "The largest files at the highest peak: %s.", list);
    return error;
}

struct listing {
    struct snapshot *snapshot;
    const struct filter *filter;
    int64_t limit, processes;
};

static struct error *finish_history(struct listing *listing, struct history *history,
                                    struct report *report)
{
    if (history->moments.count == 0)
        return NULL;
    if (++listing->processes > listing->limit && listing->limit > 0)
        return NULL;
    const struct snapshot_process *process = &listing->snapshot->processes.items[history->process];
    add_rows(history, process, &report->table);
    add_caveats(history, process, !listing->filter->has_range, report);
    return listing->processes == 1 ? add_largest_files(listing->snapshot->db, history, report)
                                   : NULL;
}

static struct error *list_processes(struct listing *listing, const bool *passes,
                                    struct report *report)
{
    struct snapshot *snapshot = listing->snapshot;
    const struct filter *filter = listing->filter;
    int64_t start_ts;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(sql_integer(snapshot->db, derive_start_time_sql, &start_ts));
    TRY(sql_prepare(snapshot->db, analysis_memory_snapshots_sql, &row));
    sqlite3_bind_int64(row, 1, start_ts);
    sqlite3_bind_int64(row, 2, filter->has_range ? filter->since_ns : INT64_MIN);
    sqlite3_bind_int64(row, 3, filter->has_range ? filter->until_ns : INT64_MAX);

    AUTO(history_free) struct history history = {0};
    struct error *error;
    while (sql_next_row(row, &error)) {
        int64_t process = sqlite3_column_int64(row, PROCESS);
        if ((uint64_t)process >= snapshot->processes.count || (passes && !passes[process]))
            continue;
        if (process != history.process) {
            TRY(finish_history(listing, &history, report));
            history_free(&history);
            history = (struct history){.process = process};
        }
        add_moment(&history, row);
    }
    return error ? error : finish_history(listing, &history, report);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO_FREE bool *passes = NULL;
    TRY(filter_whole_processes(snapshot, &request->filter, "snapshots of memory", &passes));
    int64_t usual_limit = request->wants_data ? 0 : USUAL_LIMIT;
    struct listing listing = {.snapshot = snapshot,
                              .filter = &request->filter,
                              .limit =
                                  request->limit == REQUEST_USUAL ? usual_limit : request->limit};
    add_columns(&report->table);
    TRY(list_processes(&listing, passes, report));
    if (listing.processes == 0 && (passes || request->filter.has_range))
        report_remark(report, REMARK_OMISSION, "The options choose no snapshot of memory.");
    else if (listing.processes == 0)
        report_remark(report, REMARK_OMISSION,
                      "There is no snapshot of memory. They are taken with --heap, and with "
                      "--smaps of processes that live for 20 ms or more.");
    if (listing.limit > 0 && listing.processes > listing.limit)
        report_remark(report, REMARK_OMISSION,
                      "Processes with less memory, %s in all, are left out; -n 0 shows them.",
                      format_count(listing.processes - listing.limit).text);
    return NULL;
}

const struct analysis memory_analysis = {
    .name = "memory",
    .summary = "what resident memory is made of: live heap, slack, stacks, files and the rest",
    .settings = {"limit"},
    .shows_no_samples = true,
    .is_immune_to_overhead = true,
    .run = run,
};
