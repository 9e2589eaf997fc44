#include "runtime/region.h"

#include "wire/kernel.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#ifdef TARE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
enum { GAP = 0 };
#endif

enum {
    ALIGNMENT = 16,
    FIRST_BLOCK = 16 * 1024,
    LARGEST_USUAL_BLOCK = 4 * 1024 * 1024,
};

struct region_block {
    _Alignas(ALIGNMENT) struct region_block *older;
    size_t size;
};

static void *fail(const struct memory_region *region)
{
    if (region->on_failure)
        longjmp(*region->on_failure, 1);
    return NULL;
}

static struct region_block *new_block(struct region_block *older, size_t needed)
{
    size_t size = older ? 2 * older->size : FIRST_BLOCK;
    if (size > LARGEST_USUAL_BLOCK)
        size = LARGEST_USUAL_BLOCK;
    /* In whole pages. ThreadSanitizer would remember the writes to a last part of one after munmap,
     * and blame the thread that gets the address next, as it does not see kernel_pages(). */
    if (size < sizeof *older + needed)
        size = (sizeof *older + needed + FIRST_BLOCK - 1) / FIRST_BLOCK * FIRST_BLOCK;
    struct region_block *block = kernel_pages(size);
    if (!block)
        return NULL;
    *block = (struct region_block){older, size};
    ASAN_POISON_MEMORY_REGION(block + 1, size - sizeof *block);
    return block;
}

void *region_take(struct memory_region *region, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return fail(region);
    size_t padded = (bytes + GAP + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!region->newest || padded > region->newest->size - region->used) {
        struct region_block *block = new_block(region->newest, padded);
        if (!block)
            return fail(region);
        region->newest = block;
        region->used = sizeof *block;
    }
    char *memory = (char *)region->newest + region->used;
    region->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

char *region_printf(struct memory_region *region, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? fail(region) : region_take(region, (size_t)length + 1, 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void region_free(struct memory_region *region)
{
    while (region->newest) {
        struct region_block *block = region->newest;
        region->newest = block->older;
        ASAN_UNPOISON_MEMORY_REGION(block, block->size);
        munmap(block, block->size);
    }
}
