/* Spends its time in threads. */
#include "modes.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

enum { CROWD = 2000 };

static pthread_barrier_t barrier;
static _Atomic long brief_ns;

FRAME static void *named_by_maker(void *unused)
{
    toil(0.15);
    return unused;
}

FRAME static void *never_sampled(void *unused)
{
    prctl(PR_SET_NAME, "idle");
    return unused;
}

FRAME static int c11_thread(void *unused)
{
    (void)unused;
    toil(0.15);
    return 7;
}

/* As xz does, and as a daemon does that trusts nothing it has inherited. */
static void kinds(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (int number = 1; number < 32; number++)
        signal(number, SIG_DFL);
    pthread_t worker, idler;
    thrd_t c11;
    int result;
    CHECK(pthread_create(&worker, NULL, named_by_maker, NULL) == 0);
    pthread_setname_np(worker, "worker");
    CHECK(pthread_create(&idler, NULL, never_sampled, NULL) == 0);
    CHECK(thrd_create(&c11, c11_thread, NULL) == thrd_success);
    pthread_join(worker, NULL);
    pthread_join(idler, NULL);
    CHECK(thrd_join(c11, &result) == thrd_success && result == 7);
}

FRAME static void *brief(void *unused)
{
    spin(1000000);
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    brief_ns += used.tv_sec * 1000000000L + used.tv_nsec;
    return unused;
}

FRAME static void *member(void *unused)
{
    pthread_barrier_wait(&barrier);
    return brief(unused);
}

static void crowd(void)
{
    static pthread_t threads[CROWD];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN + 16384);
    pthread_barrier_init(&barrier, NULL, CROWD);
    for (int i = 0; i < CROWD; i++)
        CHECK(pthread_create(&threads[i], &small, member, NULL) == 0);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
}

static long mapped_pages(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(text, NULL, 10);
}

/* One after another, each shorter than a tick. Prints how many pages the address space grew, and
 * the milliseconds that they worked. */
static void succession(void)
{
    long before = 0;
    for (int i = 0; i < CROWD; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, brief, NULL) == 0);
        pthread_join(thread, NULL);
        if (i == 10)
            before = mapped_pages();
    }
    printf("%ld %ld\n", mapped_pages() - before, brief_ns / 1000000);
}

/* Stops the recorder, makes more events than the segment holds, and lets it go on. */
static void flood(void)
{
    kill(getppid(), SIGSTOP);
    for (long i = 0; i < 200000 + 10000 * sysconf(_SC_NPROCESSORS_CONF); i++)
        prctl(PR_SET_NAME, i % 2 ? "tick" : "tock");
    toil(0.02);
    kill(getppid(), SIGCONT);
    usleep(500000);
    named_by_maker(NULL);
}

MAIN(MODE(flood), MODE(kinds), MODE(crowd), MODE(succession))
