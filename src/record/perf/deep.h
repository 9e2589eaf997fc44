/* The rest of a stack that goes on past the kernel's copy: one deeper than 64 KiB, across a page
 * that was never touched, or under a signal handler that has a stack of its own. It comes from a
 * catcher, or else is read now. Of a reading that came late, stacks/joining.h judges whether it
 * will do. */
#pragma once

#include "record/allowance.h"
#include "record/perf/catchers.h"

struct deep_stacks {
    struct stack_map map;
    struct python_targets pythons;
    struct catchers *catchers; /* NULL unless they run */
    bool was_refused;          /* tare may not read the program's memory */
    int64_t catching_ns;       /* taken from the program's CPUs by catchers that have stopped */
    struct allowance allowance;

    /* The sample at hand, and what is read for it. */
    const struct perf_sample *sample;
    struct caught_stack caught;
    VECTOR(uint8_t) late;
};

void deep_init(struct deep_stacks *deep);
void deep_free(struct deep_stacks *deep);

void deep_stop_catching(struct deep_stacks *deep);

/* A reader for one sample, good until the next call. Call it for each sample in turn. */
struct stack_reader deep_reader(struct deep_stacks *deep, const struct merged_record *record,
                                const struct perf_sample *sample);
