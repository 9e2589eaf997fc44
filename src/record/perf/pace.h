/* Two decisions that follow the program: how much stack each sample copies, and whether the
 * recorder has to pass over samples to keep up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An event's copy size is fixed when it is opened, so there is a clock event for each of these, and
 * one of them runs at a time. */
enum copy_tier {
    TIER_SMALL,  /* a sample fills a quarter as much of its ring */
    TIER_FULL,   /* the largest copy; only the stack that exists is really copied */
    TIER_PROMPT, /* the same, and each sample wakes a catcher to read the rest (see catchers.h) */
    TIER_COUNT,
};

enum { SMALL_COPY = 16 * 1024 };

struct copy_policy {
    enum copy_tier tier;
    bool rings_are_tight; /* only then is a small copy worth the risk of a cut stack */
    uint64_t run;         /* samples in a row for which the next tier down would have done */
    uint64_t patience;    /* the run that it takes to step down; it grows with each step up */
    double overflow_debt; /* stacks that outgrew the largest copy, beyond the tolerated share */
};

void copy_policy_init(struct copy_policy *policy, bool rings_are_tight);

/* Takes note of one sample's stack: its size, and whether it outgrew the sample's own copy. */
void copy_policy_observe(struct copy_policy *policy, uint64_t bytes, bool outgrew_copy);

/* The kernel cannot change the period of events that threads have inherited. So a recorder that
 * falls behind keeps one sample in `stride`, at random, and weighs it accordingly. */
struct thinning {
    uint32_t stride;
    uint64_t random;
    int64_t window_start, window_start_cpu;
};

void thinning_init(struct thinning *thinning, int64_t now, int64_t cpu_ns);
bool thinning_keeps(struct thinning *thinning);
/* `cpu_ns` is the draining thread's CPU time. */
void thinning_adjust(struct thinning *thinning, int64_t now, int64_t cpu_ns);
bool thinning_is_due(const struct thinning *thinning, int64_t now);
