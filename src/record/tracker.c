#include "record/tracker.h"

#include "base/clock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Within this time, a second report of a task's birth is of the same task. */
#define SAME_BIRTH SECOND
#define STRANGERS_TRIAL (5 * SECOND)

struct tracker {
    struct census census;
    struct resolver *resolver;
    int64_t last_sample_time;
};

struct tracker *tracker_new(struct catalog *catalog)
{
    struct tracker *tracker = NEW(struct tracker);
    tracker->census.catalog = catalog;
    tracker->resolver = resolver_new(catalog);
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    if (!tracker)
        return;
    census_free(&tracker->census);
    resolver_free(tracker->resolver);
    free(tracker);
}

struct census *tracker_census(struct tracker *tracker)
{
    return &tracker->census;
}

struct parts *tracker_parts(struct tracker *tracker)
{
    return &tracker->census.parts;
}

struct catalog *tracker_catalog(struct tracker *tracker)
{
    return tracker->census.catalog;
}

/* A task whose birth tare did not see is described from /proc. */
static struct thread *thread_of(struct tracker *tracker, int64_t time, struct task_id task)
{
    struct census *census = &tracker->census;
    struct thread *thread = census_thread(census, task);
    if (thread)
        return thread;
    struct task_stat stat, process_stat;
    bool is_new_process =
        !census_process(census, task.pid) && procfs_stat(task.pid, 0, &process_stat);
    thread = census_add(census, time, NO_NUMBER, task, NULL);
    if (procfs_stat(task.pid, task.tid, &stat))
        census_name_thread(census, thread, stat.name);
    if (is_new_process) {
        const struct process *parent = census_process(census, process_stat.parent);
        thread->process->row.parent_id = parent ? parent->row.id : NO_ID;
        census_describe_process(census, thread->process, process_stat.name);
    }
    return thread;
}

static struct process *process_of(struct tracker *tracker, int64_t time, pid_t pid)
{
    struct process *process = census_process(&tracker->census, pid);
    return process ? process : thread_of(tracker, time, (struct task_id){pid, pid})->process;
}

static void read_missing_mappings(struct process *process)
{
    if (process->needs_mappings)
        space_read_from_procfs(process->space);
    process->needs_mappings = false;
}

void tracker_adopt(struct tracker *tracker, struct task_id task)
{
    struct thread *thread = thread_of(tracker, clock_now(), task);
    thread->sampled_through = task.tid;
    read_missing_mappings(thread->process);
}

void tracker_doubt_mappings(struct tracker *tracker)
{
    MAP_EACH (entry, &tracker->census.processes)
        ((struct process *)entry->value.pointer)->needs_mappings = true;
}

void tracker_fork(struct tracker *tracker, int64_t time, struct task_id task, struct task_id parent)
{
    parts_advance(&tracker->census.parts, time);

    struct census *census = &tracker->census;
    const struct thread *known = census_thread(census, task);
    if (known && time - known->known_since < SAME_BIRTH)
        return;
    struct process *stale = task.pid == task.tid ? census_process(census, task.pid) : NULL;
    if (stale)
        census_end_process(census, time, stale);

    const struct thread *creator = census->meets_strangers && parent.tid > 0
                                       ? thread_of(tracker, time, parent)
                                       : census_thread(census, parent);
    const struct process *parent_process = census_process(census, parent.pid);
    if (!creator && parent_process)
        creator = parent_process->threads;
    census_add(census, time, time, task, creator);
}

void tracker_exec(struct tracker *tracker, int64_t time, pid_t pid, const char *name)
{
    parts_advance(&tracker->census.parts, time);

    struct census *census = &tracker->census;
    struct thread *survivor = thread_of(tracker, time, (struct task_id){pid, pid});
    struct process *process = survivor->process;
    PARTS_TELL(&census->parts, on_exec, process, time);
    for (struct thread *thread = process->threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread != survivor)
            census_end_thread(census, time, thread);
    }
    census_replace_image(census, process);
    survivor->samples_itself = survivor->is_ending = false;
    census->last_exec_at = time;
    census_name_thread(census, survivor, name);
    census_describe_process(census, process, name);
}

void tracker_rename(struct tracker *tracker, int64_t time, struct task_id task, const char *name)
{
    parts_advance(&tracker->census.parts, time);

    census_name_thread(&tracker->census, thread_of(tracker, time, task), name);
}

void tracker_exit(struct tracker *tracker, int64_t time, struct task_id task)
{
    parts_advance(&tracker->census.parts, time);

    struct thread *thread = census_thread(&tracker->census, task);
    if (thread)
        census_end_thread(&tracker->census, time, thread);
}

void tracker_map(struct tracker *tracker, int64_t time, pid_t pid,
                 const struct raw_mapping *mapping)
{
    parts_advance(&tracker->census.parts, time);

    space_map(process_of(tracker, time, pid)->space, time, mapping);
}

/* A record is stamped a moment before it is published, so one may arrive microseconds out of turn.
 * Samples are promised in order of time. */
static void add_samples(struct tracker *tracker, struct sample_row row, int64_t count)
{
    if (row.ts < tracker->last_sample_time)
        row.ts = tracker->last_sample_time;
    tracker->last_sample_time = row.ts;
    for (int64_t i = 0; i < count; i++)
        catalog_add_sample(tracker->census.catalog, &row);
}

struct thread *tracker_thread(struct tracker *tracker, int64_t time, struct task_id task)
{
    parts_advance(&tracker->census.parts, time);
    return thread_of(tracker, time, task);
}

struct stack_outcome tracker_resolve(struct tracker *tracker, struct thread *thread, int64_t time,
                                     const struct raw_stack *stack)
{
    read_missing_mappings(thread->process);
    return resolver_resolve(tracker->resolver, thread->process->space, &thread->stack_memo, time,
                            stack);
}

void tracker_add_python(struct tracker *tracker, const struct python_line_name *place)
{
    resolver_add_python(tracker->resolver, place);
}

static void count_python(struct census *census, const struct thread *thread,
                         const struct sample_event *event, struct stack_outcome outcome)
{
    struct python_process *process = &thread->process->python;
    struct python_sample sample = {
        .metric_id = event->metric_id,
        .count = (int64_t)event->repeats + 1,
        .was_looked_for = event->stack.python || (process->has_agent && !event->stack.registers),
        .is_from_perf = event->stack.registers,
        .is_unread = outcome.has_unread_python,
        .is_in_interpreter = outcome.is_in_interpreter};
    python_account_sample(&census->python, census->catalog, process, thread->process->space,
                          sample);
}

struct stack_outcome tracker_sample(struct tracker *tracker, const struct sample_event *sample)
{
    struct thread *thread = tracker_thread(tracker, sample->time, sample->task);
    if (tracker->census.is_paused)
        return (struct stack_outcome){0};
    struct stack_outcome outcome = tracker_resolve(tracker, thread, sample->time, &sample->stack);
    bool is_cut = outcome.end != UNWIND_COMPLETE;
    int64_t count = (int64_t)sample->repeats + 1;
    if (is_cut)
        catalog_count(tracker->census.catalog, STAT_CUT_STACKS, count);
    if (outcome.was_joined)
        catalog_count(tracker->census.catalog, STAT_JOINED_STACKS, count);
    count_python(&tracker->census, thread, sample, outcome);
    struct sample_row row = {.ts = sample->time,
                             .weight = sample->weight,
                             .metric_id = sample->metric_id,
                             .callsite_id = outcome.callsite_id,
                             .thread_id = thread->row.id,
                             .stage_id = NO_ID,
                             .cpu = sample->cpu,
                             .cpu_mode =
                                 sample->stack.kernel_count ? CPU_MODE_KERNEL : CPU_MODE_USER,
                             .unwind_error = is_cut ? (uint8_t)outcome.end : 0};
    PARTS_TELL(&tracker->census.parts, on_sample, thread, sample, &row);
    add_samples(tracker, row, count);
    return outcome;
}

void tracker_deduce_kernel(struct tracker *tracker, int64_t time, uint32_t thread_id,
                           uint32_t metric_id, int64_t count)
{
    if (count <= 0)
        return;
    struct sample_row row = {.ts = time,
                             .weight = 1,
                             .metric_id = metric_id,
                             .callsite_id = resolver_unsampled_kernel(tracker->resolver),
                             .thread_id = thread_id,
                             .stage_id = NO_ID,
                             .cpu = -1,
                             .cpu_mode = CPU_MODE_KERNEL};
    add_samples(tracker, row, count);
    catalog_count(tracker->census.catalog, STAT_DEDUCED_SAMPLES, count);
}

/* A thread is still sampled after the record of its exit, and is then taken for a stranger. */
static void end_vanished_threads(struct census *census, int64_t time, struct process *process)
{
    for (struct thread *thread = process->threads, *next; thread; thread = next) {
        next = thread->next;
        bool is_doubtful = thread->row.start_ts == NO_NUMBER && !thread_is_alone(thread) &&
                           time - thread->known_since < STRANGERS_TRIAL;
        if (is_doubtful &&
            syscall(SYS_tgkill, (pid_t)process->row.pid, (pid_t)thread->row.tid, 0) != 0 &&
            errno == ESRCH)
            census_end_thread(census, time, thread);
    }
}

name_requests tracker_settle(struct tracker *tracker, int64_t time)
{
    struct census *census = &tracker->census;
    AUTO_VECTOR process_list processes = census_list_processes(census);
    VECTOR_EACH (each, &processes) {
        struct process *process = *each;
        generated_settle(&process->space->generated, census->catalog);
        if (census->meets_strangers)
            end_vanished_threads(census, time, process);
        /* The first time, its last events may still be in a ring. */
        bool seems_gone = process_is_gone((pid_t)process->row.pid);
        if (seems_gone && process->seemed_gone)
            census_end_process(census, time, process);
        else
            process->seemed_gone = seems_gone;
    }
    module_set_close_unused(&census->modules);
    return resolver_take_requests(tracker->resolver);
}

void tracker_turn(struct tracker *tracker, int64_t time)
{
    struct census *census = &tracker->census;
    AUTO(turn_free) struct turn turn = catalog_turn(census->catalog, time);
    census_turn(census, &turn);
    PARTS_TELL(&census->parts, turn, &turn);
    resolver_turn(tracker->resolver, &census->modules, &turn);
    MAP_EACH (entry, &census->processes)
        generated_turn(&((struct process *)entry->value.pointer)->space->generated, &turn);
}
