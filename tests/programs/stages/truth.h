/* The program's own readings of the clock, just inside and just outside a stage. The stage's time
 * lies between the two however busy the machine is. */
#pragma once

#include "modes.h"

#include <pthread.h>
#include <tare.h>

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline void nap(double milliseconds)
{
    struct timespec time = {.tv_nsec = (long)(milliseconds * 1e6)};
    nanosleep(&time, NULL);
}

static inline void tell(const char *name, int worker, int64_t inside, int64_t outside)
{
    printf("%s %d %lld %lld\n", name, worker, (long long)inside, (long long)outside);
}

/* Runs the statements as a stage, and prints "NAME WORKER INSIDE OUTSIDE". */
#define TIMED(name, worker, ...)                                                                   \
    do {                                                                                           \
        int64_t outside_ = now_ns(), inside_;                                                      \
        {                                                                                          \
            TARE_STAGE(name);                                                                      \
            inside_ = now_ns();                                                                    \
            __VA_ARGS__;                                                                           \
            inside_ = now_ns() - inside_;                                                          \
        }                                                                                          \
        tell(name, worker, inside_, now_ns() - outside_);                                          \
    } while (0)

enum { MOST_THREADS = 64 };

struct job {
    void (*function)(int);
    int number;
    pthread_t thread;
};

static void *do_job(void *job)
{
    ((struct job *)job)->function(((struct job *)job)->number);
    return NULL;
}

static inline void start_job(struct job *job, void (*function)(int), int number)
{
    *job = (struct job){function, .number = number};
    CHECK(pthread_create(&job->thread, NULL, do_job, job) == 0);
}

/* For the threads of run_threads(). */
static pthread_barrier_t together;

static inline void run_threads(int count, void (*function)(int))
{
    struct job jobs[MOST_THREADS];
    pthread_barrier_init(&together, NULL, count);
    for (int i = 0; i < count; i++)
        start_job(&jobs[i], function, i);
    for (int i = 0; i < count; i++)
        pthread_join(jobs[i].thread, NULL);
    pthread_barrier_destroy(&together);
}
