#include "record/devices/ranges.h"

#include "import/database/gpu.h"
#include "wire/step_names.h"

#include <xxhash.h>

enum { UNFINISHED = -1 };

struct open_range {
    struct origin origin;
    struct wire_range start;
    int64_t step;
    int32_t end_tid; /* of one that was started; 0 until it ends */
    char name[];
};

typedef VECTOR(struct open_range *) range_stack;

static struct open_range *open_range(struct origin origin, const struct wire_range *range,
                                     const char *name)
{
    size_t name_size = strlen(name) + 1;
    struct open_range *opened = mem_alloc(1, sizeof *opened + name_size);
    *opened = (struct open_range){.origin = origin, .start = *range, .step = NO_NUMBER};
    memcpy(opened->name, name, name_size);
    return opened;
}

static void add_facts(struct sheet *sheet, const struct open_range *range, struct host_call *call)
{
    const struct wire_range_facts *facts = &range->start.facts;
    call->category = sheet_text(sheet, facts->category_name);
    if (facts->has_payload)
        trace_label(sheet->trace, "payload", number_value(facts->payload));
    if (range->start.id || facts->category)
        trace_marker(sheet->trace,
                     range->start.id ? (int64_t)(range->start.id & INT64_MAX) : NO_NUMBER,
                     facts->category ? facts->category : NO_NUMBER,
                     range->end_tid ? range->end_tid : NO_NUMBER);
}

static void add_marker(struct sheet *sheet, const struct open_range *range, int64_t dur)
{
    struct host_call call =
        gpu_marker_new(sheet->trace, sheet_thread(sheet, range->origin), range->name);
    call.ts = range->start.time;
    call.dur = dur;
    call.lane_name = sheet_text(sheet, range->start.domain);
    call.step = range->step;
    add_facts(sheet, range, &call);
    trace_add_call(sheet->trace, &call);
}

static void close_range(struct sheet *sheet, struct open_range *range, int64_t time)
{
    add_marker(sheet, range, GREATEST(time - range->start.time, 0));
    free(range);
}

static range_stack *stack_of(struct open_ranges *ranges, struct origin origin)
{
    union map_value *stack = map_insert(&ranges->pushed, origin.thread_id, NULL);
    if (!stack->pointer)
        stack->pointer = NEW(range_stack);
    return stack->pointer;
}

/* A step inside a step is the optimizer's. Numbers that begin again, as in each epoch, go on. */
static struct open_range *number_step(struct open_ranges *ranges, struct open_range *range)
{
    int64_t number;
    if (!wire_read_step_name(range->name, &number))
        return range;
    const range_stack *stack = stack_of(ranges, range->origin);
    VECTOR_EACH (outer, stack) {
        if ((*outer)->step != NO_NUMBER)
            return range;
    }
    int64_t *next = &map_insert(&ranges->next_steps, range->origin.image, NULL)->number;
    range->step = GREATEST(number, *next);
    *next = range->step + 1;
    return range;
}

static void pop(range_stack *stack, struct sheet *sheet, struct origin origin,
                const struct wire_range *end)
{
    for (size_t at = stack->count; at-- > 0;) {
        struct open_range *range = stack->items[at];
        if (range->start.domain != end->domain || range->origin.plugin != origin.plugin)
            continue;
        for (stack->count--; at < stack->count; at++)
            stack->items[at] = stack->items[at + 1];
        close_range(sheet, range, end->time);
        return;
    }
}

static uint64_t key_of(struct origin origin, const struct wire_range *range)
{
    const uint64_t parts[] = {origin.image, origin.plugin, range->id};
    return XXH3_64bits(parts, sizeof parts);
}

static void end_started(struct open_ranges *ranges, struct sheet *sheet, struct origin origin,
                        const struct wire_range *end)
{
    uint64_t key = key_of(origin, end);
    struct open_range *range = map_pointer(&ranges->started, key);
    if (range) {
        map_remove(&ranges->started, key);
        range->end_tid = origin.tid;
        close_range(sheet, range, end->time);
    }
}

bool ranges_step(struct open_ranges *ranges, struct sheet *sheet, struct origin origin,
                 enum wire_range_step step, const struct wire_range *range, const char *name)
{
    switch (step) {
    case WIRE_PUSH: {
        struct open_range *opened = number_step(ranges, open_range(origin, range, name));
        range_stack *stack = stack_of(ranges, origin);
        vector_push(stack, opened);
        return true;
    }
    case WIRE_POP:
        pop(stack_of(ranges, origin), sheet, origin, range);
        return true;
    case WIRE_START:
        end_started(ranges, sheet, origin, range);
        map_insert(&ranges->started, key_of(origin, range), NULL)->pointer =
            number_step(ranges, open_range(origin, range, name));
        return true;
    case WIRE_END:
        end_started(ranges, sheet, origin, range);
        return true;
    case WIRE_MARK:
        close_range(sheet, open_range(origin, range, name), range->time);
        return true;
    }
    return false;
}

void ranges_add_open(const struct open_ranges *ranges, struct sheet *sheet)
{
    MAP_EACH (entry, &ranges->pushed) {
        const range_stack *stack = entry->value.pointer;
        VECTOR_EACH (range, stack)
            add_marker(sheet, *range, UNFINISHED);
    }
    MAP_EACH (entry, &ranges->started)
        add_marker(sheet, entry->value.pointer, UNFINISHED);
}

void ranges_free(struct open_ranges *ranges)
{
    MAP_EACH (entry, &ranges->pushed) {
        range_stack *stack = entry->value.pointer;
        VECTOR_EACH (range, stack)
            free(*range);
        vector_free(stack);
        free(stack);
    }
    MAP_EACH (entry, &ranges->started)
        free(entry->value.pointer);
    map_free(&ranges->pushed);
    map_free(&ranges->started);
    map_free(&ranges->next_steps);
}
