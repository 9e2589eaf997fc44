/* Hooks on locks. Each first tries the lock, so only a call that has to wait reads the clock. */
#include "agent/calls/contention.h"
#include "agent/calls/hooks.h"
#include "wire/text.h"

#include <errno.h>

/* The functions of one type of lock. */
struct family {
    struct hook try;
    int busy;
    enum verdict verdict;
    int32_t (*holder)(const void *lock); /* may be NULL */
};

enum timeout {
    WITHOUT_TIMEOUT,
    WITH_TIMEOUT,
    WITH_CLOCK,
};

struct lock_hook {
    struct hook hook;
    struct family *family;
    enum timeout timeout;
};

static bool may_try;

static bool is_part_of_libc(const struct link_map *object)
{
    const char *name = wire_basename(object->l_name);
    return wire_after_prefix(name, "libc.so") || wire_after_prefix(name, "libpthread.so");
}

/* A library that stands between the agent and libc must get the call that the program made. And
 * before glibc 2.34, a program without libpthread has functions to lock with, but none to try. */
void locks_start(void)
{
    static const char *const names[] = {"pthread_mutex_lock", "pthread_rwlock_rdlock",
                                        "pthread_spin_lock", "mtx_lock"};
    const struct link_map *object = next_own_object();
    may_try = NEXT_LAZY(pthread_mutex_trylock);
    while (object && (object = object->l_next) && !is_part_of_libc(object)) {
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            may_try = may_try && !next_in_object(object, names[i]);
    }
}

static int32_t mutex_holder(const void *lock)
{
    return __atomic_load_n(&((const pthread_mutex_t *)lock)->__data.__owner, __ATOMIC_RELAXED);
}

static int32_t rwlock_holder(const void *lock)
{
    const pthread_rwlock_t *rwlock = lock;
    return __atomic_load_n(&rwlock->__data.__cur_writer, __ATOMIC_RELAXED);
}

/* libc may refuse a bad clock or time even where the lock is free. */
static bool has_sound_timeout(enum timeout timeout, const long *arguments)
{
    if (timeout == WITHOUT_TIMEOUT)
        return true;
    clockid_t clock = timeout == WITH_CLOCK ? (clockid_t)arguments[1] : CLOCK_REALTIME;
    const struct timespec *time = (const struct timespec *)arguments[timeout];
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && time &&
           (unsigned long)time->tv_nsec < 1000000000;
}

static __attribute__((noinline)) long wait_for_lock(struct lock_hook *lock, const long *arguments)
{
    const struct family *family = lock->family;
    const void *object = (const void *)arguments[0];
    struct call call = {.id = lock->hook.id,
                        .function = hook_next(&lock->hook),
                        .object = object,
                        .holder = family->holder ? family->holder(object) : 0};
    call_begin(&call);
    struct queue *queue = contention_join(object, call.began);
    long result = hook_pass_on(&lock->hook, arguments);
    call_stop_clock(&call);
    contention_leave(queue, call.ended, (int)result == 0);
    call_end(&call, hook_judge(family->verdict, result));
    return result;
}

/* Without a try, a wait that begins just after this look at the lock goes untimed. */
static bool looks_free(const struct family *family, const void *lock)
{
    return family->holder == mutex_holder && mutex_holder(lock) == 0;
}

/* A try leaves a robust mutex that is beyond recovery locked, in glibc, and the next call hangs. */
static bool is_robust(const struct family *family, const void *lock)
{
    enum { ROBUST_BIT = 16 };
    return family->holder == mutex_holder &&
           __atomic_load_n(&((const pthread_mutex_t *)lock)->__data.__kind, __ATOMIC_RELAXED) &
               ROBUST_BIT;
}

static inline __attribute__((always_inline)) long run_lock(struct lock_hook *lock,
                                                           const long *arguments)
{
    struct family *family = lock->family;
    if (!calls_are_recorded())
        return hook_pass_on(&lock->hook, arguments);
    if (may_try && has_sound_timeout(lock->timeout, arguments) &&
        !is_robust(family, (const void *)arguments[0])) {
        long result = hook_next(&family->try)(arguments[0]);
        if ((int)result == family->busy)
            return wait_for_lock(lock, arguments);
        call_count(lock->hook.id);
        return result;
    }
    if (!looks_free(family, (const void *)arguments[0]))
        return wait_for_lock(lock, arguments);
    call_count(lock->hook.id);
    return hook_pass_on(&lock->hook, arguments);
}

static inline __attribute__((always_inline)) long run_unlock(struct hook *hook,
                                                             const long *arguments)
{
    const void *lock = (const void *)arguments[0];
    int64_t caused = contention_caused(lock);
    if (caused <= 0)
        return hook_next(hook)(arguments[0]);
    long result = hook_next(hook)(arguments[0]);
    call_blame(lock, hook_next(hook), caused);
    return result;
}

static struct family mutex = {
    {.symbol = "pthread_mutex_trylock"}, EBUSY, GIVES_ERROR, mutex_holder};
static struct family reader = {
    {.symbol = "pthread_rwlock_tryrdlock"}, EBUSY, GIVES_ERROR, rwlock_holder};
static struct family writer = {
    {.symbol = "pthread_rwlock_trywrlock"}, EBUSY, GIVES_ERROR, rwlock_holder};
static struct family spin = {{.symbol = "pthread_spin_trylock"}, EBUSY, GIVES_ERROR, NULL};
static struct family c11 = {{.symbol = "mtx_trylock"}, thrd_busy, GIVES_CODE, mutex_holder};

#define LOCK(name, family, timeout)                                                                \
    static struct lock_hook name##_hook = {                                                        \
        {.symbol = #name, .id = WIRE_CALL_##name}, &(family), timeout};                            \
    DEFINE_HOOK(name, run_lock, name##_hook)

// clang-format off
LOCK(pthread_mutex_lock, mutex, WITHOUT_TIMEOUT)
LOCK(pthread_mutex_timedlock, mutex, WITH_TIMEOUT)
LOCK(pthread_mutex_clocklock, mutex, WITH_CLOCK)
LOCK(pthread_rwlock_rdlock, reader, WITHOUT_TIMEOUT)
LOCK(pthread_rwlock_timedrdlock, reader, WITH_TIMEOUT)
LOCK(pthread_rwlock_clockrdlock, reader, WITH_CLOCK)
LOCK(pthread_rwlock_wrlock, writer, WITHOUT_TIMEOUT)
LOCK(pthread_rwlock_timedwrlock, writer, WITH_TIMEOUT)
LOCK(pthread_rwlock_clockwrlock, writer, WITH_CLOCK)
LOCK(pthread_spin_lock, spin, WITHOUT_TIMEOUT)
LOCK(mtx_lock, c11, WITHOUT_TIMEOUT)
LOCK(mtx_timedlock, c11, WITH_TIMEOUT)

WATCHED(run_unlock, pthread_mutex_unlock)
WATCHED(run_unlock, pthread_rwlock_unlock)
WATCHED(run_unlock, pthread_spin_unlock)
WATCHED(run_unlock, mtx_unlock)
