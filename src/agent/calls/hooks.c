#include "agent/calls/hooks.h"

#include <errno.h>

static long missing(long first, ...)
{
    (void)first;
    errno = ENOSYS;
    return -1;
}

any_function *hook_find_next(struct hook *hook)
{
    any_function *next = next_named(hook->symbol, &hook->next);
    /* glibc 2.33 keeps __xstat and its like for old programs alone. */
    if (!next)
        next = next_old_version(hook->symbol, &hook->next);
    return next ? next : missing;
}

static struct outcome failure(int error, long result)
{
    return (struct outcome){.result = result, .has_failed = true, .error = error};
}

struct outcome hook_judge(enum verdict verdict, long result)
{
    int number = (int)result;
    switch (verdict) {
    case GIVES_STATUS:
        return number == -1 ? failure(errno, -1) : (struct outcome){.result = number};
    case GIVES_BYTES:
        return result < 0 ? failure(errno, -1)
                          : (struct outcome){result, .has_bytes = true, .bytes = (uint64_t)result};
    case GIVES_ERROR:
        return number > 0 ? failure(number, number) : (struct outcome){.result = number};
    case GIVES_CODE:
        return number ? failure(0, number) : (struct outcome){0};
    case GIVES_POINTER:
        return result ? (struct outcome){.result = result} : failure(errno, 0);
    default:
        return (struct outcome){0};
    }
}

static inline long pass_on_all(struct hook *hook, const long *arguments)
{
    if (!hook->takes_seven)
        return hook_pass_on(hook, arguments);
    return hook_next(hook)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                           arguments[5], arguments[6]);
}

long hook_run(struct hook *hook, const long *arguments)
{
    if (!calls_are_recorded())
        return pass_on_all(hook, arguments);
    const long *own = arguments + hook->starts_with_version;
    int fd = (int)own[0];
    struct call call = {.id = hook->id, .function = hook_next(hook)};
    if (hook->subject == ON_FD)
        call.fd = &fd;
    else if (hook->subject == ON_OBJECT)
        call.object = (const void *)own[0];
    else if (hook->subject != ON_NOTHING)
        call.path = (const char *)own[hook->subject == ON_PATH_AT];

    call_begin(&call);
    long result = pass_on_all(hook, arguments);
    call_stop_clock(&call);
    struct outcome outcome = hook_judge(hook->verdict, result);
    if (hook->then && !outcome.has_failed)
        hook->then(&call, &outcome, arguments);
    call_end(&call, outcome);
    return result;
}
