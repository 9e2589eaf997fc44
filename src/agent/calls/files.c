/* Hooks on files, and on all that gives a descriptor another meaning. */
#include "agent/calls/hooks.h"
#include "agent/calls/targets.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

static void name_opened(struct call *call, struct outcome *outcome, const long *arguments)
{
    (void)arguments;
    call->target = target_opened((int)outcome->result, AT_FDCWD, call->path);
}

static void name_opened_at(struct call *call, struct outcome *outcome, const long *arguments)
{
    call->target = target_opened((int)outcome->result, (int)arguments[0], call->path);
}

/* The name goes both before and after: the number may be another thread's at once, and another
 * thread may name the old file meanwhile. */
static long run_close(struct hook *hook, const long *arguments)
{
    unsigned fd = (unsigned)arguments[0];
    bool is_recorded = calls_are_recorded();
    struct call call = {.id = hook->id, .function = hook_next(hook)};
    if (is_recorded) {
        call.target = target_if_known((int)fd);
        call_begin(&call);
    }
    target_forget(fd, fd);
    long result = hook_pass_on(hook, arguments);
    target_forget(fd, fd);
    if (is_recorded)
        call_end(&call, hook_judge(hook->verdict, result));
    return result;
}

static long pass_on_and_forget(struct hook *hook, const long *arguments, long first, long last)
{
    long result = hook_pass_on(hook, arguments);
    target_forget((unsigned)first, (unsigned)last);
    return result;
}

static long run_dup(struct hook *hook, const long *arguments)
{
    return pass_on_and_forget(hook, arguments, arguments[1], arguments[1]);
}

static long run_close_range(struct hook *hook, const long *arguments)
{
    return pass_on_and_forget(hook, arguments, arguments[0], arguments[1]);
}

static long run_closefrom(struct hook *hook, const long *arguments)
{
    return pass_on_and_forget(hook, arguments, (int)arguments[0] < 0 ? 0 : arguments[0], INT_MAX);
}

static long run_closedir(struct hook *hook, const long *arguments)
{
    int fd = arguments[0] ? NEXT_LAZY(dirfd)((DIR *)arguments[0]) : -1;
    return pass_on_and_forget(hook, arguments, fd, fd);
}

/* Of all its commands, only those that wait for a lock take time. */
static long run_fcntl(struct hook *hook, const long *arguments)
{
    int command = (int)arguments[1];
    bool waits = command == F_SETLKW || command == F_OFD_SETLKW;
    return waits ? hook_run(hook, arguments) : hook_pass_on(hook, arguments);
}

// clang-format off
HOOK_WITH(run_close, close, close, ON_NOTHING, GIVES_STATUS)
WATCHED(run_dup, dup2)
WATCHED(run_dup, dup3)
WATCHED(run_close_range, close_range)
WATCHED(run_closefrom, closefrom)
WATCHED(run_closedir, closedir)
HOOK_WITH(run_fcntl, fcntl, fcntl_lock, ON_FD, GIVES_STATUS)
HOOK_WITH(run_fcntl, fcntl64, fcntl_lock, ON_FD, GIVES_STATUS)

TIMED(open, ON_PATH, GIVES_STATUS, .then = name_opened)
TIMED_AS(open64, open, ON_PATH, GIVES_STATUS, .then = name_opened)
TIMED_AS(__open_2, open, ON_PATH, GIVES_STATUS, .then = name_opened)
TIMED_AS(__open64_2, open, ON_PATH, GIVES_STATUS, .then = name_opened)
TIMED(creat, ON_PATH, GIVES_STATUS, .then = name_opened)
TIMED_AS(creat64, creat, ON_PATH, GIVES_STATUS, .then = name_opened)
TIMED(openat, ON_PATH_AT, GIVES_STATUS, .then = name_opened_at)
TIMED_AS(openat64, openat, ON_PATH_AT, GIVES_STATUS, .then = name_opened_at)
TIMED_AS(__openat_2, openat, ON_PATH_AT, GIVES_STATUS, .then = name_opened_at)
TIMED_AS(__openat64_2, openat, ON_PATH_AT, GIVES_STATUS, .then = name_opened_at)

TIMED(read, ON_FD, GIVES_BYTES)
TIMED_AS(__read_chk, read, ON_FD, GIVES_BYTES)
TIMED(write, ON_FD, GIVES_BYTES)
TIMED(pread, ON_FD, GIVES_BYTES)
TIMED_AS(pread64, pread, ON_FD, GIVES_BYTES)
TIMED_AS(__pread_chk, pread, ON_FD, GIVES_BYTES)
TIMED_AS(__pread64_chk, pread, ON_FD, GIVES_BYTES)
TIMED(pwrite, ON_FD, GIVES_BYTES)
TIMED_AS(pwrite64, pwrite, ON_FD, GIVES_BYTES)
TIMED(readv, ON_FD, GIVES_BYTES)
TIMED(writev, ON_FD, GIVES_BYTES)
TIMED(preadv, ON_FD, GIVES_BYTES)
TIMED_AS(preadv64, preadv, ON_FD, GIVES_BYTES)
TIMED_AS(preadv2, preadv, ON_FD, GIVES_BYTES)
TIMED_AS(preadv64v2, preadv, ON_FD, GIVES_BYTES)
TIMED(pwritev, ON_FD, GIVES_BYTES)
TIMED_AS(pwritev64, pwritev, ON_FD, GIVES_BYTES)
TIMED_AS(pwritev2, pwritev, ON_FD, GIVES_BYTES)
TIMED_AS(pwritev64v2, pwritev, ON_FD, GIVES_BYTES)
TIMED(sendfile, ON_FD, GIVES_BYTES)
TIMED_AS(sendfile64, sendfile, ON_FD, GIVES_BYTES)
TIMED(splice, ON_FD, GIVES_BYTES)
TIMED(copy_file_range, ON_FD, GIVES_BYTES)

TIMED(fsync, ON_FD, GIVES_STATUS)
TIMED(fdatasync, ON_FD, GIVES_STATUS)
TIMED(syncfs, ON_FD, GIVES_STATUS)
TIMED(sync_file_range, ON_FD, GIVES_STATUS)
TIMED(fallocate, ON_FD, GIVES_STATUS)
TIMED_AS(fallocate64, fallocate, ON_FD, GIVES_STATUS)
TIMED(ftruncate, ON_FD, GIVES_STATUS)
TIMED_AS(ftruncate64, ftruncate, ON_FD, GIVES_STATUS)
TIMED(readahead, ON_FD, GIVES_STATUS)
TIMED(fstat, ON_FD, GIVES_STATUS)
TIMED_AS(fstat64, fstat, ON_FD, GIVES_STATUS)
TIMED(ioctl, ON_FD, GIVES_STATUS)
TIMED(flock, ON_FD, GIVES_STATUS)
TIMED(lockf, ON_FD, GIVES_STATUS)
TIMED_AS(lockf64, lockf, ON_FD, GIVES_STATUS)
TIMED(posix_fallocate, ON_FD, GIVES_ERROR)
TIMED_AS(posix_fallocate64, posix_fallocate, ON_FD, GIVES_ERROR)
TIMED(msync, ON_NOTHING, GIVES_STATUS)
TIMED(aio_suspend, ON_NOTHING, GIVES_STATUS)
TIMED_AS(aio_suspend64, aio_suspend, ON_NOTHING, GIVES_STATUS)
TIMED(sync, ON_NOTHING, GIVES_NOTHING)
TIMED(readdir, ON_NOTHING, GIVES_NOTHING)
TIMED_AS(readdir64, readdir, ON_NOTHING, GIVES_NOTHING)

TIMED(truncate, ON_PATH, GIVES_STATUS)
TIMED_AS(truncate64, truncate, ON_PATH, GIVES_STATUS)
TIMED(stat, ON_PATH, GIVES_STATUS)
TIMED_AS(stat64, stat, ON_PATH, GIVES_STATUS)
TIMED(lstat, ON_PATH, GIVES_STATUS)
TIMED_AS(lstat64, lstat, ON_PATH, GIVES_STATUS)
TIMED(access, ON_PATH, GIVES_STATUS)
TIMED(readlink, ON_PATH, GIVES_STATUS)
TIMED_AS(__readlink_chk, readlink, ON_PATH, GIVES_STATUS)
TIMED(unlink, ON_PATH, GIVES_STATUS)
TIMED(remove, ON_PATH, GIVES_STATUS)
TIMED(rename, ON_PATH, GIVES_STATUS)
TIMED(mkdir, ON_PATH, GIVES_STATUS)
TIMED(rmdir, ON_PATH, GIVES_STATUS)
TIMED(fstatat, ON_PATH_AT, GIVES_STATUS)
TIMED_AS(fstatat64, fstatat, ON_PATH_AT, GIVES_STATUS)
TIMED(statx, ON_PATH_AT, GIVES_STATUS)
TIMED(faccessat, ON_PATH_AT, GIVES_STATUS)
TIMED(readlinkat, ON_PATH_AT, GIVES_STATUS)
TIMED_AS(__readlinkat_chk, readlinkat, ON_PATH_AT, GIVES_STATUS)
TIMED(unlinkat, ON_PATH_AT, GIVES_STATUS)
TIMED(renameat, ON_PATH_AT, GIVES_STATUS)
TIMED_AS(renameat2, renameat, ON_PATH_AT, GIVES_STATUS)
TIMED(mkdirat, ON_PATH_AT, GIVES_STATUS)
TIMED(opendir, ON_PATH, GIVES_POINTER)
TIMED_AS(getdents64, getdents, ON_FD, GIVES_STATUS)

/* What stat is in a program that was built for a glibc before 2.33, as conda's and wheels are. */
TIMED_AS(__xstat, stat, ON_PATH, GIVES_STATUS, .starts_with_version = true)
TIMED_AS(__xstat64, stat, ON_PATH, GIVES_STATUS, .starts_with_version = true)
TIMED_AS(__lxstat, lstat, ON_PATH, GIVES_STATUS, .starts_with_version = true)
TIMED_AS(__lxstat64, lstat, ON_PATH, GIVES_STATUS, .starts_with_version = true)
TIMED_AS(__fxstat, fstat, ON_FD, GIVES_STATUS, .starts_with_version = true)
TIMED_AS(__fxstat64, fstat, ON_FD, GIVES_STATUS, .starts_with_version = true)
TIMED_AS(__fxstatat, fstatat, ON_PATH_AT, GIVES_STATUS, .starts_with_version = true)
TIMED_AS(__fxstatat64, fstatat, ON_PATH_AT, GIVES_STATUS, .starts_with_version = true)
