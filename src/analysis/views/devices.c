/* One screen on an accelerated job: its largest loss, where all time went, and what to run next. */
#include "analysis/devices/idle_tally.h"
#include "analysis/devices/kernel_names.h"
#include "analysis/devices/kernel_tally.h"
#include "analysis/devices/shares.h"
#include "analysis/devices/stragglers.h"
#include "analysis/views/registry.h"

#include <inttypes.h>
#include <math.h>

enum { KERNELS_SHOWN = 5, NOTABLE_PERCENT = 5, MOST_PERCENT = 60, MOST_COMMANDS = 4 };
#define LEAST_SHOWN_PERCENT 0.05

enum { PART_COMPUTING, PART_EXPOSED, PART_COPIES, PART_IDLE, PARTS = PART_IDLE + IDLE_CAUSES };

/* The parts add up to the time of the chosen devices. */
struct part {
    int kind;
    int64_t ns;
    char *largest; /* what there is most of in it, or NULL */
    double largest_percent;
};

struct overview {
    struct job job;
    struct hosts hosts;
    struct stragglers stragglers;
    kernel_totals kernels;
    struct part parts[PARTS];
    int64_t whole, communication_ns;
    double divisor; /* turns a sum into that of one device, and of one step if there are any */
    bool has_steps;
};

static const struct {
    const char *name, *loss, *command;
} part_kinds[PARTS] = {
    {"computing", NULL, "report kernels"},
    {"exposed communication", "communication that no computing hides", "report communication"},
    {"copies and other tasks", "copies and the like that no computing hides", "report kernels"},
    [PART_IDLE + IDLE_HOST_LATE] = {"idle: host late", "waiting for the host", "report idle"},
    [PART_IDLE + IDLE_SYNCHRONISATION] = {"idle: synchronisation",
                                          "gaps after the host synchronises", "report idle"},
    [PART_IDLE + IDLE_LAUNCH] = {"idle: launch latency", "launching tasks", "report idle"},
    [PART_IDLE + IDLE_DEPENDENCY] = {"idle: dependency",
                                     "gaps in which a launched task waits for other work",
                                     "report idle"},
    [PART_IDLE + IDLE_UNKNOWN] = {"idle: unknown", "gaps whose cause the trace does not tell",
                                  "report idle --gaps"},
};

static void overview_free(struct overview *overview)
{
    for (int i = 0; i < PARTS; i++)
        free(overview->parts[i].largest);
    vector_free(&overview->kernels);
    stragglers_free(&overview->stragglers);
    hosts_free(&overview->hosts);
    job_free(&overview->job);
}

static struct error *measure_busy_time(struct overview *overview)
{
    AUTO_VECTOR share_list list = {0};
    TRY(shares_measure(&overview->job, 0, &list));
    if (list.count == 0)
        return error_new("no work was launched in those steps");
    const int64_t *ns = list.items->ns;
    overview->whole = ns[SHARE_WIDE];
    overview->communication_ns = ns[BAND_COMMUNICATION];
    overview->parts[PART_COMPUTING].ns = ns[BAND_COMPUTING];
    overview->parts[PART_EXPOSED].ns = ns[BAND_EXPOSED];
    overview->parts[PART_COPIES].ns = GREATEST(shares_free_wide(list.items) - ns[SHARE_IDLE], 0);
    return NULL;
}

/* Of one cause's totals, the largest first. Where it is spread thin, its marker may tell more. */
static void describe_idle_part(struct overview *overview, const struct idle_total *totals,
                               size_t count)
{
    AUTO(map_free) struct map by_marker = {0};
    struct idle_reason reason = totals->reason;
    int64_t ns = totals->ns;
    bool is_spread = percent_of(ns, totals->cause_ns) < MOST_PERCENT;
    for (size_t i = 0; is_spread && i < count; i++) {
        struct doing doing = hosts_doing(&overview->hosts, totals[i].reason.doing);
        uint32_t marker = doing.marker != NO_NAME ? doing.marker : doing.operator_name;
        int64_t *sum = &map_insert(&by_marker, marker, NULL)->number;
        add_time(sum, totals[i].ns);
        if (marker != NO_NAME && *sum > ns) {
            ns = *sum;
            reason.doing = hosts_number(&overview->hosts, (struct doing){.marker = marker});
        }
    }
    AUTO_FREE char *text = idle_reason_text(&overview->job, &overview->hosts, reason);
    overview->parts[PART_IDLE + reason.cause] =
        (struct part){.ns = totals->cause_ns,
                      .largest = shortened(text),
                      .largest_percent = percent_of(ns, totals->cause_ns)};
}

static struct error *measure_idle_time(struct overview *overview)
{
    AUTO_VECTOR idle_totals totals = {0};
    TRY(idle_tally(&overview->job, &overview->hosts, IDLE_BY_HOST, &totals));
    for (size_t first = 0, end = 0; first < totals.count; first = end) {
        const struct idle_total *group = &totals.items[first];
        while (end < totals.count && totals.items[end].reason.cause == group->reason.cause)
            end++;
        describe_idle_part(overview, group, end - first);
    }
    return NULL;
}

static int longer_first(const void *left, const void *right)
{
    const struct kernel_total *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : memcmp(&a->key, &b->key, sizeof a->key);
}

static int larger_first(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->kind, b->kind);
}

static struct error *measure(struct overview *overview)
{
    struct job *job = &overview->job;
    TRY(measure_busy_time(overview));
    TRY(measure_idle_time(overview));
    TRY(kernels_tally(job, KERNELS_BY_NAME, &overview->kernels));
    TRY(stragglers_find(job->snapshot, &job->roster, &overview->stragglers));
    vector_sort(&overview->kernels, longer_first);
    for (int i = 0; i < PARTS; i++)
        overview->parts[i].kind = i;
    qsort(overview->parts, PARTS, sizeof *overview->parts, larger_first);
    int64_t steps;
    TRY(tasks_count_steps(job, &steps));
    overview->has_steps = steps > 0;
    overview->divisor = (double)(steps > 0 ? steps : roster_working(&job->roster));
    return NULL;
}

static double slow_rank_percent(const struct stragglers *stragglers)
{
    return stragglers->slow && stragglers->time_ns > 0
               ? 100 * stragglers->lost_ns / stragglers->time_ns
               : 0;
}

/* Its subject is the command that tells more. */
static struct remark finding_of(const char *label, const char *command)
{
    return (struct remark){
        .kind = REMARK_FACT, .label = label, .topic = "loss", .subject = command};
}

static void tell_slow_rank(const struct stragglers *stragglers, const char *label,
                           struct report *report)
{
    report_finding(report, finding_of(label, "report ranks"),
                   "%s of the time goes to waiting for %s",
                   format_percent(slow_rank_percent(stragglers)).text, stragglers->slow);
    if (stragglers->why)
        report_finding(report, finding_of("Why it is slow", "report ranks"), "%s", stragglers->why);
    report_next(report, "report ranks");
    if (stragglers->is_curable)
        report_next(report, "report what-if --faster cure=%" PRId64, stragglers->rank);
}

static void tell_loss(const struct overview *overview, const struct part *loss,
                      struct report *report)
{
    double percent = percent_of(loss->ns, overview->whole);
    if (percent < NOTABLE_PERCENT) {
        report_finding(report, finding_of("Largest loss", "report kernels"),
                       "none reaches %d%%: the time goes to computing", NOTABLE_PERCENT);
        report_next(report, "report kernels");
        return;
    }
    report_finding(report, finding_of("Largest loss", part_kinds[loss->kind].command),
                   "%s of a device's time goes to %s", format_percent(percent).text,
                   part_kinds[loss->kind].loss);
    report_next(report, "%s", part_kinds[loss->kind].command);
}

/* Waiting for a slow rank looks like communication on the others, so it takes that part's place. */
static void tell_losses(const struct overview *overview, struct report *report)
{
    const struct stragglers *stragglers = &overview->stragglers;
    const struct part *loss = &overview->parts[overview->parts->kind == PART_COMPUTING];
    double percent = percent_of(loss->ns, overview->whole);
    double to_beat = loss->kind == PART_EXPOSED ? percent / 2 : percent;
    bool is_slow_rank = slow_rank_percent(stragglers) >= fmax(to_beat, NOTABLE_PERCENT);
    if (stragglers->hang) {
        report_finding(report, finding_of("Hang", "report ranks"), "%s", stragglers->hang);
        report_next(report, "report ranks");
    }
    if (!is_slow_rank)
        tell_loss(overview, loss, report);
    if (stragglers->slow)
        tell_slow_rank(stragglers, is_slow_rank ? "Largest loss" : "Slow rank", report);
    else if (stragglers->is_known && !stragglers->hang)
        report_fact(report, "Slow rank", "none%s",
                    stragglers->lacks_ranks ? " among those traced" : "");
}

static void tell_time(const struct overview *overview, struct report *report)
{
    double ns = (double)overview->whole, devices = (double)roster_working(&overview->job.roster);
    AUTO_FREE char *of_step =
        overview->divisor > devices
            ? mem_printf(", %s a step", format_duration(ns / overview->divisor).text)
            : mem_strdup("");
    report_fact(report, "Time", "%s from the first task to the last%s",
                format_duration(ns / devices).text, of_step);
}

static void add_row(const struct overview *overview, const char *group, const char *name,
                    int64_t ns, struct table *table)
{
    table_text(table, group);
    table_share(table, ns, overview->whole);
    table_integer(table, llround((double)ns / overview->divisor));
    table_text(table, name);
}

static char *detail_of(const struct overview *overview, const struct part *part)
{
    if (part->kind == PART_EXPOSED)
        return mem_printf("%s of all communication",
                          format_percent(percent_of(part->ns, overview->communication_ns)).text);
    return part->largest ? mem_printf("%.0f%% %s", part->largest_percent, part->largest) : NULL;
}

static void add_rows(const struct overview *overview, bool wants_data, struct table *table)
{
    const struct column columns[] = {
        {"group", COLUMN_HEADING, NULL},
        {"percent", COLUMN_PERCENT, "share"},
        {"ns", COLUMN_WEIGHT, overview->has_steps ? "a step" : "time"},
        {"name", COLUMN_NAME, ""},
        {"detail", wants_data ? COLUMN_NAME : COLUMN_DATA, NULL},
    };
    table->unit = "ns";
    table_add_columns(table, columns, COUNT_OF(columns));
    for (const struct part *part = overview->parts; part < overview->parts + PARTS; part++) {
        if (part->ns == 0 ||
            (!wants_data && percent_of(part->ns, overview->whole) < LEAST_SHOWN_PERCENT))
            continue;
        const char *name = part_kinds[part->kind].name;
        AUTO_FREE char *detail = detail_of(overview, part);
        AUTO_FREE char *line = detail && !wants_data ? mem_printf("%-22s  %s", name, detail) : NULL;
        add_row(overview, wants_data ? "time" : "Where a device's time goes", line ? line : name,
                part->ns, table);
        table_text(table, detail);
    }
    for (size_t i = 0; i < LEAST(overview->kernels.count, (size_t)KERNELS_SHOWN); i++) {
        const struct kernel_total *total = &overview->kernels.items[i];
        const char *name = job_text(&overview->job, total->key.name);
        AUTO_FREE char *brief = kernel_brief_name(name);
        add_row(overview, wants_data ? "task" : "The largest tasks", wants_data ? name : brief,
                total->ns, table);
        table_null(table);
    }
}

static void suggest_more(const struct overview *overview, struct report *report)
{
    for (const struct part *part = overview->parts; part < overview->parts + PARTS; part++) {
        if (percent_of(part->ns, overview->whole) >= NOTABLE_PERCENT &&
            report->next_commands.count + 1 < MOST_COMMANDS)
            report_next(report, "%s", part_kinds[part->kind].command);
    }
    if (overview->hosts.has_calls)
        report_next(report, "report what-if");
    else
        report_remark(report, REMARK_OMISSION, NO_HOST_REMARK);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(overview_free) struct overview overview = {0};
    TRY(job_open(snapshot, &request->devices, &overview.job));
    TRY(measure(&overview));
    tell_losses(&overview, report);
    job_describe(&overview.job, report);
    tell_time(&overview, report);
    add_rows(&overview, request->wants_data, &report->table);
    suggest_more(&overview, report);
    return NULL;
}

const struct analysis devices_analysis = {
    .name = "devices",
    .summary = "an accelerated job's largest loss, and where its time went; their default",
    .settings = {"rank", "device", "step"},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
