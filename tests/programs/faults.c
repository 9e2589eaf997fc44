/* A library to preload into tare, which makes one call go wrong. Calls are counted, so a run
 * repeats.
 *
 * FAULT="KIND N LOG" strikes at the Nth call, or never for 0. KIND is
 *   a signal's number  which is sent just before a call that changes a file
 *   full, full-once    ENOSPC for the calls that need room: from then on, or that once
 *   memory             a failed allocation. Of each caller only calls 1, 2, 4, 8... count, or else
 *                      the rare callers would never be hit
 * LOG gets "struck CALL" when it happens, and "calls COUNT" at a normal exit.
 * With FAULT_NAMED_FILES there are no files without a name, as on NFS. Children get none of this.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static enum { IDLE, SIGNAL, FULL, FULL_ONCE, MEMORY } kind;
static int signal_number;
static long target;
static atomic_long calls;
static char log_path[1024];
static bool has_only_named_files;
static pid_t owner;

static void note(const char *what, const char *detail)
{
    char line[100];
    int size = snprintf(line, sizeof line, "%s %s\n", what, detail);
    long fd = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND);
    syscall(SYS_write, fd, line, size);
    syscall(SYS_close, fd);
}

__attribute__((constructor)) static void start(void)
{
    char name[16];
    const char *order = getenv("FAULT");
    if (!order || sscanf(order, "%15s %ld %1023[^\n]", name, &target, log_path) != 3)
        abort();
    has_only_named_files = getenv("FAULT_NAMED_FILES");
    unsetenv("LD_PRELOAD");
    owner = getpid();
    signal_number = atoi(name);
    kind = signal_number                 ? SIGNAL
           : strcmp(name, "memory") == 0 ? MEMORY
           : strcmp(name, "full") == 0   ? FULL
                                         : FULL_ONCE;
}

__attribute__((destructor)) static void finish(void)
{
    char count[24];
    snprintf(count, sizeof count, "%ld", calls);
    if (getpid() == owner)
        note("calls", count);
}

static bool strikes(const char *call)
{
    if (getpid() != owner)
        return false;
    long number = ++calls;
    if (number == target)
        note("struck", call);
    return number == target || (kind == FULL && target > 0 && number > target);
}

static void before_change(const char *call)
{
    if (kind == SIGNAL && strikes(call))
        kill(owner, signal_number);
}

static bool lacks_room(const char *call)
{
    before_change(call);
    if ((kind != FULL && kind != FULL_ONCE) || !strikes(call))
        return false;
    errno = ENOSPC;
    return true;
}

/* Not a pipe, a device or memory, nor a standard stream, which must carry the message. */
static bool is_on_disk(int fd)
{
    struct stat status;
    int saved = errno;
    bool is_so = kind != MEMORY && fd > STDERR_FILENO && fstat(fd, &status) == 0 &&
                 S_ISREG(status.st_mode) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY &&
                 fcntl(fd, F_GET_SEALS) != 0;
    errno = saved;
    return is_so;
}

// NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
#define NEEDS_ROOM(type, name, parameters, arguments, condition)                                   \
    type name parameters                                                                           \
    {                                                                                              \
        return (condition) && lacks_room(#name) ? -1 : NEXT(name) arguments;                       \
    }

// clang-format off
NEEDS_ROOM(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size), is_on_disk(fd))
NEEDS_ROOM(ssize_t, pwrite, (int fd, const void *bytes, size_t size, off_t at), (fd, bytes, size, at), is_on_disk(fd))
NEEDS_ROOM(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t at), (fd, bytes, size, at), is_on_disk(fd))
NEEDS_ROOM(int, fsync, (int fd), (fd), true)
NEEDS_ROOM(int, fdatasync, (int fd), (fd), true)
NEEDS_ROOM(int, link, (const char *from, const char *to), (from, to), true)
NEEDS_ROOM(int, linkat, (int here, const char *from, int there, const char *to, int flags), (here, from, there, to, flags), true)
NEEDS_ROOM(int, mkdir, (const char *path, mode_t mode), (path, mode), true)
NEEDS_ROOM(int, mkstemp, (char *path), (path), true)
NEEDS_ROOM(int, mkostemp, (char *path, int flags), (path, flags), true)
// clang-format on

/* A full disk still allows it within a folder whose entry is free, so it fails only once. */
int rename(const char *from, const char *to)
{
    bool may_fail = kind != FULL && access(from, F_OK) == 0;
    return may_fail && lacks_room("rename") ? -1 : NEXT(rename)(from, to);
}

int unlink(const char *path)
{
    if (access(path, F_OK) == 0)
        before_change("unlink");
    return NEXT(unlink)(path);
}

int close(int fd)
{
    bool fails = is_on_disk(fd) && lacks_room("close");
    int result = NEXT(close)(fd);
    if (fails)
        errno = ENOSPC;
    return fails ? -1 : result;
}

int open(const char *path, int flags, ...)
{
    bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = is_nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (is_nameless && has_only_named_files) {
        errno = EOPNOTSUPP;
        return -1;
    }
    bool creates = is_nameless || (flags & O_CREAT && access(path, F_OK) != 0);
    return creates && lacks_room("open") ? -1 : NEXT(open)(path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

/* The C library's streams write by calls that no library can replace, so they get other streams. */
static ssize_t stream_write(void *fd, const char *bytes, size_t size)
{
    ssize_t done = 0, written;
    while (done < (ssize_t)size &&
           (written = write((int)(intptr_t)fd, bytes + done, size - (size_t)done)) > 0)
        done += written;
    return done;
}

static ssize_t stream_read(void *fd, char *bytes, size_t size)
{
    return read((int)(intptr_t)fd, bytes, size);
}

static int stream_seek(void *fd, off64_t *offset, int whence)
{
    *offset = lseek((int)(intptr_t)fd, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int stream_close(void *fd)
{
    return close((int)(intptr_t)fd);
}

FILE *fdopen(int fd, const char *mode)
{
    if (!is_on_disk(fd))
        return NEXT(fdopen)(fd, mode);
    cookie_io_functions_t methods = {stream_read, stream_write, stream_seek, stream_close};
    FILE *stream = fopencookie((void *)(intptr_t)fd, mode, methods);
    stream->_fileno = fd;
    return stream;
}

/* A sanitizer has an allocator of its own. */
#ifdef FAIL_ALLOCATIONS

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static bool lacks_memory(const char *call, const void *caller)
{
    enum { PAGE_OFFSET = 0xfff }; /* the rest of an address differs between runs */
    static atomic_ulong counts[PAGE_OFFSET + 1];
    if (kind != MEMORY)
        return false;
    unsigned long count = ++counts[(uintptr_t)caller & PAGE_OFFSET];
    if ((count & (count - 1)) != 0 || !strikes(call))
        return false;
    errno = ENOMEM;
    return true;
}

#define LACKS_MEMORY lacks_memory(__func__, __builtin_return_address(0))

void *malloc(size_t size)
{
    return LACKS_MEMORY ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return LACKS_MEMORY ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return LACKS_MEMORY ? NULL : __libc_realloc(memory, size);
}

#endif
// NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name)
