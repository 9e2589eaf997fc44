#include "record/waits/waits.h"

#include "base/clock.h"
#include "record/allowance.h"
#include "record/waits/watch.h"

/* A wait at least this long is all but sure to be seen in /proc. */
#define VISIT_INTERVAL (5 * MILLISECOND)

/* Reading /proc takes at most this part of the time, with a little saved up for bursts. */
enum { VISIT_COST_DIVISOR = 10 };
#define MOST_SAVED (20 * MILLISECOND)

struct waits {
    struct part base;
    struct watch_context context;
    VECTOR(struct watch *) watches;
    size_t next_visited;
    struct allowance allowance;
    bool is_recording, awaits_exec, starts_with_command;
};

static struct waits *waits_of(struct part *part)
{
    return (struct waits *)part;
}

static struct watch *followed(const struct thread *thread)
{
    return thread->watch && thread->watch->is_followed ? thread->watch : NULL;
}

static bool has_switches(const struct waits *waits)
{
    return tracker_census(waits->context.tracker)->reports_switches;
}

static void set_recording(struct part *part, int64_t time, bool on)
{
    struct waits *waits = waits_of(part);
    waits->is_recording = on;
    part->patience_ns = on ? VISIT_INTERVAL : 0;
    /* Until its exec, the command's process is still tare's. */
    waits->awaits_exec = on && waits->starts_with_command && has_switches(waits);
    if (on && !has_switches(waits))
        time = clock_now();
    VECTOR_EACH (each, &waits->watches) {
        struct watch *watch = *each;
        if (!on && watch->is_followed)
            watch_stop(watch, time);
        else if (on && !waits->awaits_exec)
            watch_start(watch, GREATEST(time, watch->thread->known_since), START_AS_FOUND);
    }
}

static void set_paused(struct part *part, int64_t time, bool is_paused)
{
    waits_of(part)->starts_with_command = false;
    set_recording(part, time, !is_paused);
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    struct waits *waits = waits_of(part);
    if (waits->awaits_exec && !followed(process->threads))
        watch_start(process->threads->watch, time, START_RUNNING);
    waits->awaits_exec = false;
}

static void on_thread_start(struct part *part, struct thread *thread, int64_t time)
{
    struct waits *waits = waits_of(part);
    thread->watch = watch_new(&waits->context, thread);
    thread->watch->index = waits->watches.count;
    vector_push(&waits->watches, thread->watch);
    if (waits->is_recording)
        watch_start(thread->watch, time,
                    thread->row.start_ts == NO_NUMBER ? START_AS_FOUND : START_AT_BIRTH);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    struct waits *waits = waits_of(part);
    struct watch *watch = TAKE(thread->watch);
    if (watch->is_followed)
        watch_stop(watch, time);
    struct watch *last = waits->watches.items[--waits->watches.count];
    waits->watches.items[watch->index] = last;
    last->index = watch->index;
    watch_free(watch);
}

static void on_switch(struct part *part, struct thread *thread, int64_t time, int32_t cpu,
                      enum switch_kind kind)
{
    (void)part, (void)cpu;
    if (followed(thread))
        watch_switch(thread->watch, time, kind);
}

static void on_sample(struct part *part, struct thread *thread, const struct sample_event *event,
                      struct sample_row *row)
{
    (void)part;
    thread->watch->sampled_callsite = row->callsite_id;
    thread->watch->sampled_at = event->time;
}

static void on_call(struct part *part, const struct os_call *call)
{
    (void)part;
    if (followed(call->thread))
        watch_call(call->thread->watch, call);
}

static void on_loss(struct part *part, int64_t from, int64_t to)
{
    VECTOR_EACH (watch, &waits_of(part)->watches) {
        if ((*watch)->is_followed)
            watch_lose(*watch, from, to);
    }
}

/* Where there is no time for all threads, the next round goes on with those that were left. */
static void visit_threads(struct waits *waits, int64_t horizon)
{
    allowance_earn(&waits->allowance, horizon, VISIT_COST_DIVISOR, MOST_SAVED);
    int64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID), spent = 0;
    /* /proc can block, and the rings are filling. */
    int64_t deadline = clock_now() + VISIT_INTERVAL;
    for (size_t left = waits->watches.count; left > 0 && spent < waits->allowance.left_ns; left--) {
        struct watch *watch = waits->watches.items[waits->next_visited++ % waits->watches.count];
        if (!watch->is_followed || !watch_visit(watch, horizon))
            continue;
        spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began;
        if (clock_now() > deadline)
            break;
    }
    waits->allowance.left_ns -= spent;
}

/* Polls make the waits, which must be there before the calls that hold them are told. */
static void collect(struct part *part, int64_t horizon)
{
    struct waits *waits = waits_of(part);
    if (waits->is_recording && !has_switches(waits))
        visit_threads(waits, horizon);
}

static void drained(struct part *part, int64_t horizon)
{
    struct waits *waits = waits_of(part);
    VECTOR_EACH (watch, &waits->watches) {
        if ((*watch)->is_followed)
            watch_catch_up(*watch, horizon);
    }
    if (waits->is_recording && has_switches(waits))
        visit_threads(waits, horizon);
}

static void commit(struct part *part, int64_t time)
{
    VECTOR_EACH (watch, &waits_of(part)->watches) {
        if ((*watch)->is_followed)
            watch_save(*watch, time);
    }
}

static void finish(struct part *part, int64_t time)
{
    (void)time;
    struct waits *waits = waits_of(part);
    struct catalog *catalog = tracker_catalog(waits->context.tracker);
    if (!has_switches(waits))
        catalog_note(catalog, "polled waits",
                     "Without perf events there are no switch records, so waits were worked out "
                     "from /proc every 5 ms. Shorter waits and threads are blurred.");
    if (waits->context.was_refused)
        catalog_note(catalog, "wait stacks",
                     "Some waits have no stack because tare may not read the program's memory. "
                     "With -p that needs kernel.yama.ptrace_scope=0.");
}

static void before_turn(struct part *part, int64_t time)
{
    VECTOR_EACH (watch, &waits_of(part)->watches) {
        if ((*watch)->is_followed)
            watch_flush(*watch, time);
    }
    finish(part, time);
}

static void turn(struct part *part, struct turn *turn)
{
    struct waits *waits = waits_of(part);
    journal_turn(&waits->context.journal, turn);
    VECTOR_EACH (watch, &waits->watches)
        watch_turn(*watch, turn);
}

static void free_part(struct part *part)
{
    struct waits *waits = waits_of(part);
    VECTOR_EACH (watch, &waits->watches)
        watch_free(*watch);
    vector_free(&waits->watches);
    journal_free(&waits->context.journal);
    free(waits);
}

struct part *waits_part_new(const struct record_options *options, struct tracker *tracker)
{
    static const struct part_methods methods = {.set_recording = set_recording,
                                                .collect = collect,
                                                .drained = drained,
                                                .on_sample = on_sample,
                                                .on_switch = on_switch,
                                                .on_loss = on_loss,
                                                .on_call = on_call,
                                                .on_thread_start = on_thread_start,
                                                .on_thread_end = on_thread_end,
                                                .on_exec = on_exec,
                                                .commit = commit,
                                                .set_paused = set_paused,
                                                .before_turn = before_turn,
                                                .turn = turn,
                                                .finish = finish,
                                                .free = free_part};
    if (!options->off_cpu)
        return NULL;
    struct waits *waits = NEW(struct waits);
    waits->base.methods = &methods;
    waits->context.tracker = tracker;
    waits->starts_with_command = options->command && options->delay_ns == 0;
    journal_init(&waits->context.journal, tracker_catalog(tracker));
    return &waits->base;
}
