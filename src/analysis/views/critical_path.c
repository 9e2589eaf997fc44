/* The chain of host work, tasks and collectives that a job's steps had to wait for. */
#include "analysis/devices/job.h"
#include "analysis/devices/kernel_names.h"
#include "analysis/devices/replayed.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"

enum { USUAL_ROWS = 20 };

struct part {
    uint32_t rank, kind, name;
};

struct part_total {
    struct part part;
    int64_t ns, count;
};

typedef VECTOR(struct part_total) part_totals;

static void add_part_cells(const struct job_graph *graph, struct part part, bool wants_data,
                           struct table *table)
{
    int64_t rank = graph->ranks.items[part.rank].number;
    table_number(table, rank);
    table_text(table, activity_kind_names[part.kind]);
    const char *name = part.name == NO_ID ? NO_OPERATOR_NAME : job_graph_name(graph, part.name);
    AUTO_FREE char *brief =
        wants_data || part.kind <= ACTIVITY_RUNTIME ? NULL : kernel_brief_name(name);
    table_text(table, brief ? brief : name);
}

static struct part part_of(const struct job_graph *graph, const struct segment *segment)
{
    const struct activity *activity = edge_activity(graph, segment->edge);
    return (struct part){segment->rank, activity->kind, activity->name};
}

static int longer_first(const void *left, const void *right)
{
    const struct part_total *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : memcmp(&a->part, &b->part, sizeof a->part);
}

/* With `by_kind`, all ranks and names of a kind are one part. */
static part_totals sum_parts(const struct job_graph *graph, const segment_list *path, bool by_kind)
{
    AUTO(interner_free) struct interner places = {0};
    part_totals totals = {0};
    VECTOR_EACH (segment, path) {
        struct part part = part_of(graph, segment);
        if (by_kind)
            part = (struct part){.kind = part.kind};
        uint32_t place = intern_bytes(&places, &part, sizeof part, NULL);
        vector_resize(&totals, places.keys.count);
        totals.items[place].part = part;
        totals.items[place].ns += segment->dur;
        totals.items[place].count++;
    }
    vector_sort(&totals, longer_first);
    return totals;
}

static void add_sums(const struct job_graph *graph, const part_totals *totals, int64_t whole,
                     size_t shown, bool wants_data, struct table *table)
{
    static const struct column columns[] = {
        {"percent", COLUMN_PERCENT, "share"}, {"ns", COLUMN_WEIGHT, "time"},
        {"segments", COLUMN_COUNT, NULL},     {"rank", COLUMN_PLAIN, NULL},
        {"kind", COLUMN_PLAIN, NULL},         {"name", COLUMN_NAME, NULL},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < LEAST(shown, totals->count); i++) {
        const struct part_total *total = &totals->items[i];
        table_share(table, total->ns, whole);
        table_integer(table, total->ns);
        table_integer(table, total->count);
        add_part_cells(graph, total->part, wants_data, table);
    }
}

static void add_segments(const struct job_graph *graph, const segment_list *path, size_t shown,
                         bool wants_data, struct table *table)
{
    static const struct column columns[] = {
        {"offset_ns", COLUMN_WEIGHT, "at"}, {"ns", COLUMN_WEIGHT, "time"},
        {"rank", COLUMN_PLAIN, NULL},       {"kind", COLUMN_PLAIN, NULL},
        {"name", COLUMN_NAME, NULL},        {"aligned_ts", COLUMN_DATA, NULL},
        {"span_id", COLUMN_DATA, NULL},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < shown; i++) {
        const struct segment *segment = &path->items[i];
        table_integer(table, segment->ts - path->items[0].ts);
        table_integer(table, segment->dur);
        add_part_cells(graph, part_of(graph, segment), wants_data, table);
        table_integer(table, graph->origin + segment->ts);
        table_number(table, segment->edge->span_id);
    }
}

static int64_t add_kinds(const struct job_graph *graph, const segment_list *path,
                         struct report *report)
{
    AUTO_VECTOR part_totals kinds = sum_parts(graph, path, true);
    int64_t whole = 0;
    VECTOR_EACH (kind, &kinds)
        whole += kind->ns;
    AUTO_FREE char *text = mem_strdup(format_duration((double)whole).text);
    VECTOR_EACH (kind, &kinds) {
        double percent = percent_of(kind->ns, whole);
        if (percent < 1)
            break;
        AUTO_FREE char *before = text;
        text = mem_printf("%s%s %s %s", before, kind == kinds.items ? ":" : ",",
                          activity_kind_names[kind->part.kind], format_percent(percent).text);
    }
    report_fact(report, "Critical path", "%s", text);
    return whole;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(job_graph_free) struct job_graph graph = {0};
    struct job_outcome outcome;
    TRY(replayed_load(snapshot, request, report, &graph, &outcome));
    AUTO_VECTOR segment_list path = job_critical_path(&graph, outcome);
    AUTO_VECTOR part_totals totals = sum_parts(&graph, &path, false);
    int64_t whole = add_kinds(&graph, &path, report);

    size_t count = request->in_order ? path.count : totals.count;
    size_t shown = limit_rows(request, USUAL_ROWS, count, report);
    report->table.unit = "ns";
    if (request->in_order)
        add_segments(&graph, &path, shown, request->wants_data, &report->table);
    else
        add_sums(&graph, &totals, whole, shown, request->wants_data, &report->table);

    int64_t unseen = path.count ? path.items[0].ts - graph.ranks.items[outcome.rank].start : 0;
    if (unseen > whole / 100)
        report_remark(report, REMARK_OMISSION,
                      "The path starts %s late: the trace does not tell what led to its start.",
                      format_duration((double)unseen).text);
    report_remark(
        report, REMARK_FOOTNOTE,
        "A part's share is the most that it can gain; tare report what-if gives the gain.");
    return NULL;
}

const struct analysis critical_path_analysis = {
    .name = "critical-path",
    .summary = "what an accelerated job's steps waited for, across threads, streams and ranks",
    .settings = {"limit", "rank", "step", "in-order"},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
