/* The time of each kernel, collective and copy. */
#include "analysis/devices/kernel_names.h"
#include "analysis/devices/kernel_tally.h"
#include "analysis/views/registry.h"

#include <inttypes.h>
#include <math.h>

enum { USUAL_ROWS = 20, USUAL_ROWS_OF_PART = 5 };

static const char *const group_names[WORK_GROUPS] = {"kernel", "collective", "copy"};
static const char *const group_titles[WORK_GROUPS] = {"kernels", "collectives", "copies and fills"};

struct listing {
    const struct job *job;
    unsigned by;
    bool wants_data;
    struct table *table;
    /* Of the group that is being listed. */
    int64_t ns;
    const char *heading;
};

static void add_columns(const struct listing *listing)
{
    static const struct column figures[] = {
        {"percent", COLUMN_PERCENT, "share"},
        {"ns", COLUMN_WEIGHT, "time"},
        {"calls", COLUMN_COUNT, NULL},
        {"mean_ns", COLUMN_WEIGHT, "mean"},
        {"longest_ns", COLUMN_WEIGHT, "longest"},
    };
    static const struct column for_people[] = {
        {"heading", COLUMN_HEADING, NULL}, {"operator", COLUMN_NAME, NULL},
        {"marker", COLUMN_NAME, NULL},     {"type", COLUMN_NAME, NULL},
        {"name", COLUMN_NAME, NULL},       {"shapes", COLUMN_NAME, NULL},
    };
    static const char *const for_programs[] = {"shortest_ns", "stddev_ns", "bytes", "queue",
                                               "form",        "name",      "type",  "operator",
                                               "marker",      "shapes"};
    struct table *table = listing->table;
    table->unit = "ns";
    if (listing->wants_data)
        table_add_place_columns(table);
    table_add_columns(table, figures, COUNT_OF(figures));
    if (listing->wants_data)
        table_add_named_columns(table, for_programs, COUNT_OF(for_programs));
    else
        table_add_columns(table, for_people, COUNT_OF(for_people));
}

static void add_data(const struct listing *listing, const struct kernel_total *total)
{
    const struct kernel_key *key = &total->key;
    struct table *table = listing->table;
    table_integer(table, total->shortest);
    table_integer(table, llround(sqrt(total->squared_deviations / (double)total->calls)));
    table_number(table, total->bytes > 0 ? total->bytes : NO_NUMBER);
    table_number(table, key->queue);
    table_text(table, group_names[key->group]);
    const uint32_t names[] = {key->name, key->type, total->launcher, key->marker, key->shape};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        table_text(table, job_text(listing->job, names[i]));
}

/* An operator that launched nearly all of a row's time may stand for it. */
static char *launcher_text(const struct job *job, const struct kernel_total *total)
{
    enum { NEARLY_ALL_PERCENT = 95 };
    double percent = percent_of(total->launcher_ns, total->ns);
    const char *name = job_text(job, total->launcher);
    return *name && percent < NEARLY_ALL_PERCENT ? mem_printf("%s (%.0f%%)", name, percent)
                                                 : mem_strdup(name);
}

static void add_texts(const struct listing *listing, const struct kernel_total *total)
{
    const struct job *job = listing->job;
    const struct kernel_key *key = &total->key;
    char *texts[] = {launcher_text(job, total), shortened(job_text(job, key->marker)),
                     shortened(job_text(job, key->type)),
                     kernel_brief_name(job_text(job, key->name)),
                     shortened(job_text(job, key->shape))};
    table_text(listing->table, listing->heading);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        table_text(listing->table, texts[i]);
        free(texts[i]);
    }
}

static void add_row(const struct listing *listing, const struct kernel_total *total)
{
    struct table *table = listing->table;
    if (listing->wants_data)
        table_place(table, total->key.place);
    table_share(table, total->ns, listing->ns);
    table_integer(table, total->ns);
    table_integer(table, total->calls);
    table_integer(table, llround(total->mean));
    table_integer(table, total->longest);
    (listing->wants_data ? add_data : add_texts)(listing, total);
}

static char *heading_of(const struct listing *listing, const struct kernel_total *sum)
{
    const struct kernel_key *key = &sum->key;
    AUTO_FREE char *place = place_prefix(listing->by, key->place);
    AUTO_FREE char *queue =
        key->queue == NO_NUMBER
            ? mem_strdup("")
            : mem_printf(" of %s %" PRId64, listing->by & KERNELS_BY_QUEUE ? "queue" : "stream",
                         key->queue);
    AUTO_FREE char *bytes = key->group == GROUP_COPIES && sum->bytes > 0
                                ? mem_printf(", %s", format_bytes(sum->bytes).text)
                                : mem_strdup("");
    return mem_printf("%s%s%s: %s in %s call%s%s", place, group_titles[key->group], queue,
                      format_duration((double)sum->ns).text, format_count(sum->calls).text,
                      sum->calls == 1 ? "" : "s", bytes);
}

/* Returns how many rows it left out. */
static size_t add_group(struct listing *listing, const struct kernel_total *totals, size_t count,
                        size_t limit)
{
    struct kernel_total sum = {.key = totals->key};
    for (size_t i = 0; i < count; i++) {
        add_time(&sum.ns, totals[i].ns);
        add_time(&sum.bytes, totals[i].bytes);
        sum.calls += totals[i].calls;
    }
    AUTO_FREE char *heading = heading_of(listing, &sum);
    listing->heading = heading;
    listing->ns = sum.ns;
    size_t shown = LEAST(count, limit);
    for (size_t i = 0; i < shown; i++)
        add_row(listing, &totals[i]);
    listing->heading = NULL;
    return count - shown;
}

static void explain_gaps(const struct job *job, unsigned by, const kernel_totals *totals,
                         struct report *report)
{
    bool has_shapes = false, has_markers = false, has_types = false;
    VECTOR_EACH (total, totals) {
        const struct kernel_key *key = &total->key;
        has_shapes |= key->shape != NO_NAME && strcmp(job_text(job, key->shape), "N/A") != 0;
        has_markers |= key->marker != NO_NAME;
        has_types |= key->group == GROUP_KERNELS && strcmp(job_text(job, key->type), "N/A") != 0;
    }
    if (totals->count == 0) {
        report_remark(report, REMARK_OMISSION, "No kernel, collective or copy ran there.");
        return;
    }
    if ((by & KERNELS_BY_SHAPE) && !has_shapes)
        report_remark(report, REMARK_OMISSION, NO_SHAPES_REMARK);
    if ((by & KERNELS_BY_MARKER) && !has_markers)
        report_remark(report, REMARK_OMISSION, NO_MARKERS_REMARK);
    if ((by & KERNELS_BY_TYPE) && !has_types)
        report_remark(report, REMARK_OMISSION,
                      "The kernels have no types; Ascend records them from profiler level 1.");
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(job_free) struct job job = {0};
    AUTO_VECTOR kernel_totals totals = {0};
    unsigned by = request->devices.by | KERNELS_WITH_LAUNCHERS;
    if (!(by & (KERNELS_BY_TYPE | KERNELS_BY_MARKER)))
        by |= KERNELS_BY_NAME;
    TRY(job_open(snapshot, &request->devices, &job));
    TRY(kernels_tally(&job, by, &totals));
    job_describe(&job, report);

    struct listing listing = {&job, by, request->wants_data, &report->table, 0, NULL};
    bool is_split = by & (BY_RANK | BY_DEVICE | BY_STEP | KERNELS_BY_STREAM | KERNELS_BY_QUEUE);
    size_t left_out = 0;
    add_columns(&listing);
    for (size_t first = 0, end = 0; first < totals.count; first = end) {
        const struct kernel_total *group = &totals.items[first];
        while (end < totals.count && kernels_belong_together(group, &totals.items[end]))
            end++;
        bool is_part = is_split || group->key.group != GROUP_KERNELS;
        left_out += add_group(&listing, group, end - first,
                              rows_to_show(request, is_part ? USUAL_ROWS_OF_PART : USUAL_ROWS));
    }
    report_left_out(report, left_out);
    explain_gaps(&job, by, &totals, report);
    return NULL;
}

const struct analysis kernels_analysis = {
    .name = "kernels",
    .summary = "an accelerator's time in each kernel, collective and copy",
    .settings = {"by", "limit", "rank", "device", "step"},
    .keys = {KERNEL_KEYS},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
