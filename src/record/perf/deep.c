#include "record/perf/deep.h"

void deep_init(struct deep_stacks *deep)
{
    *deep = (struct deep_stacks){0};
    stack_map_init(&deep->map);
}

void deep_free(struct deep_stacks *deep)
{
    catchers_stop(TAKE(deep->catchers));
    stack_map_free(&deep->map);
    free(TAKE(deep->caught.bytes));
    vector_free(&deep->late);
}

static bool read_late(struct deep_stacks *deep, struct longer_copy *copy)
{
    const struct perf_sample *sample = deep->sample;
    if (!stack_map_learn(&deep->map, sample))
        deep->was_refused = true;
    size_t depth = stack_map_depth(&deep->map, sample);
    if (depth <= sample->copy_size)
        return false;
    vector_reserve(&deep->late, depth);
    if (!stack_read(sample, deep->late.items, depth))
        return false;
    if (sample->copy_size > 0)
        memcpy(deep->late.items, sample->copy, sample->copy_size);
    *copy = (struct longer_copy){deep->late.items, depth, clock_now()};
    return true;
}

static bool read_rest(void *context, struct longer_copy *copy)
{
    struct deep_stacks *deep = context;
    if (deep->caught.bytes) {
        *copy = (struct longer_copy){deep->caught.bytes, deep->caught.size, deep->sample->time};
        return true;
    }
    int64_t began = clock_now();
    if (!allowance_permits(&deep->allowance, began))
        return false;
    int64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool has_read = read_late(deep, copy);
    deep->allowance.left_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    return has_read;
}

struct stack_reader deep_reader(struct deep_stacks *deep, const struct merged_record *record,
                                const struct perf_sample *sample)
{
    free(TAKE(deep->caught.bytes));
    deep->sample = sample;
    if (deep->catchers)
        deep->caught = catchers_take(deep->catchers, record->ring, record->position);
    return (struct stack_reader){read_rest, deep};
}
