/* Where the deep stacks of the program lie, and reading them from it. Any thread may use it. */
#pragma once

#include "record/census.h"

#include <pthread.h>

/* The most stack that is read for one sample. */
enum { DEEPEST_STACK = 8 << 20 };

struct stack_range {
    pid_t pid;
    uint64_t low, high;
};

struct stack_map {
    pthread_rwlock_t lock;
    VECTOR(struct stack_range) ranges;
};

void stack_map_init(struct stack_map *map);
void stack_map_free(struct stack_map *map);

/* Adds the stack that `sp` is in. False if tare may not read that process. */
bool stack_map_learn(struct stack_map *map, struct task_id task, uint64_t sp);

/* How many bytes lie between `sp` and the end of its stack; 0 if that is not known. */
size_t stack_map_depth(struct stack_map *map, pid_t pid, uint64_t sp);

/* Reads `depth` bytes from `sp` on, the first `copied` of them last. */
bool stack_read(pid_t tid, uint64_t sp, uint8_t *bytes, size_t depth, size_t copied);
