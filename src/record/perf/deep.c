#include "record/perf/deep.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MOST_WATCHED_STACKS = 4096,
    CATCHER_STACK_SIZE = 256 * 1024
};

/* A catcher takes at most one part in this many of its CPU, and can save up this much. */
enum {
    TIME_SHARE_DIVISOR = 4
};
#define LARGEST_CREDIT (20 * MILLISECOND)

struct watched_stack {
    pid_t pid;
    uint64_t low, high;
};

struct catch
{
    uint64_t position;
    struct caught_stack stack;
};

struct catcher {
    struct catchers *all;
    const struct ring *ring;
    pthread_t thread;
    bool is_running;
    uint64_t scanned_to;
    int64_t credit_ns, credited_at;
    struct record_buffer *buffer;

    pthread_mutex_t lock; /* held throughout a catch, so that taking waits for one under way */
    VECTOR(struct catch) catches;
};

struct catchers {
    VECTOR(struct catcher) list;
    int stop_fd;
    pthread_rwlock_t lock;
    VECTOR(struct watched_stack) stacks;
};

/* Where the watched stack that holds `sp` ends, or 0. */
static uint64_t watched_end(struct catchers *catchers, pid_t pid, uint64_t sp)
{
    uint64_t high = 0;
    pthread_rwlock_rdlock(&catchers->lock);
    VECTOR_EACH (stack, &catchers->stacks) {
        if (stack->pid == pid && sp >= stack->low && sp < stack->high)
            high = stack->high;
    }
    pthread_rwlock_unlock(&catchers->lock);
    return high;
}

static long context_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* The part that the kernel copied is read last, so that it vouches for the whole reading. */
static struct caught_stack read_stack(const struct perf_sample *sample, uint64_t high)
{
    uint64_t sp = sample->registers.value[UNWIND_SP];
    size_t size = high - sp < DEEPEST_STACK ? high - sp : DEEPEST_STACK, copied = sample->copy_size;
    AUTO_FREE uint8_t *bytes = mem_resize(NULL, size, 1);
    struct iovec local[] = {{bytes + copied, size - copied}, {bytes, copied}};
    struct iovec remote[] = {{(void *)(sp + copied), size - copied}, {(void *)sp, copied}};
    if (process_vm_readv(sample->task.tid, local, 2, remote, 2, 0) != (ssize_t)size ||
        (copied > 0 && memcmp(bytes, sample->copy, copied) != 0))
        return (struct caught_stack){0};
    return (struct caught_stack){TAKE(bytes), size};
}

/* Only the newest sample can be fresh. The drain may have passed this catcher, and what it has
 * released may be overwritten. */
static bool find_newest_sample(struct catcher *catcher, uint64_t *position,
                               struct perf_sample *sample)
{
    const struct ring *ring = catcher->ring;
    uint64_t tail = ring_tail(ring), head = ring_head(ring);
    uint64_t at = catcher->scanned_to > tail ? catcher->scanned_to : tail;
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
           record_read_sample(ring_record(ring, *position, size, catcher->buffer), sample) &&
           sample->abi == PERF_SAMPLE_REGS_ABI_64;
}

static bool has_credit(struct catcher *catcher, int64_t now)
{
    catcher->credit_ns += (now - catcher->credited_at) / TIME_SHARE_DIVISOR;
    catcher->credited_at = now;
    if (catcher->credit_ns > LARGEST_CREDIT)
        catcher->credit_ns = LARGEST_CREDIT;
    return catcher->credit_ns > 0;
}

static void try_to_catch(struct catcher *catcher)
{
    long switches = context_switches();
    int64_t began = clock_now();
    struct perf_sample sample;
    uint64_t position = 0;
    if (!find_newest_sample(catcher, &position, &sample) || began - sample.time > CATCH_WINDOW)
        return;
    uint64_t sp = sample.registers.value[UNWIND_SP];
    uint64_t high = watched_end(catcher->all, sample.task.pid, sp);
    if (high <= sp + sample.copy_size || !has_credit(catcher, began))
        return;
    struct caught_stack stack = read_stack(&sample, high);
    catcher->credit_ns -= clock_now() - began;
    if (stack.bytes && context_switches() == switches)
        vector_push(&catcher->catches, {position, stack});
    else
        free(stack.bytes);
}

/* From Linux 6.12 a thread that asks for a short slice runs as soon as it wakes. Earlier kernels
 * ignore the request, and favour a thread that mostly sleeps anyway. */
static void ask_for_short_slice(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .policy = SCHED_OTHER,
                    .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime = 100 * MICROSECOND};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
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
    ask_for_short_slice();
    catcher->buffer = NEW(struct record_buffer);
    struct pollfd sources[] = {{.fd = catcher->ring->fd, .events = POLLIN},
                               {.fd = catcher->all->stop_fd, .events = POLLIN}};
    while (poll(sources, COUNT_OF(sources), -1) < 0 || !sources[1].revents) {
        pthread_mutex_lock(&catcher->lock);
        try_to_catch(catcher);
        pthread_mutex_unlock(&catcher->lock);
    }
    free(catcher->buffer);
    return NULL;
}

struct catchers *catchers_start(const ring_list *rings)
{
    struct catchers *catchers = NEW(struct catchers);
    catchers->stop_fd = eventfd(0, EFD_CLOEXEC);
    pthread_rwlock_init(&catchers->lock, NULL);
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

void catchers_stop(struct catchers *catchers)
{
    if (!catchers)
        return;
    eventfd_write(catchers->stop_fd, 1);
    VECTOR_EACH (catcher, &catchers->list) {
        if (catcher->is_running)
            pthread_join(catcher->thread, NULL);
        VECTOR_EACH (catch, &catcher->catches)
            free(catch->stack.bytes);
        vector_free(&catcher->catches);
    }
    cleanup_descriptor(&catchers->stop_fd);
    vector_free(&catchers->list);
    vector_free(&catchers->stacks);
    free(catchers);
}

static bool find_stack(pid_t pid, uint64_t sp, struct watched_stack *stack)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    procfs_read_maps(pid, &maps);
    VECTOR_EACH (mapping, &maps.mappings) {
        if (sp < mapping->start || sp >= mapping->end)
            continue;
        *stack = (struct watched_stack){pid, mapping->start, mapping->end};
        /* The first thread's stack grows; a coroutine's is a small part of some heap. */
        if (strcmp(mapping->path, "[stack]") == 0 && stack->high - stack->low < DEEPEST_STACK)
            stack->low = stack->high - DEEPEST_STACK;
        return stack->high - sp <= DEEPEST_STACK;
    }
    return false;
}

bool catchers_watch(struct catchers *catchers, struct task_id task, uint64_t sp)
{
    uint64_t word;
    if (watched_end(catchers, task.pid, sp))
        return true;
    if (process_read(task.tid, sp, &word, sizeof word) == 0)
        return errno != EPERM && errno != ENOSYS;
    struct watched_stack stack;
    if (!find_stack(task.pid, sp, &stack))
        return true;
    pthread_rwlock_wrlock(&catchers->lock);
    if (catchers->stacks.count == MOST_WATCHED_STACKS)
        catchers->stacks.count = 0;
    vector_push(&catchers->stacks, stack);
    pthread_rwlock_unlock(&catchers->lock);
    return true;
}

struct caught_stack catchers_take(struct catchers *catchers, size_t ring, uint64_t position)
{
    struct catcher *catcher = &catchers->list.items[ring];
    struct caught_stack stack = {0};
    pthread_mutex_lock(&catcher->lock);
    size_t kept = 0;
    VECTOR_EACH (catch, &catcher->catches) {
        if (catch->position > position)
            catcher->catches.items[kept++] = *catch;
        else if (catch->position == position)
            stack = catch->stack;
        else
            free(catch->stack.bytes);
    }
    catcher->catches.count = kept;
    pthread_mutex_unlock(&catcher->lock);
    return stack;
}
