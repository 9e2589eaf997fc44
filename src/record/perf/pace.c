#include "record/perf/pace.h"

#include "base/clock.h"

enum { FIRST_PATIENCE = 500, LARGEST_PATIENCE = 64000, LARGEST_STRIDE = 1024 };

#define LOAD_WINDOW (50 * MILLISECOND)

/* Catching costs every sample a context switch, which one stack in thousands is not worth. */
static const double tolerated_overflows = 0.0005, overflow_debt_limit = 1.5;
static const double too_busy = 0.75, idle_enough = 0.25;

void copy_policy_init(struct copy_policy *policy, bool rings_are_tight)
{
    *policy = (struct copy_policy){
        .tier = TIER_FULL, .rings_are_tight = rings_are_tight, .patience = FIRST_PATIENCE};
}

static void step(struct copy_policy *policy, enum copy_tier tier)
{
    if (tier > policy->tier && policy->patience < LARGEST_PATIENCE)
        policy->patience *= 2;
    policy->tier = tier;
    policy->run = 0;
    policy->overflow_debt = 0;
}

void copy_policy_observe(struct copy_policy *policy, uint64_t bytes, bool outgrew_copy)
{
    switch (policy->tier) {
    case TIER_SMALL:
        if (outgrew_copy || bytes > SMALL_COPY * 3 / 4)
            step(policy, TIER_FULL);
        break;
    case TIER_FULL:
        policy->run = !outgrew_copy && bytes <= SMALL_COPY / 2 ? policy->run + 1 : 0;
        policy->overflow_debt += outgrew_copy ? 1 : -tolerated_overflows;
        if (policy->overflow_debt < 0)
            policy->overflow_debt = 0;
        if (policy->overflow_debt > overflow_debt_limit)
            step(policy, TIER_PROMPT);
        else if (policy->rings_are_tight && policy->run >= policy->patience)
            step(policy, TIER_SMALL);
        break;
    default:
        policy->run = outgrew_copy ? 0 : policy->run + 1;
        if (policy->run >= policy->patience)
            step(policy, TIER_FULL);
    }
}

void thinning_init(struct thinning *thinning, int64_t now, int64_t cpu_ns)
{
    *thinning = (struct thinning){
        .stride = 1, .random = (uint64_t)now, .window_start = now, .window_start_cpu = cpu_ns};
}

bool thinning_keeps(struct thinning *thinning)
{
    /* Knuth's MMIX generator, whose high bits are the good ones. */
    thinning->random = thinning->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (thinning->random >> 40 & (thinning->stride - 1)) == 0;
}

bool thinning_is_due(const struct thinning *thinning, int64_t now)
{
    return now - thinning->window_start >= LOAD_WINDOW;
}

void thinning_adjust(struct thinning *thinning, int64_t now, int64_t cpu_ns)
{
    double load =
        (double)(cpu_ns - thinning->window_start_cpu) / (double)(now - thinning->window_start);
    if (load > too_busy && thinning->stride < LARGEST_STRIDE)
        thinning->stride *= 2;
    else if (load < idle_enough && thinning->stride > 1)
        thinning->stride /= 2;
    thinning->window_start = now;
    thinning->window_start_cpu = cpu_ns;
}
