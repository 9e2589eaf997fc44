/* Stages and latency pairs whose times the program knows. */
#include "truth.h"

#include <sys/wait.h>
#include <unistd.h>

static void tree(void)
{
    TIMED("all", 0, {
        for (int i = 0; i < 3; i++) {
            TIMED("read", 0, nap(2));
            TIMED("align", 0, TIMED("seed", 0, nap(3)); TIMED("extend", 0, nap(1)); nap(2));
        }
        nap(4);
    });
    TARE_STAGE_BEGIN("read");
    TARE_STAGE_END("read");
}

static void uneven_worker(int number)
{
    TARE_WORKER(number);
    if (number < 3)
        TIMED("work", number, TIMED("smem", number, nap(4 + 8 * number));
              TIMED("sa", number, nap(20 - 8 * number)));
}

static void pool(void)
{
    TARE_DERIVE("lookup", "smem + sa");
    TARE_DERIVE("rest", "work - work/smem");
    TIMED("wait", 0, run_threads(4, uneven_worker));
}

static void percentiles(void)
{
    for (int i = 0; i < 200; i++)
        TIMED("call", 0, nap(i == 77 ? 30 : i % 20 == 0 ? 3 : 0.1));
}

static void descend(int depth)
{
    TARE_STAGE("odd");
    TARE_STAGE("even");
    if (depth)
        descend(depth - 1);
    else
        TIMED("leaf", 0, nap(5));
}

static void recursion(void)
{
    TIMED("odd", 0, descend(999));
}

static void fork_inside_a_stage(void)
{
    TARE_COUNT("parent's", 1);
    TARE_STAGE("outer");
    TIMED("before", 0, nap(10));
    fflush(stdout);
    int64_t forked_at = now_ns();
    pid_t child = fork();
    if (child == 0) {
        TIMED("child's", 0, nap(5));
        TARE_STAGE_END("outer");
        tell("outer", 0, 0, now_ns() - forked_at);
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

enum { REQUESTS = 100 };
static int64_t before_begin[REQUESTS], after_begin[REQUESTS];

static void answer(int parity)
{
    for (int i = REQUESTS - 2 + parity; i >= 2; i -= 2) {
        int64_t inside = now_ns() - after_begin[i];
        TARE_LATENCY_END("request", &before_begin[i]);
        tell("request", 0, inside, now_ns() - before_begin[i]);
    }
}

static void latency(void)
{
    for (int i = 0; i < REQUESTS; i++) {
        before_begin[i] = now_ns();
        TARE_LATENCY_BEGIN("request", &before_begin[i]);
        after_begin[i] = now_ns();
        nap(0.2);
    }
    run_threads(2, answer);
}

static void empty(void)
{
    int64_t fastest = INT64_MAX;
    for (int round = 0; round < 200; round++) {
        int64_t start = now_ns();
        for (int i = 0; i < 1000; i++) {
            TARE_STAGE("empty");
        }
        int64_t took = now_ns() - start;
        fastest = took < fastest ? took : fastest;
    }
    tell("empty", 0, fastest / 1000, fastest / 1000);
}

MAIN(MODE(tree), MODE(pool), MODE(percentiles), MODE(recursion), MODE(fork_inside_a_stage),
     MODE(latency), MODE(empty))
