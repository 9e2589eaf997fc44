#include "agent/causal/pause.h"

#include "agent/causal/annex.h"
#include "agent/channel.h"
#include "wire/kernel.h"

enum {
    /* A sleep ends late by the timer's slack and by the time that waking takes. */
    OVERSLEEP_NS = 120000,
    LONGEST_NAP_NS = 5000000,
    LEAST_INTERRUPT_NS = 500,
    CLOSE_ENOUGH_NS = 2000,
    REFINING_STEP_NS = 100,
};

int64_t pause_cpu_clock(void)
{
    return kernel_clock(CLOCK_THREAD_CPUTIME_ID);
}

void pause_refine(_Atomic int64_t *median_ns, int64_t ns)
{
    int64_t median = *median_ns;
    *median_ns = median + (ns > median ? REFINING_STEP_NS : -REFINING_STEP_NS);
}

static bool still_holds(union wire_order order)
{
    return annex_order().word == order.word;
}

/* It has no pause instruction, which would make a hypervisor take the CPU away. */
static int64_t spin(union wire_order order, int64_t until, int64_t *longest_gap)
{
    int64_t now = clock_now();
    while (now < until && still_holds(order)) {
        int64_t before = now;
        now = clock_now();
        if (now - before > *longest_gap)
            *longest_gap = now - before;
    }
    return now;
}

int64_t pause_spin(union wire_order order, int64_t until)
{
    int64_t longest_gap = 0;
    return spin(order, until, &longest_gap);
}

/* The tick that falls into a spin shows what an interrupt costs. */
int64_t pause_spin_on_cpu(union wire_order order, int64_t now, int64_t until)
{
    int64_t longest_gap = 0;
    while (until - now > CLOSE_ENOUGH_NS && still_holds(order)) {
        spin(order, clock_now() + until - now, &longest_gap);
        now = pause_cpu_clock();
    }
    if (longest_gap > LEAST_INTERRUPT_NS)
        pause_refine(&annex->interrupt_cost_ns, longest_gap);
    return now;
}

int64_t pause_sleep(union wire_order order, int64_t until)
{
    for (int64_t left; (left = until - clock_now() - OVERSLEEP_NS) > 0;) {
        if (!still_holds(order) || !channel_is_open())
            return until;
        kernel_nap(left < LONGEST_NAP_NS ? left : LONGEST_NAP_NS);
        channel_check_recorder();
    }
    return pause_spin(order, until);
}
