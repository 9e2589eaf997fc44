#include "agent/heap/hold.h"

#include "agent/channel.h"
#include "agent/python_host.h"
#include "agent/signal_mask.h"
#include "wire/hold.h"
#include "wire/kernel.h"

#include <signal.h>

#define FIRST_NAP_NS 50000
#define LONGEST_NAP_NS 5000000
/* Counted in naps, so that time in which the program was stopped does not count. */
#define LONGEST_SILENCE_NS INT64_C(2000000000)
/* A wait costs a millisecond or two, and a build has thousands of short processes. */
#define LEAST_CPU_NS 100000000

static _Atomic uint64_t *take_seat(struct wire_holds *holds, uint64_t sitter)
{
    for (_Atomic uint64_t *seat = holds->seats; seat < holds->seats + WIRE_HOLD_SEATS; seat++) {
        uint64_t nobody = 0;
        if (atomic_compare_exchange_strong(seat, &nobody, sitter))
            return seat;
    }
    return NULL;
}

static void wait_for_look(const struct wire_header *header, uint64_t sitter)
{
    struct wire_holds *holds = wire_holds_of(header);
    _Atomic uint64_t *seat = NULL;
    int64_t nap_ns = FIRST_NAP_NS, heard_at = 0, silence = 0;
    while (channel_is_open() && holds->policy != WIRE_HOLD_NONE && silence < LONGEST_SILENCE_NS) {
        if (seat && *seat != sitter)
            return;
        /* The signal wakes it, and means no more than that a child may have ended. */
        if (!seat && (seat = take_seat(holds, sitter)))
            KERNEL(SYS_kill, header->recorder_pid, SIGCHLD);
        kernel_nap(nap_ns);
        silence = header->drained_at == heard_at ? silence + nap_ns : 0;
        heard_at = header->drained_at;
        if (nap_ns < LONGEST_NAP_NS)
            nap_ns += nap_ns / 4;
        channel_check_recorder();
    }
    if (seat)
        atomic_compare_exchange_strong(seat, &sitter, 0);
}

static bool has_other_threads(void)
{
    enum { LINKS_WITH_ONE_THREAD = 3 };
    struct stat tasks;
    return kernel_stat(AT_FDCWD, "/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink > LINKS_WITH_ONE_THREAD;
}

/* Python's daemon threads run on after the interpreter is freed. Given time, any may crash, and in
 * 3.10 one that waits for the GIL does. */
static bool would_endanger_python(uint32_t policy)
{
    int minor = python_host_minor();
    return (policy == WIRE_HOLD_FOR_GRAPH ? minor == 10 : minor != 0) && has_other_threads();
}

static bool is_wanted(const struct wire_header *header)
{
    uint32_t policy = wire_holds_of(header)->policy;
    if (policy == WIRE_HOLD_NONE || would_endanger_python(policy))
        return false;
    return policy == WIRE_HOLD_FOR_GRAPH || KERNEL(SYS_getppid) == header->recorder_pid ||
           kernel_clock(CLOCK_PROCESS_CPUTIME_ID) >= LEAST_CPU_NS;
}

void hold_at_exit(void)
{
    const struct wire_header *header = channel_header();
    struct wire_task task = channel_task();
    if (task.pid_space != 0 || header->state != WIRE_SAMPLING || !is_wanted(header))
        return;
    /* A handler of the program's would change what the recorder is looking at. */
    uint64_t mask = mask_change(SIG_BLOCK, UINT64_MAX);
    wait_for_look(header, wire_seat(task.pid, task.tid) | WIRE_SEAT_EXITS);
    mask_change(SIG_SETMASK, mask);
}
