#include "record/stand_in.h"

#include "base/exhaustion.h"
#include "base/memory.h"

#include <sched.h>
#include <unistd.h>

static const struct supervisor *_Atomic watched;

static int failure_status(int command_status)
{
    return command_status ? command_status : EXIT_FAILURE;
}

static int start_anew(void *pid_text)
{
    execv("/proc/self/exe", (char *[]){"tare", STAND_IN_WORD, pid_text, NULL});
    _exit(EXIT_FAILURE);
}

/* The exec is a new thread's, because a tracer has to die for the threads that it has stopped to
 * run again. pthread_create() would allocate. */
static void step_aside(void)
{
    static _Alignas(16) char stack[64 << 10];
    const struct supervisor *supervisor = watched;
    if (!supervisor || !supervisor->command)
        return;
    if (supervisor->has_exited)
        _exit(failure_status(supervisor->exit_status));
    char pid_text[16];
    snprintf(pid_text, sizeof pid_text, "%d", supervisor->command);
    int as_thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    if (clone(start_anew, stack + sizeof stack, as_thread, pid_text) < 0)
        return;
    for (;;)
        pause();
}

void stand_in_prepare(const struct supervisor *supervisor)
{
    watched = supervisor;
    exhaustion_add_step(step_aside);
}

int stand_in_run(pid_t command)
{
    struct supervisor supervisor;
    struct error *error = supervisor_start(&supervisor);
    bool is_ready = !error && supervisor_adopt(&supervisor, command);
    error_free(error);
    if (!is_ready)
        return EXIT_FAILURE;
    int status = supervisor_wait(&supervisor);
    supervisor_pass_on_interrupt(&supervisor);
    return failure_status(status);
}
