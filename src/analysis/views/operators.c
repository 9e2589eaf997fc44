/* A framework's operators, with their time on the host and that of the work they launched. */
#include "analysis/devices/kernel_names.h"
#include "analysis/devices/operator_tally.h"
#include "analysis/views/registry.h"

enum { USUAL_ROWS = 20, USUAL_ROWS_OF_PART = 5 };

struct listing {
    const struct job *job;
    unsigned by;
    bool wants_data;
    struct table *table;
};

static void add_columns(const struct listing *listing)
{
    static const struct column columns[] = {
        {"percent", COLUMN_PERCENT, "share"},
        {"device_self_ns", COLUMN_WEIGHT, "device"},
        {"device_total_ns", COLUMN_WEIGHT, "total"},
        {"host_self_ns", COLUMN_WEIGHT, "host"},
        {"host_total_ns", COLUMN_WEIGHT, "total"},
        {"calls", COLUMN_COUNT, NULL},
        {"tasks", COLUMN_COUNT, NULL},
        {"name", COLUMN_NAME, "operator"},
        {"marker", COLUMN_NAME, NULL},
        {"types", COLUMN_NAME, NULL},
        {"shapes", COLUMN_NAME, NULL},
        {"line", COLUMN_NAME, NULL},
        {"stack", COLUMN_NAME, NULL},
    };
    struct table *table = listing->table;
    table->unit = "ns";
    if (listing->wants_data)
        table_add_place_columns(table);
    else
        vector_push(&table->columns, {"heading", COLUMN_HEADING, NULL});
    table_add_columns(table, columns, COUNT_OF(columns));
}

static char *brief_list(const char *list)
{
    AUTO_FREE char *bare = mem_alloc(strlen(list) + 1, 1);
    for (char *end = bare; *list; list++) {
        if (*list != '"')
            *end++ = *list;
    }
    return shortened(bare);
}

/* What its share is of. */
static int64_t own_time(const struct listing *listing, const struct operator_total *total)
{
    return listing->job->is_on_host ? total->host_self : total->device_self;
}

static void add_row(const struct listing *listing, const struct operator_total *total,
                    int64_t whole)
{
    const struct operator_key *key = &total->key;
    struct table *table = listing->table;
    bool is_whole = key->name != NO_NAME && !(listing->by & OPERATORS_BY_ORIGIN);
    bool has_device = !listing->job->is_on_host;
    /* People need the room for the inputs. */
    bool has_totals = is_whole && (listing->wants_data ||
                                   !(listing->by & (OPERATORS_BY_SHAPE | OPERATORS_BY_TYPE)));
    if (listing->wants_data) {
        table_place(table, key->place);
    } else {
        AUTO_FREE char *place = place_prefix(listing->by, key->place);
        AUTO_FREE char *heading =
            mem_printf("%s%s of work on the %s", place, format_duration((double)whole).text,
                       has_device ? "device" : "host");
        table_text(table, heading);
    }
    table_share(table, own_time(listing, total), whole);
    table_number(table, has_device ? total->device_self : NO_NUMBER);
    table_number(table, has_device && has_totals ? total->device_total : NO_NUMBER);
    table_number(table, is_whole ? total->host_self : NO_NUMBER);
    table_number(table, has_totals ? total->host_total : NO_NUMBER);
    table_number(table, key->name != NO_NAME ? total->calls : NO_NUMBER);
    table_number(table, has_device ? total->tasks : NO_NUMBER);
    table_text(table, key->name != NO_NAME ? job_text(listing->job, key->name) : NO_OPERATOR_NAME);
    const uint32_t names[] = {key->marker, key->types, key->shapes};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = job_text(listing->job, names[i]);
        AUTO_FREE char *brief = listing->wants_data ? NULL : brief_list(text);
        table_text(table, brief ? brief : text);
    }
    table_text(table, job_text(listing->job, key->line));
    table_text(table, job_text(listing->job, key->stack));
}

static int by_name(const void *left, const void *right, void *job)
{
    const struct operator_total *a = left, *b = right;
    int order = strcmp(job_text(job, a->key.name), job_text(job, b->key.name));
    return order ? order : memcmp(&a->key, &b->key, sizeof a->key);
}

static int by_total(const void *left, const void *right, void *job)
{
    const struct operator_total *a = left, *b = right;
    int order = COMPARE(b->device_total, a->device_total);
    order = order ? order : COMPARE(b->host_total, a->host_total);
    return order ? order : by_name(left, right, job);
}

static int by_host(const void *left, const void *right, void *job)
{
    const struct operator_total *a = left, *b = right;
    int order = COMPARE(b->host_self, a->host_self);
    return order ? order : by_name(left, right, job);
}

/* Returns how many rows it left out. */
static size_t add_place(const struct listing *listing, struct operator_total *totals, size_t count,
                        const struct request *request)
{
    static int (*const orders[])(const void *, const void *, void *) = {
        [TOP_SORT_TOTAL] = by_total, [TOP_SORT_NAME] = by_name, [TOP_SORT_HOST] = by_host};
    if (orders[request->sort])
        qsort_r(totals, count, sizeof *totals, orders[request->sort], (void *)listing->job);
    int64_t whole = 0;
    for (size_t i = 0; i < count; i++)
        add_time(&whole, own_time(listing, &totals[i]));
    bool is_part = listing->by & (BY_RANK | BY_DEVICE | BY_STEP);
    size_t shown = LEAST(count, rows_to_show(request, is_part ? USUAL_ROWS_OF_PART : USUAL_ROWS));
    for (size_t i = 0; i < shown; i++)
        add_row(listing, &totals[i], whole);
    return count - shown;
}

static void explain_gaps(unsigned by, const operator_totals *totals, struct report *report)
{
    struct operator_key any = {0};
    VECTOR_EACH (total, totals) {
        any.name |= total->key.name;
        any.shapes |= total->key.shapes | total->key.types;
        any.marker |= total->key.marker;
        any.stack |= total->key.stack | total->key.line;
    }
    if (!any.name)
        report_remark(
            report, REMARK_OMISSION,
            "The trace has no operators there; PyTorch records them with "
            "ProfilerActivity.CPU, or for tare record, Nsight Systems and ROCm with emit_nvtx(). "
            "In other programs, NVTX or ROCTx ranges around the launches serve, with --by marker.");
    else if ((by & (OPERATORS_BY_SHAPE | OPERATORS_BY_TYPE)) && !any.shapes)
        report_remark(report, REMARK_OMISSION, NO_SHAPES_REMARK);
    if ((by & OPERATORS_BY_MARKER) && !any.marker)
        report_remark(report, REMARK_OMISSION, NO_MARKERS_REMARK);
    if ((by & (OPERATORS_BY_LINE | OPERATORS_BY_STACK)) && !any.stack)
        report_remark(report, REMARK_OMISSION,
                      "The trace has no Python stacks; PyTorch records them with with_stack=True.");
    if (any.name && !(by & (OPERATORS_BY_ORIGIN | OPERATORS_BY_SHAPE | OPERATORS_BY_TYPE)))
        report_remark(report, REMARK_FOOTNOTE,
                      "Device and host are an operator's own time; each total adds the operators "
                      "inside it.");
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(job_free) struct job job = {0};
    AUTO_VECTOR operator_totals totals = {0};
    struct listing listing = {&job, request->devices.by, request->wants_data, &report->table};
    TRY(job_open_for_operators(snapshot, &request->devices, &job));
    if (job.is_on_host && (listing.by & OPERATORS_BY_ORIGIN))
        return error_new("markers, lines and stacks split a device's time, and the profile has no "
                         "work on an accelerator");
    TRY(operators_tally(&job, listing.by, &totals));
    job_describe(&job, report);
    if (job.is_on_host)
        report_fact(report, "Trace", "operators on the host, and no work on an accelerator");
    add_columns(&listing);
    size_t left_out = 0;
    for (size_t first = 0, end = 0; first < totals.count; first = end) {
        struct operator_total *group = &totals.items[first];
        while (end < totals.count &&
               !place_compare(&group->key.place, &totals.items[end].key.place))
            end++;
        left_out += add_place(&listing, group, end - first, request);
    }
    report_left_out(report, left_out);
    explain_gaps(listing.by, &totals, report);
    return NULL;
}

const struct analysis operators_analysis = {
    .name = "operators",
    .summary = "an accelerator's time by the operator, shapes or Python stack that launched it",
    .settings = {"by", "sort", "limit", "rank", "device", "step"},
    .keys = {OPERATOR_KEYS},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
