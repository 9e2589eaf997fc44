#include "analysis/frames.h"

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

bool frames_is_wrapper(const struct code *code, uint32_t function)
{
    static const char *const prefixes[] = {
        "std::",      "core::",     "<std::",
        "<core::",    "<alloc::",   "<&dyn core::",
        "__gthread_", "__glibcxx_", "execute_native_thread_routine"};
    return starts_with_any(code_function_name(code, function), prefixes, COUNT_OF(prefixes));
}

bool frames_is_start(const struct code *code, uint32_t function)
{
    const char *name = code_function_name(code, function);
    return strcmp(name, "__libc_start_call_main") == 0 || strcmp(name, "__libc_start_main") == 0 ||
           strcmp(name, "start_thread") == 0;
}
