#include "record/perf/ring.h"

#include "record/perf/records.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALLEST_RING = 128 * 1024, WAKE_AT_ONE_IN = 2 };

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool ring_map(struct ring *ring, uint64_t size)
{
    void *memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->control = memory;
    ring->data = (uint8_t *)memory + page_size();
    ring->size = size;
    return true;
}

void ring_close(struct ring *ring)
{
    if (ring->control)
        munmap(TAKE(ring->control), page_size() + ring->size);
    cleanup_descriptor(&ring->fd);
    ring->fd = -1;
}

void rings_close(ring_list *rings)
{
    VECTOR_EACH (ring, rings)
        ring_close(ring);
    vector_free(rings);
}

/* A ring belongs to an idle event on tare itself, so it outlives any thread of the program.
 * Returns 0 or an errno. */
static int try_rings(const struct perf_abilities *abilities, const cpu_list *cpus, uint64_t size,
                     ring_list *rings)
{
    struct perf_event_attr attributes =
        perf_attributes(abilities, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0, 0);
    attributes.watermark = 1;
    attributes.wakeup_watermark = (uint32_t)(size / WAKE_AT_ONE_IN);
    VECTOR_EACH (cpu, cpus) {
        vector_push(rings, {.cpu = *cpu, .fd = perf_open(&attributes, 0, *cpu)});
        if (vector_last(rings).fd < 0 || !ring_map(&vector_last(rings), size)) {
            int cause = errno;
            rings_close(rings);
            return cause;
        }
    }
    return 0;
}

struct error *rings_open(const struct perf_abilities *abilities, ring_list *rings, uint64_t *size)
{
    AUTO_VECTOR cpu_list cpus = online_cpus();
    for (;; *size /= 2) {
        int cause = try_rings(abilities, &cpus, *size, rings);
        if (cause == 0)
            return NULL;
        if (cause != EPERM && cause != ENOMEM)
            return error_errno(cause, "perf events have no ring to write to");
        if (*size <= SMALLEST_RING)
            return error_new("perf events have no locked memory left for their rings "
                             "(raise ulimit -l or kernel.perf_event_mlock_kb)");
    }
}

/* Records are aligned to 8 bytes, so no word wraps. */
static const void *word_at(const struct ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

struct perf_event_header ring_header(const struct ring *ring, uint64_t position, uint64_t head)
{
    struct perf_event_header header = {0};
    if (position < head)
        memcpy(&header, word_at(ring, position), sizeof header);
    if (header.size % sizeof(uint64_t) != 0 || header.size > head - position)
        header.size = 0;
    return header;
}

const struct perf_event_header *ring_record(const struct ring *ring, uint64_t position, size_t size,
                                            struct record_buffer *buffer)
{
    size_t to_end = ring->size - (position & (ring->size - 1));
    if (size <= to_end)
        return word_at(ring, position);
    memcpy(buffer->words, word_at(ring, position), to_end);
    memcpy((char *)buffer->words + to_end, ring->data, size - to_end);
    return (const void *)buffer->words;
}

static int compare_records(const void *left, const void *right)
{
    const struct merged_record *a = left, *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->ring != b->ring ? COMPARE(a->ring, b->ring) : COMPARE(a->position, b->position);
}

static void list_ring(const struct ring *ring, uint32_t index, int64_t horizon,
                      merged_records *merged)
{
    uint64_t head = ring_head(ring), position = ring_tail(ring);
    int64_t time = 0;
    for (struct perf_event_header header; (header = ring_header(ring, position, head)).size;
         position += header.size) {
        size_t offset = record_time_offset(header);
        int64_t stamped = offset ? *(const int64_t *)word_at(ring, position + offset) : time;
        if (stamped > horizon)
            return;
        /* A sample that interrupts the writing of another record lands before it. */
        time = GREATEST(stamped, time);
        vector_push(merged, {time, position, index, header.size});
    }
}

void rings_merge(const ring_list *rings, int64_t horizon, merged_records *merged)
{
    merged->count = 0;
    for (uint32_t i = 0; i < rings->count; i++)
        list_ring(&rings->items[i], i, horizon, merged);
    vector_sort(merged, compare_records);
}
