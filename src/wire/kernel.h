/* System calls without libc, for code that runs inside the program. They leave errno alone, are no
 * cancellation points, and pass by whatever else interposes on libc. Failure is minus the errno. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                     x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

#define KERNEL_ARGUMENTS(number, a, b, c, d, e, f, ...)                                            \
    number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
/* KERNEL(SYS_close, fd) */
#define KERNEL(...) kernel_call(KERNEL_ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0))

static inline long kernel_stat(int directory, const char *path, struct stat *status)
{
    *status = (struct stat){0};
    return KERNEL(SYS_newfstatat, directory, path, status);
}

/* Zeroed pages, or NULL. A heap profile does not take them for the program's. */
static inline void *kernel_pages(size_t size)
{
    long memory =
        KERNEL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory < 0 ? NULL : (void *)memory;
}

static inline int64_t kernel_clock(clockid_t clock)
{
    struct timespec now = {0};
    KERNEL(SYS_clock_gettime, clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* For less than a second. A signal's handler ends it early. */
static inline void kernel_nap(int64_t ns)
{
    KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = ns}, NULL);
}

/* The inode of this process's PID namespace; 0 without /proc. */
static inline uint32_t kernel_pid_space(void)
{
    struct stat status;
    return kernel_stat(AT_FDCWD, "/proc/self/ns/pid", &status) == 0 ? (uint32_t)status.st_ino : 0;
}
