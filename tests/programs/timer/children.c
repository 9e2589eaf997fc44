/* Starts a child in each way there is. Each child works, and prints what it has inherited. */
#include "modes.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME static void child(void)
{
    toil(0.04);
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("blocked %d\n", sigismember(&mask, SIGURG));
    for (char **entry = environ; *entry; entry++)
        puts(*entry);
    fflush(stdout);
}

static void finish(pid_t pid)
{
    int status;
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
}

static void exec_in_way(int way, char *self, char **arguments, char **environment)
{
    if (way == 0)
        execv(self, arguments);
    else if (way == 1)
        execvp("children", arguments);
    else if (way == 2)
        execl(self, self, "child", NULL);
    else if (way == 3)
        execlp("children", self, "child", NULL);
    else if (way == 4)
        execle(self, self, "child", NULL, environment);
    else if (way == 5)
        fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, environment);
    else if (way == 6)
        clearenv(), execv(self, arguments);
    else
        child(), _exit(0);
    _exit(1);
}

/* 13 children. The program's folder must be in PATH. */
static void family(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *arguments[] = {self, "child", NULL};
    char *environment[] = {"LD_PRELOAD=", "ONLY=it's this", NULL};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pid_t pid;
    for (int way = 0; way < 8; way++) {
        if ((pid = fork()) == 0)
            exec_in_way(way, self, arguments, environment);
        finish(pid);
    }
    if ((pid = vfork()) == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execve(self, arguments, environment);
        _exit(1);
    }
    finish(pid);
    CHECK(posix_spawn(&pid, self, NULL, NULL, arguments, environment) == 0);
    finish(pid);
    CHECK(posix_spawnp(&pid, "children", NULL, NULL, arguments, environ) == 0);
    finish(pid);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    CHECK(WEXITSTATUS(system("echo \"$0 $#\" 'a  b'; children child; exit 3")) == 3);
    FILE *pipe = popen("children child", "r");
    for (int byte; (byte = getc(pipe)) != EOF;)
        putchar(byte);
    CHECK(pclose(pipe) == 0);
    free(self);
}

static void killed(void)
{
    child();
    raise(SIGKILL);
}

MAIN(MODE(child), MODE(family), MODE(killed))
