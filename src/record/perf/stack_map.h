/* Where the deep stacks of the program lie, and reading them from it. Any thread may use it. */
#pragma once

#include "record/census.h"

#include <pthread.h>

/* The most stack that is read for one sample. */
enum { DEEPEST_STACK = 8 << 20 };

struct stack_range {
    pid_t pid;
    uint64_t low, high;
    /* The most that is read from an sp on. A coroutine's stack may be a small part of a heap. */
    uint64_t reach;
};

struct stack_map {
    pthread_rwlock_t lock;
    VECTOR(struct stack_range) ranges;
};

void stack_map_init(struct stack_map *map);
void stack_map_free(struct stack_map *map);

/* Adds the stack that `sp` is in. False if tare may not read that process. */
bool stack_map_learn(struct stack_map *map, struct task_id task, uint64_t sp);

/* How many bytes to read from `sp` on; 0 if its stack is not known. */
size_t stack_map_depth(struct stack_map *map, pid_t pid, uint64_t sp);

/* Fits the reach of the stack that `sp` is in to what a walk used of it. */
void stack_map_adjust(struct stack_map *map, pid_t pid, uint64_t sp, uint64_t used, bool ran_out);

/* The stack that `sp` is in is no longer as it was learnt. */
void stack_map_forget(struct stack_map *map, pid_t pid, uint64_t sp);

/* Reads `depth` bytes from `sp` on, the first `copied` of them last. */
bool stack_read(pid_t tid, uint64_t sp, uint8_t *bytes, size_t depth, size_t copied);
