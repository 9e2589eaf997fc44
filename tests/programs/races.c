/* For ThreadSanitizer: threads that use all that the agent hooks and that tare.h offers. They have
 * as little to do with each other as they can, since each meeting hides races. */
#include "devices/toy.h"
#include "modes.h"
#include "tare.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 4, WAVES = 3, ROUNDS = 30, BLOCKS = 300 };

static pthread_mutex_t contended = PTHREAD_MUTEX_INITIALIZER;

/* libc and the sanitizer allocate at the start and end of a process or thread, where instrumented
 * hooks cannot run. So these pass the agent by, and allocate() calls its hooks under other names.
 */
#define PASS_BY(type, name, parameters, arguments)                                                 \
    __typeof__(name) __interceptor_##name;                                                         \
    __attribute__((no_sanitize_thread)) type name parameters                                       \
    {                                                                                              \
        return __interceptor_##name arguments;                                                     \
    }

// clang-format off
PASS_BY(void *, malloc, (size_t size), (size))
PASS_BY(void *, calloc, (size_t count, size_t size), (count, size))
PASS_BY(void *, realloc, (void *block, size_t size), (block, size))
PASS_BY(void, free, (void *block), (block))
PASS_BY(void *, mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset),
        (at, size, access, flags, fd, offset))
// clang-format on

static __typeof__(malloc) *hooked_malloc;
static __typeof__(realloc) *hooked_realloc;
static __typeof__(free) *hooked_free;

__attribute__((constructor)) static void find_hooks(void)
{
    hooked_malloc = dlsym(RTLD_NEXT, "malloc");
    hooked_realloc = dlsym(RTLD_NEXT, "realloc");
    hooked_free = dlsym(RTLD_NEXT, "free");
}

FRAME static void allocate(void)
{
    void *volatile blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = hooked_realloc(hooked_malloc(i + 1), 8 * i + 1);
    TARE_HEAP_ALLOC("pool", blocks[0], 1);
    TARE_HEAP_FREE("pool", blocks[0]);
    for (size_t i = 0; i < BLOCKS; i++)
        hooked_free(blocks[i]);
    munmap(mmap64(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

FRAME static void call(void)
{
    int sink = open("/dev/null", O_WRONLY);
    CHECK(write(sink, "x", 1) == 1);
    close(sink);
    usleep(100);
}

FRAME static void contend(void)
{
    pthread_mutex_lock(&contended);
    usleep(100);
    pthread_mutex_unlock(&contended);
}

static void ignore(int number)
{
    (void)number;
}

FRAME static void change_signals(void)
{
    struct sigaction old;
    CHECK(sigaction(SIGURG, &(struct sigaction){.sa_handler = ignore}, &old) == 0);
    raise(SIGURG);
}

FRAME static void count(uint64_t id)
{
    char name[32];
    snprintf(name, sizeof name, "name %d", (int)(id % ROUNDS));
    TARE_STAGE(name);
    TARE_LATENCY_BEGIN("request", id);
    for (int i = 0; i < BLOCKS; i++) {
        TARE_STAGE("inner");
        TARE_COUNT("items", 1);
        TARE_GAUGE("level", i);
        TARE_HISTOGRAM("sizes", i);
        toy_launch(name, 0);
    }
    TARE_LATENCY_END("request", id);
    TARE_PROGRESS("round");
}

static void *work(void *number)
{
    TARE_WORKER((uintptr_t)number);
    for (int round = 0; round < ROUNDS; round++) {
        allocate();
        call();
        change_signals();
        count((uintptr_t)number * ROUNDS + round);
        spin(300000);
        if (round % 10 == 9)
            contend();
    }
    return NULL;
}

static void *start_workers(void *first)
{
    pthread_t threads[THREADS / 2];
    for (size_t i = 0; i < THREADS / 2; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (char *)first + i) == 0);
    dlclose(dlopen("libm.so.6", RTLD_NOW));
    for (size_t i = 0; i < THREADS / 2; i++)
        pthread_join(threads[i], NULL);
    return NULL;
}

static void run_wave(void)
{
    pthread_t other;
    CHECK(pthread_create(&other, NULL, start_workers, (void *)(THREADS / 2)) == 0);
    FILE *sink = fopen("/dev/null", "w");
    tare_report(sink);
    fclose(sink);
    start_workers(NULL);
    pthread_join(other, NULL);
}

static void waves(void)
{
    toy_open();
    CHECK(hooked_malloc(1 << 20));
    for (int wave = 0; wave < WAVES; wave++)
        run_wave();
}

static void *allocate_until_input_ends(void *unused)
{
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1) == 0)
        allocate();
    return unused;
}

static void service(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, allocate_until_input_ends, NULL) == 0);
    puts("ready");
    fflush(stdout);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

MAIN(MODE(waves), MODE(service))
