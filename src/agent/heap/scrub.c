/* Freed blocks are left as they are: a faulty program may still read them, and the allocator finds
 * double frees by what they hold. */
#include "agent/heap/scrub.h"

#include "agent/channel.h"
#include "agent/heap/allocator.h"
#include "wire/hold.h"

#include <malloc.h>

enum {
    STACK_WORDS = 96,
    IS_MAPPED = 2,             /* in the word before a block of glibc's */
    LARGEST_FOREIGN = 1 << 20, /* other allocators' larger blocks mostly have fresh pages */
};

atomic_bool scrub_is_on;
static struct allocator real;
/* NULL unless the allocator is glibc's: that of others may allocate, or not know. */
static size_t (*usable_size)(void *block);

/* It writes only where it must, so no page becomes resident. */
static void *scrubbed(void *block, size_t from, size_t size)
{
    uint64_t *words = block;
    if (!block || (usable_size ? words[-1] & IS_MAPPED : size > LARGEST_FOREIGN))
        return block;
    size_t end = (usable_size ? usable_size(block) : size) / sizeof *words;
    for (size_t i = (from + sizeof *words - 1) / sizeof *words; i < end; i++) {
        if (words[i])
            words[i] = 0;
    }
    return block;
}

static CALLS_ALLOCATOR void *clean_malloc(size_t size)
{
    return scrubbed(real.malloc(size), 0, size);
}

static CALLS_ALLOCATOR void *clean_realloc(void *block, size_t size)
{
    size_t before = !block ? 0 : usable_size ? usable_size(block) : size;
    return scrubbed(real.realloc(block, size), before < size ? before : size, size);
}

static CALLS_ALLOCATOR void *clean_memalign(size_t alignment, size_t size)
{
    return scrubbed(real.memalign(alignment, size), 0, size);
}

static CALLS_ALLOCATOR void *clean_aligned_alloc(size_t alignment, size_t size)
{
    return scrubbed(real.aligned_alloc(alignment, size), 0, size);
}

static CALLS_ALLOCATOR int clean_posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = real.posix_memalign(block, alignment, size);
    if (!error)
        scrubbed(*block, 0, size);
    return error;
}

static const struct link_map *next_definer(const char *name)
{
    const struct link_map *object = next_own_object();
    while (object && (object = object->l_next) && !next_symbol(object, name))
        continue;
    return object;
}

static void find_real(void)
{
    const struct link_map *owner = next_definer("malloc");
    if (owner && !allocator_is_object(owner) && owner == next_definer("malloc_usable_size"))
        usable_size = NEXT_LAZY(malloc_usable_size);
    real.malloc = allocator.malloc;
    real.realloc = allocator.realloc;
    real.memalign = allocator.memalign;
    real.aligned_alloc = allocator.aligned_alloc;
    real.posix_memalign = allocator.posix_memalign;
}

void scrub_start(void)
{
    if (wire_holds_of(channel_header())->policy != WIRE_HOLD_FOR_GRAPH)
        return;
    if (!real.malloc)
        find_real();
    allocator.malloc = clean_malloc;
    allocator.realloc = clean_realloc;
    allocator.memalign = clean_memalign;
    allocator.aligned_alloc = clean_aligned_alloc;
    allocator.posix_memalign = clean_posix_memalign;
    scrub_is_on = true;
}

void scrub_stop(void)
{
    if (!scrub_is_on)
        return;
    allocator.malloc = real.malloc;
    allocator.realloc = real.realloc;
    allocator.memalign = real.memalign;
    allocator.aligned_alloc = real.aligned_alloc;
    allocator.posix_memalign = real.posix_memalign;
    scrub_is_on = false;
}

__attribute__((noinline)) void scrub_stack(void)
{
    uint64_t words[STACK_WORDS] = {0};
    __asm__ volatile("" : : "r"(words) : "memory");
}
