/* replay CORES SECONDS PROFILE COMMAND...: can the recorder keep up with a larger machine?
 *
 * It keeps the kernel's records of one run of COMMAND, a single process. A thread then plays the
 * kernel of CORES busy cores, writing those samples at 999 Hz into rings of the size that an
 * ordinary user gets there, and dropping what does not fit. The real drain, unwinder and store take
 * them. */
#include "record/host.h"
#include "record/launch.h"
#include "record/perf/drain.h"
#include "record/sink.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RING_SIZE = 512 * 1024, TID_OFFSET = 20, TIME_OFFSET = 24, FIRST_TID = 5000000 };

#define PERIOD (SECOND / 999)

/* A record without the unused room after its stack, which the kernel does not write either. */
struct kept_sample {
    uint8_t *bytes;
    size_t used, size;
    uint64_t copy_size;
};

struct replay {
    struct catalog *catalog;
    struct tracker *tracker;
    struct event_set events;
    VECTOR(struct kept_sample) samples;
    ring_list rings;
    int64_t duration, offered, dropped, kernel_cpu_ns;
    atomic_bool has_ended;
};

static void must(struct error *error)
{
    if (error) {
        fprintf(stderr, "replay: %s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

static void keep_records(struct replay *replay, const ring_list *rings)
{
    static struct record_buffer buffer;
    AUTO_VECTOR merged_records merged = {0};
    rings_merge(rings, clock_now(), &merged);
    VECTOR_EACH (at, &merged) {
        const struct ring *ring = &rings->items[at->ring];
        const struct perf_event_header *record = ring_record(ring, at->position, at->size, &buffer);
        struct perf_sample sample;
        if (record->type == PERF_RECORD_SAMPLE &&
            record_read_sample(record, record->size, &sample) && sample.copy_size) {
            size_t used = (size_t)(sample.copy - (const uint8_t *)record) + sample.copy_size;
            vector_push(&replay->samples, {memcpy(mem_alloc(used, 1), record, used), used, at->size,
                                           sample.copy_size});
        } else if (record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM) {
            record_deliver(record, at->time, replay->tracker);
        }
        ring_release(ring, at->position + at->size);
    }
}

static void capture(struct replay *replay, char **command)
{
    struct inheritance inheritance = {0};
    struct held_command held;
    getrlimit(RLIMIT_NOFILE, &inheritance.open_files);
    must(launch_hold(command[0], command, environ, &inheritance, &held));

    struct perf_abilities abilities = {0};
    struct role clock = {.is_used = true, .weight = 1};
    clock.attributes = perf_attributes(&abilities, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
                                       PERIOD, LARGEST_COPY);
    clock.attributes.inherit = clock.attributes.enable_on_exec = 1;
    clock.attributes.mmap = clock.attributes.mmap2 = clock.attributes.comm = 1;
    vector_push(&replay->events.roles, clock);
    AUTO(rings_close) ring_list rings = {0};
    uint64_t size = 4 << 20;
    must(rings_open(&abilities, &rings, &size));
    if (event_set_attach(&replay->events, &rings, held.pid) != 0)
        must(error_new("cannot sample %s", command[0]));
    must(launch_release(&held, command[0]));
    for (; waitpid(held.pid, NULL, WNOHANG) == 0; usleep(2000))
        keep_records(replay, &rings);
    if (replay->samples.count == 0)
        must(error_new("%s gave no samples", command[0]));
}

static void write_to_ring(const struct ring *ring, uint64_t position, const void *bytes,
                          size_t size)
{
    size_t at = position & (ring->size - 1),
           first = size < ring->size - at ? size : ring->size - at;
    memcpy((uint8_t *)ring->data + at, bytes, first);
    memcpy((uint8_t *)ring->data, (const uint8_t *)bytes + first, size - first);
}

static void offer(struct replay *replay, const struct ring *ring, const struct kept_sample *sample)
{
    uint64_t head = ring_head(ring);
    replay->offered++;
    if (head + sample->size - ring_tail(ring) > ring->size) {
        replay->dropped++;
        return;
    }
    int64_t now = clock_now();
    pid_t tid = FIRST_TID + ring->cpu;
    write_to_ring(ring, head, sample->bytes, sample->used);
    write_to_ring(ring, head + TID_OFFSET, &tid, sizeof tid);
    write_to_ring(ring, head + TIME_OFFSET, &now, sizeof now);
    write_to_ring(ring, head + sample->size - sizeof(uint64_t), &sample->copy_size,
                  sizeof(uint64_t));
    __atomic_store_n(&ring->control->data_head, head + sample->size, __ATOMIC_RELEASE);
}

static void *play_kernel(void *context)
{
    struct replay *replay = context;
    size_t count = replay->samples.count;
    /* Ticks that this thread misses are skipped: real cores would not deliver them in a burst. */
    for (int64_t start = clock_now(), tick = 0; tick * PERIOD < replay->duration;
         tick = (clock_now() - start) / PERIOD + 1) {
        struct timespec due = ns_timespec(start + tick * PERIOD);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        VECTOR_EACH (ring, &replay->rings) {
            size_t place = (size_t)ring->cpu * count / replay->rings.count + (size_t)tick;
            offer(replay, ring, &replay->samples.items[place % count]);
        }
    }
    replay->kernel_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    replay->has_ended = true;
    return NULL;
}

/* The process has ended, so the tracker must not look for it. */
static void drain_to_profile(struct replay *replay, const char *path)
{
    struct output *output;
    struct sink *sink;
    struct drain drain;
    must(output_create(path, &output));
    must(sink_open(output, &sink));
    drain_init(&drain, replay->tracker, &replay->rings, &replay->events, true);
    pthread_t kernel;
    pthread_create(&kernel, NULL, play_kernel, replay);
    for (int64_t next_commit = 0, is_last = false; !is_last; usleep(1000)) {
        is_last = replay->has_ended;
        int64_t now = clock_now();
        drain_run(&drain, now);
        if (now < next_commit && !is_last)
            continue;
        sink_submit(sink, catalog_take_batch(replay->catalog, now, is_last), (name_requests){0});
        next_commit = now + SECOND;
    }
    pthread_join(kernel, NULL);
    drain_free(&drain);
    must(sink_close(sink));
    must(output_close(output));
}

int main(int count, char **words)
{
    if (count < 5)
        must(error_new("usage: replay CORES SECONDS PROFILE COMMAND..."));
    static struct replay replay;
    replay.duration = atoi(words[2]) * SECOND;
    replay.catalog = host_new_catalog(clock_now());
    replay.tracker = tracker_new(replay.catalog);
    catalog_put_metric(replay.catalog,
                       &(struct metric_row){NO_ID, "cpu", "samples", PERIOD, NO_NUMBER});
    capture(&replay, words + 4);
    for (int cpu = 0; cpu < atoi(words[1]); cpu++)
        vector_push(&replay.rings, {cpu, -1, NEW(struct perf_event_mmap_page),
                                    memset(mem_alloc(RING_SIZE, 1), 1, RING_SIZE), RING_SIZE});

    int64_t cpu_before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    drain_to_profile(&replay, words[3]);
    int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before - replay.kernel_cpu_ns;
    fprintf(stderr,
            "offered %" PRId64 " dropped %" PRId64 " thinned %" PRId64 " cut %" PRId64
            " cpu_ns %" PRId64 "\n",
            replay.offered, replay.dropped, catalog_stat(replay.catalog, STAT_THINNED_SAMPLES),
            catalog_stat(replay.catalog, STAT_CUT_STACKS), cpu_ns);
    return 0;
}
