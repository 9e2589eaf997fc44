/* What became of each thread's life: CPU, run queue, and each kind of wait, with their stacks. */
#include "analysis/throttling.h"
#include "analysis/views/breakdown.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"

#include <inttypes.h>

enum { USUAL_GROUPS = 8 };

/* A thread that did less than this, and otherwise waited for work, is idle. */
#define IDLE_PERCENT 0.5

struct group {
    uint32_t id;
    const char *name;
    bool is_idle;
    int64_t threads, busy_ns;
};

struct grouping {
    struct interner names;
    VECTOR(struct group) groups;
    uint32_t *by_window;
};

static void grouping_free(struct grouping *grouping)
{
    interner_free(&grouping->names);
    vector_free(&grouping->groups);
    free(grouping->by_window);
}

/* A pool's threads differ by a number at the end. Threads that were never named bear the name of
 * the main thread, which stands apart. */
static char *usual_name(const struct snapshot_thread *thread, const char *process, bool is_main)
{
    if (is_main)
        return mem_printf("%s: main thread", process);
    int length = (int)strlen(thread->name);
    while (length > 0 && strchr("0123456789", thread->name[length - 1]))
        length--;
    if (length == 0 || strncmp(thread->name, process, strlen(thread->name)) == 0)
        return mem_printf("%s: other threads", process);
    return mem_printf("%s: %.*s%s", process, length, thread->name, thread->name[length] ? "N" : "");
}

static char *group_name(const struct snapshot *snapshot, uint32_t id, enum top_key by, bool is_idle)
{
    const struct snapshot_thread *thread = &snapshot->threads.items[id];
    const struct snapshot_process *process = &snapshot->processes.items[thread->process];
    const char *process_name = *process->name ? process->name : "[unnamed]";
    if (by == TOP_BY_PROCESS)
        return mem_printf("%s %" PRId64, process_name, process->pid);
    if (by == TOP_BY_THREAD)
        return mem_printf("%s %" PRId64, *thread->name ? thread->name : process_name, thread->tid);
    AUTO_FREE char *name = usual_name(thread, process_name, thread->tid == process->pid);
    return mem_printf("%s%s", name, is_idle ? ", idle" : "");
}

struct activity {
    int64_t life_ns, busy_ns, queued_ns;
    int64_t ready_ns; /* waiting for work, or for a CPU to look for it on */
};

static struct activity *measure_windows(const struct wall *wall)
{
    struct activity *activities = mem_alloc(wall->windows.count, sizeof *activities);
    VECTOR_EACH (share, &wall->shares) {
        struct activity *activity = &activities[share->window];
        bool is_ready = share->state == WALL_CONDITION || share->state == WALL_POLL;
        bool is_resting = is_ready || share->state == WALL_SLEEP || share->state == WALL_JOIN;
        activity->life_ns += share->ns;
        activity->ready_ns += is_ready || share->state == WALL_RUN_QUEUE ? share->ns : 0;
        activity->busy_ns += is_resting ? 0 : share->ns;
        activity->queued_ns += share->state == WALL_RUN_QUEUE ? share->ns : 0;
    }
    return activities;
}

static bool is_idle(const struct activity *activity)
{
    return percent_of(activity->ready_ns, activity->life_ns) > 100 - IDLE_PERCENT &&
           activity->queued_ns < activity->life_ns / 2;
}

static void group_windows(const struct snapshot *snapshot, const struct wall *wall, enum top_key by,
                          struct grouping *grouping)
{
    AUTO_FREE struct activity *activities = measure_windows(wall);
    grouping->by_window = mem_alloc(wall->windows.count, sizeof *grouping->by_window);
    for (size_t i = 0; i < wall->windows.count; i++) {
        if (activities[i].life_ns == 0)
            continue;
        bool idles = is_idle(&activities[i]), is_new;
        AUTO_FREE char *name = group_name(snapshot, wall->windows.items[i].thread, by, idles);
        uint32_t id = grouping->by_window[i] = intern_text(&grouping->names, name, &is_new);
        if (is_new)
            vector_push(&grouping->groups,
                        {.id = id, .name = interned_text(&grouping->names, id), .is_idle = true});
        struct group *group = &grouping->groups.items[id];
        group->threads++;
        group->busy_ns += activities[i].busy_ns;
        group->is_idle &= idles;
    }
}

static int busier_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = COMPARE(a->is_idle, b->is_idle);
    order = order ? order : COMPARE(b->busy_ns, a->busy_ns);
    return order ? order : COMPARE(a->id, b->id);
}

static void state_sum(const struct grouping *grouping, const struct breakdown *breakdown,
                      bool idle_ones, const char *label, struct report *report)
{
    int64_t threads = 0, life = 0, cpu = 0, queued = 0, lost = 0;
    VECTOR_EACH (group, &grouping->groups) {
        if (group->is_idle != idle_ones)
            continue;
        threads += group->threads;
        life += breakdown_total(breakdown, group->id);
        cpu += breakdown->totals[group->id][WALL_CPU];
        queued += breakdown->totals[group->id][WALL_RUN_QUEUE];
        lost += breakdown->totals[group->id][WALL_LOST];
    }
    if (threads == 0)
        return;
    AUTO_FREE char *rest =
        lost ? mem_printf(" + lost %s", format_duration((double)lost).text) : mem_strdup("");
    report_fact(report, label, "%s for %s = CPU %s + run queue %s + blocked %s%s",
                format_count(threads).text, format_duration((double)life).text,
                format_duration((double)cpu).text, format_duration((double)queued).text,
                format_duration((double)(life - cpu - queued - lost)).text, rest);
}

static void add_groups(const struct grouping *grouping, const struct breakdown *breakdown,
                       size_t count, struct table *table)
{
    static const struct column columns[] = {{"heading", COLUMN_HEADING, NULL},
                                            {"group", COLUMN_DATA, NULL},
                                            {"threads", COLUMN_DATA, NULL},
                                            {"life_ns", COLUMN_DATA, NULL}};
    table_add_columns(table, columns, COUNT_OF(columns));
    breakdown_add_columns(table);
    for (size_t i = 0; i < count; i++) {
        const struct group *group = &grouping->groups.items[i];
        int64_t life = breakdown_total(breakdown, group->id);
        struct quantity time = format_duration((double)life);
        AUTO_FREE char *heading = group->threads == 1
                                      ? mem_printf("%s (%s)", group->name, time.text)
                                      : mem_printf("%s (%s threads, %s in all)", group->name,
                                                   format_count(group->threads).text, time.text);
        const struct cell lead[] = {text_cell(heading), text_cell(group->name),
                                    integer_cell(group->threads), integer_cell(life)};
        breakdown_add_rows(breakdown, group->id, lead, COUNT_OF(lead), table);
    }
}

static void state_estimates(const struct wall *wall, struct report *report)
{
    const double least_worth_saying = 1;
    if (percent_of(wall->estimated_ns, wall->whole_ns) >= least_worth_saying)
        report_remark(report, REMARK_FOOTNOTE,
                      "%s of preemptions and short waits took the stack of a sample nearby.",
                      format_duration((double)wall->estimated_ns).text);
    if (percent_of(wall->untimed_wakes, wall->switches) >= least_worth_saying)
        report_remark(report, REMARK_FOOTNOTE,
                      "For %s of %s wake-ups, the time in the run queue counts as blocked.",
                      format_count(wall->untimed_wakes).text, format_count(wall->switches).text);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    if (request->by != TOP_BY_FUNCTION && request->by != TOP_BY_THREAD &&
        request->by != TOP_BY_PROCESS)
        return error_usage("the view 'waits' takes --by thread or --by process");
    AUTO(wall_free) struct wall wall = {0};
    TRY(wall_load_lives(snapshot, &request->filter, &wall));
    wall_add_lives(snapshot, &request->filter, &wall);
    TRY(wall_split(snapshot, &request->filter, false, report, &wall));

    AUTO(grouping_free) struct grouping grouping = {0};
    group_windows(snapshot, &wall, request->by, &grouping);
    AUTO(breakdown_free) struct breakdown breakdown = breakdown_new(request);
    size_t count = grouping.groups.count;
    TRY(breakdown_make(snapshot, &wall, grouping.by_window, count, &breakdown));
    vector_sort(&grouping.groups, busier_first);
    state_sum(&grouping, &breakdown, false, "Threads", report);
    state_sum(&grouping, &breakdown, true, "Idle threads", report);

    size_t shown = LEAST(count, rows_to_show(request, USUAL_GROUPS));
    add_groups(&grouping, &breakdown, shown, &report->table);
    if (count == 0)
        report_remark(report, REMARK_OMISSION, "%s",
                      wall.is_filtered ? "No time passes the filters." : "No thread was followed.");
    if (shown < count)
        report_remark(report, REMARK_OMISSION, "%zu less busy groups are left out; see --limit.",
                      count - shown);
    state_estimates(&wall, report);
    return throttling_explain(snapshot, report);
}

const struct analysis waits_analysis = {
    .name = "waits",
    .summary = "each thread's life as CPU, run queue and waits (needs --off-cpu)",
    .settings = {"by", "limit", "threshold"},
    .run = run,
};
