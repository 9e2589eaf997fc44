#include "record/dump/pause.h"

#include "base/clock.h"
#include "record/waits/system_calls.h"

#include <elf.h>
#include <errno.h>
#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define STOP_TIME_LIMIT (500 * MILLISECOND)
#define STOP_POLL_INTERVAL (50 * MICROSECOND)

/* An exit is left for the supervisor to collect, as the thread may be the command's. */
static int wait_for_stop(pid_t tid, int *status)
{
    int64_t deadline = clock_now() + STOP_TIME_LIMIT;
    for (;;) {
        siginfo_t news = {0};
        if (waitid(P_PID, (id_t)tid, &news, __WALL | WSTOPPED | WNOHANG) != 0)
            return errno == ECHILD ? ESRCH : errno;
        *status = news.si_status;
        if (news.si_pid == tid)
            return 0;
        if (waitid(P_PID, (id_t)tid, &news, __WALL | WEXITED | WNOHANG | WNOWAIT) == 0 &&
            news.si_pid == tid && news.si_code != CLD_TRAPPED)
            return ESRCH;
        if (clock_now() > deadline)
            return ETIMEDOUT;
        nanosleep(&(struct timespec){.tv_nsec = STOP_POLL_INTERVAL}, NULL);
    }
}

#if defined(__x86_64__)

static void take_registers(const struct user_regs_struct *from, struct paused_thread *paused)
{
    paused->thread_pointer = from->fs_base;
    paused->is_in_call = (long)from->orig_rax >= 0;
    const uint64_t by_dwarf_number[UNWIND_REGISTERS] = {
        from->rax, from->rdx, from->rcx, from->rbx, from->rsi, from->rdi,
        from->rbp, from->rsp, from->r8,  from->r9,  from->r10, from->r11,
        from->r12, from->r13, from->r14, from->r15, from->rip};
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
        unwind_set_register(&paused->registers, i, by_dwarf_number[i]);
}

/* A few calls, epoll_wait among them, fail with EINTR after a mere stop. This has the kernel run
 * them again, unless a real signal arrives. */
static void undo_interruption(pid_t tid, struct user_regs_struct *registers)
{
    const long restart_unless_handled = 514; /* ERESTARTNOHAND */
    long call = (long)registers->orig_rax;
    if (call < 0 || call == SYS_close || (long)registers->rax != -EINTR)
        return;
    registers->rax = (unsigned long)-restart_unless_handled;
    ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){registers, sizeof *registers});
}

#else

static void take_registers(const struct user_regs_struct *from, struct paused_thread *paused)
{
    struct iovec pointer = {&paused->thread_pointer, sizeof paused->thread_pointer};
    ptrace(PTRACE_GETREGSET, paused->tid, NT_ARM_TLS, &pointer);
    struct unwind_registers *to = &paused->registers;
    for (unsigned i = 0; i <= UNWIND_RA; i++)
        unwind_set_register(to, i, from->regs[i]);
    unwind_set_register(to, UNWIND_SP, from->sp);
    unwind_set_register(to, UNWIND_PC, from->pc);
}

/* Here the kernel has settled whether to restart a call before the thread stops. */
static void undo_interruption(pid_t tid, struct user_regs_struct *registers)
{
    (void)tid;
    (void)registers;
}

#endif

bool pause_would_cut_short(pid_t pid, pid_t tid)
{
    static const long calls[] = {SYS_write,    SYS_writev,   SYS_sendto, SYS_sendmsg,
                                 SYS_sendmmsg, SYS_sendfile, SYS_splice};
    struct system_call call;
    if (!system_call_read(pid, tid, &call))
        return false;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (call.number == calls[i])
            return true;
    }
    return false;
}

static int signal_to_pass_on(int status)
{
    return status >> 8 == PTRACE_EVENT_STOP ? 0 : status;
}

void resume_latecomer(pid_t tid, int status)
{
    resume_thread(&(struct paused_thread){.tid = tid, .signal = signal_to_pass_on(status)});
}

int pause_thread(pid_t tid, struct paused_thread *paused)
{
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0 ||
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0)
        return errno;
    int status = 0, cause = wait_for_stop(tid, &status);
    if (cause)
        return cause;
    *paused = (struct paused_thread){.tid = tid, .signal = signal_to_pass_on(status)};

    struct user_regs_struct registers;
    struct iovec buffer = {&registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &buffer) != 0 ||
        buffer.iov_len != sizeof registers) {
        resume_thread(paused);
        return ENOEXEC;
    }
    take_registers(&registers, paused);
    paused->registers.pc = paused->registers.value[UNWIND_PC];
    if (status == (PTRACE_EVENT_STOP << 8 | SIGTRAP))
        undo_interruption(tid, &registers);
    return 0;
}

void resume_thread(const struct paused_thread *paused)
{
    ptrace(PTRACE_DETACH, paused->tid, NULL, (void *)(intptr_t)paused->signal);
}
