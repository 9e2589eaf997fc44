/* shapes SHAPE [UNITS]: does units of work whose parts take known times, until its input ends or it
 * has done that many. The comment on each shape gives what halving a part would gain. */
#include "work.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#if defined(WITH_COZ)
#include <coz.h>
#define PROGRESS() COZ_PROGRESS_NAMED("unit")
#define REQUEST_BEGINS() COZ_BEGIN("request")
#define REQUEST_ENDS() COZ_END("request")
#define TARE_DISABLE
#elif defined(TARE_DISABLE)
#define PROGRESS() (void)0
#define REQUEST_BEGINS() (void)0
#define REQUEST_ENDS() (void)0
#else
#define PROGRESS() TARE_PROGRESS("unit")
#define REQUEST_BEGINS() TARE_LATENCY_BEGIN("request", 1)
#define REQUEST_ENDS() TARE_LATENCY_END("request", 1)
#endif

#include <tare.h>

/* About a millisecond. All its code is on the line that uses it, in that function. */
#define WORK(amount)                                                                               \
    for (uint64_t step = 0, state = 1; step < (uint64_t)((amount)*500000L); step++) {              \
        state = state * 0x9e3779b97f4a7c15 + 1;                                                    \
        state ^= state >> 29;                                                                      \
        __asm__ volatile("" : "+r"(state));                                                        \
    }

static long units_left = -1;
static sem_t asked, answered;

static void check(bool holds, const char *what)
{
    if (holds)
        return;
    perror(what);
    exit(1);
}

static bool has_alarms; /* which alone may interrupt a call */

static bool goes_on(void)
{
    if (units_left >= 0)
        return units_left-- > 0;
    int ready = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0);
    check(ready >= 0 || (has_alarms && errno == EINTR), "poll");
    return ready <= 0;
}

FRAME void unit_done(void)
{
    PROGRESS();
}
FRAME void request_begins(void)
{
    REQUEST_BEGINS();
}
FRAME void request_ends(void)
{
    REQUEST_ENDS();
}

FRAME void heavy(void)
{
    TARE_STAGE("heavy stage");
    WORK(3) /* the heavy line */
}

INLINED void inlined(void){WORK(1)}

FRAME void light(void)
{
    TARE_STAGE("light stage");
    inlined();
}

FRAME void both(void)
{
    heavy();
    light();
}

/* heavy 37.5%, light (which is all `inlined`) 12.5%, both 50%. */
static void serial(void)
{
    for (; goes_on(); unit_done())
        both();
}

/* Of the latency: heavy 50%, light 0. */
static void requests(void)
{
    for (; goes_on(); unit_done()) {
        request_begins();
        heavy();
        request_ends();
        light();
    }
}

FRAME void nap(void)
{
    check(nanosleep(&(struct timespec){.tv_nsec = 6000000}, NULL) == 0, "nanosleep");
}

static void *work_aside(void *unused)
{
    while (sem_wait(&asked) == 0) {
        inlined();
        sem_post(&answered);
    }
    check(false, "sem_wait");
    return unused;
}

/* nap 50%; inlined 0, though it uses all the CPU. */
static void hidden(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work_aside, NULL);
    for (; goes_on(); unit_done()) {
        sem_post(&asked);
        nap();
        check(sem_wait(&answered) == 0, "sem_wait");
    }
}

/* As serial, but heavy runs in another process, behind pipes. */
static void processes(void)
{
    int there[2], back[2];
    char byte = 0;
    check(pipe(there) == 0 && pipe(back) == 0, "pipe");
    if (fork() == 0) {
        close(there[1]);
        while (read(there[0], &byte, 1) == 1) {
            heavy();
            check(write(back[1], &byte, 1) == 1, "write");
        }
        _exit(0);
    }
    for (; goes_on(); unit_done()) {
        light();
        check(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1, "pipe");
    }
}

FRAME void in_library(void)
{
    static char text[1 << 20];
    memset(text, 'a', sizeof text - 1);
    for (int i = 0; i < 20; i++) {
        size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz");
        __asm__ volatile("" : : "r"(length) : "memory");
    }
}

FRAME void in_kernel(int zeroes)
{
    static char bytes[1 << 20];
    for (int i = 0; i < 100; i++)
        check(read(zeroes, bytes, sizeof bytes) > 0, "read");
}

/* Each gains 50%, with almost no code of its own. */
static void library(void)
{
    for (; goes_on(); unit_done())
        in_library();
}

static void kernel(void)
{
    for (int zeroes = open("/dev/zero", O_RDONLY); goes_on(); unit_done())
        in_kernel(zeroes);
}

FRAME void await_client(int poller)
{
    check(epoll_wait(poller, &(struct epoll_event){0}, 1, -1) == 1, "epoll_wait");
}

/* Serves one client on loopback, until that hangs up. The gains depend on the client's pace. */
static void server(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), poller = epoll_create1(0);
    check(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &size) == 0,
          "listen");
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    int client = accept(listener, NULL, NULL);
    epoll_ctl(poller, EPOLL_CTL_ADD, client, &(struct epoll_event){.events = EPOLLIN});
    for (char byte;; unit_done()) {
        await_client(poller);
        if (read(client, &byte, 1) != 1)
            return;
        heavy();
        check(write(client, &byte, 1) == 1, "write");
    }
}

/* Nothing but short calls that a signal would interrupt. */
static void calls(void)
{
    for (int poller = epoll_create1(0); goes_on(); unit_done()) {
        spin(20000);
        check(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0, "nanosleep");
        check(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, NULL) == 0, "ppoll");
        check(epoll_wait(poller, &(struct epoll_event){0}, 1, 0) == 0, "epoll_wait");
    }
}

FRAME void *briefly(void *unused)
{
    WORK(0.25)
    return unused;
}

/* All the work is in threads that live for less than a tick. */
static void brief(void)
{
    for (pthread_t thread; goes_on(); unit_done()) {
        check(pthread_create(&thread, NULL, briefly, NULL) == 0, "pthread_create");
        pthread_join(thread, NULL);
    }
}

FRAME void await_stream(int timer, FILE *stream)
{
    uint64_t expiries;
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 3000000}, NULL);
    check(fread(&expiries, sizeof expiries, 1, stream) == 1, "fread");
}

/* await_stream 50%. */
static void stream(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    for (FILE *file = fdopen(timer, "r"); goes_on(); unit_done())
        await_stream(timer, file);
}

static sigjmp_buf landing;

static void jump(int number)
{
    siglongjmp(landing, number);
}

static void serial_with_alarms(void (*handler)(int), long interval_us)
{
    sigset_t alarms;
    pthread_t thread;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
    pthread_create(&thread, NULL, work_aside, NULL);
    pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
    has_alarms = true;
    signal(SIGALRM, handler);
    if (!sigsetjmp(landing, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, interval_us}}, NULL);
    serial();
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
}

/* As serial, but now and then a handler leaves whatever it has interrupted. */
static void jumps(void)
{
    serial_with_alarms(jump, 100000);
}

static char small_stack[16384];
static volatile sig_atomic_t alarm_count, cramped_count;

static void count_alarm(int number)
{
    alarm_count++;
    cramped_count += (uintptr_t)&number - (uintptr_t)small_stack < sizeof small_stack;
}

/* Its handler did not ask for the alternate stack. It gets there if it comes along with a tick. */
static void cramped(void)
{
    sigaltstack(&(stack_t){.ss_sp = small_stack, .ss_size = sizeof small_stack}, NULL);
    serial_with_alarms(count_alarm, 3100);
    check(cramped_count <= alarm_count / 6, "handlers on the alternate stack");
}

static void sandbox(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0,
          "seccomp");
    brief();
}

static void crash(void)
{
    serial();
    __builtin_trap();
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"serial", serial},       {"requests", requests}, {"hidden", hidden},
                  {"processes", processes}, {"library", library},   {"kernel", kernel},
                  {"server", server},       {"calls", calls},       {"crash", crash},
                  {"brief", brief},         {"stream", stream},     {"jumps", jumps},
                  {"cramped", cramped},     {"sandbox", sandbox}};
    units_left = count > 2 ? strtol(words[2], NULL, 10) : -1;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    puts("ready");
    fflush(stdout);
    for (size_t i = 0; count > 1 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(words[1], shapes[i].name) == 0) {
            shapes[i].run();
            return 0;
        }
    }
    return 2;
}
