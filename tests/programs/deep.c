/* deep SECONDS KIB MICROSECONDS [thread|sparse]: three callers take turns, each spinning for that
 * long under that much live stack. The leaf's name tells which caller is truly at the root. */
#include "work.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { FRAME_BYTES = 1024, SPARSE_BYTES = 200 * 1024 };

static double seconds;
static int levels, is_sparse;
static uint64_t steps;
/* Not an argument, so that the stacks of all three callers differ only at their two ends. */
static _Thread_local void (*volatile leaf)(void);

FRAME static void descend(int level)
{
    char locals[FRAME_BYTES];
    memset(locals, level, sizeof locals);
    __asm__ volatile("" : : "r"(locals) : "memory");
    if (level > 1)
        descend(level - 1);
    else
        leaf();
}

/* The kernel's copy of a stack ends at the first page that was never touched. */
FRAME static void skip_pages(void)
{
    char locals[SPARSE_BYTES];
    __asm__ volatile("" : : "r"(locals) : "memory");
    leaf();
}

#define CALLER(name)                                                                               \
    FRAME static void leaf_##name(void)                                                            \
    {                                                                                              \
        spin(steps);                                                                               \
    }                                                                                              \
    FRAME static void caller_##name(void)                                                          \
    {                                                                                              \
        leaf = leaf_##name;                                                                        \
        if (is_sparse)                                                                             \
            skip_pages();                                                                          \
        else                                                                                       \
            descend(levels);                                                                       \
    }

CALLER(a)
CALLER(b)
CALLER(c)

FRAME static void *take_turns(void *unused)
{
    while (thread_seconds() < seconds) {
        caller_a();
        caller_b();
        caller_c();
    }
    return unused;
}

int main(int count, char **words)
{
    if (count < 4)
        return 2;
    seconds = atof(words[1]);
    levels = atoi(words[2]);
    steps = (uint64_t)atoi(words[3]) * 1000;
    is_sparse = count > 4 && strcmp(words[4], "sparse") == 0;
    pthread_t other;
    int has_thread = count > 4 && strcmp(words[4], "thread") == 0;
    if (has_thread)
        pthread_create(&other, NULL, take_turns, NULL);
    take_turns(NULL);
    if (has_thread)
        pthread_join(other, NULL);
    return 0;
}
