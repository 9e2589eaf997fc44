/* The ring that the events of one CPU write to, and the merging of rings by time. */
#pragma once

#include "record/perf/kernel.h"

struct ring {
    int cpu;
    int fd; /* of the event that owns it */
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    uint64_t size; /* a power of two */
};

typedef VECTOR(struct ring) ring_list;

/* Maps a ring for each CPU, as large as the limit on locked memory allows, up to `*size`. */
MUST_CHECK struct error *rings_open(const struct perf_abilities *abilities, ring_list *rings,
                                    uint64_t *size);
void rings_close(ring_list *rings);

/* Maps `size` bytes of ring for the event `ring->fd`. */
bool ring_map(struct ring *ring, uint64_t size);
void ring_close(struct ring *ring);

/* Positions count bytes from the start of the recording. */
static inline uint64_t ring_head(const struct ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static inline uint64_t ring_tail(const struct ring *ring)
{
    return __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
}

static inline void ring_release(const struct ring *ring, uint64_t position)
{
    __atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}

/* Room for the largest record, for one that wraps round the end of its ring. */
struct record_buffer {
    uint64_t words[65536 / sizeof(uint64_t)];
};

/* The header at `position`; its size is 0 if no whole record lies between there and `head`. */
struct perf_event_header ring_header(const struct ring *ring, uint64_t position, uint64_t head);
const struct perf_event_header *ring_record(const struct ring *ring, uint64_t position, size_t size,
                                            struct record_buffer *buffer);

struct merged_record {
    int64_t time;
    uint64_t position;
    uint32_t ring;
    uint16_t size;
};

typedef VECTOR(struct merged_record) merged_records;

/* Lists the unread records up to `horizon` in order of time, and each ring's in their own order.
 * `horizon` must have been read from the clock before the call: then whatever a listed record
 * depends on, such as a mapping made on another CPU, is listed before it. */
void rings_merge(const ring_list *rings, int64_t horizon, merged_records *merged);
