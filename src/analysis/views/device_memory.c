/* The memory of accelerators: its use over time, and the operators that hold the peak. */
#include "analysis/devices/job.h"
#include "analysis/devices/occupancy.h"
#include "analysis/trend.h"
#include "analysis/views/registry.h"

#include <inttypes.h>
#include <math.h>

enum { USUAL_ROWS = 20, USUAL_SERIES = 8 };
enum { BY_OPERATOR = BY_OWN, BY_TIME = BY_OWN << 1 };

/* An occupancy, summed up. */
struct stretch {
    struct occupancy occupancy; /* without its events */
    struct place place;
    struct memory_event peak;
    int64_t first_ts, last_ts, end_bytes, most_reserved;
    struct plot plot;
    VECTOR(struct memory_event) points;
};

struct survey {
    const struct request *request;
    const struct roster *roster;
    bool shows_fullest; /* and no other */
    VECTOR(struct stretch) stretches;
    int64_t count, least_peak; /* of all, shown or not */
    sqlite3_stmt *string;
};

static void stretch_free(struct stretch *stretch)
{
    vector_free(&stretch->occupancy.holders);
    vector_free(&stretch->points);
}

static void survey_free(struct survey *survey)
{
    VECTOR_EACH (stretch, &survey->stretches)
        stretch_free(stretch);
    vector_free(&survey->stretches);
    sqlite3_finalize(survey->string);
}

static double ns_between(int64_t from, int64_t to)
{
    return (double)((uint64_t)to - (uint64_t)from);
}

static struct plot plot_of(const struct occupancy *occupancy)
{
    int64_t first = occupancy->events[0].ts;
    double length = ns_between(first, occupancy->events[occupancy->count - 1].ts) + 1;
    struct trend trend = {.end = length, .died = length};
    for (size_t i = 0; i < occupancy->count; i++)
        trend_add(&trend, ns_between(first, occupancy->events[i].ts),
                  (double)occupancy->events[i].in_use);
    trend_finish(&trend);
    return trend_plot(&trend);
}

static double slice_of(const struct stretch *stretch, const struct memory_event *event,
                       double slices)
{
    double length = ns_between(stretch->first_ts, stretch->last_ts) + 1;
    return floor(ns_between(stretch->first_ts, event->ts) / length * slices);
}

/* The highest event of each slice of the time, or without a limit all. Programs also get what a
 * slice ends with, which holds until the next event. */
static void keep_points(const struct request *request, const struct occupancy *occupancy,
                        struct stretch *stretch)
{
    double slices = request->limit == REQUEST_USUAL ? USUAL_ROWS : (double)request->limit;
    const struct memory_event *highest = NULL, *end = occupancy->events + occupancy->count;
    for (const struct memory_event *event = occupancy->events; event < end; event++) {
        if (!highest || event->in_use > highest->in_use)
            highest = event;
        if (slices > 0 && event + 1 < end &&
            slice_of(stretch, event + 1, slices) == slice_of(stretch, event, slices))
            continue;
        vector_push(&stretch->points, *highest);
        if (request->wants_data && event != highest)
            vector_push(&stretch->points, *event);
        highest = NULL;
    }
}

static int larger_holder_first(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    return a->asked_bytes != b->asked_bytes ? COMPARE(b->asked_bytes, a->asked_bytes)
                                            : COMPARE(a->owner_id, b->owner_id);
}

/* The owner of what is in use but in no block of the trace. */
enum { UNSEEN_OWNER = -1 };

static holder_list holders_of(const struct request *request, const struct occupancy *occupancy)
{
    holder_list holders = {0};
    double unseen = (double)occupancy->peak->in_use;
    VECTOR_EACH (holder, &occupancy->holders) {
        unseen -= holder->bytes;
        if (holder->blocks > 0 || (holder->allocations > 0 && request->limit != REQUEST_USUAL))
            vector_push(&holders, *holder);
    }
    if (unseen > 0)
        vector_push(&holders, {.owner_id = UNSEEN_OWNER, .bytes = unseen});
    vector_sort(&holders, larger_holder_first);
    return holders;
}

static void add_stretch(void *context, const struct occupancy *occupancy)
{
    struct survey *survey = context;
    const struct roster_device *device = &survey->roster->devices.items[occupancy->device];
    const struct memory_event *last = &occupancy->events[occupancy->count - 1];
    if (survey->count++ == 0 || occupancy->peak->in_use < survey->least_peak)
        survey->least_peak = occupancy->peak->in_use;
    if (survey->shows_fullest && survey->stretches.count > 0) {
        if (occupancy->peak->in_use <= survey->stretches.items[0].peak.in_use)
            return;
        stretch_free(&survey->stretches.items[--survey->stretches.count]);
    }
    struct stretch stretch = {
        .occupancy = *occupancy,
        .place = {device->rank, device->number, occupancy->step},
        .peak = *occupancy->peak,
        .first_ts = occupancy->events[0].ts,
        .last_ts = last->ts,
        .end_bytes = last->in_use,
        .most_reserved = NO_NUMBER,
        .plot = plot_of(occupancy),
    };
    stretch.occupancy.events = stretch.occupancy.peak = NULL;
    stretch.occupancy.holders = holders_of(survey->request, occupancy);
    for (size_t i = 0; i < occupancy->count; i++)
        stretch.most_reserved = GREATEST(stretch.most_reserved, occupancy->events[i].reserved);
    if (survey->request->devices.by & BY_TIME)
        keep_points(survey->request, occupancy, &stretch);
    vector_push(&survey->stretches, stretch);
}

/* It lasts until the next call. */
static const char *owner_name(const struct survey *survey, int64_t owner_id)
{
    sqlite3_reset(survey->string);
    sqlite3_bind_int64(survey->string, 1, owner_id);
    return sqlite3_step(survey->string) == SQLITE_ROW ? sql_column_text(survey->string, 0) : NULL;
}

static void add_holders(const struct survey *survey, struct report *report)
{
    static const struct column columns[] = {
        {"percent", COLUMN_PERCENT, "share"},    {"peak_bytes", COLUMN_BYTES, "at the peak"},
        {"peak_blocks", COLUMN_COUNT, "blocks"}, {"allocated_bytes", COLUMN_BYTES, "allocated"},
        {"allocations", COLUMN_COUNT, NULL},     {"operator", COLUMN_NAME, NULL},
    };
    struct table *table = &report->table;
    table_add_place_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    size_t count = 0;
    VECTOR_EACH (stretch, &survey->stretches)
        count += stretch->occupancy.holders.count;
    size_t left = limit_rows(survey->request, USUAL_ROWS, count, report);
    bool names_place = survey->request->wants_data || !survey->shows_fullest;
    VECTOR_EACH (stretch, &survey->stretches) {
        for (size_t i = 0; i < stretch->occupancy.holders.count && left > 0; i++, left--) {
            const struct holder *holder = &stretch->occupancy.holders.items[i];
            bool is_unseen = holder->owner_id == UNSEEN_OWNER;
            table_place(table, names_place ? stretch->place : place_of(0, 0, 0, 0));
            table_share(table, whole_number(holder->bytes), stretch->peak.in_use);
            table_sum(table, holder->bytes);
            table_number(table, is_unseen ? NO_NUMBER : holder->blocks);
            table_sum(table, is_unseen ? NAN : holder->asked_bytes);
            table_number(table, is_unseen ? NO_NUMBER : holder->allocations);
            const char *name = owner_name(survey, holder->owner_id);
            table_text(table, stretch->occupancy.is_sampled ? "[unknown]"
                              : is_unseen                   ? "[before the trace]"
                              : name                        ? name
                                                            : NO_OPERATOR_NAME);
        }
    }
}

static int in_order_of_place(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return place_compare(&a->place, &b->place);
}

/* The stretches come from the fullest. */
static void add_points(struct survey *survey, struct report *report)
{
    static const struct column columns[] = {
        {"offset_ns", COLUMN_WEIGHT, "at"},       {"ts", COLUMN_DATA, NULL},
        {"in_use_bytes", COLUMN_BYTES, "in use"}, {"reserved_bytes", COLUMN_BYTES, "reserved"},
        {"operator", COLUMN_NAME, NULL},
    };
    struct table *table = &report->table;
    size_t shown = survey->stretches.count;
    if (survey->request->limit != 0 && shown > USUAL_SERIES) {
        shown = USUAL_SERIES;
        report_remark(report, REMARK_OMISSION,
                      "Only the %d fullest are shown; --limit 0 gives all.", USUAL_SERIES);
    }
    qsort(survey->stretches.items, shown, sizeof *survey->stretches.items, in_order_of_place);
    table_add_place_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (const struct stretch *stretch = survey->stretches.items; shown-- > 0; stretch++) {
        VECTOR_EACH (point, &stretch->points) {
            table_place(table, stretch->place);
            table_sum(table, ns_between(stretch->first_ts, point->ts));
            table_integer(table, point->ts);
            table_integer(table, point->in_use);
            table_number(table, point->reserved);
            table_text(table, owner_name(survey, point->owner_id));
        }
    }
}

static int fuller_first(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return a->peak.in_use != b->peak.in_use ? COMPARE(b->peak.in_use, a->peak.in_use)
                                            : place_compare(&a->place, &b->place);
}

static void add_places(struct survey *survey, struct report *report)
{
    static const struct column columns[] = {
        {"start_bytes", COLUMN_BYTES, "start"}, {"peak_bytes", COLUMN_BYTES, "peak"},
        {"end_bytes", COLUMN_BYTES, "end"},     {"reserved_bytes", COLUMN_BYTES, "reserved"},
        {"peak_ts", COLUMN_DATA, NULL},         {"counter", COLUMN_DATA, NULL},
        {"plot", COLUMN_PLAIN, "over time"},    {"operator", COLUMN_NAME, "peak in"},
    };
    struct table *table = &report->table;
    size_t shown = limit_rows(survey->request, USUAL_ROWS, survey->stretches.count, report);
    qsort(survey->stretches.items, shown, sizeof *survey->stretches.items, in_order_of_place);
    table_add_place_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (const struct stretch *stretch = survey->stretches.items; shown-- > 0; stretch++) {
        table_place(table, stretch->place);
        table_integer(table, stretch->occupancy.start_bytes);
        table_integer(table, stretch->peak.in_use);
        table_integer(table, stretch->end_bytes);
        table_number(table, stretch->most_reserved);
        table_integer(table, stretch->peak.ts);
        table_text(table, stretch->occupancy.is_sampled ? stretch->occupancy.counter : NULL);
        table_text(table, stretch->plot.text);
        table_text(table, owner_name(survey, stretch->peak.owner_id));
    }
}

static struct error *add_capacity(sqlite3 *db, const struct stretch *stretch, struct report *report)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    TRY(sql_prepare(db, "SELECT memory_bytes FROM device WHERE id = ? AND memory_bytes > 0", &row));
    sqlite3_bind_int64(row, 1, stretch->occupancy.device);
    TRY(sql_step(row, &has_row));
    if (has_row) {
        int64_t capacity = sqlite3_column_int64(row, 0);
        report_fact(report, "Capacity", "%s, of which the peak is %s", format_bytes(capacity).text,
                    format_percent(percent_of(stretch->peak.in_use, capacity)).text);
    }
    return NULL;
}

static void add_facts(const struct survey *survey, const struct stretch *fullest,
                      struct report *report)
{
    const struct occupancy *occupancy = &fullest->occupancy;
    AUTO_FREE char *where = place_text(fullest->place);
    const char *owner = owner_name(survey, fullest->peak.owner_id);
    report_fact(report, "Peak", "%s on %s, after %s%s%s", format_bytes(fullest->peak.in_use).text,
                where, format_duration(ns_between(fullest->first_ts, fullest->peak.ts)).text,
                owner ? ", in " : "", owner ? owner : "");
    report_fact(report, "Over time", "%s %s %s, in %s", format_bytes(occupancy->start_bytes).text,
                fullest->plot.text, format_bytes(fullest->end_bytes).text,
                format_duration(ns_between(fullest->first_ts, fullest->last_ts)).text);
    if (fullest->most_reserved != NO_NUMBER)
        report_fact(report, "Reserved", "up to %s, by the allocator",
                    format_bytes(fullest->most_reserved).text);
    if (occupancy->counter && !occupancy->is_sampled)
        report_fact(report, "In all", "up to %s, by the counter %s",
                    format_bytes(whole_number(occupancy->counter_peak)).text, occupancy->counter);
    if (survey->shows_fullest && survey->count > 1)
        report_fact(report, "Others", "the lowest peak of %s devices is %s; see --by rank",
                    format_count(survey->count).text, format_bytes(survey->least_peak).text);
}

#define HOW_TO_RECORD                                                                              \
    "tare record --devices, profile_memory=True in PyTorch's profiler, nsys "                      \
    "--cuda-memory-usage=true and rocprofv3 "                                                      \
    "--memory-allocation-trace record them"

static void add_limits(const struct survey *survey, struct report *report)
{
    VECTOR_EACH (stretch, &survey->stretches) {
        if (stretch->occupancy.is_sampled)
            report_remark(report, REMARK_OMISSION,
                          "These are readings of the counter %s, which miss short peaks and name "
                          "no operators. Allocations do; " HOW_TO_RECORD ".",
                          stretch->occupancy.counter);
        if (stretch->occupancy.is_relative)
            report_remark(report, REMARK_OMISSION,
                          "Older blocks that the trace never frees are not counted.");
        if (stretch->occupancy.pairs_by_size)
            report_remark(report, REMARK_OMISSION,
                          "The trace has no addresses, so a free is taken to be of the latest "
                          "block of its size.");
    }
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    unsigned by = request->devices.by;
    if (by & BY_OPERATOR && by & BY_TIME)
        return error_usage("--by takes operator or time, and not both");
    AUTO(roster_free) struct roster roster = {0};
    AUTO(survey_free) struct survey survey = {.request = request, .roster = &roster};
    survey.shows_fullest = !(by & (BY_RANK | BY_DEVICE | BY_STEP));
    TRY(roster_load(snapshot, &request->devices, &roster));
    TRY(sql_prepare(snapshot->db, "SELECT value FROM string WHERE id = ?", &survey.string));
    TRY(occupancy_visit(snapshot, &roster, add_stretch, &survey));
    if (survey.stretches.count == 0)
        return error_new("the profile has no allocations on a device%s; " HOW_TO_RECORD,
                         request->devices.steps.count ? " in those steps" : "");

    vector_sort(&survey.stretches, fuller_first);
    const struct stretch *fullest = survey.stretches.items;
    add_facts(&survey, fullest, report);
    TRY(add_capacity(snapshot->db, fullest, report));
    report->table.unit = "ns";
    if (by & BY_TIME) {
        add_points(&survey, report);
    } else if (by & BY_OPERATOR ||
               (survey.shows_fullest && (request->wants_data || !fullest->occupancy.is_sampled))) {
        add_holders(&survey, report);
    } else {
        add_places(&survey, report);
    }
    add_limits(&survey, report);
    return NULL;
}

const struct analysis device_memory_analysis = {
    .name = "device-memory",
    .summary = "the memory of accelerators over time, and the operators that hold its peak",
    .settings = {"by", "limit", "rank", "device", "step"},
    .keys = {PLACE_KEYS, "operator", "time"},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
