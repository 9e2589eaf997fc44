/* Follows the program through exec and posix_spawn. libc's variants call one another directly, so
 * each needs a hook. */
#include "agent/handover.h"
#include "agent/next.h"
#include "agent/signal_action.h"
#include "agent/signal_mask.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

struct exec_call {
    enum next_function function;
    struct program_name name;
    char *const *arguments;
    int flags;
};

static void call_next(const struct exec_call *call, char *const *environment)
{
    const struct program_name *name = &call->name;
    if (call->function == NEXT_execve)
        NEXT(execve)(name->path, call->arguments, environment);
    else if (call->function == NEXT_execvpe)
        NEXT(execvpe)(name->path, call->arguments, environment);
    else if (call->function == NEXT_fexecve)
        NEXT(fexecve)(name->directory, call->arguments, environment);
    else if (NEXT(execveat))
        NEXT(execveat)(name->directory, name->path, call->arguments, environment, call->flags);
    else
        errno = ENOSYS;
}

static int run_exec(struct exec_call call, char *const *environment)
{
    struct handover handover = handover_prepare(call.name, environment);
    handover_announce_exec(&handover);
    bool mask_revealed = mask_reveal(), action_revealed = action_reveal();
    call_next(&call, handover.environment);
    if (errno == E2BIG && handover.environment != environment)
        call_next(&call, environment);
    action_conceal(action_revealed);
    mask_conceal(mask_revealed);
    handover_announce_failure(&handover);
    return -1;
}

static int exec_path(const char *path, char *const *arguments, char *const *environment)
{
    struct exec_call call = {NEXT_execve, {AT_FDCWD, path, false}, arguments, 0};
    return run_exec(call, environment);
}

static int exec_searching(const char *name, char *const *arguments, char *const *environment)
{
    struct exec_call call = {NEXT_execvpe, {AT_FDCWD, name, true}, arguments, 0};
    return run_exec(call, environment);
}

HOOK int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_path(path, arguments, environment);
}

HOOK int execv(const char *path, char *const arguments[])
{
    return exec_path(path, arguments, environ);
}

HOOK int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return exec_searching(name, arguments, environment);
}

HOOK int execvp(const char *name, char *const arguments[])
{
    return exec_searching(name, arguments, environ);
}

HOOK int fexecve(int fd, char *const arguments[], char *const environment[])
{
    struct exec_call call = {NEXT_fexecve, {fd, "", false}, arguments, 0};
    return run_exec(call, environment);
}

HOOK int execveat(int directory, const char *path, char *const arguments[],
                  char *const environment[], int flags)
{
    struct exec_call call = {NEXT_execveat, {directory, path, false}, arguments, flags};
    return run_exec(call, environment);
}

static int exec_listed(__typeof__(exec_path) *exec, const char *path, const char *first,
                       va_list *rest, bool lists_environment)
{
    va_list counter;
    va_copy(counter, *rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counter, const char *))
        count++;
    va_end(counter);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*rest, char *);
    return exec(path, arguments, lists_environment ? va_arg(*rest, char **) : environ);
}

#define LISTING_HOOK(name, exec, lists_environment)                                                \
    HOOK int name(const char *path, const char *first, ...)                                        \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_listed(exec, path, first, &rest, lists_environment);                     \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LISTING_HOOK(execl, exec_path, false)
LISTING_HOOK(execle, exec_path, true)
LISTING_HOOK(execlp, exec_searching, false)

static int run_spawn(bool searched, pid_t *pid, const char *path,
                     const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                     char *const *arguments, char *const *environment)
{
    __typeof__(posix_spawn) *spawn = searched ? NEXT(posix_spawnp) : NEXT(posix_spawn);
    struct handover handover =
        handover_prepare((struct program_name){AT_FDCWD, path, searched}, environment);
    pid_t child = 0;
    bool mask_revealed = mask_reveal();
    int error = spawn(&child, path, actions, attributes, arguments, handover.environment);
    if (error == E2BIG && handover.environment != environment)
        error = spawn(&child, path, actions, attributes, arguments, environment);
    mask_conceal(mask_revealed);
    if (error)
        return error;
    handover_announce_spawn(&handover, child);
    if (pid)
        *pid = child;
    return 0;
}

HOOK int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                     const posix_spawnattr_t *attributes, char *const arguments[],
                     char *const environment[])
{
    return run_spawn(false, pid, path, actions, attributes, arguments, environment);
}

HOOK int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                      const posix_spawnattr_t *attributes, char *const arguments[],
                      char *const environment[])
{
    return run_spawn(true, pid, name, actions, attributes, arguments, environment);
}
