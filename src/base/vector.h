/* A growable typed array. All zeroes is an empty one. The macros evaluate `vector` more than once,
 * and growing moves the items. */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
void cleanup_vector(void *vector);

#define AUTO_VECTOR AUTO(cleanup_vector)

#define vector_reserve(vector, wanted)                                                             \
    ((vector)->items && (wanted) <= (vector)->capacity                                             \
         ? (void)0                                                                                 \
         : (void)((vector)->items = vector_grow((vector)->items, &(vector)->capacity, (wanted),    \
                                                sizeof *(vector)->items)))

#define vector_push(vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

/* Copies `added_count` items, which lie outside the vector, to its end. */
#define vector_append(vector, added, added_count)                                                  \
    do {                                                                                           \
        const void *added_ = (added);                                                              \
        size_t added_count_ = (added_count);                                                       \
        vector_reserve(vector, (vector)->count + added_count_);                                    \
        if (added_count_ > 0)                                                                      \
            memcpy((vector)->items + (vector)->count, added_,                                      \
                   added_count_ * sizeof *(vector)->items);                                        \
        (vector)->count += added_count_;                                                           \
    } while (0)

/* Sets the count. Items that this adds are zeroed. */
#define vector_resize(vector, new_count)                                                           \
    do {                                                                                           \
        size_t resized_ = (new_count);                                                             \
        vector_reserve(vector, resized_);                                                          \
        if (resized_ > (vector)->count)                                                            \
            memset((vector)->items + (vector)->count, 0,                                           \
                   (resized_ - (vector)->count) * sizeof *(vector)->items);                        \
        (vector)->count = resized_;                                                                \
    } while (0)

#define vector_last(vector) ((vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                               \
    ((vector)->count > 1                                                                           \
         ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)               \
         : (void)0)

#define vector_free(vector)                                                                        \
    (free((vector)->items), (vector)->items = NULL,                                                \
     (void)((vector)->count = (vector)->capacity = 0))

/* `item` points at each item in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is the name being declared
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__(&*(vector)->items) item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* The first place from `first` on at which `is_before`, an expression in `place`, is false, or else
 * `end`. It must be true up to some place and false from there on. */
// NOLINTBEGIN(bugprone-macro-parentheses): `place` is the name being declared
#define BISECT(place, first, end, is_before)                                                       \
    __extension__({                                                                                \
        size_t low_ = (first), high_ = (end);                                                      \
        while (low_ < high_) {                                                                     \
            size_t place = low_ + (high_ - low_) / 2;                                              \
            if (is_before)                                                                         \
                low_ = place + 1;                                                                  \
            else                                                                                   \
                high_ = place;                                                                     \
        }                                                                                          \
        low_;                                                                                      \
    })
// NOLINTEND(bugprone-macro-parentheses)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_int64(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}
