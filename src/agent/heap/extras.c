/* Starts and ends the tracking of allocations, in a process and in a thread. */
#include "agent/extras.h"

#include "agent/heap/allocator.h"
#include "agent/heap/hold.h"
#include "agent/heap/new_hooks.h"
#include "agent/heap/sampling.h"
#include "agent/heap/scrub.h"
#include "agent/heap/state.h"
#include "agent/log/desk.h"

struct log_set *heap_process;
struct wire_log_annex *_Atomic heap_annex;
struct heap_options heap_options;
__thread struct seat heap_seat;

static void prepare(void)
{
    allocator_find();
    new_hooks_start();
    void *own = pages_for_this_process(sizeof *heap_process);
    if (!own)
        return;
    clock_start();
    log_stacks_start();
    heap_process = own;
    desk_begin_thread(heap_process, &heap_seat);
    sampling_wants_all_frees = false;
}

static void start(void)
{
    struct pages shared = channel_map_annex(WIRE_HEAP_ANNEX);
    if (shared.size < sizeof *heap_annex || !heap_process) {
        channel_tell(WIRE_NO_HEAP);
        return;
    }
    scrub_start();
    heap_process->annex = heap_annex = shared.memory;
    heap_options.interval_bytes = heap_annex->options.interval_bytes;
    log_ticks_are_cycles = heap_annex->options.ticks_are_cycles;
    sampling_budget = 0;
    sampling_wants_all_frees =
        !heap_options.interval_bytes && wire_mode_fires(channel_header()->mode);
    heap_process->header = channel_header();
    /* Its log tells the recorder of a process that never allocates. */
    struct desk *desk = desk_take(heap_process, &heap_seat);
    if (desk)
        desk_leave(&heap_seat, desk);
}

static void stop(void)
{
    if (heap_process)
        heap_process->header = NULL;
    scrub_stop();
    sampling_wants_all_frees = false;
}

static void begin_thread(void)
{
    if (heap_process)
        desk_begin_thread(heap_process, &heap_seat);
}

static void end_thread(void)
{
    desk_end_thread(&heap_seat);
}

/* The parent's desks stay mapped, as the fork may have interrupted a hook. */
static void after_fork(void)
{
    if (!heap_process)
        return;
    *heap_process = (struct log_set){.annex = heap_annex, .was_forked = true};
    desk_begin_thread(heap_process, &heap_seat);
    sampling_after_fork();
    if (heap_annex && channel_is_open())
        heap_process->header = channel_header();
}

const struct heap_extras heap_extras = {.prepare = prepare,
                                        .start = start,
                                        .stop = stop,
                                        .begin_thread = begin_thread,
                                        .end_thread = end_thread,
                                        .after_fork = after_fork,
                                        .end_process = hold_at_exit};
