/* The calls by which threads hand over to each other. Dilation needs to see no wake-up; these only
 * give it places to be paid in instalments. */
#include "agent/causal/calls.h"
#include "agent/next.h"
#include "agent/sandbox.h"

#include <semaphore.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define HANDOVER_AS(label, next, parameters, arguments)                                            \
    HOOK int label parameters                                                                      \
    {                                                                                              \
        calls_before_handover();                                                                   \
        int result = next arguments;                                                               \
        CALLS_AFTER_HANDOVER();                                                                    \
        return result;                                                                             \
    }

#define HANDOVER(name, parameters, arguments)                                                      \
    HANDOVER_AS(name, NEXT_LAZY(name), parameters, arguments)

#if defined(__x86_64__)

/* glibc has two layouts of a condition here, and a program must get the functions of its own. */
#define CONDITION(name, parameters, arguments)                                                     \
    static void *_Atomic old_##name;                                                               \
    __typeof__(name) tare_old_##name, tare_new_##name;                                             \
    HANDOVER_AS(tare_old_##name, ((__typeof__(&name))next_old_version(#name, &old_##name)),        \
                parameters, arguments)                                                             \
    HANDOVER_AS(tare_new_##name, NEXT_LAZY(name), parameters, arguments)                           \
    __asm__(".symver tare_old_" #name ", " #name "@GLIBC_2.2.5\n"                                  \
            ".symver tare_new_" #name ", " #name "@@GLIBC_2.3.2");

#else

#define CONDITION HANDOVER

#endif

// clang-format off
HANDOVER(pthread_mutex_lock, (pthread_mutex_t *mutex), (mutex))
HANDOVER(pthread_mutex_unlock, (pthread_mutex_t *mutex), (mutex))
HANDOVER(pthread_rwlock_rdlock, (pthread_rwlock_t *lock), (lock))
HANDOVER(pthread_rwlock_wrlock, (pthread_rwlock_t *lock), (lock))
HANDOVER(pthread_rwlock_unlock, (pthread_rwlock_t *lock), (lock))
HANDOVER(pthread_spin_lock, (pthread_spinlock_t *lock), (lock))
HANDOVER(pthread_spin_unlock, (pthread_spinlock_t *lock), (lock))
CONDITION(pthread_cond_signal, (pthread_cond_t *condition), (condition))
CONDITION(pthread_cond_broadcast, (pthread_cond_t *condition), (condition))
CONDITION(pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *mutex),
          (condition, mutex))
HANDOVER(pthread_barrier_wait, (pthread_barrier_t *barrier), (barrier))
HANDOVER(sem_post, (sem_t *semaphore), (semaphore))
HANDOVER(sem_wait, (sem_t *semaphore), (semaphore))
// clang-format on

/* Rust's and libstdc++'s futexes come this way. */
HOOK long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    long words[6];
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    sandbox_before_call(number, words[0], words[1], words[2]);
    if (number == SYS_futex)
        calls_before_handover();
    long result =
        NEXT_LAZY(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_futex)
        CALLS_AFTER_HANDOVER();
    return result;
}
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
