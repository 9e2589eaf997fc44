/* A program to record, attach to, signal and kill. It prints "ready" once it is set up. */
#include "modes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* No test waits this long, and nothing is left behind if one fails. */
enum { LONGEST_LIFE = 60 };

static void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

static void be_ready(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    alarm(LONGEST_LIFE);
    say("ready");
}

static int input_has_ended(void)
{
    char byte;
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    return read(STDIN_FILENO, &byte, 1) == 0;
}

FRAME static void *busy_worker(void *unused)
{
    prctl(PR_SET_NAME, "worker");
    while (!input_has_ended())
        burn(0.01);
    return unused;
}

FRAME static void *newcomer(void *unused)
{
    burn(0.02);
    return unused;
}

/* Until its input ends: one thread that stays, and others that come and go. */
FRAME static void service(void)
{
    pthread_t worker, passing;
    CHECK(pthread_create(&worker, NULL, busy_worker, NULL) == 0);
    be_ready();
    while (!input_has_ended()) {
        CHECK(pthread_create(&passing, NULL, newcomer, NULL) == 0);
        pthread_join(passing, NULL);
    }
    pthread_join(worker, NULL);
    say("finished");
}

static volatile sig_atomic_t signals_seen, last_signal;

static void count_signal(int number)
{
    signals_seen++;
    last_signal = number;
}

/* Takes a moment over its first signal, and exits with twenty times the count plus the number. */
FRAME static void catcher(void)
{
    signal(SIGINT, count_signal);
    signal(SIGTERM, count_signal);
    signal(SIGHUP, count_signal);
    burn(0.05);
    be_ready();
    while (!signals_seen)
        burn(0.005);
    burn(0.2);
    exit(20 * signals_seen + last_signal);
}

FRAME static void stubborn(void)
{
    signal(SIGTERM, SIG_IGN);
    service();
}

FRAME static void killed(void)
{
    burn(0.3);
    raise(SIGKILL);
}

FRAME static void early(void)
{
    burn(0.1);
}

FRAME static void late(void)
{
    burn(0.1);
}

/* Works at once, and again when it is told to. */
FRAME static void phases(void)
{
    early();
    be_ready();
    CHECK(getchar() == EOF);
    late();
    exit(7);
}

FRAME static void in_daemon(void)
{
    burn(0.2);
}

FRAME static void daemonise(void)
{
    if (fork() != 0)
        exit(3);
    setsid();
    if (fork() != 0)
        _exit(0);
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    usleep(100000);
    in_daemon();
}

FRAME static void *replace_process(void *unused)
{
    burn(0.1);
    execl("/proc/self/exe", "subject", "late", NULL);
    return unused;
}

FRAME static void exec_from_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, replace_process, NULL) == 0);
    pause();
}

#define TOUCH(name, pages)                                                                         \
    FRAME static void name(void)                                                                   \
    {                                                                                              \
        size_t page = (size_t)getpagesize(), size = page * (pages);                                \
        volatile char *memory =                                                                    \
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);          \
        madvise((void *)memory, size, MADV_NOHUGEPAGE);                                            \
        for (size_t at = 0; at < size; at += page) {                                               \
            memory[at] = 1;                                                                        \
            spin(20000);                                                                           \
        }                                                                                          \
    }

TOUCH(touch_many, 15000)
TOUCH(touch_few, 5000)

FRAME static void faults(void)
{
    touch_many();
    touch_few();
}

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

FRAME static void *wants_lock(void *unused)
{
    pthread_mutex_lock(&held);
    return unused;
}

/* The array makes its frame depend on a register that /proc does not show. */
FRAME static void waits_for_input(int count)
{
    struct epoll_event events[count];
    events[0] = (struct epoll_event){.events = EPOLLIN};
    int poller = epoll_create1(0);
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, events) == 0);
    be_ready();
    say(epoll_wait(poller, events, count, -1) == 1 ? "undisturbed" : strerror(errno));
}

FRAME static void hung(void)
{
    pthread_t blocked, spinning;
    pthread_mutex_lock(&held);
    CHECK(pthread_create(&blocked, NULL, wants_lock, NULL) == 0);
    CHECK(pthread_create(&spinning, NULL, busy_worker, NULL) == 0);
    waits_for_input(1);
}

FRAME static void unlinked(void)
{
    char path[4096] = "";
    CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0 && unlink(path) == 0);
    FILE *replacement = fopen(path, "w");
    CHECK(replacement && fputs("not the program", replacement) >= 0 && fclose(replacement) == 0);
    burn(0.3);
}

FRAME static void long_write(void)
{
    static char bytes[1 << 20];
    be_ready();
    CHECK(write(STDOUT_FILENO, bytes, sizeof bytes) == sizeof bytes);
}

MAIN(MODE(long_write), MODE(service), MODE(catcher), MODE(stubborn), MODE(killed), MODE(phases),
     MODE(late), MODE(daemonise), MODE(exec_from_thread), MODE(faults), MODE(hung), MODE(unlinked))
