#include "agent/own_stack.h"

enum { LARGEST_STACK = 256 << 20 };

struct own_stack own_stack_below(uint64_t top)
{
    return (struct own_stack){top > LARGEST_STACK ? top - LARGEST_STACK : 0, top, top};
}

/* Each page is probed once in the thread's life. The stack of a coroutine or of a signal handler
 * lies beyond a hole, and may be unmapped at any time, so each walk probes that afresh. */
bool own_stack_holds(struct own_stack *stack, uint64_t sp, struct probe *probe)
{
    if (sp < stack->floor || sp >= stack->top)
        return false;
    uint64_t first_page = sp - sp % SMALLEST_PAGE;
    for (uint64_t page = first_page; page < stack->low; page += SMALLEST_PAGE) {
        if (!probe_readable(probe, page, 1)) {
            stack->floor = page + SMALLEST_PAGE;
            return false;
        }
    }
    if (stack->low > first_page)
        stack->low = first_page;
    return true;
}
