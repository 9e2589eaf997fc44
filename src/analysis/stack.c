#include "analysis/stack.h"

#include "base/file.h"

static struct code_frame frame_of(const struct callsites *callsites, uint32_t callsite)
{
    return callsites->code.frames.items[callsites->frames.items[callsite]];
}

struct stack_walk stack_walk_from(const struct callsites *callsites, uint32_t callsite)
{
    uint32_t count = callsite == ID_NONE ? 0 : frame_of(callsites, callsite).count;
    return (struct stack_walk){.callsites = callsites, .callsite = callsite, .left = count};
}

bool stack_walk_next(struct stack_walk *walk)
{
    const struct callsites *callsites = walk->callsites;
    while (walk->left == 0 && walk->callsite != ID_NONE)
        *walk = stack_walk_from(callsites, callsites->parents.items[walk->callsite]);
    if (walk->left == 0)
        return false;
    walk->id =
        callsites->code.inlines.items[frame_of(callsites, walk->callsite).first + --walk->left];
    walk->location = &callsites->code.locations.items[walk->id];
    return true;
}

const struct location *stack_own_location(const struct callsites *callsites, uint32_t callsite)
{
    const struct code *code = &callsites->code;
    return &code->locations.items[code->inlines.items[frame_of(callsites, callsite).first]];
}

char *stack_text(const struct callsites *callsites, uint32_t callsite)
{
    AUTO_VECTOR VECTOR(const char *) names = {0};
    STACK_EACH (at, callsites, callsite)
        vector_push(&names, code_function_name(&callsites->code, at.location->function));
    return mem_join_backwards(names.items, names.count, ";");
}

char *location_label(const struct code *code, const struct location *location)
{
    const char *name = code_function_name(code, location->function);
    if (!location->file || !location->line)
        return mem_strdup(name);
    return mem_printf("%s (%s:%u)", name, path_basename(code_text(code, location->file)),
                      location->line);
}
