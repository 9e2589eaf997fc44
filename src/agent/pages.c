#include "agent/pages.h"

#include "wire/kernel.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { NO_SUCH_OPERATION = -1 };

/* These two flags keep the kernel from merging the pages with the program's, and let the recorder
 * tell them apart. */
static void mark_as_ours(void *memory, size_t size)
{
    KERNEL(SYS_madvise, memory, size, MADV_DONTDUMP);
    KERNEL(SYS_madvise, memory, size, MADV_RANDOM);
}

/* ThreadSanitizer sees no bare system call, so it would take the next thread to get this address
 * for a racer. Under it, the address is never given out again. */
static void unmap(struct pages pages)
{
#ifdef __SANITIZE_THREAD__
    KERNEL(SYS_mprotect, pages.memory, pages.size, PROT_NONE);
#else
    KERNEL(SYS_munmap, pages.memory, pages.size);
#endif
}

bool pages_reserve(struct pages *pages, size_t size)
{
    if (size <= pages->size)
        return true;
    size = (size + SMALLEST_PAGE - 1) & ~(size_t)(SMALLEST_PAGE - 1);
    void *memory = kernel_pages(size);
    if (!memory)
        return false;
    mark_as_ours(memory, size);
    pages_free(pages);
    *pages = (struct pages){memory, size};
    return true;
}

void pages_free(struct pages *pages)
{
    struct pages freed = *pages;
    *pages = (struct pages){0};
    if (freed.memory)
        unmap(freed);
}

void *pages_for_this_process(size_t size)
{
    struct pages pages = {0};
    if (pages_reserve(&pages, size))
        KERNEL(SYS_madvise, pages.memory, pages.size, MADV_WIPEONFORK);
    return pages.memory;
}

/* The kernel reads the new mask before it looks at the operation, and every sandbox allows this
 * call. */
bool probe_page(uint64_t page)
{
    return KERNEL(SYS_rt_sigprocmask, NO_SUCH_OPERATION, page * SMALLEST_PAGE, NULL, 8) == -EINVAL;
}

bool probe_readable(struct probe *probe, uint64_t address, uint64_t size)
{
    uint64_t last = address + size - 1;
    if (address < SMALLEST_PAGE || last < address)
        return false;
    for (uint64_t page = address / SMALLEST_PAGE; page <= last / SMALLEST_PAGE; page++) {
        uint64_t *known = &probe->readable[page % PROBED_PAGES];
        if (*known != page && !probe_page(page))
            return false;
        *known = page;
    }
    return true;
}

bool probe_copy(struct probe *probe, void *to, uint64_t address, size_t size)
{
    if (!probe_readable(probe, address, size))
        return false;
    memcpy(to, (const void *)address, size);
    return true;
}

bool probe_string(struct probe *probe, char *to, uint64_t address, size_t capacity)
{
    for (size_t i = 0; i < capacity; i++, address++) {
        if ((i == 0 || address % SMALLEST_PAGE == 0) && !probe_readable(probe, address, 1))
            return false;
        to[i] = *(const char *)address;
        if (!to[i])
            return true;
    }
    return false;
}
