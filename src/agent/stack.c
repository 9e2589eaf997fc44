#include "agent/stack.h"

#include "agent/channel.h"
#include "agent/own_stack.h"
#include "agent/places.h"
#include "agent/python_stack.h"
#include "wire/kernel.h"

enum {
    FIRST_DEPTH = 256,
    DEPTH_GROWTH = 8,
    BYTES_PER_FRAME = sizeof(struct unwind_frame) + sizeof(uint64_t),
};

struct workspace {
    struct unwind_registers registers;
    struct pages frames; /* `depth` frames of a walk, then `depth` addresses, outermost first */
    size_t depth;
    size_t sent_count; /* how many of the addresses the recorder has too */
    struct places places;
    struct python_weaver python;
};

static __thread struct pages memory;
/* While a stack is being taken: a word in that call's frame, which holds its own address. */
static __thread volatile uint64_t busy_mark;

static bool deepen(struct workspace *workspace)
{
    size_t depth = workspace->depth ? workspace->depth * DEPTH_GROWTH : FIRST_DEPTH;
    if (depth > WIRE_DEEPEST_STACK || !pages_reserve(&workspace->frames, depth * BYTES_PER_FRAME))
        return false;
    workspace->depth = depth;
    workspace->sent_count = 0;
    return true;
}

static struct unwind_result walk(struct workspace *workspace, const ucontext_t *context)
{
    struct unwind_target target = places_begin_walk(&workspace->places);
    struct unwind_result result;
    do {
        unwind_registers_from_context(&workspace->registers, context);
        result =
            unwind_walk(&target, &workspace->registers, workspace->frames.memory, workspace->depth);
    } while (result.end == UNWIND_TOO_DEEP && deepen(workspace));
    return result;
}

static const struct unwind_frame *add_python(struct workspace *workspace,
                                             struct unwind_result *walk)
{
    const struct unwind_frame *frames =
        python_weaver_add(&workspace->python, workspace->frames.memory, walk, WIRE_DEEPEST_STACK);
    /* The stack has grown only if it is in the weaver's memory, which deepening leaves alone. */
    while (walk->count > workspace->depth) {
        if (!deepen(workspace))
            *walk = (struct unwind_result){.count = workspace->depth, .end = UNWIND_TOO_DEEP};
    }
    return frames;
}

static uint64_t *addresses_of(const struct workspace *workspace)
{
    return (uint64_t *)((struct unwind_frame *)workspace->frames.memory + workspace->depth);
}

/* Puts the program's frames in place of the last stack, and returns how many there are. */
static size_t replace_addresses(struct workspace *workspace, const struct unwind_frame *frames,
                                size_t walked, size_t *kept)
{
    uint64_t *addresses = addresses_of(workspace);
    size_t count = 0, comparable = workspace->sent_count;
    workspace->sent_count = 0;
    *kept = 0;
    while (walked--) {
        uint64_t address = frames[walked].address;
        if (is_agent_code(address))
            continue;
        if (*kept == count && count < comparable && addresses[count] == address)
            ++*kept;
        addresses[count++] = address;
    }
    return count;
}

static void walk_and_send(const ucontext_t *context, enum wire_kind kind, struct wire_stack *stack)
{
    /* Not the wall clock: with many threads, most of that goes to waiting for a CPU. */
    int64_t began = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
    struct workspace *workspace = pages_reserve(&memory, sizeof *workspace) ? memory.memory : NULL;
    if (!workspace || (!workspace->depth && !deepen(workspace))) {
        channel_count_loss();
        return;
    }
    struct unwind_result result = walk(workspace, context);
    if (workspace->places.lost_mapping)
        return;
    const struct unwind_frame *frames = add_python(workspace, &result);
    size_t kept, count = replace_addresses(workspace, frames, result.count, &kept);
    stack->end = result.end;
    stack->cost_ns = (uint32_t)(kernel_clock(CLOCK_THREAD_CPUTIME_ID) - began);
    for (bool last = false; !last;) {
        last = count - kept <= WIRE_FRAMES_PER_RECORD;
        size_t part = last ? count - kept : WIRE_FRAMES_PER_RECORD;
        stack->record = channel_record(last ? kind : WIRE_FRAMES);
        stack->kept = (uint32_t)kept;
        if (!channel_send(&stack->record, sizeof *stack, addresses_of(workspace) + kept,
                          part * sizeof(uint64_t)))
            return;
        kept += part;
    }
    workspace->sent_count = count;
}

/* A handler of the program's may interrupt a walk and unblock our signal, or leave by longjmp, so a
 * flag would not do: the earlier call counts only if its frame is still above this one. */
static bool interrupts_a_walk(uint64_t own_frame)
{
    uint64_t mark = busy_mark, content;
    return mark > own_frame && probe_copy(&(struct probe){0}, &content, mark, sizeof content) &&
           content == mark;
}

void stack_send(const ucontext_t *context, enum wire_kind kind, struct wire_stack *stack)
{
    volatile uint64_t mark = (uint64_t)&mark;
    if (interrupts_a_walk(mark)) {
        channel_count_loss();
        return;
    }
    busy_mark = mark;
    walk_and_send(context, kind, stack);
    busy_mark = 0;
}

void stack_forget(void)
{
    struct workspace *workspace = memory.memory;
    if (workspace) {
        workspace->sent_count = 0;
        places_forget(&workspace->places);
    }
}

void stack_free(void)
{
    struct workspace *workspace = memory.memory;
    if (workspace) {
        pages_free(&workspace->frames);
        python_weaver_free(&workspace->python);
    }
    pages_free(&memory);
}
