#include "record/perf/catchers.h"

#include "base/turns.h"

#include "record/allowance.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CATCHER_STACK_SIZE = 256 * 1024 };

struct caught_sample {
    uint64_t position;
    struct caught_stack stack;
};

struct catcher {
    struct catchers *all;
    const struct ring *ring;
    pthread_t thread;
    bool is_running;
    int64_t cpu_ns;
    uint64_t scanned_to;
    struct allowance allowance;
    struct record_buffer *buffer;

    pthread_mutex_t lock; /* held throughout a catch, so that taking waits for one under way */
    VECTOR(struct caught_sample) catches;
};

struct catchers {
    VECTOR(struct catcher) list;
    int stop_fd;
    struct stack_map *stacks;
    struct python_targets *pythons;
};

static long context_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Only the newest sample can be fresh. The drain may have passed this catcher, and what it has
 * released may be overwritten. */
static bool find_newest_sample(struct catcher *catcher, uint64_t *position,
                               struct perf_sample *sample)
{
    const struct ring *ring = catcher->ring;
    uint64_t tail = ring_tail(ring), head = ring_head(ring);
    uint64_t at = GREATEST(catcher->scanned_to, tail);
    size_t size = 0;
    for (struct perf_event_header header; (header = ring_header(ring, at, head)).size;
         at += header.size) {
        if (header.type == PERF_RECORD_SAMPLE) {
            *position = at;
            size = header.size;
        }
    }
    catcher->scanned_to = head;
    return size > 0 &&
           record_read_sample(ring_record(ring, *position, size, catcher->buffer), size, sample) &&
           sample->abi == PERF_SAMPLE_REGS_ABI_64 && sample->copy;
}

static void catch_rest(struct catcher *catcher, struct perf_sample sample, int64_t began,
                       long switches, struct caught_stack *stack)
{
    uint64_t sp = sample.registers.value[UNWIND_SP];
    size_t depth = stack_map_depth(catcher->all->stacks, sample.task.pid, sp);
    if (depth <= sample.copy_size || !allowance_permits(&catcher->allowance, began))
        return;
    AUTO_FREE uint8_t *bytes = mem_resize(NULL, depth, 1);
    int64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool has_read = stack_read(sample.task.tid, sp, bytes, depth, sample.copy_size);
    bool stood_still = has_read && began - sample.time <= CATCH_WINDOW &&
                       context_switches() == switches &&
                       memcmp(bytes, sample.copy, sample.copy_size) == 0;
    catcher->allowance.left_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    if (!has_read)
        return;
    if (!stood_still)
        memcpy(bytes, sample.copy, sample.copy_size);
    int64_t read_at = stood_still ? sample.time : clock_now();
    *stack = (struct caught_stack){.bytes = TAKE(bytes), .size = depth, .read_at = read_at};
}

static void try_to_catch(struct catcher *catcher)
{
    long switches = context_switches();
    int64_t began = clock_now();
    struct perf_sample sample;
    struct caught_sample caught = {0};
    if (!find_newest_sample(catcher, &caught.position, &sample))
        return;
    catch_rest(catcher, sample, began, switches, &caught.stack);
    bool is_prompt = began - sample.time <= CATCH_WINDOW;
    caught.stack.python = python_catch(catcher->all->pythons, &sample, is_prompt);
    if (caught.stack.bytes || caught.stack.python)
        vector_push(&catcher->catches, caught);
}

void caught_stack_free(struct caught_stack *stack)
{
    free(TAKE(stack->bytes));
    python_catch_free(TAKE(stack->python));
}

static bool pin_to(int cpu)
{
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    AUTO_FREE cpu_set_t *set = mem_alloc(size, 1);
    CPU_SET_S(cpu, size, set);
    return sched_setaffinity(0, size, set) == 0;
}

static void *run_catcher(void *context)
{
    struct catcher *catcher = context;
    if (!pin_to(catcher->ring->cpu))
        return NULL;
    pthread_setname_np(pthread_self(), "tare-catch");
    turns_ask_for_short_ones();
    catcher->buffer = NEW(struct record_buffer);
    struct pollfd sources[] = {{.fd = catcher->ring->fd, .events = POLLIN},
                               {.fd = catcher->all->stop_fd, .events = POLLIN}};
    while (poll(sources, COUNT_OF(sources), -1) < 0 || !sources[1].revents) {
        pthread_mutex_lock(&catcher->lock);
        try_to_catch(catcher);
        pthread_mutex_unlock(&catcher->lock);
    }
    free(catcher->buffer);
    catcher->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

struct catchers *catchers_start(const ring_list *rings, struct stack_map *stacks,
                                struct python_targets *pythons)
{
    struct catchers *catchers = NEW(struct catchers);
    catchers->stop_fd = eventfd(0, EFD_CLOEXEC);
    catchers->stacks = stacks;
    catchers->pythons = pythons;
    vector_resize(&catchers->list, rings->count);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, CATCHER_STACK_SIZE);
    for (size_t i = 0; i < rings->count; i++) {
        struct catcher *catcher = &catchers->list.items[i];
        *catcher = (struct catcher){
            .all = catchers, .ring = &rings->items[i], .lock = PTHREAD_MUTEX_INITIALIZER};
        /* Without its catcher, a CPU's deep stacks are cut and counted. */
        catcher->is_running =
            catchers->stop_fd >= 0 &&
            pthread_create(&catcher->thread, &attributes, run_catcher, catcher) == 0;
    }
    pthread_attr_destroy(&attributes);
    return catchers;
}

int64_t catchers_stop(struct catchers *catchers)
{
    int64_t cpu_ns = 0;
    if (!catchers)
        return 0;
    eventfd_write(catchers->stop_fd, 1);
    VECTOR_EACH (catcher, &catchers->list) {
        if (catcher->is_running)
            pthread_join(catcher->thread, NULL);
        cpu_ns += catcher->cpu_ns;
        VECTOR_EACH (caught, &catcher->catches)
            caught_stack_free(&caught->stack);
        vector_free(&catcher->catches);
    }
    cleanup_descriptor(&catchers->stop_fd);
    vector_free(&catchers->list);

    free(catchers);
    return cpu_ns;
}

struct caught_stack catchers_take(struct catchers *catchers, size_t ring, uint64_t position)
{
    struct catcher *catcher = &catchers->list.items[ring];
    struct caught_stack stack = {0};
    pthread_mutex_lock(&catcher->lock);
    size_t kept = 0;
    VECTOR_EACH (caught, &catcher->catches) {
        if (caught->position > position)
            catcher->catches.items[kept++] = *caught;
        else if (caught->position == position)
            stack = caught->stack;
        else
            caught_stack_free(&caught->stack);
    }
    catcher->catches.count = kept;
    pthread_mutex_unlock(&catcher->lock);
    return stack;
}
