#include "analysis/devices/python_stacks.h"

#include "analysis/frames.h"
#include "analysis/stack.h"
#include "base/text.h"

#include <inttypes.h>

/* NULL unless the callsite's frame is Python's. In a recording, its library is its source file. */
static const struct location *python_location(const struct callsites *callsites, uint32_t callsite)
{
    const struct code *code = &callsites->code;
    const struct location *location = stack_own_location(callsites, callsite);
    bool is_recorded =
        location->file && location->file == code->functions.items[location->function].library;
    return is_recorded || strcmp(code_library_name(code, location->function), "[python]") == 0
               ? location
               : NULL;
}

static char *location_text(const struct code *code, const struct location *location)
{
    const char *function = code_function_name(code, location->function);
    const char *file = code_text(code, location->file);
    return *file ? mem_printf("%s:%" PRIu32 " %s", file, location->line, function)
                 : mem_strdup(function);
}

uint32_t python_stack_name(struct job *job, uint32_t callsite)
{
    static const char separator[] = " < ";
    const struct callsites *callsites = &job->snapshot->callsites;
    AUTO_VECTOR VECTOR(char) text = {0};
    for (; callsite != ID_NONE; callsite = callsites->parents.items[callsite]) {
        const struct location *location = python_location(callsites, callsite);
        if (!location)
            continue;
        AUTO_FREE char *frame = location_text(&callsites->code, location);
        AUTO_FREE char *more = mem_printf("%s%s", text.count ? separator : "", frame);
        for (const char *letter = more; *letter; letter++)
            vector_push(&text, *letter);
    }
    return text.count ? intern_bytes(&job->names, text.items, text.count, NULL) : NO_NAME;
}

/* PyTorch writes the paths of packages without the folder that they are installed in. */
static bool is_installed(const char *file)
{
    static const char *const starts[] = {"torch/", "torch_npu/", "<", NULL};
    return starts_with_any(file, starts) || strstr(file, "-packages/") ||
           strstr(file, "/lib/python");
}

uint32_t python_line_name(struct job *job, uint32_t callsite)
{
    const struct callsites *callsites = &job->snapshot->callsites;
    const struct location *best = NULL;
    for (; callsite != ID_NONE; callsite = callsites->parents.items[callsite]) {
        const struct location *location = python_location(callsites, callsite);
        const char *file = location ? code_text(&callsites->code, location->file) : "";
        if (!*file)
            continue;
        if (!is_installed(file)) {
            best = location;
            break;
        }
        best = best ? best : location;
    }
    AUTO_FREE char *text = best ? location_text(&callsites->code, best) : NULL;
    return text ? intern_text(&job->names, text, NULL) : NO_NAME;
}
