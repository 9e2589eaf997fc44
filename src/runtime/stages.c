#include "runtime/stages.h"

#include "runtime/copies.h"
#include "runtime/threads.h"
#include "runtime/ticks.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeping the rare cases apart lets the usual one run without saving a register. */
#define RARE __attribute__((noinline))
#define HOT __attribute__((noinline, aligned(64)))

enum { TRIAL_NAME = 1 }; /* any will do */

static bool is_open(const struct cell *stage)
{
    return PEEK(stage->tally->sum) < 0;
}

RARE static void begin_in_general(tare_name_t name)
{
    const struct runtime *keeper = other_keeper();
    if (keeper) {
        keeper->stage_begin(name);
        return;
    }
    struct cell *stage = thread_stage(name);
    if (!stage)
        return;
    if (is_open(stage)) {
        /* Recursion: the outermost call has the time. */
        BUMP(stage->tally->count, 1);
        stage_set_pending(stage, PEEK(stage->tally->pending) + 1);
    } else {
        thread_open_stage(stage, ticks_now());
    }
}

HOT void stage_begin(tare_name_t name)
{
    struct cell *stage = lookup_glance(&thread.stage->inner, name);
    if (UNLIKELY(!stage))
        begin_in_general(name);
    else
        thread_open_stage(stage, ticks_of_cycle_counter());
}
EXPORT_AS(tare_stage_begin_named, stage_begin);

RARE static void end_in_general(tare_name_t name)
{
    const struct runtime *keeper = other_keeper();
    if (keeper) {
        keeper->stage_end(name);
        return;
    }
    struct cell *stage = stage_find_around(thread.stage, name);
    if (!stage) {
        thread_count_mistake(WIRE_STRAY_END, name, 0, 1);
    } else if (PEEK(stage->tally->pending)) {
        stage_set_pending(stage, PEEK(stage->tally->pending) - 1);
    } else {
        int64_t now = ticks_now();
        while (thread.stage != stage)
            thread_abandon_stage(now, WIRE_CUT_SHORT, name);
        thread_close_stage(now);
    }
}

HOT void stage_end(tare_name_t name)
{
    struct cell *stage = thread.stage;
    if (UNLIKELY(stage->ended_by != name)) {
        end_in_general(name);
        return;
    }
    int64_t now = ticks_of_cycle_counter();
    uint64_t ticks = now - stage->began;
    struct wire_tally *tally = stage->tally;
    unsigned shift = bucket_shift(ticks);
    uintptr_t row = stage->rows[shift];
    if (UNLIKELY(!row || ticks > (uint64_t)PEEK(tally->greatest))) {
        thread_close_stage(now);
        return;
    }
    BUMP(tally->sum, now);
    thread.stage = stage->outer;
    bucket_count(row, ticks, shift);
}
EXPORT_AS(tare_stage_end_named, stage_end);

/* The fastest round is one that nothing interrupted. */
static double time_empty_stages(void)
{
    enum { ROUNDS = 8, CALLS = 500 };
    int64_t fastest = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = ticks_now();
        for (int i = 0; i < CALLS; i++) {
            stage_begin(TRIAL_NAME);
            stage_end(TRIAL_NAME);
        }
        int64_t ticks = ticks_now() - start;
        if (ticks < fastest)
            fastest = ticks;
    }
    return (double)fastest / CALLS;
}

double stage_measure_cost(void)
{
    static struct shelf unread;
    if (!setup_begin())
        return 0;
    struct ledger *scratch = ledger_new(&unread, false);
    bool ready = scratch && ledger_stage(scratch->root, TRIAL_NAME);
    setup_end();
    if (!ready)
        return 0;
    struct thread real = thread;
    thread_use_ledger(scratch);
    double cost = time_empty_stages();
    thread = real;
    return cost;
}
