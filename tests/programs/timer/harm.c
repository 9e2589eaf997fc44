/* Prints what a program can see of its signals and its process. It must be the same under tare. */
#include "modes.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t caught, caught_code, caught_outside;
static sigjmp_buf landing;

FRAME static void work(void)
{
    toil(0.03);
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static void show(const char *step)
{
    work();
    sigset_t mask, pending;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sigpending(&pending);
    sigaction(SIGURG, NULL, &action);
    int handler = action.sa_handler == SIG_DFL ? 0 : action.sa_handler == SIG_IGN ? 1 : 2;
    printf("%s: caught %d code %d blocked %d pending %d handler %d flags %x\n", step, caught,
           caught_code, sigismember(&mask, SIGURG), sigismember(&pending, SIGURG), handler,
           action.sa_flags);
    fflush(stdout);
}

static void on_urgent(int number, siginfo_t *signal, void *context)
{
    (void)context;
    caught += number == SIGURG;
    caught_code = signal->si_code;
}

static void catch_urgent(int flags)
{
    struct sigaction action = {.sa_sigaction = on_urgent, .sa_flags = SA_SIGINFO | flags};
    sigaction(SIGURG, &action, NULL);
}

static void *show_in_thread(void *step)
{
    show(step);
    return NULL;
}

static void take_blocked_signals(const sigset_t *urgent)
{
    sigset_t none;
    sigemptyset(&none);
    siginfo_t signal;
    kill(getpid(), SIGURG);
    CHECK(sigwaitinfo(urgent, &signal) == SIGURG && signal.si_pid == getpid());
    show("waited");
    CHECK(sigtimedwait(urgent, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
    raise(SIGURG);
    sigsuspend(&none);
    show("suspended");
    raise(SIGURG);
    CHECK(ppoll(NULL, 0, NULL, &none) == -1);
    show("polled");
    struct signalfd_siginfo details;
    int fd = signalfd(-1, urgent, SFD_NONBLOCK);
    sigqueue(getpid(), SIGURG, (union sigval){.sival_int = 5});
    CHECK(read(fd, &details, sizeof details) > 0 && details.ssi_int == 5);
    show("read");
    CHECK(read(fd, &details, sizeof details) < 0);
}

static void urgent(void)
{
    sigset_t set = only(SIGURG), all;
    sigfillset(&all);
    raise(SIGURG);
    show("default");
    catch_urgent(0);
    raise(SIGURG);
    show("handled");
    sigprocmask(SIG_BLOCK, &set, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, show_in_thread, "inherited");
    pthread_join(thread, NULL);
    kill(getpid(), SIGURG);
    show("held");
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    show("released");
    sigprocmask(SIG_SETMASK, &all, NULL);
    take_blocked_signals(&set);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    if (!sigsetjmp(landing, 1)) {
        sigprocmask(SIG_BLOCK, &all, NULL);
        siglongjmp(landing, 1);
    }
    raise(SIGURG);
    show("jumped");
    catch_urgent((int)SA_RESETHAND);
    raise(SIGURG);
    raise(SIGURG);
    show("once");
    signal(SIGURG, SIG_IGN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    execl("/nonexistent", "nothing", NULL);
    show("ignored");
    execl("/proc/self/exe", "harm", "after_exec", NULL);
}

static void after_exec(void)
{
    show("after exec");
}

/* Sleeps in ways that SA_RESTART does not cover, and long in the kernel before each sleep. */
static void *sleep_often(void *failures)
{
    static struct pollfd many[900];
    int epoll = epoll_create1(0);
    sigset_t user = only(SIGUSR2);
    struct timespec moment = {.tv_nsec = 20000};
    struct epoll_event event;
    while (tick_seconds() < 0.5) {
        spin(5000);
        int *failed = failures;
        *failed += nanosleep(&moment, NULL) != 0;
        *failed += ppoll(many, 900, &moment, NULL) < 0;
        *failed += select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 20}) != 0;
        *failed += epoll_wait(epoll, &event, 1, 0) != 0;
        *failed += sigtimedwait(&user, NULL, &moment) != -1 || errno != EAGAIN;
    }
    return NULL;
}

static void sleeps(void)
{
    pthread_t thread;
    int failures[2] = {0, 0};
    pthread_create(&thread, NULL, sleep_often, &failures[0]);
    sleep_often(&failures[1]);
    pthread_join(thread, NULL);
    printf("interrupted %d\n", failures[0] + failures[1]);
}

static void state(void)
{
    printf("errno %d, dlerror %d\n", errno, dlerror() != NULL);
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; descriptors && (entry = readdir(descriptors));)
        puts(entry->d_name);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    *(volatile int *)&errno = EDOM;
    for (int i = 0; i < 5; i++)
        work();
    printf("errno %d, next descriptor %d\n", *(volatile int *)&errno, dup(0));
    exit(42);
}

static void on_profile(int number, siginfo_t *signal, void *context)
{
    (void)number;
    (void)signal;
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    uintptr_t pc = (uintptr_t)machine->gregs[REG_RIP];
#else
    uintptr_t pc = machine->pc;
#endif
    caught++;
    caught_outside += pc - (uintptr_t)work > 4096;
}

static void own_profiler(void)
{
    struct sigaction action = {.sa_sigaction = on_profile, .sa_flags = SA_SIGINFO};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    while (caught < 30)
        work();
    printf("mostly in its own code: %d\n", caught_outside < 15);
}

static int count_timers(void)
{
    FILE *file = fopen("/proc/self/timers", "r");
    int count = 0;
    for (char line[128]; file && fgets(line, sizeof line, file);)
        count += strncmp(line, "ID:", 3) == 0;
    if (file)
        fclose(file);
    return count;
}

/* Works on until its timer is gone, and then starts another program. */
static void outlive(void)
{
    work();
    printf("timers %d\n", count_timers());
    fflush(stdout);
    while (count_timers() > 0 && tick_seconds() < 20) {
        work();
        usleep(50000);
    }
    printf("timers %d\n", count_timers());
    fflush(stdout);
    CHECK(system("echo child") == 0);
}

MAIN(MODE(urgent), MODE(after_exec), MODE(sleeps), MODE(state), MODE(own_profiler), MODE(outlive))
