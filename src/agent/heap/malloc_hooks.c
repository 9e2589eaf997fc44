#include "agent/heap/malloc_hooks.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>

static CALLS_ALLOCATOR void *malloc_and_note(size_t size, const void *caller)
{
    allocator_find();
    return noted(ALLOCATOR(malloc)(size), size, caller);
}

HOOK void *malloc(size_t size)
{
    return sampling_passes(size) ? ALLOCATOR(malloc)(size) : malloc_and_note(size, CALLER);
}

CALLS_ALLOCATOR void free_and_note(void *block, const void *caller)
{
    allocator_find();
    if (block && !allocator_is_caller(caller))
        track_unpassed_free(WIRE_MALLOC_HEAP, block);
    allocator.free(block);
}

HOOK void free(void *block)
{
    free_for(block, CALLER);
}

static CALLS_ALLOCATOR void *calloc_and_note(size_t count, size_t size, const void *caller)
{
    allocator_find();
    return noted(allocator.calloc(count, size), count * size, caller);
}

/* A product that overflows is of a call that fails. */
HOOK void *calloc(size_t count, size_t size)
{
    return sampling_passes(count * size) ? allocator.calloc(count, size)
                                         : calloc_and_note(count, size, CALLER);
}

static CALLS_ALLOCATOR void *realloc_and_note(void *block, size_t size, const void *caller)
{
    allocator_find();
    if (allocator_is_caller(caller))
        return ALLOCATOR(realloc)(block, size);
    struct track_move move = track_begin_move(WIRE_MALLOC_HEAP, block, 0);
    void *moved = ALLOCATOR(realloc)(block, size);
    /* Asked for no bytes, it frees the block and may give none. */
    if (moved || size == 0)
        track_end_move(move, moved, size);
    else
        track_cancel_move(move);
    if (scrub_is_on)
        scrub_stack();
    return moved;
}

HOOK void *realloc(void *block, size_t size)
{
    if (sampling_passes_free((uint64_t)block) && sampling_passes(size))
        return ALLOCATOR(realloc)(block, size);
    return realloc_and_note(block, size, CALLER);
}

/* Through whichever realloc the program has, as libc's goes. Other allocators' would be missed. */
HOOK void *reallocarray(void *block, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        errno = ENOMEM;
        return NULL;
    }
    void *(*volatile program_realloc)(void *, size_t) = realloc;
    return program_realloc(block, bytes);
}

static CALLS_ALLOCATOR void *align_and_note(void *(*_Atomic *function)(size_t, size_t),
                                            size_t alignment, size_t size, const void *caller)
{
    allocator_find();
    return noted(atomic_load(function)(alignment, size), size, caller);
}

HOOK void *memalign(size_t alignment, size_t size)
{
    return sampling_passes(size) ? ALLOCATOR(memalign)(alignment, size)
                                 : align_and_note(&allocator.memalign, alignment, size, CALLER);
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    if (sampling_passes(size))
        return ALLOCATOR(aligned_alloc)(alignment, size);
    return align_and_note(&allocator.aligned_alloc, alignment, size, CALLER);
}

static CALLS_ALLOCATOR int posix_memalign_and_note(void **block, size_t alignment, size_t size,
                                                   const void *caller)
{
    allocator_find();
    int error = ALLOCATOR(posix_memalign)(block, alignment, size);
    noted(error ? NULL : *block, size, caller);
    return error;
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size)
{
    return sampling_passes(size) ? ALLOCATOR(posix_memalign)(block, alignment, size)
                                 : posix_memalign_and_note(block, alignment, size, CALLER);
}

static void *noted_if_due(void *block, size_t size, const void *caller)
{
    allocator_find();
    return sampling_passes(size) ? block : noted(block, size, caller);
}

HOOK CALLS_ALLOCATOR void *valloc(size_t size)
{
    return noted_if_due(NEXT_LAZY(valloc)(size), size, CALLER);
}

HOOK CALLS_ALLOCATOR void *pvalloc(size_t size)
{
    return noted_if_due(NEXT_LAZY(pvalloc)(size), size, CALLER);
}

/* libc's versions of the rest call malloc. Those of mimalloc and of sanitizers do not. */
static bool goes_past_malloc(const void *function)
{
    allocator_find();
    return allocator_has_code_at((uint64_t)function);
}

static char *noted_text(char *text, const void *caller)
{
    return text ? noted_if_due(text, strlen(text) + 1, caller) : NULL;
}

HOOK char *strdup(const char *text)
{
    __auto_type next = NEXT_LAZY(strdup);
    return goes_past_malloc(next) ? noted_text(next(text), CALLER) : next(text);
}

HOOK char *strndup(const char *text, size_t longest)
{
    __auto_type next = NEXT_LAZY(strndup);
    return goes_past_malloc(next) ? noted_text(next(text, longest), CALLER) : next(text, longest);
}
