/* The events that can be sampled beside the CPU clock, by perf's names. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

struct event_kind {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
    /* Events per sample: a prime, so that it falls in step with no loop, and large enough to keep
     * the rate near that of the clock. A fixed period, unlike a frequency, gives unbiased sums. */
    int64_t period;
    const char *meaning;
};

struct event_choice {
    const struct event_kind *kind;
    int64_t period;
};

typedef VECTOR(struct event_choice) event_choices;

/* NULL past the last. */
const struct event_kind *event_kind_at(size_t index);

/* Whether it happens inside the kernel only, so that sampling user code finds none. */
bool event_is_kernel_only(const struct event_kind *kind);

/* Adds the events of "NAME[/PERIOD],...". */
MUST_CHECK struct error *events_parse(const char *list, event_choices *choices);
