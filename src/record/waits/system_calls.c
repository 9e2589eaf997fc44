#include "record/waits/system_calls.h"

#include "base/file.h"
#include "base/procfs.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>

/* Newer than some headers, and the same on every architecture. */
enum {
    SYS_IO_URING_ENTER = 426,
    SYS_CLONE3 = 435,
    SYS_EPOLL_PWAIT2 = 441,
    SYS_FUTEX_WAITV = 449,
    FUTEX_LOCK_PI_2 = 13
};

struct known_call {
    long number;
    const char *name;
    enum wait_kind kind;
};

// clang-format off
#define CALL(name, kind) {SYS_##name, #name, WAIT_##kind}

static const struct known_call known_calls[] = {
    CALL(read, IO), CALL(write, IO), CALL(readv, IO), CALL(writev, IO), CALL(pread64, IO),
    CALL(pwrite64, IO), CALL(preadv, IO), CALL(pwritev, IO), CALL(preadv2, IO), CALL(pwritev2, IO),
    CALL(openat, IO), CALL(close, IO), CALL(fsync, IO), CALL(fdatasync, IO), CALL(sync, IO),
    CALL(syncfs, IO), CALL(sync_file_range, IO), CALL(msync, IO), CALL(fallocate, IO),
    CALL(ftruncate, IO), CALL(sendfile, IO), CALL(splice, IO), CALL(tee, IO), CALL(vmsplice, IO),
    CALL(copy_file_range, IO), CALL(readahead, IO), CALL(getdents64, IO), CALL(fstat, IO),
    CALL(newfstatat, IO), CALL(statx, IO), CALL(unlinkat, IO), CALL(renameat2, IO),
    CALL(mkdirat, IO), CALL(ioctl, IO), CALL(io_getevents, IO), CALL(io_submit, IO),
    CALL(accept, IO), CALL(accept4, IO), CALL(connect, IO),
    CALL(recvfrom, IO), CALL(recvmsg, IO), CALL(recvmmsg, IO), CALL(sendto, IO), CALL(sendmsg, IO),
    CALL(sendmmsg, IO), CALL(msgrcv, IO), CALL(msgsnd, IO), CALL(mq_timedreceive, IO),
    CALL(mq_timedsend, IO),
    CALL(ppoll, POLL), CALL(pselect6, POLL), CALL(epoll_pwait, POLL),
    CALL(nanosleep, SLEEP), CALL(clock_nanosleep, SLEEP), CALL(rt_sigsuspend, SLEEP),
    CALL(rt_sigtimedwait, SLEEP),
    CALL(flock, LOCK), CALL(fcntl, LOCK),
    CALL(futex, CONDITION), CALL(semop, CONDITION), CALL(semtimedop, CONDITION),
    CALL(wait4, JOIN), CALL(waitid, JOIN), CALL(clone, JOIN),
    CALL(mmap, UNKNOWN), CALL(munmap, UNKNOWN), CALL(mprotect, UNKNOWN), CALL(madvise, UNKNOWN),
    CALL(mremap, UNKNOWN), CALL(brk, UNKNOWN), CALL(execve, UNKNOWN), CALL(exit_group, UNKNOWN),
    CALL(restart_syscall, UNKNOWN),
    {SYS_IO_URING_ENTER, "io_uring_enter", WAIT_IO}, {SYS_CLONE3, "clone3", WAIT_JOIN},
    {SYS_EPOLL_PWAIT2, "epoll_pwait2", WAIT_POLL}, {SYS_FUTEX_WAITV, "futex_waitv", WAIT_CONDITION},
#if defined(__x86_64__)
    CALL(open, IO), CALL(stat, IO), CALL(lstat, IO), CALL(unlink, IO), CALL(rename, IO),
    CALL(mkdir, IO),
    CALL(poll, POLL), CALL(select, POLL), CALL(epoll_wait, POLL),
    CALL(pause, SLEEP),
    CALL(vfork, JOIN),
#endif
};
// clang-format on

bool system_call_parse(const char *line, struct system_call *call)
{
    char *end;
    *call = (struct system_call){.number = strtol(line, &end, 10)};
    uint64_t words[SYSTEM_CALL_ARGUMENTS + 2];
    size_t count = call->number < 0 ? 2 : COUNT_OF(words);
    for (size_t i = 0; i < count; i++) {
        if (end == line || *end != ' ')
            return false;
        line = end;
        words[i] = strtoull(line, &end, 16);
    }
    memcpy(call->arguments, words, (count - 2) * sizeof words[0]);
    call->sp = words[count - 2];
    call->pc = words[count - 1];
    return end != line && *end == '\0';
}

bool system_call_read(pid_t pid, pid_t tid, struct system_call *call)
{
    char line[256];
    if (!file_read_line(procfs_path(pid, tid, "syscall").text, line, sizeof line))
        return false;
    errno = 0;
    return system_call_parse(line, call);
}

static const struct known_call *find(long number)
{
    for (size_t i = 0; i < COUNT_OF(known_calls); i++) {
        if (known_calls[i].number == number)
            return &known_calls[i];
    }
    return NULL;
}

const char *system_call_name(const struct system_call *call)
{
    const struct known_call *known = find(call->number);
    return known ? known->name : NULL;
}

/* A futex does not say what it is for. The mutexes of glibc and Rust wait on the value 2, glibc's
 * read-write locks on 2 or 3, and a join on the other thread's id. */
static enum wait_kind futex_kind(const struct system_call *call, bool is_thread)
{
    enum { CONTENDED = 2, CONTENDED_FOR_WRITING = 3 };
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    uint32_t value = (uint32_t)call->arguments[2];
    if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_2)
        return WAIT_LOCK;
    if (is_thread && !(call->arguments[1] & FUTEX_PRIVATE_FLAG))
        return WAIT_JOIN;
    bool is_lock =
        value == CONTENDED || (value == CONTENDED_FOR_WRITING && operation == FUTEX_WAIT_BITSET);
    return is_lock ? WAIT_LOCK : WAIT_CONDITION;
}

enum wait_kind system_call_kind(const struct system_call *call, bool is_thread)
{
    if (call->number == SYS_futex)
        return futex_kind(call, is_thread);
    const struct known_call *known = find(call->number);
    if (!known)
        return WAIT_UNKNOWN;
    /* With no descriptors these are how Python and others sleep. */
    bool is_select = strstr(known->name, "select") != NULL;
    return is_select && (int)call->arguments[0] == 0 ? WAIT_SLEEP : known->kind;
}
