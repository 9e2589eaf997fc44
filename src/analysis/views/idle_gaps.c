#include "analysis/views/idle_gaps.h"

#include "analysis/devices/kernel_names.h"

enum { USUAL_ROWS = 20 };

struct kept_gap {
    struct gap gap; /* without its parts */
    int64_t ns[IDLE_CAUSES];
    struct idle_part largest; /* of the largest cause */
};

struct longest_gaps {
    VECTOR(struct kept_gap) gaps;
    size_t limit, seen;
};

static void longest_gaps_free(struct longest_gaps *longest)
{
    vector_free(&longest->gaps);
}

static int longer_first(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    int order = COMPARE(b->end - b->start, a->end - a->start);
    return order ? order : COMPARE(a->next_span_id, b->next_span_id);
}

static void drop_shorter(struct longest_gaps *longest)
{
    vector_sort(&longest->gaps, longer_first);
    longest->gaps.count = LEAST(longest->gaps.count, longest->limit);
}

static void keep_gap(void *context, const struct gap *gap)
{
    struct longest_gaps *longest = context;
    struct kept_gap kept = {.gap = *gap};
    const struct idle_part *end = gap->parts + gap->part_count;
    uint32_t cause = gap->parts->reason.cause;
    for (const struct idle_part *part = gap->parts; part < end; part++) {
        kept.ns[part->reason.cause] += part->ns;
        cause = kept.ns[part->reason.cause] > kept.ns[cause] ? part->reason.cause : cause;
    }
    for (const struct idle_part *part = gap->parts; part < end; part++) {
        if (part->reason.cause == cause && part->ns > kept.largest.ns)
            kept.largest = *part;
    }
    kept.gap.parts = NULL;
    vector_push(&longest->gaps, kept);
    longest->seen++;
    if (longest->gaps.count / 2 > longest->limit)
        drop_shorter(longest);
}

static void add_columns(struct table *table)
{
    static const struct column columns[] = {
        {"offset_ns", COLUMN_WEIGHT, "at"},        {"ns", COLUMN_WEIGHT, "gap"},
        {"cause", COLUMN_PLAIN, "main cause"},     {"during", COLUMN_NAME, "mostly during"},
        {"next_task", COLUMN_NAME, "next task"},   {"ts", COLUMN_DATA, NULL},
        {"next_span_id", COLUMN_DATA, NULL},       {"host_late_ns", COLUMN_DATA, NULL},
        {"synchronisation_ns", COLUMN_DATA, NULL}, {"launch_latency_ns", COLUMN_DATA, NULL},
        {"dependency_ns", COLUMN_DATA, NULL},      {"unknown_ns", COLUMN_DATA, NULL},
    };
    table->unit = "ns";
    table_add_place_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
}

static struct error *read_starts(const struct job *job, int64_t *starts)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(job->snapshot->db, "SELECT start_ts, 0 FROM source ORDER BY id", &row));
    for (size_t id = 0; sql_next_row(row, &error) && id < job->roster.sources.count; id++) {
        int64_t end;
        column_stretch(row, 0, &starts[id], &end);
    }
    return error;
}

struct error *idle_list_gaps(struct job *job, struct hosts *hosts, const struct request *request,
                             struct report *report)
{
    AUTO(longest_gaps_free)
    struct longest_gaps longest = {.limit = rows_to_show(request, USUAL_ROWS)};
    AUTO_FREE int64_t *starts = mem_alloc(job->roster.sources.count, sizeof *starts);
    struct table *table = &report->table;
    TRY(read_starts(job, starts));
    TRY(gaps_visit(job, hosts, true, keep_gap, &longest));
    drop_shorter(&longest);
    add_columns(table);
    VECTOR_EACH (kept, &longest.gaps) {
        const struct gap *gap = &kept->gap;
        const char *next = job_text(job, gap->next_name);
        AUTO_FREE char *during = idle_reason_text(job, hosts, kept->largest.reason);
        AUTO_FREE char *brief = request->wants_data ? NULL : kernel_brief_name(next);
        table_place(table, (struct place){gap->device->rank, gap->device->number, gap->step});
        table_integer(table, gap->start - starts[gap->device->source]);
        table_integer(table, gap->end - gap->start);
        table_text(table, idle_cause_names[kept->largest.reason.cause]);
        table_text(table, during);
        table_text(table, brief ? brief : next);
        table_integer(table, gap->start);
        table_integer(table, gap->next_span_id);
        for (enum idle_cause cause = 0; cause < IDLE_CAUSES; cause++)
            table_integer(table, kept->ns[cause]);
    }
    report_left_out(report, longest.seen - longest.gaps.count);
    return NULL;
}
