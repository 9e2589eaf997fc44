#include "analysis/frames.h"

#include "base/text.h"

bool frames_is_wrapper(const struct code *code, uint32_t function)
{
    static const char *const prefixes[] = {
        "std::",      "core::",     "<std::",
        "<core::",    "<alloc::",   "<&dyn core::",
        "__gthread_", "__glibcxx_", "execute_native_thread_routine",
        NULL};
    return starts_with_any(code_function_name(code, function), prefixes);
}

bool frames_is_start(const struct code *code, uint32_t function)
{
    const char *name = code_function_name(code, function);
    return strcmp(name, "__libc_start_call_main") == 0 || strcmp(name, "__libc_start_main") == 0 ||
           strcmp(name, "start_thread") == 0;
}
