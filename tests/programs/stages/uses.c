/* Counters and their like, names of all sorts, and mistakes. */
#include "truth.h"

#include <errno.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

static void count_share(int number)
{
    TARE_WORKER(number);
    for (int i = 0; i < 100 * number; i++) {
        TARE_COUNT("reads", 2);
        TARE_COUNT("hits", i < 50);
        TARE_PROGRESS("done");
    }
    TARE_GAUGE("depth", 10 * number);
}

static void series(void)
{
    TARE_DERIVE("hit rate", "reads");
    TARE_DERIVE("hit rate", "hits/reads");
    TARE_DERIVE("misses", "reads - hits");
    TARE_DERIVE("typo", "reads + raeds");
    TARE_DERIVE("broken", "(reads + hits");
    run_threads(4, count_share);
    TARE_GAUGE("depth", 2.5);
    TARE_GAUGE("depth", NAN);
    TARE_COUNT("huge", INT64_MAX - 1);
    for (int i = 1; i <= 10000; i++)
        TARE_HISTOGRAM("length", i);
    for (int i = -2; i <= 4; i++)
        TARE_HISTOGRAM("offset", i);
    TARE_HISTOGRAM("extremes", INT64_MIN);
    TARE_HISTOGRAM("extremes", INT64_MAX);
}

static void functions(void)
{
    char name[] = "stage 0";
    tare_worker("pool", 0);
    for (; name[6] < '3'; name[6]++) {
        tare_stage_begin(name);
        tare_count(name, 5);
        tare_gauge(name, 6);
        tare_histogram(name, 7);
        tare_progress(name);
        tare_latency_begin(name, 1);
        tare_latency_end(name, 1);
        tare_stage_end(name);
        tare_derive(name, "2 * stage 0");
    }
}

static inline void count_as(const char *name)
{
    TARE_COUNT(name, 1);
}

static void names(void)
{
    count_as("first");
    count_as("second");
    count_as("\033[2Jclear\nline\xc2\x9b\xff");
    count_as("größe");
    count_as(NULL);
    count_as(__func__);
    tare_stage_begin_named(0);
    tare_stage_end_named(0);
}

static void many_names(void)
{
    for (int i = 0; i < 20000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        tare_stage_begin(name);
        if (i >= 2000)
            tare_stage_end(name);
    }
}

static void many_in_flight(void)
{
    for (uint64_t id = 0; id < 200000; id++)
        TARE_LATENCY_BEGIN("request", id << 40);
    for (uint64_t id = 0; id < 200000; id++)
        TARE_LATENCY_END("request", id << 40);
}

static void end_elsewhere(int number)
{
    (void)number;
    TARE_STAGE_END("moved");
}

static void mistakes(void)
{
    TARE_STAGE_END("never begun");
    for (int i = 0; i < 3; i++) {
        TARE_STAGE("outer");
        TARE_STAGE_BEGIN("never ended");
    }
    TARE_STAGE_BEGIN("first");
    TARE_STAGE_BEGIN("second");
    TARE_STAGE_END("first");
    TARE_STAGE_END("second");
    TIMED("sound", 0, nap(1));
    TARE_LATENCY_END("request", 1);
    TARE_LATENCY_BEGIN("request", 2);
    TARE_LATENCY_BEGIN("request", 2);
    TARE_STAGE_BEGIN("moved");
    run_threads(1, end_elsewhere);
    for (int i = 0; i < 5; i++)
        TARE_STAGE_BEGIN("looped");
}

static void report_midway(void)
{
    int64_t outside = now_ns();
    TARE_STAGE("open");
    int64_t inside = now_ns();
    nap(5);
    inside = now_ns() - inside;
    tare_report(stderr);
    tell("open", 0, inside, now_ns() - outside);
}

static void unused(void)
{
}

static void leaves_no_trace(void)
{
    int free_descriptor = dup(0);
    close(free_descriptor);
    errno = EDOM;
    functions();
    tare_report(stdin);
    CHECK(errno == EDOM && dup(0) == free_descriptor);
}

static void out_of_memory(void)
{
    TARE_COUNT("early", 1);
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max}) == 0);
    errno = EDOM;
    many_names();
    many_in_flight();
    TARE_COUNT("early", 1);
    tare_report(stdout);
    CHECK(errno == EDOM && setrlimit(RLIMIT_AS, &limit) == 0);
}

MAIN(MODE(series), MODE(functions), MODE(names), MODE(many_names), MODE(many_in_flight),
     MODE(mistakes), MODE(report_midway), MODE(unused), MODE(leaves_no_trace), MODE(out_of_memory))
