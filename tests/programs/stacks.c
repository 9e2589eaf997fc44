/* Spends its time under stacks that are known, and some that are hard to walk. */
#include "modes.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

FRAME static void leaf(double seconds)
{
    toil(seconds);
}

#define CALLER(name)                                                                               \
    FRAME static void name(double seconds)                                                         \
    {                                                                                              \
        leaf(seconds);                                                                             \
    }

CALLER(sixty)
CALLER(thirty)
CALLER(ten)

FRAME static void shares(void)
{
    for (int round = 0; round < 2; round++) {
        sixty(0.6);
        thirty(0.3);
        ten(0.1);
    }
}

/* 3,000 frames of at least 80 bytes. */
FRAME static void descend(int depth)
{
    volatile char padding[72];
    padding[0] = 0;
    if (depth > 1)
        descend(depth - 1);
    else
        leaf(0.05);
    padding[1] = padding[0];
}

FRAME static void left(void)
{
    descend(3000);
}

FRAME static void right(void)
{
    descend(2999);
}

FRAME static void deep(void)
{
    for (int round = 0; round < 3; round++) {
        left();
        right();
    }
}

FRAME static void on_signal(int number)
{
    (void)number;
    leaf(0.2);
}

FRAME static void in_handler(void)
{
    static char stack[64 * 1024];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

FRAME static void in_vdso(void)
{
    struct timespec now;
    while (tick_seconds() < 0.3) {
        for (int i = 0; i < 20000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

FRAME static void in_kernel(void)
{
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    while (tick_seconds() < 0.3)
        CHECK(read(fd, buffer, sizeof buffer) == sizeof buffer);
}

FRAME static void coroutine(void)
{
    leaf(0.2);
}

FRAME static void in_coroutine(void)
{
    static char stack[64 * 1024];
    static ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
}

#ifdef __x86_64__
static void *generate(const unsigned char *code, size_t size)
{
    void *memory =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memcpy(memory, code, size);
}

FRAME static void under_generated_code(void)
{
    /* push rbp; mov rbp, rsp; call rdi; pop rbp; ret */
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
    void (*call)(void (*)(void)) = generate(code, sizeof code);
    call(coroutine);
}

FRAME static void with_wild_frame_pointer(void)
{
    /* push rbp; mov rbp, rdi; 1: dec rsi; jnz 1b; pop rbp; ret */
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xfd, 0x48, 0xff,
                                         0xce, 0x75, 0xfb, 0x5d, 0xc3};
    void (*loop)(uintptr_t pointer, uint64_t steps) = generate(code, sizeof code);
    char *forbidden = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(forbidden, 4096, PROT_READ);
    uintptr_t circle[2] = {(uintptr_t)circle, (uintptr_t)loop + 5};
    uintptr_t pointers[] = {8,
                            (uintptr_t)forbidden + 4092,
                            (uintptr_t)circle,
                            UINTPTR_MAX - 3,
                            UINT64_C(0x7fffffffe000),
                            UINT64_C(1) << 62};
    for (size_t i = 0; i < sizeof pointers / sizeof pointers[0]; i++) {
        for (double end = tick_seconds() + 0.04; tick_seconds() < end;)
            loop(pointers[i], 3000000);
    }
}
#define GENERATED_MODES MODE(under_generated_code), MODE(with_wild_frame_pointer)
#else
#define GENERATED_MODES
#endif

MAIN(MODE(shares), MODE(deep), MODE(in_handler), MODE(in_vdso), MODE(in_kernel), MODE(in_coroutine),
     MODE(coroutine), GENERATED_MODES)
