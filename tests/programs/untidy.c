/* Things that programs do, and that profilers are known to trip over. */
#include "modes.h"
#include "tare.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { FILES = 64 };

static void *volatile kept;

FRAME static void afterwards(void)
{
    TARE_STAGE("afterwards");
    kept = malloc(12345);
    toil(0.1);
}

/* It has nowhere to complain to, so the status tells. */
static void reuse_descriptors(void)
{
    TARE_COUNT("before", 1);
    if (syscall(SYS_close_range, 0, ~0U, 0) != 0) {
        for (int fd = 0; fd < 4096; fd++)
            close(fd);
    }
    for (int fd = 0; fd < FILES; fd++)
        CHECK(open("mine", O_RDWR | O_CREAT, 0600) == fd);
    afterwards();
    for (int fd = 0; fd < FILES; fd++) {
        struct stat status;
        CHECK(fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0);
    }
    CHECK(open("mine", O_RDONLY) == FILES);
}

static void generate_code(void)
{
    /* 1: dec %rdi; jnz 1b; ret */
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, count_down, sizeof count_down);
    CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    for (double end = tick_seconds() + 0.1; tick_seconds() < end;)
        ((void (*)(long))page)(3000000);
}

MAIN(MODE(reuse_descriptors), MODE(generate_code), MODE(afterwards))
