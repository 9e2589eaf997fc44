#include "agent/cpu_timer.h"

#include "agent/channel.h"
#include "agent/timer.h"
#include "wire/kernel.h"

/* Its address marks our signals. */
static char mark;

bool cpu_timer_create(int *id)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TIMER_SIGNAL,
                             .sigev_value.sival_ptr = &mark};
    event._sigev_un._tid = channel_task().tid;
    return KERNEL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, id) == 0;
}

void cpu_timer_set(int id, int64_t first_ns, int64_t interval_ns)
{
    struct itimerspec times = {.it_value.tv_nsec = first_ns, .it_interval.tv_nsec = interval_ns};
    KERNEL(SYS_timer_settime, id, 0, &times, NULL);
}

void cpu_timer_delete(int id)
{
    KERNEL(SYS_timer_delete, id);
}

bool cpu_timer_sent(const siginfo_t *signal)
{
    return signal->si_code == SI_TIMER && signal->si_value.sival_ptr == &mark;
}
