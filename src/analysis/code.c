#include "analysis/code.h"

#include "base/file.h"
#include "base/suggest.h"

void code_free(struct code *code)
{
    interner_free(&code->texts);
    vector_free(&code->functions);
    vector_free(&code->locations);
    vector_free(&code->inlines);
    vector_free(&code->frames);
}

const char *code_library_name(const struct code *code, uint32_t function)
{
    return path_basename(code_text(code, code->functions.items[function].library));
}

bool code_frame_is_marked(const struct code *code, uint32_t frame, const bool *marks)
{
    struct code_frame run = code->frames.items[frame];
    for (uint32_t i = run.first; i < run.first + run.count; i++) {
        if (marks[code->locations.items[code->inlines.items[i]].function])
            return true;
    }
    return false;
}

struct error *code_find_function(const struct code *code, const char *name, bool **marks)
{
    *marks = mem_alloc(code->functions.count, sizeof **marks);
    bool found = false;
    for (uint32_t i = 0; i < code->functions.count; i++) {
        (*marks)[i] = strcmp(code_function_name(code, i), name) == 0;
        found |= (*marks)[i];
    }
    if (found)
        return NULL;
    struct suggestions near = {.wanted = name};
    for (uint32_t i = 0; i < code->functions.count; i++)
        suggestions_offer(&near, code_function_name(code, i));
    AUTO_FREE char *hint = suggestions_text(&near, "");
    return error_new("the profile has no function named '%s'%s", name, hint);
}
