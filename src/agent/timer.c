#include "agent/timer.h"

#include "agent/channel.h"
#include "agent/cpu_timer.h"
#include "agent/hash.h"
#include "agent/names.h"
#include "agent/stack.h"
#include "wire/kernel.h"

enum {
    /* No kernel ticks faster, so the timer is due at every tick of a running thread. */
    LONGEST_INTERVAL_NS = 1000000,
    SHORTEST_INTERVAL_NS = 10000,
    AT_ONCE_NS = 1000,
};

enum timer_state {
    TIMER_NONE,
    TIMER_RUNNING,
    TIMER_PAUSED,
};

static __thread struct {
    volatile enum timer_state state;
    int id;
    bool has_ticked;
    int64_t period_ns, interval_ns;
    int64_t unsampled_ns; /* CPU time that no sample stands for yet */
} timer;

static void arm(int64_t first_ns)
{
    if (wire_mode_fires(channel_header()->mode))
        cpu_timer_set(timer.id, first_ns, first_ns ? timer.interval_ns : 0);
}

static void run(void)
{
    timer.state = TIMER_RUNNING;
    if (channel_is_beside_perf())
        channel_tell(WIRE_OWN_SAMPLES);
    arm(AT_ONCE_NS);
}

void timer_start(void)
{
    const struct wire_header *header = channel_header();
    int64_t period = channel_is_beside_perf() ? header->python_period_ns : header->period_ns;
    timer.has_ticked = false;
    timer.period_ns = period > SHORTEST_INTERVAL_NS ? period : SHORTEST_INTERVAL_NS;
    timer.interval_ns = period < LONGEST_INTERVAL_NS ? timer.period_ns : LONGEST_INTERVAL_NS;
    /* A random phase gives a thread that runs for a tenth of a period one chance in ten. */
    timer.unsampled_ns =
        (int64_t)(hash_scramble((uint64_t)channel_now()) % (uint64_t)timer.period_ns);
    if (!cpu_timer_create(&timer.id)) {
        channel_tell(WIRE_NO_TIMER);
        return;
    }
    run();
}

void timer_stop(void)
{
    if (timer.state == TIMER_NONE)
        return;
    timer.state = TIMER_NONE;
    cpu_timer_delete(timer.id);
}

void timer_forget(void)
{
    timer.state = TIMER_NONE;
}

void timer_pause(void)
{
    if (timer.state != TIMER_RUNNING || channel_in_stranger())
        return;
    timer.state = TIMER_PAUSED;
    arm(0);
    channel_tell(WIRE_SIGNAL_HELD);
}

void timer_resume(void)
{
    if (timer.state != TIMER_PAUSED || channel_in_stranger())
        return;
    run();
}

bool timer_is_paused(void)
{
    return timer.state == TIMER_PAUSED;
}

bool timer_sent(const siginfo_t *signal)
{
    return cpu_timer_sent(signal);
}

/* No signal comes for the time between a thread's last tick and its end, nor for a thread that no
 * tick hits. Counting the first signal as a whole tick makes up for both, on average. */
static int64_t elapsed_ns(const siginfo_t *signal)
{
    int64_t elapsed = (1 + (int64_t)signal->si_overrun) * timer.interval_ns;
    int64_t tick = channel_header()->tick_ns;
    if (!timer.has_ticked && elapsed < tick + timer.interval_ns)
        elapsed = tick;
    timer.has_ticked = true;
    return elapsed;
}

void timer_expired(const siginfo_t *signal, const ucontext_t *context)
{
    if (timer.state != TIMER_RUNNING)
        return;
    int64_t elapsed = elapsed_ns(signal);
    channel_check_recorder();
    if (!channel_is_open())
        timer_stop();
    if (channel_header()->state != WIRE_SAMPLING)
        return;
    timer.unsampled_ns += elapsed;
    struct wire_stack sample = {.periods = (uint32_t)(timer.unsampled_ns / timer.period_ns)};
    timer.unsampled_ns %= timer.period_ns;
    if (sample.periods == 0)
        return;
    unsigned cpu = 0;
    sample.cpu = (int16_t)(KERNEL(SYS_getcpu, &cpu) == 0 ? (int)cpu : -1);
    names_check();
    stack_send(context, WIRE_SAMPLE, &sample);
}
