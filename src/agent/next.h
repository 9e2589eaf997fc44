/* The functions that the agent interposes on or needs, as the next library defines them.
 *
 * They are found in the loader's tables rather than by dlsym, which allocates, changes dlerror,
 * takes the loader's lock, and would tie the agent to the glibc that it was built with. */
#pragma once

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

/* Weak, so that the agent loads and passes calls on even in a musl program, which a parent that it
 * has no hold on may hand it to. */
#pragma weak _r_debug

/* Marks a function that takes the place of libc's. */
#define HOOK __attribute__((visibility("default")))

/* Those that the headers may lack. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);
int __cxa_at_quick_exit(void (*function)(void *), void *dso);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *dso);
// NOLINTNEXTLINE(readability-redundant-declaration): only glibc 2.34 and later declare it
int execveat(int directory, const char *path, char *const arguments[], char *const environment[],
             int flags);

// clang-format off
#define NEXT_FUNCTIONS(X)                                                                          \
    X(__register_atfork) X(__sigaction) X(_dl_find_object) X(_exit) X(dlclose) X(execve)           \
    X(execveat) X(execvpe) X(fexecve) X(on_exit) X(popen) X(posix_spawn) X(posix_spawnp) X(prctl)  \
    X(pthread_create) X(pthread_getcpuclockid) X(pthread_key_create) X(pthread_setname_np)         \
    X(pthread_setspecific) X(pthread_sigmask) X(setresuid) X(setreuid) X(setuid) X(sigaction)      \
    X(signal) X(sigprocmask) X(sigset) X(sigsuspend) X(sigtimedwait) X(system) X(sysv_signal)      \
    X(thrd_create) X(__cxa_at_quick_exit)
// clang-format on

enum next_function {
#define NEXT_ENUMERATOR(name) NEXT_##name,
    NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_COUNT
};

/* NULL if no library has it yet. Async-signal-safe once it has been found. */
void *next_address(enum next_function function);
#define NEXT(name) ((__typeof__(&(name)))next_address(NEXT_##name))

/* The same for a function that is not in the list. It is looked for at the first call. */
void *next_named(const char *name, void *_Atomic *known);
#define NEXT_LAZY(name)                                                                            \
    __extension__({                                                                                \
        static void *_Atomic known_;                                                               \
        void *found_ = known_;                                                                     \
        (__typeof__(&(name)))(found_ ? found_ : next_named(#name, &known_));                       \
    })

/* From now on NEXT gives `replacement`, which so runs inside the core's hook. */
void next_replace(enum next_function function, void *replacement);

/* The version of a function that is kept for old programs. */
void *next_old_version(const char *name, void *_Atomic *known);
/* The function as this object defines it, or NULL. */
void *next_in_object(const struct link_map *object, const char *name);

/* Finds all that are there now, while no other thread can change the loader's tables. */
void next_find_all(void);

/* The first of the loaded objects, which is the executable. */
const struct link_map *next_first_object(void);
/* The agent's own. */
const struct link_map *next_own_object(void);
/* Where the object's symbol table defines that function, or NULL. */
const Elf64_Sym *next_symbol(const struct link_map *object, const char *name);
const Elf64_Sym *next_variable(const struct link_map *object, const char *name);
