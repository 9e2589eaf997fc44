/* Tells whether a thread that has ended still waits to be joined.
 *
 * The threads of a short batch may run one after another, yet they are different workers; what
 * makes them a batch is that they are joined later. No interface says so, but glibc keeps a
 * thread's memory until the join, and then sets the word with its id to -1. Elsewhere the answer is
 * no. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is none. The memory that these point at may be gone. */
struct remains {
    int32_t tid;
    const int32_t *id_word, *mark;
};

/* Of the calling thread, which is about to end. */
struct remains remains_leave(void);

bool remains_await_join(struct remains *remains);
