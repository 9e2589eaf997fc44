/* Starts and ends the recording of calls, in a process and in a thread. */
#include "agent/extras.h"

#include "agent/calls/call.h"
#include "agent/calls/hooks.h"
#include "agent/calls/ledger.h"
#include "agent/calls/walk.h"
#include "agent/clock.h"
#include "agent/hash.h"

#include <sys/auxv.h>

struct process_state *process_state;
struct wire_calls_annex *annex;
struct wire_call_options call_options;

/* The first thread takes its ledger now: its last calls come after the record of the exit. */
static void begin_process(void)
{
    process_state->salt = hash_scramble((uint64_t)clock_now()) + (uint64_t)channel_task().pid;
    process_state->header = channel_header();
    ledger_open();
}

void extras_start(void)
{
    struct pages shared = channel_map_annex(WIRE_LIBRARY_ANNEX);
    void *own = shared.size >= sizeof *annex ? pages_for_this_process(sizeof *process_state) : NULL;
    if (!own) {
        channel_tell(WIRE_NO_CALLS);
        return;
    }
    annex = shared.memory;
    call_options = annex->options;
    clock_start();
    /* The kernel puts these bytes above the first frame. */
    walk_begin_thread(getauxval(AT_RANDOM));
    locks_start();
    waits_start();
    if (!stdio_start())
        channel_tell(WIRE_NO_STDIO);
    process_state = own;
    begin_process();
}

/* glibc keeps a thread's descriptor at the top of its stack. */
void extras_begin_thread(void)
{
    walk_begin_thread(pthread_self());
}

void extras_end_thread(void)
{
    call_end_thread();
    ledger_close();
    walk_end_thread();
}

void extras_after_fork(void)
{
    if (!process_state || !channel_is_open())
        return;
    call_after_fork();
    walk_after_fork();
    begin_process();
}

void extras_end_process(void)
{
}
