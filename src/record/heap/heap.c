#include "record/heap/heap.h"

#include "base/quantity.h"
#include "record/heap/events.h"
#include "record/link/shared_memory.h"
#include "record/overhead/calibration.h"
#include "runtime/ticks.h"
#include "store/overhead.h"

#include <math.h>

#define BUSY_PATIENCE (3 * MILLISECOND)

enum {
    BUSY_CHUNKS = 8,
    /* What is too brief for the agent to time, beside the clock that a free reads. */
    FREE_CYCLES = 15,
    PASSED_CALL_CYCLES = 6,
};

struct heap {
    struct part part;
    struct catalog *catalog;
    const struct supervisor *supervisor;
    struct shared_memory annex;
    struct heap_events events;
    int64_t horizon, dump_interval_ns, next_dump;
    uint64_t dumps_requested;
    int64_t counted_losses;
    /* In the earlier profiles of a series. */
    int64_t earlier_losses;
    uint64_t earlier_cost_ticks;
    bool discards, has_finished;
    struct event_logs logs;
};

static struct heap *heap_of(struct part *part)
{
    return (struct heap *)part;
}

static bool is_reading(const struct heap *heap)
{
    return heap->events.roster && !heap->has_finished;
}

static void set_recording(struct part *part, int64_t time, bool on)
{
    struct heap *heap = heap_of(part);
    if (on && heap->dump_interval_ns)
        heap->next_dump = time + heap->dump_interval_ns;
}

static void remove_spent_logs(struct heap *heap)
{
    for (size_t i = heap->logs.all.count; i-- > 0;) {
        struct event_log *log = heap->logs.all.items[i];
        if (heap_events_is_over(log) && log_is_dry(log)) {
            heap_events_forget(&heap->events, log);
            logs_remove(&heap->logs, i);
        }
    }
}

static void collect(struct part *part, int64_t horizon)
{
    struct heap *heap = heap_of(part);
    if (!is_reading(heap))
        return;
    heap->horizon = horizon;
    timebase_add(&heap->events.timebase, ticks_cycle_moment());
    remove_spent_logs(heap);
    logs_collect(&heap->logs);
}

static void read_until(struct heap *heap, int64_t time)
{
    struct heap_events *events = &heap->events;
    if (heap->discards)
        catalog_count(heap->catalog, STAT_DISCARDED_EVENTS, logs_discard(&heap->logs));
    else if (heap->logs.waiting.count > 0)
        logs_read(&heap->logs, timebase_ticks(&events->timebase, heap_events_clock(events), time),
                  heap_events_read, events);
}

static void dump_all(struct heap *heap, int64_t time)
{
    AUTO_VECTOR process_list processes =
        census_list_processes(tracker_census(heap->events.tracker));
    VECTOR_EACH (process, &processes) {
        struct heap_ledger *ledger = heap_ledger_find(heap->events.books, (*process)->row.id);
        if (ledger)
            heap_ledger_dump(ledger, time);
    }
}

static void advance(struct part *part, int64_t time)
{
    struct heap *heap = heap_of(part);
    if (!is_reading(heap))
        return;
    time = LEAST(time, heap->horizon);
    for (; heap->next_dump <= time; heap->next_dump += heap->dump_interval_ns) {
        read_until(heap, heap->next_dump);
        dump_all(heap, heap->next_dump);
    }
    read_until(heap, time);
}

static void drained(struct part *part, int64_t horizon)
{
    struct heap *heap = heap_of(part);
    if (!is_reading(heap))
        return;
    if (heap->dumps_requested != heap->supervisor->dumps_requested)
        dump_all(heap, horizon);
    heap->dumps_requested = heap->supervisor->dumps_requested;
    heap_books_advance(heap->events.books, horizon);
    part->patience_ns = heap->logs.chunks_read >= BUSY_CHUNKS ? BUSY_PATIENCE : LINK_PATIENCE;
    heap->logs.chunks_read = 0;
}

static void end_image(struct heap *heap, const struct process *process, int64_t time, bool is_exec)
{
    struct heap_ledger *ledger = heap_ledger_find(heap->events.books, process->row.id);
    if (!ledger)
        return;
    heap_events_end_image(&heap->events, &heap->logs, process, is_exec);
    if (is_exec)
        heap_ledger_exec(ledger, time);
    else
        heap_ledger_exit(ledger, time);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    if (thread_is_alone(thread))
        end_image(heap_of(part), thread->process, time, false);
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    end_image(heap_of(part), process, time, true);
}

/* The program can write over these counts, so each is bounded. */
static void count_cost(struct heap *heap)
{
    const struct heap_events *events = &heap->events;
    double ns_per_tick = events->options.ticks_are_cycles ? events->timebase.ns_per_tick : 1;
    double free_ns = calibrated_clock_ns() / 2 + FREE_CYCLES * calibrated_cycle_ns();
    double cost = (double)(heap->logs.annex->cost_ticks - heap->earlier_cost_ticks) * ns_per_tick +
                  (double)events->frees * free_ns +
                  events->passed_calls * PASSED_CALL_CYCLES * calibrated_cycle_ns();
    /* Most blocks that were passed over were freed too. */
    double calls = (double)(events->allocations + events->frees) + 2 * events->passed_calls;
    if (cost < 0 || fmax(cost, calls) > (double)(INT64_MAX / 4))
        return;
    catalog_set_stat(heap->catalog, STAT_HEAP_CALLS, (int64_t)calls);
    overhead_set(heap->catalog, OVERHEAD_HEAP_CALLS, (int64_t)cost);
}

static void count_losses(struct heap *heap)
{
    catalog_count(heap->catalog, STAT_SKIPPED_RECORDS, heap->logs.skipped);
    heap->logs.skipped = 0;
    uint64_t lost = heap->logs.annex->lost_events;
    if (lost <= (uint64_t)heap->counted_losses || lost > INT64_MAX / 4)
        return;
    catalog_count(heap->catalog, STAT_LOST_EVENTS, (int64_t)lost - heap->counted_losses);
    heap->counted_losses = (int64_t)lost;
    catalog_passing_note(
        heap->catalog, "heap-lost",
        "%s allocations and frees were lost, so the heap's figures are not exact: tare "
        "stood still for ten seconds, the agent had no memory, or over 7,000 threads "
        "allocated at once.",
        format_count(heap->counted_losses - heap->earlier_losses).text);
}

static void commit(struct part *part, int64_t time)
{
    (void)time;
    if (is_reading(heap_of(part))) {
        count_cost(heap_of(part));
        count_losses(heap_of(part));
    }
}

static void finish(struct part *part, int64_t time)
{
    struct heap *heap = heap_of(part);
    commit(part, time);
    heap->has_finished = true;
    heap_books_finish(heap->events.books, time);
}

static void before_turn(struct part *part, int64_t time)
{
    heap_books_conclude(heap_of(part)->events.books, time);
}

static void turn(struct part *part, struct turn *turn)
{
    struct heap *heap = heap_of(part);
    if (!is_reading(heap))
        return;
    heap->earlier_losses = heap->counted_losses;
    heap->earlier_cost_ticks = heap->logs.annex->cost_ticks;
    heap_events_turn(&heap->events, &heap->logs, turn);
    catalog_note(heap->catalog, "heap-series",
                 "The heap's figures are of the blocks that were allocated within this profile. "
                 "Those still live at its end may be freed later.");
}

static void free_heap(struct part *part)
{
    struct heap *heap = heap_of(part);
    VECTOR_EACH (log, &heap->logs.all)
        heap_events_forget(&heap->events, *log);
    logs_free(&heap->logs);
    heap_books_free(heap->events.books);
    heap_events_free(&heap->events);
    shared_memory_free(&heap->annex);
    free(heap);
}

struct part *heap_part_new(const struct record_options *options, struct tracker *tracker,
                           const struct supervisor *supervisor)
{
    static const struct part_methods methods = {.set_recording = set_recording,
                                                .collect = collect,
                                                .advance = advance,
                                                .drained = drained,
                                                .on_thread_end = on_thread_end,
                                                .on_exec = on_exec,
                                                .commit = commit,
                                                .before_turn = before_turn,
                                                .turn = turn,
                                                .finish = finish,
                                                .free = free_heap};
    if (!options->heap)
        return NULL;
    struct heap *heap = NEW(struct heap);
    heap->part = (struct part){&methods, BUSY_PATIENCE};
    heap->catalog = tracker_catalog(tracker);
    heap->supervisor = supervisor;
    heap->discards = !wire_mode_keeps(options->mode);
    heap->annex.fd = -1;
    heap->dump_interval_ns = options->heap_dump_interval_ns;
    heap->next_dump = INT64_MAX;
    ticks_choose_clock();
    heap->events = (struct heap_events){
        .tracker = tracker,
        .books = heap_books_new(heap->catalog),
        .options = {(uint64_t)options->heap_interval_bytes, ticks_are_cycles},
        .began_late = options->delay_ns > 0 || !options->command,
    };
    timebase_add(&heap->events.timebase, ticks_cycle_moment());
    return &heap->part;
}

struct error *heap_join_link(struct part *part, struct link_options *link)
{
    struct heap *heap = heap_of(part);
    if (!heap->annex.memory)
        TRY(shared_memory_create_annex(&heap->annex, sizeof(struct wire_log_annex)));
    heap->logs.annex = heap->annex.memory;
    heap->logs.annex->options = heap->events.options;
    link->agent = link->replay.listener.hear ? "libtare-heap-calls.so" : "libtare-heap.so";
    link->heap_annex = heap->annex.address;
    link->replay.has_heap = true;
    return NULL;
}

void heap_use_link(struct part *part, const struct link *link)
{
    heap_of(part)->events.roster = &link_replay(link)->roster;
}

struct heap_books *heap_part_books(struct part *part)
{
    return heap_of(part)->events.books;
}
