#include "record/session.h"

#include "base/clock.h"
#include "record/calls/calls.h"
#include "record/counters/counters.h"
#include "record/devices/devices.h"
#include "record/heap/heap.h"
#include "record/heap/unseen.h"
#include "record/host.h"
#include "record/link/holds.h"
#include "record/link/link_part.h"
#include "record/link/waker.h"
#include "record/perf/perf_sampler.h"
#include "record/python/command.h"
#include "record/scan/graphs.h"
#include "record/smaps/snapshots.h"
#include "record/stages/stages.h"
#include "record/timer/timer_sampler.h"
#include "record/waits/waits.h"

#include <sys/stat.h>
#include <unistd.h>

static void describe_profile(struct session *session)
{
    const struct record_options *options = session->options;
    catalog_label_source(session->catalog, options->labels.items, options->labels.count);
    if (session_is_series(session))
        catalog_number(session->catalog, "series_number", session->rotation.number);
}

static struct error *describe(struct session *session)
{
    const struct record_options *options = session->options;
    session->start_time = clock_now();
    session->catalog = host_new_catalog(session->start_time);
    if (options->continues) {
        TRY(output_reopen(options->continues, &session->output));
        TRY(catalog_continue(session->catalog, output_database(session->output)));
    }
    session->tracker = tracker_new(session->catalog);
    if (session_is_series(session)) {
        bool carries_stacks = options->off_cpu || options->heap;
        catalog_expect_turns(session->catalog, carries_stacks);
        tracker_census(session->tracker)->modules.closes_at_turns = carries_stacks;
    }
    describe_profile(session);
    session->cpu_metric = (struct metric_row){.id = NO_ID,
                                              .name = "cpu",
                                              .unit = "samples",
                                              .period_ns = SECOND / options->frequency,
                                              .counted_total = NO_NUMBER};
    catalog_put_metric(session->catalog, &session->cpu_metric);
    tracker_census(session->tracker)->python =
        (struct python_account){.wish = options->python, .cpu_metric_id = session->cpu_metric.id};
    catalog_text(session->catalog, "options", options->options_text);
    catalog_number(session->catalog, "frequency", options->frequency);
    return NULL;
}

static void add_memory_parts(struct session *session, struct parts *parts)
{
    const struct record_options *options = session->options;
    const struct heap_books *books = session->heap ? heap_part_books(session->heap) : NULL;
    parts_add(parts, snapshots_part_new(options, session->tracker, books));
    parts_add(parts, graphs_part_new(options, session->tracker, books));
    if (books)
        session->holds =
            holds_part_new(session->tracker, session->supervisor,
                           options->heap_graph ? WIRE_HOLD_FOR_GRAPH : WIRE_HOLD_LONG_LIVED);
    parts_add(parts, session->holds);
}

static void add_parts(struct session *session)
{
    const struct record_options *options = session->options;
    struct parts *parts = tracker_parts(session->tracker);
    session->stages = stages_part_new(options, session->tracker, &session->rotation.triggers);
    parts_add(parts, session->stages);
    session->heap = heap_part_new(options, session->tracker, session->supervisor);
    parts_add(parts, session->heap);
    if (session->heap && wire_mode_keeps(options->mode))
        parts_add(parts, unseen_part_new(session->tracker));
    session->calls = calls_part_new(options, session->tracker);
    parts_add(parts, session->calls);
    session->devices = devices_part_new(options, session->tracker);
    parts_add(parts, session->devices);
    /* The rest have no rings: all their work is the recorder's. */
    if (!wire_mode_keeps(options->mode))
        return;
    parts_add(parts, waits_part_new(options, session->tracker));
    parts_add(parts, counters_part_new(options, session->tracker, session->supervisor));
    add_memory_parts(session, parts);
    if (options->make_part)
        parts_add(parts, options->make_part(options->context, session->tracker));
}

static char *describe_scope(const struct record_options *options)
{
    return options->cgroup ? mem_printf("the cgroup %s", options->cgroup)
                           : mem_strdup("the whole system");
}

static struct error *open_perf(struct session *session, pid_t pid)
{
    const struct record_options *options = session->options;
    bool is_held = options->command && options->scope == SCOPE_FAMILY;
    struct perf_options perf = {.pid = pid,
                                .is_held = is_held,
                                .starts_at_exec =
                                    is_held && options->delay_ns == 0 && !options->starts_paused,
                                .is_wide = options->scope != SCOPE_FAMILY,
                                .cgroup = options->cgroup,
                                .has_turns = session_is_series(session),
                                .wants_switches = options->off_cpu,
                                .mode = options->mode,
                                .period_ns = session->cpu_metric.period_ns,
                                .metric_id = session->cpu_metric.id,
                                .events = options->events};
    struct error *error = perf_sampler_open(&perf, session->tracker, &session->sampler);
    AUTO_FREE char *scope = perf.is_wide ? describe_scope(options) : NULL;
    if (error)
        return scope ? error_wrap(error, "cannot record %s", scope) : error;
    catalog_text(session->catalog, "sampler", "perf");
    if (scope) {
        catalog_text(session->catalog, "scope", scope);
        catalog_text(session->catalog, "command", scope);
    }
    return NULL;
}

/* Without a period the agent starts no timers. */
static struct error *open_link(struct session *session, const char *program, int64_t period_ns,
                               struct link **link)
{
    const struct record_options *options = session->options;
    struct link_options wanted = {
        .program = program,
        .agent = options->agent,
        .annex = options->annex,
        .is_lossless = options->lossless,
        .replay = {.metric_id = session->cpu_metric.id,
                   .period_ns = period_ns,
                   .python_period_ns =
                       options->python && options->command ? session->cpu_metric.period_ns : 0,
                   .mode = options->mode},
    };
    if (session->calls)
        TRY(calls_join_link(session->calls, &wanted));
    if (session->heap)
        TRY(heap_join_link(session->heap, &wanted));
    if (session->devices)
        TRY(devices_join_link(session->devices, &wanted));
    TRY(link_open(&wanted, session->tracker, link));
    if (session->devices)
        devices_use_link(session->devices, *link);
    tracker_census(session->tracker)->python.has_link = true;
    if (session->heap)
        heap_use_link(session->heap, *link);
    if (session->holds)
        holds_join_link(session->holds, *link);
    return NULL;
}

static char **environment_for(struct session *session, const char *program, struct link *link)
{
    if (!link)
        return environ;
    return link_environment(
        link, session->devices ? devices_environment(session->devices, program, environ) : environ);
}

static struct error *hold_for_timers(struct session *session, const char *program,
                                     struct held_command *held)
{
    const struct record_options *options = session->options;
    struct link *link;
    TRY(open_link(session, program, session->cpu_metric.period_ns, &link));
    session->sampler = timer_sampler_new(link);
    catalog_text(session->catalog, "sampler", "timer");
    if (options->events.count > 0)
        catalog_note(session->catalog, "events",
                     "The events of -e were not recorded: they need perf events.");
    return launch_hold(program, options->command, environment_for(session, program, link),
                       &session->supervisor->inheritance, held);
}

static bool expects_python(const struct record_options *options)
{
    return options->python && options->command && options->scope == SCOPE_FAMILY &&
           (options->expects_python || command_may_run_python(options->command));
}

/* NULL if no agent is wanted, or if the recording has to do without it. */
static struct link *link_beside_perf(struct session *session, const char *program)
{
    struct link *link = NULL;
    bool is_for_python = expects_python(session->options);
    bool wants_agent = session->calls || session->heap || session->devices || is_for_python;
    struct error *error = wants_agent ? open_link(session, program, 0, &link) : NULL;
    if (error && is_for_python)
        catalog_note(session->catalog, "python-link", "There are no Python frames: %s.",
                     error->message);
    if (error && session->heap)
        catalog_note(session->catalog, "heap", "No allocations were seen: %s.", error->message);
    if (error && session->calls)
        catalog_note(session->catalog, "calls", "No OS calls were seen: %s.", error->message);
    if (error && session->devices)
        catalog_note(session->catalog, "devices", "No device events were seen: %s.",
                     error->message);
    error_free(error);
    return link;
}

static void cleanup_link(struct link **link)
{
    link_free(*link);
}

static void warn_of_privileges(struct session *session, const char *program)
{
    struct stat status;
    if (stat(program, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getegid())))
        catalog_note(session->catalog, "privileges",
                     "%s is set-uid or set-gid, and the kernel ends sampling when such a program "
                     "starts. Run tare as the user that it becomes.",
                     program);
}

static struct error *hold_command(struct session *session, struct held_command *held)
{
    const struct record_options *options = session->options;
    AUTO_FREE char *program = NULL;
    TRY(launch_resolve(options->command[0], &program));
    if (options->sampler == SAMPLER_TIMER)
        return hold_for_timers(session, program, held);

    AUTO(cleanup_link) struct link *link = link_beside_perf(session, program);
    TRY(launch_hold(program, options->command, environment_for(session, program, link),
                    &session->supervisor->inheritance, held));
    struct error *denial = open_perf(session, held->pid);
    if (!denial && link) {
        link_set_active(link, options->delay_ns == 0);
        parts_add(tracker_parts(session->tracker), link_part_new(TAKE(link)));
    }
    if (!denial && options->scope == SCOPE_FAMILY)
        warn_of_privileges(session, program);
    if (!denial || options->sampler == SAMPLER_PERF)
        return denial;

    launch_cancel(held);
    catalog_note(session->catalog, "fallback", "The timer sampler was used, because %s.",
                 denial->message);
    struct error *error = hold_for_timers(session, program, held);
    if (error)
        error = error_wrap(error, "%s; and timers cannot serve", denial->message);
    error_free(denial);
    return error;
}

static struct error *open_series(struct session *session, pid_t pid)
{
    AUTO_FREE char *path = NULL;
    TRY(host_profile_path(session->options->output, pid, &path));
    TRY(rotation_open(&session->rotation, &session->options->series, path));
    tracker_parts(session->tracker)->sink = session->sink = session->rotation.draft->sink;
    return NULL;
}

static struct error *open_output(struct session *session, pid_t pid)
{
    if (session_is_series(session))
        return open_series(session, pid);
    if (!wire_mode_keeps(session->options->mode))
        return NULL;
    if (session->options->continues) {
        session->path = mem_strdup(session->options->continues);
    } else {
        TRY(host_profile_path(session->options->output, pid, &session->path));
        TRY(output_create(session->path, &session->output));
    }
    TRY(sink_open(session->output, &session->sink));
    tracker_parts(session->tracker)->sink = session->sink;
    return NULL;
}

static struct error *launch(struct session *session)
{
    const struct record_options *options = session->options;
    AUTO(launch_cancel) struct held_command held = {.channel = -1};
    TRY(hold_command(session, &held));
    TRY(open_output(session, held.pid));
    if (options->scope == SCOPE_FAMILY) {
        catalog_text(session->catalog, "command", options->command_text);
        struct task_id task = {held.pid, held.pid};
        tracker_fork(session->tracker, session->start_time, task, (struct task_id){0});
    }
    if (options->delay_ns == 0)
        session->sampler->methods->set_sampling(session->sampler, true);
    session->launch_time = clock_now();
    TRY(launch_release(&held, options->command[0]));
    session->supervisor->command = held.pid;
    if (!options->runs_again)
        launch_let_go_of_descriptors();
    return NULL;
}

static void link_to_sleepers(struct session *session, pid_t pid)
{
    doorbell_approach(pid);
    struct link *link = link_beside_perf(session, "");
    if (!link)
        return;
    if (session->options->heap_graph)
        catalog_note(session->catalog, "graph-attached",
                     "With -p the heap graph lacks the blocks from before the recording, so a "
                     "block that only they point to may seem lost.");
    struct parts *parts = tracker_parts(session->tracker);
    parts_add(parts, link_part_new(link));
    parts_add(parts, waker_part_new(link, session->tracker, session->options->tell));
}

static struct error *attach(struct session *session)
{
    if (session->options->scope != SCOPE_FAMILY) {
        TRY(open_perf(session, 0));
        return open_output(session, getpid());
    }
    int64_t pid = session->options->pid;
    if (process_is_gone((pid_t)pid))
        return error_new("there is no process %d", (int)pid);
    procfs_status_number((pid_t)pid, "Tgid", 10, &pid);
    struct error *error = open_perf(session, (pid_t)pid);
    if (error)
        return error_wrap(error, "cannot attach to process %d", (int)pid);
    TRY(open_output(session, (pid_t)pid));
    if (session->heap)
        link_to_sleepers(session, (pid_t)pid);
    AUTO_FREE char *command = procfs_command_line((pid_t)pid);
    catalog_text(session->catalog, "command", command);
    return NULL;
}

struct error *session_start(struct session *session)
{
    struct error *error = describe(session);
    if (!error && session->options->stats)
        error = replacement_open(session->options->stats, &session->stats_file);
    if (!error) {
        add_parts(session);
        error = session->options->command ? launch(session) : attach(session);
    }
    if (error && session->sink && !session_is_series(session))
        error_free(sink_close(TAKE(session->sink)));
    if (error && session->output)
        output_discard(TAKE(session->output));
    return error;
}

void session_turn(struct session *session, int64_t time)
{
    rotation_end_draft(&session->rotation, time);
    rotation_begin_draft(&session->rotation, time);
    tracker_parts(session->tracker)->sink = session->sink = session->rotation.draft->sink;
    tracker_turn(session->tracker, time);
    describe_profile(session);
}

void session_free(struct session *session)
{
    if (session->sampler)
        session->sampler->methods->free(session->sampler);
    rotation_free(&session->rotation);
    tracker_free(session->tracker);
    catalog_free(session->catalog);
    replacement_close(&session->stats_file);
    free(session->path);
}
