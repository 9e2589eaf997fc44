/* The allocator that the program would call without the agent. */
#pragma once

#include "agent/next.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Marks a function that calls the allocator and then notes the result. A tail call inside the
 * allocator that comes back to a hook seems to come from there. */
#define CALLS_ALLOCATOR __attribute__((section("allocator_callers"), noinline))

/* The atomic ones are those that scrub.c replaces, with other threads running. */
struct allocator {
    void *(*_Atomic malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*_Atomic realloc)(void *block, size_t size);
    void (*free)(void *block);
    void *(*_Atomic memalign)(size_t alignment, size_t size);
    void *(*_Atomic aligned_alloc)(size_t alignment, size_t size);
    int (*_Atomic posix_memalign)(void **block, size_t alignment, size_t size);
    /* From the first to the last byte of all code that allocator_is_caller may be true for. */
    uint64_t lowest, span;
    atomic_bool is_found;
};

extern struct allocator allocator __attribute__((visibility("hidden")));

/* For those: in a plain call through one, GCC forgets that it is atomic. */
#define ALLOCATOR(name) atomic_load_explicit(&allocator.name, memory_order_acquire)

void allocator_search(void);

/* Before the first use of `allocator`. Nothing passes the tests of sampling.h before that. */
static inline void allocator_find(void)
{
    if (!atomic_load_explicit(&allocator.is_found, memory_order_acquire))
        allocator_search();
}

/* A library beside libc that defines malloc. */
bool allocator_is_object(const struct link_map *object);
bool allocator_has_code_at(uint64_t address);

/* Then the call is a part of one that is noted already, or is the allocator's own business. */
static inline bool allocator_is_caller(const void *return_address)
{
    uint64_t address = (uint64_t)return_address;
    return address - allocator.lowest < allocator.span && allocator_has_code_at(address);
}
