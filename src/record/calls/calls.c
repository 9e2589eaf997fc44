#include "record/calls/calls.h"

#include "record/calls/ledgers.h"
#include "record/calls/names.h"
#include "record/link/shared_memory.h"
#include "record/overhead/crowding.h"
#include "record/resources.h"
#include "store/timeline.h"

#define HOOKED_AGENT "libtare-calls.so"
#define USUAL_THRESHOLD_NS 100000

enum {
    MOST_LABELS = 5,
    WALK_PERCENT_PER_CPU = 5,
};

struct calls {
    struct part part;
    struct tracker *tracker;
    struct catalog *catalog;
    bool keeps_calls; /* or only tells the other parts of them */
    bool is_finished;
    struct wire_call_options options;
    struct shared_memory annex;
    struct targets targets;
    struct ledgers ledgers;
    struct map lanes;       /* by the row of a live thread */
    struct map released_at; /* when a holder was last blamed, by the number of the lock */
    uint32_t span_names[WIRE_CALL_RELEASE][CALL_KINDS]; /* one more than the number; 0 until used */
};

static struct calls *calls_of(struct part *part)
{
    return (struct calls *)part;
}

static uint32_t lane_of(struct calls *calls, const struct thread *thread)
{
    bool added;
    union map_value *id = map_insert(&calls->lanes, thread->row.id, &added);
    if (added)
        id->number = timeline_add_lane(calls->catalog, (struct lane_row){
                                                           .kind = "call",
                                                           .name = "OS calls",
                                                           .process_id = thread->process->row.id,
                                                           .thread_id = thread->row.id,
                                                       });
    return (uint32_t)id->number;
}

struct labels {
    struct label items[MOST_LABELS];
    size_t count;
};

static void add_number(struct labels *labels, const char *key, int64_t number)
{
    labels->items[labels->count++] = (struct label){key, number_value(number)};
}

static void add_span(struct calls *calls, const struct os_call *call, enum wire_call id,
                     uint64_t target, struct labels *labels)
{
    static const char *const keys[WIRE_TARGET_TYPES] = {[WIRE_TARGET_FILE] = "path",
                                                        [WIRE_TARGET_SOCKET] = "peer",
                                                        [WIRE_TARGET_OBJECT] = "object"};
    const char *target_name = targets_name(&calls->targets, target);
    if (target_name)
        labels->items[labels->count++] =
            (struct label){keys[wire_target_type(target)], text_value(target_name)};
    uint32_t *name = &calls->span_names[id][call->kind];
    if (!*name)
        *name = 1 + timeline_span_name(calls->catalog, call->name, call_kind_name(call->kind));
    struct span_row span = {
        .id = timeline_new_span_id(calls->catalog),
        .parent_id = NO_NUMBER,
        .ts = call->began,
        .dur = call->ended - call->began,
        .lane_id = lane_of(calls, call->thread),
        .name = *name - 1,
        .callsite_id = call->callsite_id,
        .label_set_id = timeline_add_labels(calls->catalog, labels->items, labels->count),
    };
    timeline_add_span(calls->catalog, &span);
}

static void add_ended_span(struct calls *calls, const struct os_call *call,
                           const struct wire_ended_call *record)
{
    struct labels labels = {0};
    add_number(&labels, "result", record->result);
    if (record->bytes >= 0)
        add_number(&labels, "bytes", record->bytes);
    if (record->error)
        add_number(&labels, "errno", record->error);
    if (record->holder > 0)
        add_number(&labels, "holder_tid", record->holder);
    add_span(calls, call, record->call, record->target, &labels);
}

static uint32_t resolve(struct calls *calls, struct thread *thread, int64_t time,
                        const struct wire_ended_call *call)
{
    const struct wire_record *record = &call->record;
    struct raw_stack stack = {
        .walked = (const uint64_t *)((const char *)record + record->tail_offset),
        .walked_count = (size_t)(record->size - record->tail_offset) / sizeof(uint64_t),
        .walked_end = call->end,
    };
    if (stack.walked_count == 0 || call->end < UNWIND_COMPLETE || call->end > UNWIND_LOOP)
        return NO_ID;
    return tracker_resolve(calls->tracker, thread, time, &stack).callsite_id;
}

static void add_lock_stack(struct calls *calls, const struct thread *thread, uint32_t callsite_id,
                           const struct wire_ended_call *record)
{
    uint32_t lock = targets_number(&calls->targets, record->target);
    int64_t weight = record->stands_for_ns ? record->stands_for_ns : record->duration_ns;
    if (lock != NO_ID && callsite_id != NO_ID)
        catalog_add_row(calls->catalog, record_add_lock_stack_sql,
                        VALUES(id_value(targets_row(&calls->targets, lock)),
                               number_value(record->call == WIRE_CALL_RELEASE),
                               id_value(thread->row.id), id_value(callsite_id),
                               number_value(weight)));
}

static bool makes_sense(const struct calls *calls, int64_t time, const struct wire_ended_call *call)
{
    const int64_t most_waiters = UINT16_MAX, start = calls->ledgers.books.start;
    if (call->call >= WIRE_CALL_COUNT || call->ended < start || call->ended > time ||
        call->duration_ns < 0 ||
        (call->stands_for_ns != 0 && call->stands_for_ns != WIRE_STACK_INTERVAL_NS))
        return false;
    int64_t threads = call->call == WIRE_CALL_RELEASE ? most_waiters : 1;
    return call->duration_ns / threads <= call->ended - start;
}

static bool hear_call(struct calls *calls, struct thread *thread, int64_t time,
                      const struct wire_ended_call *record)
{
    if (!makes_sense(calls, time, record))
        return false;
    if (!thread)
        return true;
    uint32_t callsite_id = resolve(calls, thread, time, record);
    if (record->call == WIRE_CALL_RELEASE) {
        map_insert(&calls->released_at, targets_number(&calls->targets, record->target), NULL)
            ->number = record->ended;
        add_lock_stack(calls, thread, callsite_id, record);
        return true;
    }
    struct os_call call = {.thread = thread,
                           .began = record->ended - record->duration_ns,
                           .ended = record->ended,
                           .name = call_name(record->call),
                           .kind = call_kind_on(record->call, record->target),
                           .is_for_gil = record->is_for_gil,
                           .callsite_id = callsite_id,
                           .stands_for_ns = record->stands_for_ns};
    if (call.kind == CALL_LOCK)
        add_lock_stack(calls, thread, callsite_id, record);
    if (calls->keeps_calls && record->duration_ns >= calls->options.threshold_ns)
        add_ended_span(calls, &call, record);
    parts_on_call(tracker_parts(calls->tracker), &call);
    return true;
}

static bool hear(void *context, struct thread *thread, int64_t time,
                 const struct wire_record *record)
{
    struct calls *calls = context;
    switch (record->kind) {
    case WIRE_TARGET:
        return calls->keeps_calls &&
               targets_add(&calls->targets, thread, (const struct wire_target *)record,
                           (const char *)record + record->tail_offset);
    case WIRE_NEW_LEDGER:
        return ledgers_open(&calls->ledgers, thread, time, (const struct wire_new_ledger *)record);
    case WIRE_SENT_ENTRY:
        return ledgers_take_entry(&calls->ledgers, time, (const struct wire_sent_entry *)record);
    default:
        return hear_call(calls, thread, time, (const struct wire_ended_call *)record);
    }
}

/* A holder that never lets go, as in a deadlock, does not blame itself. */
static void blame_last_holder(struct calls *calls, const struct thread *waiter,
                              const struct wire_pending *wait, int64_t time)
{
    uint32_t lock = targets_number(&calls->targets, wait->target);
    const union map_value *released_at = map_find(&calls->released_at, lock);
    if (lock == NO_ID || (released_at && released_at->number > wait->began))
        return;
    int64_t row_id = calls->ledgers.books.next_row_id++;
    catalog_add_row(calls->catalog, record_add_last_hold_sql,
                    VALUES(number_value(row_id), id_value(targets_row(&calls->targets, lock)),
                           number_value(time - wait->began), id_value(waiter->process->row.id),
                           number_value(wait->holder)));
}

static void end_calls_of(struct calls *calls, struct thread *thread, int64_t time)
{
    struct wire_pending pending = ledgers_end_thread(&calls->ledgers, thread, time);
    if (!pending.began || !calls->keeps_calls || time - pending.began < calls->options.threshold_ns)
        return;
    enum wire_call id = (enum wire_call)pending.call;
    struct os_call call = {.thread = thread,
                           .began = pending.began,
                           .ended = time,
                           .name = call_name(id),
                           .kind = call_kind_on(id, pending.target),
                           .callsite_id = NO_ID};
    struct labels labels = {0};
    add_number(&labels, "unfinished", true);
    if (pending.holder > 0) {
        add_number(&labels, "holder_tid", pending.holder);
        blame_last_holder(calls, thread, &pending, time);
    }
    add_span(calls, &call, id, pending.target, &labels);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    end_calls_of(calls_of(part), thread, time);
    map_remove(&calls_of(part)->lanes, thread->row.id);
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    for (struct thread *thread = process->threads; thread; thread = thread->next)
        end_calls_of(calls_of(part), thread, time);
}

static void drained(struct part *part, int64_t horizon)
{
    ledgers_sweep(&calls_of(part)->ledgers, horizon);
}

static void commit(struct part *part, int64_t time)
{
    struct calls *calls = calls_of(part);
    if (calls->annex.memory && !calls->is_finished)
        ledgers_write(&calls->ledgers, time);
}

static void before_turn(struct part *part, int64_t time)
{
    (void)time;
    calls_of(part)->ledgers.books.is_turning = calls_of(part)->keeps_calls;
}

static void turn(struct part *part, struct turn *turn)
{
    struct calls *calls = calls_of(part);
    ledgers_turn(&calls->ledgers, turn);
    targets_turn(&calls->targets, turn);
    map_free(&calls->lanes);
    memset(calls->span_names, 0, sizeof calls->span_names);
}

static void finish(struct part *part, int64_t time)
{
    struct calls *calls = calls_of(part);
    calls->is_finished = true;
    MAP_EACH (entry, &tracker_census(calls->tracker)->threads)
        end_calls_of(calls, entry->value.pointer, time);
    if (calls->annex.memory)
        ledgers_finish(&calls->ledgers, time);
}

static void free_calls(struct part *part)
{
    struct calls *calls = calls_of(part);
    ledgers_free(&calls->ledgers);
    targets_free(&calls->targets);
    map_free(&calls->lanes);
    map_free(&calls->released_at);
    shared_memory_free(&calls->annex);
    free(calls);
}

struct part *calls_part_new(const struct record_options *options, struct tracker *tracker)
{
    static const struct part_methods methods = {.drained = drained,
                                                .on_thread_end = on_thread_end,
                                                .on_exec = on_exec,
                                                .commit = commit,
                                                .before_turn = before_turn,
                                                .turn = turn,
                                                .finish = finish,
                                                .free = free_calls};
    struct catalog *catalog = tracker_catalog(tracker);
    if (options->os_calls && !options->command)
        catalog_note(catalog, "calls-attached",
                     "There are no OS calls: tare's agent cannot be loaded into a process that is "
                     "already running. Start the program under tare instead of using -p.");
    if (!(options->os_calls || options->off_cpu) || !options->command)
        return NULL;

    int64_t threshold =
        options->call_threshold_ns < 0 ? USUAL_THRESHOLD_NS : options->call_threshold_ns;
    if (options->os_calls)
        catalog_number(catalog, "call_threshold_ns", threshold);
    struct calls *calls = NEW(struct calls);
    calls->part.methods = &methods;
    calls->tracker = tracker;
    calls->catalog = calls->targets.catalog = catalog;
    calls->keeps_calls = options->os_calls;
    calls->options = (struct wire_call_options){.threshold_ns = threshold,
                                                .keeps_targets = options->os_calls,
                                                .samples_all = options->off_cpu};
    if (threshold > 0 && !options->lossless)
        calls->options.walk_percent = WALK_PERCENT_PER_CPU * (uint32_t)usable_cpus();
    calls->annex.fd = -1;
    calls->ledgers.books = (struct call_books){.catalog = catalog,
                                               .targets = &calls->targets,
                                               .keeps_totals = options->os_calls,
                                               .start = clock_now()};
    return &calls->part;
}

struct error *calls_join_link(struct part *part, struct link_options *link)
{
    struct calls *calls = calls_of(part);
    if (!calls->annex.memory)
        TRY(shared_memory_create_annex(&calls->annex, sizeof(struct wire_calls_annex)));
    calls->ledgers.annex = calls->annex.memory;
    calls->ledgers.annex->options = calls->options;
    link->agent = HOOKED_AGENT;
    link->annex = calls->annex.address;
    link->replay.listener = (struct call_listener){hear, calls};
    return NULL;
}
