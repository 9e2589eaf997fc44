#include "record/scan/standstill.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "record/scan/libraries.h"
#include "record/waits/system_calls.h"
#include "stacks/walker.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#if defined(__x86_64__)
enum { RED_ZONE = 128 };
#define CALLEE_SAVED UINT64_C(0xf0c8) /* rbx, rbp, rsp and r12 to r15 */
#else
enum { RED_ZONE = 0 };
#define CALLEE_SAVED UINT64_C(0xbff80000) /* x19 to x29 and sp */
#endif

enum { MOST_STEPS = 32, MOST_TRIES = 30, MOST_ROUNDS = 100 };

static size_t walk(const struct paused_thread *paused, struct space *space,
                   struct unwind_frame frames[MOST_STEPS])
{
    struct stack_memory memory = {.stopped_thread = paused->tid};
    struct unwind_registers registers = paused->registers;
    return space_walk_some(space, &registers, &memory, frames, MOST_STEPS).count;
}

static bool is_allocating(const struct paused_thread *paused, struct space *space)
{
    struct unwind_frame frames[MOST_STEPS];
    for (size_t i = 0, count = walk(paused, space, frames); i < count; i++) {
        const struct place *place = place_of(&frames[i]);
        if (place && library_calls_allocator_at(place->module, place->address))
            return true;
    }
    return false;
}

/* In the middle of a realloc, the books do not know the block that has the pointers. */
static int pause_between_allocations(pid_t tid, struct space *space, struct paused_thread *paused,
                                     bool *is_inside)
{
    for (int tries = 1;; tries++) {
        int cause = pause_thread(tid, paused);
        *is_inside = cause == 0 && is_allocating(paused, space);
        if (!*is_inside || tries == MOST_TRIES)
            return cause;
        resume_thread(paused);
        nanosleep(&(struct timespec){.tv_nsec = 20 * MICROSECOND * tries}, NULL);
    }
}

static void take_words(struct still_thread *thread, const struct unwind_registers *registers,
                       uint64_t wanted)
{
    thread->word_count = 0;
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        if (registers->known & wanted & UINT64_C(1) << number)
            thread->words[thread->word_count++] = registers->value[number];
    }
    thread->live_from = registers->value[UNWIND_SP];
}

/* In a system call, the vector registers and the red zone hold only what is stale. */
static void describe_paused(struct still_thread *thread)
{
    const struct paused_thread *paused = &thread->paused;
    take_words(thread, &paused->registers, UINT64_MAX);
    thread->thread_pointer = paused->thread_pointer;
    if (paused->is_in_call)
        return;
    thread->live_from -= RED_ZONE;
    struct iovec rest = {thread->words + thread->word_count,
                         (MOST_THREAD_WORDS - thread->word_count) * sizeof(uint64_t)};
    if (ptrace(PTRACE_GETREGSET, thread->tid, NT_PRFPREG, &rest) == 0)
        thread->word_count += rest.iov_len / sizeof(uint64_t);
}

static bool describe_blocked(struct still_thread *thread, pid_t pid)
{
    struct system_call call;
    if (!system_call_read(pid, thread->tid, &call))
        return false;
    memcpy(thread->words, call.arguments, sizeof call.arguments);
    thread->word_count = call.number < 0 ? 0 : COUNT_OF(call.arguments);
    thread->live_from = call.sp;
    return true;
}

static bool has_ended(pid_t pid, pid_t tid)
{
    struct task_stat stat;
    return !procfs_stat(pid, tid, &stat) || stat.state == 'Z' || stat.state == 'X';
}

/* False if it is left for later. */
static bool stop_thread(struct standstill *standstill, struct space *space, pid_t tid,
                        bool can_wait)
{
    pid_t pid = space->pid;
    struct still_thread thread = {.tid = tid};
    if (has_ended(pid, tid))
        return true;
    if (pause_would_cut_short(pid, tid) && describe_blocked(&thread, pid)) {
        vector_push(&standstill->threads, thread);
        return true;
    }
    bool is_inside;
    int cause = pause_between_allocations(tid, space, &thread.paused, &is_inside);
    if (is_inside && can_wait) {
        resume_thread(&thread.paused);
        return false;
    }
    standstill->allocating += is_inside;
    thread.is_paused = cause == 0;
    if (thread.is_paused) {
        describe_paused(&thread);
    } else if (has_ended(pid, tid)) {
        return true;
    } else if (!describe_blocked(&thread, pid)) {
        standstill->running++;
        standstill->cause = cause;
    }
    vector_push(&standstill->threads, thread);
    return true;
}

bool standstill_extend(struct standstill *standstill, struct space *space, bool can_wait)
{
    AUTO(map_free) struct map seen = {0};
    VECTOR_EACH (thread, &standstill->threads)
        map_insert(&seen, (uint64_t)thread->tid, NULL);
    bool has_found_more = true, is_whole = true;
    /* A thread may make another until it is stopped. */
    for (int round = 0; has_found_more && round < MOST_ROUNDS; round++) {
        AUTO_VECTOR pid_list tids = {0};
        procfs_list(procfs_path(space->pid, 0, "task").text, &tids);
        has_found_more = false;
        VECTOR_EACH (tid, &tids) {
            bool is_new;
            map_insert(&seen, (uint64_t)*tid, &is_new);
            if (is_new)
                is_whole &= stop_thread(standstill, space, *tid, can_wait);
            has_found_more |= is_new;
        }
    }
    return is_whole;
}

void standstill_end(struct standstill *standstill)
{
    VECTOR_EACH (thread, &standstill->threads) {
        if (thread->is_paused)
            resume_thread(&thread->paused);
    }
    vector_free(&standstill->threads);
}

static bool is_part_of_exit(const struct place *place)
{
    return place && library_role(place->module) >= LIBRARY_LIBC;
}

void standstill_leave_exit(struct still_thread *thread, struct space *space)
{
    if (!thread->is_paused)
        return;
    struct unwind_frame frames[MOST_STEPS];
    size_t count = walk(&thread->paused, space, frames), steps = 0;
    while (steps + 1 < count && is_part_of_exit(place_of(&frames[steps])))
        steps++;
    struct stack_memory memory = {.stopped_thread = thread->tid};
    struct unwind_registers registers = thread->paused.registers;
    if (space_walk_some(space, &registers, &memory, frames, steps).end == UNWIND_TOO_DEEP)
        take_words(thread, &registers, CALLEE_SAVED);
}
