#include "record/stages/stages.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "record/stages/counts.h"
#include "record/stages/outsiders.h"
#include "runtime/ticks.h"

#define USUAL_PATIENCE (20 * MILLISECOND)
#define BUSY_PATIENCE (4 * MILLISECOND)
#define COUNT_INTERVAL (10 * MILLISECOND)
#define INTERVAL_PER_COUNTER (5 * MICROSECOND)

/* With thousands of processes or stages the totals are slow to add up, and are written seldom. */
enum { SUMMARY_COST_DIVISOR = 50, BUSY_BLOCKS = 16 };

struct stages {
    struct part part;
    const struct record_options *options;
    struct catalog *catalog;
    struct roll roll;
    struct outsiders outsiders;
    pid_t exec_pid; /* of an exec whose new name is not known yet, or 0 */
    int64_t exec_time;
    int64_t next_counts, next_summary;
    int64_t loss_counted, blind_samples;
    int64_t earlier_losses; /* in the profiles of a series before this one */
    bool has_concluded;     /* until the turn, which counts on from what was written */
    bool has_finished;
};

static struct stages *stages_of(struct part *part)
{
    return (struct stages *)part;
}

/* Beside a cgroup, a command only says how long to record. */
static bool is_launched(const struct record_options *options)
{
    return options->command && options->scope == SCOPE_FAMILY;
}

static void set_recording(struct part *part, int64_t time, bool on)
{
    struct stages *stages = stages_of(part);
    if (!on || stages->roll.context.discards)
        return;
    stages->roll.context.spans.is_on = true;
    if (is_launched(stages->options) && stages->options->delay_ns == 0)
        return;
    roll_start_window(&stages->roll, time);
    outsiders_search(&stages->outsiders, &stages->roll, time, true);
}

static void collect(struct part *part, int64_t horizon)
{
    (void)horizon;
    struct roll *roll = &stages_of(part)->roll;
    struct slate *slate = &roll->context.slate;
    timebase_add(&roll->context.timebase, ticks_cycle_moment());
    slate_answer(slate);
    roll_collect(roll);
    if (roll->streams.count == 0)
        part->patience_ns = 0;
    else
        part->patience_ns = slate->shared->backlog >= BUSY_BLOCKS ? BUSY_PATIENCE : USUAL_PATIENCE;
}

/* An image that is gone is about to be retired, so this is the last chance for its counters. */
static void read_counts(struct stages *stages, int64_t time, bool is_last)
{
    struct stream_context *context = &stages->roll.context;
    if (context->spans.choice != SPANS_ALL || !context->spans.is_on)
        return;
    bool is_due = is_last || time >= stages->next_counts;
    int64_t count = 0;
    VECTOR_EACH (each, &stages->roll.running) {
        struct image *image = *each;
        if ((is_due && image->start.ns <= time) || image->gone_at != NOT_YET)
            count += (int64_t)counts_read(context, image, LEAST(clock_now(), image->ended_at));
    }
    if (is_due)
        stages->next_counts = time + GREATEST(count * INTERVAL_PER_COUNTER, COUNT_INTERVAL);
}

static void drained(struct part *part, int64_t horizon)
{
    struct stages *stages = stages_of(part);
    read_counts(stages, horizon, false);
    roll_advance(&stages->roll, horizon);
    if (stages->roll.context.spans.is_on && horizon >= stages->outsiders.next_reading) {
        outsiders_search(&stages->outsiders, &stages->roll, horizon, false);
        outsiders_read(&stages->outsiders, &stages->roll);
    }
}

static uint32_t stage_at(struct part *part, const struct thread *thread, int64_t time)
{
    const struct stream *stream = roll_stream_at(&stages_of(part)->roll, thread, time);
    return stream && !stream->is_blind ? stream->stage_id : NO_ID;
}

static void on_sample(struct part *part, struct thread *thread, const struct sample_event *event,
                      struct sample_row *row)
{
    struct stages *stages = stages_of(part);
    const struct stream *stream = roll_stream_at(&stages->roll, thread, event->time);
    if (stream && stream->is_blind)
        stages->blind_samples += 1 + event->repeats;
    else if (stream)
        row->stage_id = stream->stage_id;
}

static void settle_exec(struct stages *stages)
{
    const struct process *process =
        stages->exec_pid ? census_process(stages->roll.context.census, stages->exec_pid) : NULL;
    if (process)
        roll_end_process(&stages->roll, stages->exec_pid, stages->exec_time, process->name);
    stages->exec_pid = 0;
}

static void advance(struct part *part, int64_t time)
{
    (void)time;
    settle_exec(stages_of(part));
}

static void on_thread_start(struct part *part, struct thread *thread, int64_t time)
{
    (void)time;
    if (!thread->next && thread->row.tid != thread->process->row.pid)
        roll_resume_process(&stages_of(part)->roll, (pid_t)thread->process->row.pid);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    struct stages *stages = stages_of(part);
    roll_stream_at(&stages->roll, thread, time);
    if (!thread_is_alone(thread))
        return;
    settle_exec(stages);
    roll_end_process(&stages->roll, (pid_t)thread->process->row.pid, time, NULL);
    outsiders_forget(&stages->outsiders, thread->process);
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    struct stages *stages = stages_of(part);
    settle_exec(stages);
    stages->exec_pid = (pid_t)process->row.pid;
    stages->exec_time = time;
    outsiders_forget(&stages->outsiders, process);
}

static void count_losses(struct stages *stages)
{
    struct stream_context *context = &stages->roll.context;
    if (!context->slate.shared || context->spans.choice == SPANS_NONE)
        return;
    int64_t lost = context->spans.lost + (uint32_t)context->slate.shared->unlogged_events;
    VECTOR_EACH (stream, &stages->roll.streams)
        lost += stream_drops(context, *stream);
    lost = GREATEST(lost - stages->earlier_losses, INT64_C(0));
    bool has_timeline = context->spans.choice == SPANS_ALL;
    if (has_timeline)
        catalog_set_stat(stages->catalog, STAT_LOST_SPANS, lost);
    if (lost > 0 && lost != stages->loss_counted)
        catalog_passing_note(
            stages->catalog, "stage events",
            "%s calls of stages and other events came too fast, and %s. The totals have "
            "them all. With --lossless the program waits instead.",
            format_count(lost).text,
            has_timeline ? "are not in the timeline" : "cannot be among the slowest");
    stages->loss_counted = lost;
}

static void explain_gaps(struct stages *stages)
{
    const struct wire_slate *slate = stages->roll.context.slate.shared;
    if (stages->blind_samples > 0)
        catalog_passing_note(
            stages->catalog, "stage stamps",
            "%s of the samples had no stage, because stages began and ended faster than tare "
            "could follow.",
            format_count(stages->blind_samples).text);
    if (slate && slate->unlogged_events > 0)
        catalog_note(
            stages->catalog, "stage logs",
            "The samples of some threads have no stage: so many threads had stages at once "
            "that there was no room to follow them all.");
    /* Until then a process may still hand them over, as it exits. */
    if (slate && slate->unshared_pages > 0 && stages->has_finished)
        catalog_note(
            stages->catalog, "stage totals",
            "The totals of some stages are missing: a process had too many threads at once "
            "for the memory that tare shares with it, and did not get to call exit.");
    if (stages->outsiders.were_found)
        catalog_note(stages->catalog, "stage sharing",
                     "Stages have totals, but neither a timeline nor samples of their own, in a "
                     "process that %s.",
                     is_launched(stages->options)
                         ? "cannot share memory with tare: it is another user's, is in another IPC "
                           "namespace, is recorded by another tare, has a lower ulimit -v, or is "
                           "denied System V memory"
                         : "tare did not start");
}

static void write_totals(struct stages *stages)
{
    struct roll *roll = &stages->roll;
    struct stream_context *context = &roll->context;
    int64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    roll_copy(roll);
    timebase_add(&context->timebase, ticks_cycle_moment());
    stage_rows_write(stages->catalog, &roll->images, &context->timebase, &context->slate);
    roll->has_changed = false;
    int64_t effort = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began;
    stages->next_summary = clock_now() + effort * SUMMARY_COST_DIVISOR;
}

static void write_all(struct stages *stages, bool totals_are_due)
{
    const struct roll *roll = &stages->roll;
    if (totals_are_due && (roll->running.count > 0 || roll->has_changed))
        write_totals(stages);
    count_losses(stages);
    explain_gaps(stages);
}

static void commit(struct part *part, int64_t time)
{
    struct stages *stages = stages_of(part);
    if (stages->roll.context.spans.is_on && !stages->has_finished && !stages->has_concluded)
        write_all(stages, time >= stages->next_summary);
}

static void before_turn(struct part *part, int64_t time)
{
    struct stages *stages = stages_of(part);
    struct stream_context *context = &stages->roll.context;
    settle_exec(stages);
    outsiders_read(&stages->outsiders, &stages->roll);
    read_counts(stages, time, true);
    VECTOR_EACH (stream, &stages->roll.streams)
        stream_cut(context, *stream, time);
    spans_finish(&context->spans);
    write_all(stages, true);
    stages->has_concluded = true;
}

static void turn(struct part *part, struct turn *turn)
{
    struct stages *stages = stages_of(part);
    stages->has_concluded = false;
    stages->earlier_losses += stages->loss_counted;
    stages->loss_counted = stages->blind_samples = 0;
    turn_keys(&turn->processes, &stages->outsiders.next_looks);
    roll_turn(&stages->roll, turn);
}

static void finish(struct part *part, int64_t time)
{
    struct stages *stages = stages_of(part);
    struct stream_context *context = &stages->roll.context;
    stages->has_finished = true;
    if (context->spans.is_on) {
        outsiders_read(&stages->outsiders, &stages->roll);
        read_counts(stages, time, true);
        roll_finish(&stages->roll, time);
        spans_finish(&context->spans);
        write_all(stages, true);
    }
    if (context->discards)
        roll_finish(&stages->roll, time);
    /* What still runs must not wait while names are looked up. */
    slate_leave(&context->slate);
}

static void free_stages(struct part *part)
{
    struct stages *stages = stages_of(part);
    slate_close(&stages->roll.context.slate);
    roll_free(&stages->roll);
    outsiders_free(&stages->outsiders);
    free(stages);
}

static const struct part_methods methods = {
    .set_recording = set_recording,
    .collect = collect,
    .advance = advance,
    .drained = drained,
    .on_sample = on_sample,
    .on_thread_start = on_thread_start,
    .on_thread_end = on_thread_end,
    .on_exec = on_exec,
    .stage_at = stage_at,
    .commit = commit,
    .before_turn = before_turn,
    .turn = turn,
    .finish = finish,
    .free = free_stages,
};

static bool wants_spans(const struct record_options *options)
{
    return options->timeline || options->off_cpu || options->series.thresholds.count > 0;
}

static uint32_t wishes_of(const struct record_options *options)
{
    return (wants_spans(options) ? WIRE_WANTS_PAIRS : 0) |
           (options->timeline ? WIRE_WANTS_LEVELS : 0) |
           (options->lossless ? WIRE_WANTS_NO_LOSS : 0);
}

struct part *stages_part_new(const struct record_options *options, struct tracker *tracker,
                             struct triggers *triggers)
{
    /* It would look into the memory of every process. */
    if (options->scope == SCOPE_SYSTEM)
        return NULL;
    struct stages *stages = NEW(struct stages);
    stages->part.methods = &methods;
    stages->options = options;
    stages->catalog = tracker_catalog(tracker);
    roll_init(&stages->roll, tracker_census(tracker));
    struct stream_context *context = &stages->roll.context;
    context->spans.is_lossless = options->lossless;
    context->spans.triggers = options->series.thresholds.count > 0 ? triggers : NULL;
    context->discards = !wire_mode_keeps(options->mode);
    if (wants_spans(options) && !context->discards)
        context->spans.choice = options->timeline ? SPANS_ALL : SPANS_SLOWEST;
    timebase_add(&context->timebase, ticks_cycle_moment());
    /* Without a slate, a program that has stages is an outsider, and a note says so. */
    if (is_launched(options))
        slate_open(&context->slate, wishes_of(options), options->mode);
    return &stages->part;
}

struct wire_requests *stages_program_requests(struct part *part)
{
    struct wire_slate *slate = part ? stages_of(part)->roll.context.slate.shared : NULL;
    return slate ? &slate->requests : NULL;
}
