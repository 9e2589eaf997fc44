/* Allocation and scope-bound clean-up.
 *
 * These allocators never return NULL: out of memory ends tare with a message and status 1. That
 * loses nothing, because profiles change by transaction and other files by rename. A size that
 * comes from an input must be checked against that input before it gets here. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the last two
#define PICK_(a, relation, b, first, second)                                                       \
    __extension__({                                                                                \
        __auto_type first = (a);                                                                   \
        __auto_type second = (b);                                                                  \
        first relation second ? first : second;                                                    \
    })
// NOLINTEND(bugprone-macro-parentheses)
#define LEAST(a, b) PICK_(a, <, b, least_a_, least_b_)
#define GREATEST(a, b) PICK_(a, >, b, greatest_a_, greatest_b_)

/* Zeroed memory for `count` items. */
void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* For memory from those two that is all used, in any order: if it is large it gets huge pages. */
void *mem_dense(void *memory) __attribute__((returns_nonnull));
char *mem_strdup(const char *text) __attribute__((returns_nonnull));
char *mem_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *mem_vprintf(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));
/* The last name first, with `joint` between them: a path from names that run from its leaf up. */
char *mem_join_backwards(const char *const *names, size_t count, const char *joint)
    __attribute__((returns_nonnull));
/* For what another allocator gave: NULL ends tare, as for these. */
void *mem_checked(void *memory) __attribute__((returns_nonnull));
_Noreturn void mem_exhausted(void);

/* In a function whose variable arguments follow `format`: their text, which the caller frees. */
#define FORMAT_ARGUMENTS(format)                                                                   \
    __extension__({                                                                                \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = mem_vprintf(format, arguments_);                                             \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

#define NEW(type) ((type *)mem_alloc(1, sizeof(type)))

/* `AUTO(arena_free) struct arena a` calls arena_free(&a) when `a` goes out of scope. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(cleanup_memory)
#define AUTO_CLOSE AUTO(cleanup_descriptor)
#define AUTO_FCLOSE AUTO(cleanup_stream)

static inline void cleanup_memory(void *variable)
{
    free(*(void **)variable);
}

void cleanup_descriptor(const int *fd);
void cleanup_stream(FILE **stream);

/* Hands on the ownership of a pointer, so that its clean-up does nothing. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __auto_type taken_ = (pointer);                                                            \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

static inline int take_descriptor(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
