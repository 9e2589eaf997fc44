/* Hooks that are described rather than written. On both processors the first six integers and
 * pointers of a call travel in registers, variadic or not, so one body serves every signature with
 * no more than those. A function that takes seven needs TIMED_SEVEN. */
#pragma once

#include "agent/calls/call.h"
#include "agent/next.h"

/* Which argument says what the call works on. */
enum subject {
    ON_NOTHING,
    ON_FD,
    ON_PATH,
    ON_PATH_AT, /* the second */
    ON_OBJECT,
};

/* How to read its result. */
enum verdict {
    GIVES_STATUS,  /* an int, or -1 with errno */
    GIVES_BYTES,   /* a ssize_t, or -1 with errno */
    GIVES_ERROR,   /* 0 or an error number */
    GIVES_CODE,    /* 0 or a failure of its own numbering */
    GIVES_POINTER, /* or NULL with errno */
    GIVES_NOTHING,
};

enum { HOOK_ARGUMENTS = 6 };

struct hook {
    const char *symbol;
    enum wire_call id;
    enum subject subject;
    enum verdict verdict;
    bool takes_seven;
    bool starts_with_version; /* an argument that `subject` does not count */
    /* For more to do after a call that did not fail. May be NULL. */
    void (*then)(struct call *call, struct outcome *outcome, const long *arguments);
    void *_Atomic next;
};

typedef long any_function(long first, ...);

/* Gives one that fails with ENOSYS if libc lacks it. */
any_function *hook_find_next(struct hook *hook);
static inline any_function *hook_next(struct hook *hook)
{
    any_function *next = atomic_load_explicit(&hook->next, memory_order_relaxed);
    return next ? next : hook_find_next(hook);
}

static inline long hook_pass_on(struct hook *hook, const long *arguments)
{
    return hook_next(hook)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                           arguments[5]);
}

struct outcome hook_judge(enum verdict verdict, long result);
long hook_run(struct hook *hook, const long *arguments);

/* Defines the function `name`, whatever the headers say of it, as `runner(&hook, arguments)`. */
#define DEFINE_HOOK(name, runner, hook)                                                            \
    HOOK long hook_##name(long a, long b, long c, long d, long e, long f) __asm__(#name);          \
    long hook_##name(long a, long b, long c, long d, long e, long f)                               \
    {                                                                                              \
        return runner(&(hook), (const long[HOOK_ARGUMENTS]){a, b, c, d, e, f});                    \
    }

#define DESCRIBE_HOOK(name, counts_as, on, ...)                                                    \
    static struct hook name##_hook = {                                                             \
        .symbol = #name, .id = WIRE_CALL_##counts_as, .subject = on, .verdict = __VA_ARGS__};

/* HOOK_WITH(runner, open64, open, ON_PATH, GIVES_STATUS, .then = ...) */
#define HOOK_WITH(runner, name, ...)                                                               \
    DESCRIBE_HOOK(name, __VA_ARGS__)                                                               \
    DEFINE_HOOK(name, runner, name##_hook)

#define TIMED_AS(name, counts_as, ...) HOOK_WITH(hook_run, name, counts_as, __VA_ARGS__)
#define TIMED(name, ...) TIMED_AS(name, name, __VA_ARGS__)
#define TIMED_SEVEN(name, ...)                                                                     \
    DESCRIBE_HOOK(name, __VA_ARGS__, .takes_seven = true)                                          \
    HOOK long hook_##name(long a, long b, long c, long d, long e, long f, long g) __asm__(#name);  \
    long hook_##name(long a, long b, long c, long d, long e, long f, long g)                       \
    {                                                                                              \
        return hook_run(&name##_hook, (const long[]){a, b, c, d, e, f, g});                        \
    }

/* For one that is not timed. */
#define WATCHED(runner, name)                                                                      \
    static struct hook name##_hook = {.symbol = #name};                                            \
    DEFINE_HOOK(name, runner, name##_hook)

/* What some files of hooks do as the agent starts. */
void locks_start(void);
void waits_start(void);
bool stdio_start(void);
