#include "record/waits/look.h"

#include "base/clock.h"
#include "stacks/walker.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAPPINGS_INTERVAL (50 * MILLISECOND)

bool look_at_schedule(const struct thread *thread, struct schedule *schedule)
{
    return procfs_schedule((pid_t)thread->process->row.pid, (pid_t)thread->row.tid, schedule);
}

enum presence look_at_presence(const struct thread *thread)
{
    struct task_stat stat;
    if (!procfs_stat((pid_t)thread->process->row.pid, (pid_t)thread->row.tid, &stat))
        return procfs_is_ours() ? PRESENCE_GONE : PRESENCE_AWAKE;
    return stat.state == 'Z' ? PRESENCE_GONE : stat.state == 'R' ? PRESENCE_AWAKE : PRESENCE_ASLEEP;
}

static bool waits_for_thread(const struct thread *thread, const struct system_call *call)
{
    pid_t other = (pid_t)call->arguments[2];
    return call->number == SYS_futex && other > 0 &&
           access(procfs_path((pid_t)thread->process->row.pid, other, "").text, F_OK) == 0;
}

/* Without perf events, only the mappings that the agent's own stacks needed are known. */
static bool reads_mappings(struct tracker *tracker, struct process *process, int64_t time)
{
    if (tracker_census(tracker)->reports_switches ||
        time - process->mappings_read_at < MAPPINGS_INTERVAL)
        return false;
    process->mappings_read_at = time;
    return space_read_from_procfs(process->space);
}

static void look_at_python(struct tracker *tracker, const struct thread *thread, struct look *look)
{
    struct census *census = tracker_census(tracker);
    struct process *process = thread->process;
    if (process->python.has_agent && process->python.remote.presence == PYTHON_ABSENT)
        reads_mappings(tracker, process, look->began);
    const struct python_remote *remote =
        python_account_remote(&census->python, census->catalog, &process->python, process->space);
    if (!remote)
        return;
    struct python_thread own = {(pid_t)thread->row.tid, look->call.sp, look->stack_size};
    python_remote_read(remote, own, MOST_FRAMES, &look->python);
    if (look->call.number == SYS_futex &&
        python_is_gil(&remote->interpreter, look->call.arguments[0]))
        look->kind = WAIT_GIL;
}

enum look_result look_take(struct tracker *tracker, const struct thread *thread, size_t depth,
                           struct look *look)
{
    *look = (struct look){.began = clock_now()};
    if (!system_call_read((pid_t)thread->process->row.pid, (pid_t)thread->row.tid, &look->call))
        return errno == EACCES || errno == EPERM ? LOOK_REFUSED : LOOK_MISSED;
    if (look->call.sp == 0)
        return LOOK_MISSED;
    look->stack = mem_resize(NULL, depth, 1);
    look->stack_size = process_read((pid_t)thread->row.tid, look->call.sp, look->stack, depth);
    look->kind = system_call_kind(&look->call, waits_for_thread(thread, &look->call));
    look_at_python(tracker, thread, look);
    look->ended = clock_now();
    return LOOK_TAKEN;
}

void look_free(struct look *look)
{
    free(TAKE(look->stack));
    python_reading_free(&look->python);
}

static char *name_of(const struct system_call *call)
{
    const char *name = system_call_name(call);
    if (name)
        return mem_printf("[syscall %s]", name);
    return call->number < 0 ? mem_strdup("[fault or stop]")
                            : mem_printf("[syscall %ld]", call->number);
}

struct wait_site look_resolve(const struct look *look, struct tracker *tracker,
                              struct thread *thread, struct marks *marks, bool *is_deeper)
{
    struct unwind_registers registers = {.pc = look->call.pc};
    unwind_set_register(&registers, UNWIND_SP, look->call.sp);
    struct raw_stack stack = {.registers = &registers,
                              .copy = look->stack,
                              .copy_size = look->stack_size,
                              .python = &look->python};
    struct stack_outcome outcome = tracker_resolve(tracker, thread, look->began, &stack);
    if (outcome.end == UNWIND_NOT_CODE && reads_mappings(tracker, thread->process, look->began))
        outcome = tracker_resolve(tracker, thread, look->began, &stack);
    *is_deeper = outcome.outgrew_copy;
    AUTO_FREE char *name = name_of(&look->call);
    return (struct wait_site){.callsite_id = marks_add(marks, outcome.callsite_id, name),
                              .kind = look->kind,
                              .evidence = EVIDENCE_LOOK,
                              .is_cut = outcome.end != UNWIND_COMPLETE};
}
