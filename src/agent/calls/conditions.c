/* Hooks on conditions, semaphores and barriers. */
#include "agent/calls/contention.h"
#include "agent/calls/hooks.h"

/* Waiting lets go of the mutex. */
static long run_condition(struct hook *hook, const long *arguments)
{
    const void *mutex = (const void *)arguments[1];
    int64_t caused = contention_caused(mutex);
    if (caused > 0)
        call_blame(mutex, hook_next(hook), caused);
    return hook_run(hook, arguments);
}

#define CONDITION(name, verdict) HOOK_WITH(run_condition, name, name, ON_OBJECT, verdict)

#if defined(__x86_64__)

/* glibc has two layouts of a condition here, and a program must get the functions of its own. */
static long run_old_condition(struct hook *hook, const long *arguments)
{
    next_old_version(hook->symbol, &hook->next);
    return run_condition(hook, arguments);
}

#define VERSION(name, label, version, runner)                                                      \
    static struct hook label##_hook = {                                                            \
        .symbol = #name, .id = WIRE_CALL_##name, .subject = ON_OBJECT, .verdict = GIVES_ERROR};    \
    DEFINE_HOOK(label, runner, label##_hook)                                                       \
    __asm__(".symver " #label ", " #name version);

#define VERSIONED_CONDITION(name)                                                                  \
    VERSION(name, tare_old_##name, "@GLIBC_2.2.5", run_old_condition)                              \
    VERSION(name, tare_new_##name, "@@GLIBC_2.3.2", run_condition)

#else

#define VERSIONED_CONDITION(name) CONDITION(name, GIVES_ERROR)

#endif

// clang-format off
VERSIONED_CONDITION(pthread_cond_wait)
VERSIONED_CONDITION(pthread_cond_timedwait)
CONDITION(pthread_cond_clockwait, GIVES_ERROR)
CONDITION(cnd_wait, GIVES_CODE)
CONDITION(cnd_timedwait, GIVES_CODE)

TIMED(sem_wait, ON_OBJECT, GIVES_STATUS)
TIMED(sem_timedwait, ON_OBJECT, GIVES_STATUS)
TIMED(sem_clockwait, ON_OBJECT, GIVES_STATUS)
TIMED(semop, ON_NOTHING, GIVES_STATUS)
TIMED_AS(semtimedop, semop, ON_NOTHING, GIVES_STATUS)
TIMED(pthread_barrier_wait, ON_OBJECT, GIVES_ERROR)
