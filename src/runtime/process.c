#include "runtime/process.h"

#include "runtime/ticks.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

struct process process = {.writer.shelf = &process.shelf};

static pthread_once_t started = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static PER_THREAD volatile bool in_setup;
static PER_THREAD int program_errno;

static void start(void)
{
    ticks_choose_clock();
    struct wire_process *record =
        page_start_record(&process.writer, WIRE_PROCESS, sizeof *record, 0);
    if (!record)
        return;
    record->clock = ticks_are_cycles ? WIRE_CYCLE_COUNTER : WIRE_MONOTONIC_CLOCK;
    process.record = record;
    process_restart();
    page_publish(&process.writer, &record->total);
}

void process_restart(void)
{
    process.record->pid = getpid();
    process.record->start = ticks_moment();
    POKE(process.record->lost_events, 0);
    POKE(process.ledgers.newest, NULL);
}

bool setup_begin(void)
{
    if (in_setup) {
        process_lose_event();
        return false;
    }
    in_setup = true;
    program_errno = errno;
    pthread_once(&started, start);
    if (!process.record)
        setup_end();
    return process.record != NULL;
}

void setup_end(void)
{
    errno = program_errno;
    in_setup = false;
}

void process_lock(void)
{
    pthread_mutex_lock(&lock);
}

void process_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void process_lose_event(void)
{
    if (process.record)
        atomic_fetch_add_explicit(&process.record->lost_events, 1, memory_order_relaxed);
}
