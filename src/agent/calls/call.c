#include "agent/calls/call.h"

#include "agent/calls/targets.h"
#include "agent/calls/walk.h"
#include "agent/clock.h"
#include "agent/hash.h"
#include "agent/python_host.h"

/* Chooses short calls with a chance in proportion to their time. */
struct lottery {
    bool has_begun;
    int64_t until_next_ns;
};

static __thread struct {
    /* In the ledger or in a walk, where the call of a signal handler must keep out. */
    volatile bool is_busy;
    bool has_ended;
    struct lottery calls, releases;
} thread;

static bool enter(void)
{
    if (thread.is_busy || thread.has_ended)
        return false;
    thread.is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static void leave(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread.is_busy = false;
}

static struct wire_ledger *get_ledger(void)
{
    struct wire_ledger *ledger = ledger_held();
    if (!ledger && enter()) {
        ledger = ledger_open();
        leave();
    }
    return ledger;
}

static uint64_t name_object(const void *object)
{
    uint64_t target = target_of_object((uint64_t)object);
    if (target_is_new(target)) {
        if (!channel_is_beside_perf() && enter()) {
            walk_introduce((uint64_t)object);
            leave();
        }
        target_announce_object(target, (uint64_t)object);
    }
    return target;
}

void call_begin(struct call *call)
{
    struct wire_ledger *ledger = get_ledger();
    if (call_options.keeps_targets && call->fd)
        call->target = target_of_descriptor(*call->fd);
    else if (call_options.keeps_targets && call->object)
        call->target = name_object(call->object);
    call->began = clock_now();
    if (ledger) {
        call->outer = ledger->pending;
        ledger->pending = (struct wire_pending){call->began, call->target, call->id, call->holder};
    }
}

void call_stop_clock(struct call *call)
{
    call->ended = clock_now();
}

static bool wins(struct lottery *lottery, const struct call *call)
{
    if (!lottery->has_begun) {
        lottery->has_begun = true;
        lottery->until_next_ns =
            (int64_t)(hash_scramble((uint64_t)call->ended) % WIRE_STACK_INTERVAL_NS);
    }
    lottery->until_next_ns -= call->ended - call->began;
    if (lottery->until_next_ns >= 0)
        return false;
    lottery->until_next_ns += WIRE_STACK_INTERVAL_NS;
    return true;
}

static bool is_for_lock(enum wire_call id)
{
    return id >= WIRE_CALL_pthread_mutex_lock && id <= WIRE_CALL_fcntl_lock;
}

static bool is_drawn(const struct call *call)
{
    if (call->id == WIRE_CALL_RELEASE)
        return wins(&thread.releases, call);
    return (call_options.samples_all || is_for_lock(call->id)) && wins(&thread.calls, call);
}

static uint64_t target_for_record(const struct call *call)
{
    if (call->target)
        return call->target;
    if (call->fd)
        return target_of_descriptor(*call->fd);
    return call->path && call_options.keeps_targets ? target_of_path(call->path) : 0;
}

/* A walk often holds up other threads, as a wait for a condition ends with its mutex held. Without
 * a limit, thousands of timed waits can so keep each other waiting for good. */
static bool can_afford_walk(int64_t now)
{
    const int64_t longest_debt_ns = 1000000000;
    if (process_state->walks_paid_at - now < longest_debt_ns)
        return true;
    if (!process_state->has_spared_walks &&
        !atomic_exchange(&process_state->has_spared_walks, true))
        channel_tell(WIRE_WALKS_SPARED);
    return false;
}

static void pay_for_walk(int64_t began, int64_t cost_ns)
{
    if (!call_options.walk_percent)
        return;
    int64_t paid_at = process_state->walks_paid_at;
    /* A payment that a race loses does no harm. */
    atomic_store_explicit(&process_state->walks_paid_at,
                          (paid_at > began ? paid_at : began) +
                              cost_ns * 100 / call_options.walk_percent,
                          memory_order_relaxed);
}

static __attribute__((noinline)) void send(const struct call *call, const struct outcome *outcome,
                                           int64_t stands_for_ns, bool may_walk)
{
    uint64_t target = target_for_record(call);
    int64_t began = clock_now();
    may_walk = may_walk && can_afford_walk(began);
    struct walked stack = may_walk ? walk_from_hook(call->function) : (struct walked){0};
    struct wire_ended_call record = {
        .record = channel_record_at(WIRE_ENDED_CALL, call->ended),
        .ended = call->ended,
        .duration_ns = call->ended - call->began,
        .stands_for_ns = stands_for_ns,
        .target = target,
        .result = outcome->result,
        .bytes = outcome->has_bytes ? (int64_t)outcome->bytes : -1,
        .holder = call->holder,
        .error = outcome->error,
        .call = call->id,
        .end = stack.end,
        .is_for_gil = python_host && python_is_gil(python_host, (uint64_t)call->object),
    };
    channel_send(&record.record, sizeof record, stack.addresses, stack.count * sizeof(uint64_t));
    int64_t cost_ns = ledger_add_cost(began);
    if (may_walk)
        pay_for_walk(began, cost_ns);
}

static void account(const struct call *call, const struct outcome *outcome)
{
    int64_t duration = call->ended - call->began;
    struct wire_entry addition = {
        .target = call_options.keeps_targets ? call->target : 0,
        .call = call->id,
        .tally = {.errors = outcome->has_failed,
                  .bytes = outcome->bytes,
                  .total_ns = (uint64_t)duration},
    };
    bool is_long = duration >= call_options.threshold_ns || duration >= WIRE_STACK_INTERVAL_NS;
    if (!enter()) {
        ledger_add_common(&addition);
        if (is_long && !thread.has_ended)
            send(call, outcome, 0, false);
        return;
    }
    struct wire_ledger *ledger = ledger_held();
    if (ledger)
        ledger_add(ledger, &addition);
    else
        ledger_add_common(&addition);
    if (is_long || is_drawn(call))
        send(call, outcome, is_long ? 0 : WIRE_STACK_INTERVAL_NS, true);
    leave();
}

void call_end(struct call *call, struct outcome outcome)
{
    if (!call->ended)
        call_stop_clock(call);
    struct wire_ledger *ledger = ledger_held();
    if (ledger)
        ledger->pending = call->outer;
    if (calls_are_recorded())
        account(call, &outcome);
}

void call_count_slowly(enum wire_call id)
{
    struct wire_ledger *ledger = get_ledger();
    if (ledger)
        ledger->without_target[id].calls++;
    else
        ledger_add_common(&(struct wire_entry){.call = id});
}

void call_blame(const void *lock, const void *function, int64_t waited_ns)
{
    if (!calls_are_recorded())
        return;
    get_ledger();
    struct call call = {.id = WIRE_CALL_RELEASE, .function = function, .target = name_object(lock)};
    call.ended = clock_now();
    call.began = call.ended - waited_ns;
    account(&call, &(struct outcome){0});
}

void call_abandon(void)
{
    struct wire_ledger *ledger = calls_are_recorded() ? ledger_held() : NULL;
    if (ledger)
        ledger->pending.began = 0;
    thread.is_busy = false;
}

void call_end_thread(void)
{
    thread.has_ended = true;
}

void call_after_fork(void)
{
    thread.calls.has_begun = thread.releases.has_begun = false;
}
