#include "analysis/timeline/totals.h"

#include "analysis/resources.h"
#include "analysis/timeline/tile.h"
#include "base/quantity.h"

enum { MOST_SPANS = 2 * 1000 * 1000 };

static const struct column columns[] = {
    {"ns", COLUMN_WEIGHT, "time"},      {"count", COLUMN_COUNT, "slices"},
    {"mean_ns", COLUMN_WEIGHT, "mean"}, {"longest_ns", COLUMN_WEIGHT, "longest"},
    {"longest_id", COLUMN_DATA, NULL},  {"name", COLUMN_NAME, NULL},
    {"kind", COLUMN_PLAIN, "track"},
};

struct total {
    uint32_t kind, name;
    int64_t count, ns, longest_ns, longest_id;
};

struct summing {
    const struct totals_request *request;
    struct interner kinds;
    uint32_t kind; /* of the lane that is being read */
    struct map places;
    VECTOR(struct total) totals;
    size_t spans;
};

static void summing_free(struct summing *summing)
{
    interner_free(&summing->kinds);
    map_free(&summing->places);
    vector_free(&summing->totals);
}

static struct total *total_of(struct summing *summing, uint32_t name)
{
    bool is_new;
    union map_value *place = map_insert(&summing->places, map_pair(summing->kind, name), &is_new);
    if (is_new) {
        place->number = (int64_t)summing->totals.count;
        vector_push(&summing->totals, {.kind = summing->kind, .name = name, .longest_ns = -1});
    }
    return &summing->totals.items[place->number];
}

static struct error *add_spans(void *context, const zoom_items *spans)
{
    struct summing *summing = context;
    summing->spans += spans->count;
    if (summing->spans > MOST_SPANS)
        return error_new("the range has over %s slices; select a shorter one to see their sums",
                         format_count(MOST_SPANS).text);
    VECTOR_EACH (span, spans) {
        int64_t ns =
            LEAST(span->end, summing->request->to) - GREATEST(span->start, summing->request->from);
        struct total *total = total_of(summing, span->name);
        total->count++;
        total->ns = saturated_sum(total->ns, ns);
        if (ns > total->longest_ns) {
            total->longest_ns = ns;
            total->longest_id = span->id;
        }
    }
    return NULL;
}

static struct error *add_lanes(struct timeline *timeline, struct summing *summing)
{
    const struct zoom_query query = {summing->request->from, summing->request->to,
                                     .visit = add_spans, .context = summing};
    AUTO_FINALIZE sqlite3_stmt *lane = NULL;
    struct error *error;
    TRY(sql_prepare(timeline->snapshot->db, analysis_timeline_lanes_sql, &lane));
    sqlite3_bind_text(lane, 1, summing->request->kind, -1, SQLITE_STATIC);
    while (sql_next_row(lane, &error)) {
        struct track_id track = {TRACK_OF_SPANS, .owner = (uint32_t)sqlite3_column_int64(lane, 0)};
        const char *kind = sql_column_text(lane, 1);
        summing->kind = intern_text(&summing->kinds, kind ? kind : "", NULL);
        TRY(zoom_visit(&timeline->zoom, track_series(timeline, track), &query));
    }
    return error;
}

static int greater_first(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->longest_id, b->longest_id);
}

static struct error *add_row(struct timeline *timeline, const struct summing *summing,
                             const struct total *total, struct table *table)
{
    AUTO_FREE char *name = NULL;
    TRY(timeline_name(timeline, (struct track_id){.letter = TRACK_OF_SPANS}, total->name, &name));
    table_integer(table, total->ns);
    table_integer(table, total->count);
    table_integer(table, total->ns / total->count);
    table_integer(table, total->longest_ns);
    table_integer(table, total->longest_id);
    table_text(table, name);
    table_text(table, interned_text(&summing->kinds, total->kind));
    return NULL;
}

struct error *timeline_totals(struct timeline *timeline, const struct totals_request *request,
                              struct report *report)
{
    AUTO(summing_free) struct summing summing = {.request = request};
    TRY(add_lanes(timeline, &summing));
    vector_sort(&summing.totals, greater_first);
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    report->table.unit = "ns";
    size_t shown = LEAST(summing.totals.count, request->limit);
    for (size_t i = 0; i < shown; i++)
        TRY(add_row(timeline, &summing, &summing.totals.items[i], &report->table));
    if (shown < summing.totals.count)
        report_remark(report, REMARK_OMISSION, "These are the greatest of %s names.",
                      format_count((int64_t)summing.totals.count).text);
    return NULL;
}
