#include "agent/log/log.h"

/* For a recorder that lives, or seems to, but gives no chunk back. */
#define LONGEST_WAIT_NS INT64_C(10000000000)

/* More work for a recorder that is this late would let the rings of perf events overflow. */
#define LONGEST_DRAIN_NS INT64_C(40000000)

enum {
    HARMLESS_BACKLOG = 64,
    NAP_NS = 1000000,
    NO_CHUNK = -1,
    MOST_CLOCK_READINGS = 64,
};

atomic_bool log_ticks_are_cycles;

int64_t log_coarse_stamp(void)
{
    int64_t ticks = log_ticks();
    for (int i = 0; i < MOST_CLOCK_READINGS && log_ticks() == ticks; i++)
        continue;
    return ticks;
}

static bool recorder_is_behind(const struct wire_log_annex *annex)
{
    int32_t backlog = annex->backlog;
    return backlog >= WIRE_LOG_BACKLOG ||
           (backlog >= HARMLESS_BACKLOG &&
            clock_now() - channel_header()->drained_at > LONGEST_DRAIN_NS);
}

/* The lowest, so that few pages are ever touched. */
static int take_chunk(struct wire_log_annex *annex)
{
    if (recorder_is_behind(annex))
        return NO_CHUNK;
    for (int word = 0; word < WIRE_LOG_CHUNKS / 64; word++) {
        _Atomic uint64_t *bits = &annex->taken[word];
        for (uint64_t taken = *bits; ~taken;) {
            int bit = __builtin_ctzll(~taken);
            if (atomic_compare_exchange_weak(bits, &taken, taken | UINT64_C(1) << bit))
                return word * 64 + bit;
        }
    }
    return NO_CHUNK;
}

static int wait_for_chunk(struct log_set *process)
{
    struct wire_log_annex *annex = process->annex;
    int index = NO_CHUNK;
    int64_t began = log_ticks();
    uint32_t released = annex->released;
    /* Naps are counted rather than timed, as the program may be stopped for a while. */
    for (int64_t waited = 0; index == NO_CHUNK && log_state(process) == WIRE_SAMPLING;
         waited += NAP_NS) {
        if (released != annex->released) {
            released = annex->released;
            waited = 0;
        }
        if (waited >= LONGEST_WAIT_NS)
            process->gave_up_at = released + UINT64_C(1);
        if (process->gave_up_at == released + UINT64_C(1))
            break;
        kernel_nap(NAP_NS);
        channel_check_recorder();
        index = take_chunk(annex);
    }
    annex->cost_ticks += log_ticks() - began;
    return index;
}

bool log_extend(struct event_log *log)
{
    struct log_set *process = log->process;
    struct wire_log_annex *annex = process->annex;
    if (!annex)
        return false;
    int index = take_chunk(annex);
    if (index == NO_CHUNK)
        index = wait_for_chunk(process);
    if (index == NO_CHUNK) {
        annex->lost_events += log_state(process) == WIRE_SAMPLING;
        return false;
    }
    struct wire_log_chunk *chunk = &annex->chunks[index];
    /* The last thread to write it may have been one of this process, and this was its last word. */
    (void)atomic_load_explicit(&chunk->next, memory_order_acquire);
    atomic_store_explicit(&chunk->used, 0, memory_order_relaxed);
    atomic_store_explicit(&chunk->next, 0, memory_order_relaxed);
    if (log->chunk) {
        atomic_store_explicit(&log->chunk->next, (uint32_t)index + 1, memory_order_release);
        annex->backlog++;
    } else {
        chunk->task = channel_task();
        chunk->was_forked = process->was_forked;
        annex->fresh[index / 64] |= UINT64_C(1) << index % 64;
    }
    *log = (struct event_log){.process = process, .chunk = chunk};
    return true;
}
