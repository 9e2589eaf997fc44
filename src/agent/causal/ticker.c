#include "agent/causal/ticker.h"

#include "agent/causal/annex.h"
#include "agent/channel.h"
#include "agent/cpu_timer.h"
#include "agent/timer.h"
#include "wire/kernel.h"

#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { DUE_AT_EVERY_TICK_NS = 500000 };

static __thread struct {
    struct pages event;
    int64_t event_period;
    bool has_timer, had_event;
    int timer_id, closed_fd;
} ticker;

/* The mapping keeps the event alive and signalling, so the program is left no descriptor, and an
 * exec ends it. Ticks in the kernel are left out, since a signal there could cause an EINTR. */
static bool open_event(int64_t period)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = PERF_ATTR_SIZE_VER0,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = (uint64_t)period,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    long fd = KERNEL(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    ticker.closed_fd = (int)fd;
    ticker.had_event = true;
    ticker.event_period = period;
    size_t size = getauxval(AT_PAGESZ);
    struct f_owner_ex owner = {F_OWNER_TID, channel_task().tid};
    long page = -1;
    if (KERNEL(SYS_fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
        KERNEL(SYS_fcntl, fd, F_SETSIG, TIMER_SIGNAL) == 0 &&
        KERNEL(SYS_fcntl, fd, F_SETFL, O_ASYNC) == 0)
        page = KERNEL(SYS_mmap, NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    KERNEL(SYS_close, fd);
    if (page >= 0)
        ticker.event = (struct pages){(void *)page, size};
    return page >= 0;
}

static bool open_timer(void)
{
    ticker.has_timer = cpu_timer_create(&ticker.timer_id);
    if (ticker.has_timer)
        cpu_timer_set(ticker.timer_id, DUE_AT_EVERY_TICK_NS, DUE_AT_EVERY_TICK_NS);
    return ticker.has_timer;
}

bool ticker_start(int64_t period)
{
    ticker_stop();
    if (period && annex->uses_perf_events && open_event(period))
        return true;
    if (period)
        annex->slow_threads++;
    return open_timer();
}

void ticker_stop(void)
{
    pages_free(&ticker.event);
    if (ticker.has_timer)
        cpu_timer_delete(ticker.timer_id);
    ticker.has_timer = false;
}

void ticker_forget(void)
{
    ticker.event = (struct pages){0};
    ticker.has_timer = false;
}

int64_t ticker_period(void)
{
    if (ticker_is_fast())
        return ticker.event_period;
    return ticker.has_timer ? channel_header()->tick_ns : 0;
}

bool ticker_is_fast(void)
{
    return ticker.event.memory;
}

bool ticker_sent(const siginfo_t *signal)
{
    return cpu_timer_sent(signal) ||
           (signal->si_code == POLL_IN && ticker.had_event && signal->si_fd == ticker.closed_fd);
}
