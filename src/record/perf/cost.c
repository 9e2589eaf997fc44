#include "record/perf/cost.h"

#include "base/clock.h"
#include "record/perf/ring.h"

#include <sys/ioctl.h>

enum { ROUNDS = 11, RING_SIZE = 512 * 1024 };

#define PERIOD (200 * MICROSECOND)
#define TIME_LIMIT (10 * MILLISECOND)

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Reads the clock in a loop, and keeps the step in which the ring gained a sample. */
static bool time_interruption(const struct ring *ring, int64_t deadline, int64_t *ns)
{
    uint64_t head = ring_head(ring);
    ring_release(ring, head);
    int64_t before = clock_now(), latest = before;
    while (ring_head(ring) == head) {
        before = latest;
        latest = clock_now();
        if (latest > deadline)
            return false;
    }
    *ns = clock_now() - before;
    return true;
}

int64_t measure_sample_cost(const struct perf_abilities *abilities)
{
    struct perf_event_attr attributes = perf_attributes(
        abilities, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, PERIOD, LARGEST_COPY);
    AUTO(ring_close) struct ring ring = {.fd = perf_open(&attributes, 0, -1)};
    if (ring.fd < 0 || !ring_map(&ring, RING_SIZE) || ioctl(ring.fd, PERF_EVENT_IOC_ENABLE, 0) != 0)
        return 0;
    int64_t times[ROUNDS], deadline = clock_now() + TIME_LIMIT;
    size_t count = 0;
    while (count < ROUNDS && time_interruption(&ring, deadline, &times[count]))
        count++;
    qsort(times, count, sizeof times[0], compare_times);
    return count > 0 ? times[count / 2] : 0;
}
