#include "record/link/replay.h"

#include "base/clock.h"
#include "record/overhead/calibration.h"
#include "store/overhead.h"
#include "wire/calls.h"
#include "wire/python.h"

#include <inttypes.h>

enum { LARGEST_PID = 4 * 1024 * 1024 };

/* What the agent cannot time: the system calls around a walk, and, counted in page faults, its
 * being loaded into a program and its start in a new thread or process. */
enum {
    CALLS_PER_SAMPLE = 4,
    FAULTS_PER_PROGRAM = 65,
    FAULTS_FOR_CALLS = 35,
    FAULTS_FOR_HEAP = 50,
    FAULTS_PER_TASK = 2
};

enum tail_kind {
    TAIL_NONE,
    TAIL_TEXT,
    TAIL_ADDRESSES,
};

/* False if the record makes no sense. */
typedef bool record_handler(struct replay *replay, const struct wire_record *record);

static const void *tail_of(const struct wire_record *record)
{
    return (const char *)record + record->tail_offset;
}

static size_t tail_size(const struct wire_record *record)
{
    return record->size - record->tail_offset;
}

static void charge_start(struct replay *replay, int faults)
{
    overhead_charge(replay->catalog, OVERHEAD_TASKS, (int64_t)(faults * calibrated_fault_ns()));
}

static bool on_fork(struct replay *replay, const struct wire_record *record)
{
    charge_start(replay, FAULTS_PER_TASK);
    roster_fork(&replay->roster, record->task, ((const struct wire_birth *)record)->parent);
    return true;
}

static bool on_image(struct replay *replay, const struct wire_record *record)
{
    const struct wire_birth *birth = (const struct wire_birth *)record;
    replay->heard_agent = true;
    charge_start(replay, FAULTS_PER_PROGRAM +
                             (replay->options.listener.hear ? FAULTS_FOR_CALLS : 0) +
                             (replay->options.has_heap ? FAULTS_FOR_HEAP : 0));
    roster_begin_program(&replay->roster, record->task, birth->parent, tail_of(record));
    return true;
}

static bool on_exec(struct replay *replay, const struct wire_record *record)
{
    const struct wire_exec *exec = (const struct wire_exec *)record;
    if (exec->obstacle >= WIRE_OBSTACLES)
        return false;
    /* The child's own agent was quicker. */
    if (record->kind == WIRE_SPAWN && roster_know_process(&replay->roster, record->task))
        return true;
    roster_expect_program(&replay->roster, record->task, exec->parent, tail_of(record),
                          exec->obstacle);
    return true;
}

static bool on_exec_failed(struct replay *replay, const struct wire_record *record)
{
    roster_cancel_program(&replay->roster, record->task);
    return true;
}

static bool on_rename(struct replay *replay, const struct wire_record *record)
{
    struct roster *roster = &replay->roster;
    const struct agent_thread *thread = roster_thread(roster, record->task);
    if (thread && roster->leads_tracker)
        tracker_rename(roster->tracker, roster->now, thread->id, tail_of(record));
    return true;
}

static void set_own_sampling(struct replay *replay, const struct wire_record *record, bool on)
{
    if (replay->roster.leads_tracker || replay->options.python_period_ns == 0)
        return;
    struct thread *thread = roster_tracked(&replay->roster, record->task);
    if (!thread)
        return;
    thread->is_ending = thread->samples_itself && record->kind == WIRE_THREAD_EXIT;
    thread->samples_itself = on;
    bool is_for_all = record->kind == WIRE_LEFT;
    for (thread = thread->process->threads; thread && is_for_all; thread = thread->next)
        thread->samples_itself = on;
}

static bool on_own_samples(struct replay *replay, const struct wire_record *record)
{
    set_own_sampling(replay, record, true);
    return true;
}

static bool on_thread_exit(struct replay *replay, const struct wire_record *record)
{
    set_own_sampling(replay, record, false);
    roster_end_thread(&replay->roster, record->task);
    return true;
}

static bool on_process_exit(struct replay *replay, const struct wire_record *record)
{
    roster_end_process(&replay->roster, record->task);
    return true;
}

static bool on_mapping(struct replay *replay, const struct wire_record *record)
{
    const struct wire_mapping *mapping = (const struct wire_mapping *)record;
    if (mapping->start >= mapping->end || mapping->end > INT64_MAX ||
        mapping->file_offset > INT64_MAX)
        return false;
    struct roster *roster = &replay->roster;
    const struct agent_process *process = roster_process(roster, record->task);
    struct raw_mapping raw = {.start = mapping->start,
                              .end = mapping->end,
                              .file_offset = mapping->file_offset,
                              .inode = mapping->inode,
                              .path = tail_of(record)};
    if (process && roster->leads_tracker)
        tracker_map(roster->tracker, roster->now, process->pid, &raw);
    return true;
}

static bool edit_stack(struct agent_thread *thread, const struct wire_stack *edit)
{
    size_t added = tail_size(&edit->record) / sizeof(uint64_t);
    if (edit->kept > thread->stack.count || edit->kept + added > WIRE_DEEPEST_STACK) {
        thread->stack.count = 0;
        return false;
    }
    thread->stack.count = edit->kept;
    vector_append(&thread->stack, tail_of(&edit->record), added);
    return true;
}

static bool on_frames(struct replay *replay, const struct wire_record *record)
{
    struct agent_thread *thread = roster_thread(&replay->roster, record->task);
    return !thread || edit_stack(thread, (const struct wire_stack *)record);
}

static int64_t period_of(const struct replay *replay)
{
    return replay->roster.leads_tracker ? replay->options.period_ns
                                        : replay->options.python_period_ns;
}

/* Each period becomes a row, so a wild count must not be believed. The margins allow for threads
 * that began before the recording's clock did, and for whole ticks charged to short threads. */
static bool could_have_run(const struct replay *replay, uint32_t periods)
{
    const struct replay_options *options = &replay->options;
    int64_t per_cpu = (replay->roster.now - options->start + SECOND) / period_of(replay) + 1;
    return periods > 0 && periods <= per_cpu &&
           replay->periods + periods <= 2 * per_cpu * options->cpu_count + replay->stacks;
}

static bool on_sample(struct replay *replay, const struct wire_record *record)
{
    const struct wire_stack *sample = (const struct wire_stack *)record;
    if (period_of(replay) == 0)
        return false;
    struct agent_thread *thread = roster_thread(&replay->roster, record->task);
    if (!thread)
        return true;
    if (!edit_stack(thread, sample) || sample->end < UNWIND_COMPLETE || sample->end > UNWIND_LOOP ||
        !could_have_run(replay, sample->periods))
        return false;
    if (!replay->roster.leads_tracker) {
        /* Otherwise the samples of perf events count. */
        const struct thread *tracked = roster_tracked(&replay->roster, record->task);
        if (!tracked || !tracked->samples_itself)
            return true;
        struct python_account *python = &tracker_census(replay->roster.tracker)->python;
        python->extra_samples += python->clock_rests ? 0 : sample->periods;
    }
    size_t depth = thread->stack.count;
    vector_resize(&replay->walked, depth);
    for (size_t i = 0; i < depth; i++)
        replay->walked.items[i] = thread->stack.items[depth - 1 - i];
    struct sample_event event = {
        .time = replay->roster.now,
        .task = thread->id,
        .cpu = sample->cpu < 0 ? -1 : sample->cpu,
        .metric_id = replay->options.metric_id,
        .weight = 1,
        .repeats = sample->periods - 1,
        .stack = {.walked = replay->walked.items, .walked_count = depth, .walked_end = sample->end},
    };
    tracker_sample(replay->roster.tracker, &event);
    replay->stacks++;
    replay->periods += sample->periods;
    catalog_count(replay->catalog, STAT_TIMER_OVERRUNS, event.repeats);
    double delivery_ns = calibrated_signal_ns() + CALLS_PER_SAMPLE * calibrated_system_call_ns();
    catalog_count(replay->catalog, STAT_TAKEN_SAMPLES, 1);
    overhead_charge(replay->catalog, OVERHEAD_SAMPLES, sample->cost_ns + (int64_t)delivery_ns);
    return true;
}

static bool on_gap(struct replay *replay, const struct wire_record *record)
{
    static const enum gap gaps[] = {
        [WIRE_NO_TIMER] = GAP_NO_TIMER, [WIRE_SIGNAL_HELD] = GAP_SIGNAL_HELD,
        [WIRE_LEFT] = GAP_SANDBOX,      [WIRE_WALKS_SPARED] = GAP_WALKS_SPARED,
        [WIRE_NO_CALLS] = GAP_NO_CALLS, [WIRE_NO_STDIO] = GAP_NO_STDIO,
        [WIRE_NO_HEAP] = GAP_NO_HEAP,   [WIRE_NO_DEVICES] = GAP_NO_DEVICES};
    if (record->kind == WIRE_SIGNAL_HELD || record->kind == WIRE_LEFT)
        set_own_sampling(replay, record, false);
    struct agent_process *process = roster_process(&replay->roster, record->task);
    if (!process)
        return true;
    gaps_note(&replay->roster.gaps, gaps[record->kind], process->name);
    process->lacks_agent |= record->kind == WIRE_LEFT;
    return true;
}

static bool on_call_record(struct replay *replay, const struct wire_record *record)
{
    const struct call_listener *listener = &replay->options.listener;
    struct roster *roster = &replay->roster;
    return listener->hear && listener->hear(listener->context, roster_tracked(roster, record->task),
                                            roster->now, record);
}

static bool on_python_found(struct replay *replay, const struct wire_record *record)
{
    const struct wire_python_found *found = (const struct wire_python_found *)record;
    struct thread *thread = roster_tracked(&replay->roster, record->task);
    if (thread)
        python_account_found(replay->catalog, &thread->process->python, (uint8_t)found->minor,
                             found->is_known);
    return true;
}

static bool on_python_place(struct replay *replay, const struct wire_record *record)
{
    const struct wire_python_place *place = (const struct wire_python_place *)record;
    const char *names = tail_of(record);
    if (!python_is_place(place->id) || place->file_offset >= tail_size(record) ||
        !memchr(names + place->file_offset, '\0', tail_size(record) - place->file_offset))
        return false;
    tracker_add_python(
        replay->roster.tracker,
        &(struct python_line_name){place->id, names, names + place->file_offset, place->line});
    return true;
}

static const struct record_kind {
    record_handler *handle;
    size_t fixed_size;
    enum tail_kind tail;
} kinds[] = {
    [WIRE_FORK] = {on_fork, sizeof(struct wire_birth), TAIL_NONE},
    [WIRE_IMAGE] = {on_image, sizeof(struct wire_birth), TAIL_TEXT},
    [WIRE_EXEC] = {on_exec, sizeof(struct wire_exec), TAIL_TEXT},
    [WIRE_SPAWN] = {on_exec, sizeof(struct wire_exec), TAIL_TEXT},
    [WIRE_EXEC_FAILED] = {on_exec_failed, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_RENAME] = {on_rename, sizeof(struct wire_record), TAIL_TEXT},
    [WIRE_THREAD_EXIT] = {on_thread_exit, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_PROCESS_EXIT] = {on_process_exit, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_MAPPING] = {on_mapping, sizeof(struct wire_mapping), TAIL_TEXT},
    [WIRE_FRAMES] = {on_frames, sizeof(struct wire_stack), TAIL_ADDRESSES},
    [WIRE_SAMPLE] = {on_sample, sizeof(struct wire_stack), TAIL_ADDRESSES},
    [WIRE_NO_TIMER] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_SIGNAL_HELD] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_TARGET] = {on_call_record, sizeof(struct wire_target), TAIL_TEXT},
    [WIRE_NEW_LEDGER] = {on_call_record, sizeof(struct wire_new_ledger), TAIL_NONE},
    [WIRE_SENT_ENTRY] = {on_call_record, sizeof(struct wire_sent_entry), TAIL_NONE},
    [WIRE_ENDED_CALL] = {on_call_record, sizeof(struct wire_ended_call), TAIL_ADDRESSES},
    [WIRE_NO_CALLS] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_NO_STDIO] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_NO_HEAP] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_NO_DEVICES] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_LEFT] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_WALKS_SPARED] = {on_gap, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_OWN_SAMPLES] = {on_own_samples, sizeof(struct wire_record), TAIL_NONE},
    [WIRE_PYTHON_FOUND] = {on_python_found, sizeof(struct wire_python_found), TAIL_NONE},
    [WIRE_PYTHON_PLACE] = {on_python_place, sizeof(struct wire_python_place), TAIL_TEXT},
};

static bool is_id(int32_t id)
{
    return id > 0 && id <= LARGEST_PID;
}

static bool is_well_formed(const struct wire_record *record)
{
    if (record->kind >= COUNT_OF(kinds) || !kinds[record->kind].handle)
        return false;
    const struct record_kind *kind = &kinds[record->kind];
    return is_id(record->task.pid) && is_id(record->task.tid) &&
           record->tail_offset >= kind->fixed_size && record->tail_offset <= record->size &&
           record->tail_offset % sizeof(uint64_t) == 0 &&
           (kind->tail != TAIL_TEXT || memchr(tail_of(record), '\0', tail_size(record)));
}

/* The others tell of tasks and ledgers, without which the agents would run out of room. */
static bool is_event(const struct wire_record *record)
{
    return record->kind == WIRE_MAPPING || record->kind == WIRE_FRAMES ||
           record->kind == WIRE_SAMPLE || record->kind == WIRE_TARGET ||
           record->kind == WIRE_SENT_ENTRY || record->kind == WIRE_ENDED_CALL ||
           record->kind == WIRE_PYTHON_PLACE;
}

void replay_record(void *context, const struct wire_record *record)
{
    struct replay *replay = context;
    if (replay->roster.now < record->time)
        replay->roster.now = record->time;
    if (!wire_mode_keeps(replay->options.mode) && is_event(record))
        catalog_count(replay->catalog, STAT_DISCARDED_EVENTS, 1);
    else if (!is_well_formed(record) || !kinds[record->kind].handle(replay, record))
        catalog_count(replay->catalog, STAT_SKIPPED_RECORDS, 1);
}

void replay_init(struct replay *replay, const struct replay_options *options,
                 struct tracker *tracker)
{
    struct catalog *catalog = tracker_catalog(tracker);
    *replay = (struct replay){
        .options = *options,
        .catalog = catalog,
        .roster = {.tracker = tracker,
                   .leads_tracker = options->period_ns != 0,
                   .gaps = {.catalog = catalog,
                            .of_samples = options->period_ns != 0,
                            .of_calls = options->listener.hear != NULL,
                            .of_heap = options->has_heap,
                            .of_devices = options->has_devices},
                   .now = options->start},
    };
}

void replay_note_rate(const struct replay *replay)
{
    if (replay->periods <= replay->stacks + replay->stacks / 10)
        return;
    double repeats = (double)replay->periods / (double)replay->stacks;
    catalog_passing_note(replay->catalog, "timer-rate",
                         "%s only at the kernel's tick: %" PRId64 " stacks were taken, at about "
                         "%.0f Hz, and each counts as %.1f samples.",
                         replay->roster.leads_tracker ? "Timers fire" : "Python is sampled",
                         replay->stacks, SECOND / (double)period_of(replay) / repeats, repeats);
}

void replay_free(struct replay *replay)
{
    roster_release(&replay->roster);
    vector_free(&replay->walked);
}
