#include "record/supervisor.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "record/dump/pause.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Leaves time to finish the profile within five seconds of the signal. */
#define PATIENCE (3 * SECOND)

/* USR1 and USR2 are passed on to the command, so they cannot serve. */
#define PAUSE_SIGNAL (SIGRTMIN + 1)
#define RESUME_SIGNAL (SIGRTMIN + 2)

enum { SIGNALLED_STATUS = 128, WAIT_STEP_MS = 100, NOT_AN_END = INT32_MAX /* as a pid */ };

static bool is_ignored(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

struct error *supervisor_start(struct supervisor *supervisor)
{
    *supervisor = (struct supervisor){.ignores_hangup = is_ignored(SIGHUP),
                                      .ignores_keyboard = is_ignored(SIGINT)};

    /* Blocked signals are queued even for PID 1, which gets no others unless it handles them. */
    static const int handled[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGUSR1, SIGUSR2, SIGCHLD, SIGPROF};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(&signals, handled[i]);
    sigaddset(&signals, PAUSE_SIGNAL);
    sigaddset(&signals, RESUME_SIGNAL);
    supervisor->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (supervisor->signal_fd < 0)
        return error_errno(errno, "cannot listen for signals");
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    struct inheritance *inheritance = &supervisor->inheritance;
    sigprocmask(SIG_BLOCK, &signals, &inheritance->blocked);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance->child_action);

    /* Attaching takes descriptors by the thread and the CPU. */
    getrlimit(RLIMIT_NOFILE, &inheritance->open_files);
    rlim_t most = inheritance->open_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});

    /* Orphans become tare's children: it sees them end, and may still read their memory. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    siginfo_t child;
    supervisor->had_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
    return NULL;
}

/* Like waitpid(). Only the bare system call gives the totals of a child that it leaves in place. */
static pid_t collect_child(const struct supervisor *supervisor, int *status)
{
    siginfo_t ended = {0};
    struct rusage totals = {0};
    if (syscall(SYS_waitid, P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT, &totals) != 0)
        return -1;
    if (ended.si_pid == 0)
        return 0;
    if (ended.si_code == CLD_TRAPPED) {
        resume_latecomer(ended.si_pid, ended.si_status);
        return NOT_AN_END;
    }
    if (supervisor->last_look)
        supervisor->last_look(supervisor->last_look_context, ended.si_pid, &totals);
    return waitpid(ended.si_pid, status, WNOHANG);
}

static void reap(struct supervisor *supervisor)
{
    int status = 0;
    pid_t pid;
    while ((pid = collect_child(supervisor, &status)) > 0) {
        if (pid != supervisor->command || supervisor->has_exited)
            continue;
        supervisor->has_exited = true;
        supervisor->exit_time = clock_now();
        supervisor->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        supervisor->exit_status =
            WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED_STATUS + WTERMSIG(status);
    }
    supervisor->has_children = pid == 0;
}

/* A terminal signals its whole foreground group, except that a hang-up goes to the session leader.
 */
static bool reached_command_too(const struct supervisor *supervisor,
                                const struct signalfd_siginfo *info)
{
    if (info->ssi_signo == SIGHUP && getsid(0) == getpid())
        return false;
    return info->ssi_code == SI_KERNEL && getpgid(supervisor->command) == getpgrp();
}

static bool asks_for_the_end(const struct supervisor *supervisor,
                             const struct signalfd_siginfo *info)
{
    switch (info->ssi_signo) {
    case SIGHUP:
        return !supervisor->ignores_hangup;
    case SIGINT:
    case SIGQUIT:
        /* A script's background jobs ignore the keyboard, but may be told by kill. */
        return !supervisor->ignores_keyboard || info->ssi_code != SI_KERNEL;
    default:
        return info->ssi_signo == SIGTERM;
    }
}

static void handle(struct supervisor *supervisor, const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    /* What the command sends to its parent or its own group is not for it a second time. */
    if (supervisor->command && (pid_t)info->ssi_pid == supervisor->command)
        return;
    if (supervisor->command && !supervisor->has_exited && !reached_command_too(supervisor, info))
        kill(supervisor->command, signal);
    if (!supervisor->stop_signal && asks_for_the_end(supervisor, info)) {
        supervisor->stop_signal = signal;
        supervisor->stop_is_from_terminal = info->ssi_code == SI_KERNEL;
        supervisor->stop_time = clock_now();
    }
}

void supervisor_poll(struct supervisor *supervisor)
{
    struct signalfd_siginfo info;
    while (read(supervisor->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            reap(supervisor);
        else if (info.ssi_signo == SIGPROF)
            supervisor->dumps_requested++;
        else if ((int)info.ssi_signo == PAUSE_SIGNAL)
            supervisor->wish = WIRE_PAUSE;
        else if ((int)info.ssi_signo == RESUME_SIGNAL)
            supervisor->wish = WIRE_RESUME_RECORDING;
        else
            handle(supervisor, &info);
    }
}

bool supervisor_adopt(struct supervisor *supervisor, pid_t command)
{
    siginfo_t child;
    if (waitid(P_PID, (id_t)command, &child, WEXITED | WNOHANG | WNOWAIT) != 0)
        return false;
    supervisor->command = command;
    reap(supervisor);
    return true;
}

void supervisor_forget_command(struct supervisor *supervisor)
{
    supervisor->command = 0;
    supervisor->has_exited = false;
}

bool supervisor_is_out_of_patience(const struct supervisor *supervisor)
{
    return supervisor->stop_signal && clock_now() - supervisor->stop_time >= PATIENCE;
}

static bool was_stopped_by_ctrl_c(const struct supervisor *supervisor)
{
    return supervisor->stop_signal == SIGINT && supervisor->stop_is_from_terminal;
}

/* A shell or a debugger takes Ctrl-C in its stride, and would lose its terminal if tare left. */
static bool handles_ctrl_c(const struct supervisor *supervisor)
{
    int64_t caught = 0;
    procfs_status_number(supervisor->command, "SigCgt", 16, &caught);
    return was_stopped_by_ctrl_c(supervisor) && caught & 1 << (SIGINT - 1);
}

int supervisor_wait(struct supervisor *supervisor)
{
    supervisor_poll(supervisor);
    while (supervisor->command && !supervisor->has_exited) {
        if (handles_ctrl_c(supervisor))
            supervisor->stop_signal = 0;
        if (supervisor_is_out_of_patience(supervisor))
            return SIGNALLED_STATUS + supervisor->stop_signal;
        struct pollfd signals = {.fd = supervisor->signal_fd, .events = POLLIN};
        poll(&signals, 1, supervisor->stop_signal ? WAIT_STEP_MS : -1);
        supervisor_poll(supervisor);
    }
    return supervisor->exit_status;
}

void supervisor_pass_on_interrupt(const struct supervisor *supervisor)
{
    if (supervisor->fatal_signal != SIGINT || !was_stopped_by_ctrl_c(supervisor))
        return;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
    raise(SIGINT);
}
