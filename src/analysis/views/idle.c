/* Why the devices were idle, and what their hosts were doing meanwhile. */
#include "analysis/devices/idle_tally.h"
#include "analysis/devices/shares.h"
#include "analysis/views/idle_gaps.h"
#include "analysis/views/registry.h"

/* Of each cause, and of any but the largest. */
enum { USUAL_ROWS = 10, USUAL_LESSER_ROWS = 3 };

struct listing {
    const struct job *job;
    const struct hosts *hosts;
    unsigned by;
    bool has_headings;
    struct table *table;
};

static void add_columns(const struct listing *listing)
{
    static const struct column columns[] = {
        {"percent", COLUMN_PERCENT, "share"}, {"ns", COLUMN_WEIGHT, "idle"},
        {"gaps", COLUMN_COUNT, NULL},         {"longest_ns", COLUMN_WEIGHT, "longest"},
        {"during", COLUMN_NAME, NULL},        {"marker", COLUMN_DATA, NULL},
        {"function", COLUMN_DATA, NULL},      {"operator", COLUMN_DATA, NULL},
        {"call", COLUMN_DATA, NULL},          {"awaited", COLUMN_DATA, NULL},
    };
    struct table *table = listing->table;
    table->unit = "ns";
    if (!listing->has_headings)
        table_add_place_columns(table);
    vector_push(&table->columns,
                {"cause", listing->has_headings ? COLUMN_HEADING : COLUMN_PLAIN, NULL});
    table_add_columns(table, columns, COUNT_OF(columns));
}

static char *during_text(const struct listing *listing, struct idle_reason reason)
{
    if (listing->by & IDLE_BY_HOST)
        return idle_reason_text(listing->job, listing->hosts, reason);
    if ((listing->by & IDLE_BY_MARKER) && reason.doing == DOING_NOTHING)
        return mem_strdup("[no marker]");
    return doing_text(listing->job, hosts_doing(listing->hosts, reason.doing));
}

static void add_row(const struct listing *listing, const struct idle_total *total)
{
    struct table *table = listing->table;
    const char *cause = idle_cause_names[total->reason.cause];
    if (listing->has_headings) {
        AUTO_FREE char *place = place_prefix(listing->by, total->place);
        AUTO_FREE char *heading =
            mem_printf("%s%s: %s (%s)", place, cause, format_duration((double)total->cause_ns).text,
                       format_percent(percent_of(total->cause_ns, total->place_ns)).text);
        table_text(table, heading);
    } else {
        table_place(table, total->place);
        table_text(table, cause);
    }
    table_share(table, total->ns, total->place_ns);
    table_integer(table, total->ns);
    table_integer(table, total->gaps);
    table_integer(table, total->longest);
    AUTO_FREE char *during = during_text(listing, total->reason);
    table_text(table, during);
    struct doing doing = hosts_doing(listing->hosts, total->reason.doing);
    const uint32_t names[] = {doing.marker, doing.function, doing.operator_name, doing.call,
                              total->reason.awaited};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        table_text(table, job_text(listing->job, names[i]));
}

static void add_rows(const struct listing *listing, const idle_totals *totals,
                     const struct request *request, struct report *report)
{
    size_t room = 0, left_out = 0;
    add_columns(listing);
    VECTOR_EACH (total, totals) {
        bool starts_place =
            total == totals->items || place_compare(&total[-1].place, &total->place);
        if (starts_place || total[-1].reason.cause != total->reason.cause)
            room = rows_to_show(request, starts_place ? USUAL_ROWS : USUAL_LESSER_ROWS);
        if (room == 0) {
            left_out++;
            continue;
        }
        add_row(listing, total);
        room--;
    }
    report_left_out(report, left_out);
}

static void explain_blind_spots(const struct hosts *hosts, const idle_totals *totals,
                                struct report *report)
{
    enum { NOTABLE_PERCENT = 20 };
    int64_t all = 0, untraced = 0;
    VECTOR_EACH (total, totals) {
        struct doing doing = hosts_doing(hosts, total->reason.doing);
        add_time(&all, total->ns);
        if (total->reason.cause == IDLE_HOST_LATE && !doing.operator_name && !doing.call)
            add_time(&untraced, total->ns);
    }
    if (!hosts->has_calls || hosts->has_python || percent_of(untraced, all) < NOTABLE_PERCENT)
        return;
    if (!hosts->has_samples)
        report_remark(report, REMARK_FOOTNOTE,
                      "To see the code between operators and calls, add markers, or record with "
                      "PyTorch's with_stack=True or with tare record --devices.");
    else if (!hosts->has_waits)
        report_remark(report, REMARK_OMISSION,
                      "To see where the host waited, record with --off-cpu too.");
    if (hosts->has_samples && !hosts->wants_whole_stacks)
        report_remark(
            report, REMARK_FOOTNOTE,
            "Functions between calls are from samples; --by stack shows their whole stacks.");
}

static struct error *add_whole(struct job *job, struct report *report)
{
    AUTO_VECTOR share_list list = {0};
    TRY(shares_measure(job, 0, &list));
    VECTOR_EACH (all, &list)
        report_fact(report, "Idle", "%s of %s (%s)%s",
                    format_duration((double)all->ns[SHARE_IDLE]).text,
                    format_duration((double)all->ns[SHARE_WIDE]).text,
                    format_percent(percent_of(all->ns[SHARE_IDLE], all->ns[SHARE_WIDE])).text,
                    roster_working(&job->roster) > 1 ? ", summed over the devices" : "");
    return NULL;
}

static struct error *add_sums(struct job *job, struct hosts *hosts, const struct request *request,
                              struct report *report)
{
    AUTO_VECTOR idle_totals totals = {0};
    unsigned by = request->devices.by ? request->devices.by : IDLE_BY_HOST;
    by |= by & IDLE_BY_STACK ? IDLE_BY_HOST : 0;
    bool has_headings = !request->wants_data && (by & (IDLE_BY_HOST | IDLE_BY_MARKER));
    TRY(idle_tally(job, hosts, by, &totals));
    add_rows(&(struct listing){job, hosts, by, has_headings, &report->table}, &totals, request,
             report);
    if (by & IDLE_BY_HOST)
        explain_blind_spots(hosts, &totals, report);
    return NULL;
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(job_free) struct job job = {0};
    AUTO(hosts_free) struct hosts hosts = {0};
    if (request->lists_gaps && request->devices.by)
        return error_usage("--gaps lists each gap, so --by does not apply");
    TRY(job_open(snapshot, &request->devices, &job));
    job_describe(&job, report);
    TRY(add_whole(&job, report));
    TRY((request->lists_gaps ? idle_list_gaps : add_sums)(&job, &hosts, request, report));
    if (!hosts.has_calls)
        report_remark(report, REMARK_OMISSION, NO_HOST_REMARK);
    return NULL;
}

const struct analysis idle_analysis = {
    .name = "idle",
    .summary = "why an accelerator was idle, and what its host was doing",
    .settings = {"by", "limit", "rank", "device", "step", "gaps"},
    .keys = {IDLE_KEYS},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
