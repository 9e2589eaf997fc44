/* Each mode checks that hooks leave something as it is, and ends with status 0 if they do. */
#include "calls/common.h"

#include <dlfcn.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <setjmp.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

static int sink;

static void write_to_sink(void)
{
    CHECK(write(sink, "x", 1) == 1);
}

static void open_sink(void)
{
    sink = open("/dev/null", O_WRONLY);
}

static void errors(void)
{
    errno = EDOM;
    open_sink();
    write_to_sink();
    nap(MILLISECONDS(2));
    CHECK(errno == EDOM);
    void *volatile bad = (void *)8;
    CHECK(open(bad, O_RDONLY) == -1 && errno == EFAULT);
    CHECK(connect(socket(AF_UNIX, SOCK_STREAM, 0), bad, 16) == -1 && errno == EFAULT);
    CHECK(write(-1, "x", 1) == -1 && errno == EBADF);
    CHECK(write(INT_MAX, "x", 1) == -1 && errno == EBADF);
    CHECK(syscall(SYS_write, 999, "x", 1) == -1 && errno == EBADF);
    static char endless[3 * PATH_MAX];
    memset(endless, 'x', sizeof endless - 1);
    CHECK(access(endless, F_OK) == -1 && errno == ENAMETOOLONG);

    struct stat status;
    umask(0);
    CHECK(fstat(open("made", O_CREAT | O_WRONLY, 0641), &status) == 0);
    CHECK((status.st_mode & 0777) == 0641 && unlink("made") == 0);
}

ssize_t __recvfrom_chk(int fd, void *bytes, size_t size, size_t room, int flags,
                       __SOCKADDR_ARG from, socklen_t *length);

/* The last does not travel in a register on x86-64. */
static void seven_arguments(void)
{
    struct sockaddr_in address = {AF_INET, htons(22), {htonl(INADDR_LOOPBACK)}, {0}};
    char host[64], service[64];
    CHECK(getnameinfo((struct sockaddr *)&address, sizeof address, host, sizeof host, service,
                      sizeof service, NI_NUMERICHOST | NI_NUMERICSERV) == 0);
    CHECK(strcmp(host, "127.0.0.1") == 0 && strcmp(service, "22") == 0);

    int ends[2];
    socklen_t length = sizeof address;
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 && write(ends[0], "x", 1) == 1);
    CHECK(__recvfrom_chk(ends[1], host, 1, sizeof host, 0, &address, &length) == 1 && length == 0);
}

static void *die_holding(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

static void odd_locks(void)
{
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, robust;
    CHECK(pthread_mutex_lock(&checked) == 0);
    CHECK(pthread_mutex_lock(&checked) == EDEADLK);
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    for (int i = 0; i < 2; i++)
        CHECK(pthread_mutex_lock(&recursive) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_mutex_unlock(&recursive) == 0);
    CHECK(pthread_mutex_unlock(&recursive) == EPERM);
    CHECK(pthread_mutex_clocklock(&recursive, CLOCK_BOOTTIME, &(struct timespec){0}) == EINVAL);
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    CHECK(pthread_rwlock_timedrdlock(&rwlock, &(struct timespec){.tv_nsec = -1}) == EINVAL);

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_join(start(die_holding, &robust), NULL);
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD);
    CHECK(pthread_mutex_consistent(&robust) == 0 && pthread_mutex_unlock(&robust) == 0);

    pthread_join(start(die_holding, &robust), NULL);
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_unlock(&robust) == 0);
    alarm(30);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
}

/* One call gets the first verdict, exit_group is allowed, and all others get the second. */
static void confine(unsigned number, unsigned its_verdict, unsigned others_verdict)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, number, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 2, 0),
        BPF_STMT(BPF_RET, others_verdict),
        BPF_STMT(BPF_RET, its_verdict),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0);
}

static void sandboxes(void)
{
    open_sink();
    int status;
    if (fork() == 0) {
        /* It is refused where there is a filter already. */
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
        write_to_sink();
        syscall(SYS_exit, 0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    confine(SYS_reboot, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    CHECK(pwrite(sink, "seen", 4, 0) == 4);
    confine(SYS_write, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    for (int i = 0; i < 50000; i++)
        write_to_sink();
    _exit(0);
}

static atomic_int sleeper, cleanups;

static void clean_up(void *unused)
{
    (void)unused;
    cleanups++;
}

static void *block_in(void *how)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    int ends[2];
    CHECK(pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    pthread_cleanup_push(clean_up, NULL);
    sleeper = gettid();
    if (strcmp(how, "read") == 0)
        CHECK(read(ends[0], &(char){0}, 1) == 1);
    if (strcmp(how, "stdio") == 0)
        getc(stream);
    pthread_mutex_lock(&mutex);
    pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancellation(void)
{
    static char *const ways[] = {"read", "stdio", "condition"};
    for (int i = 0; i < 3; i++) {
        sleeper = 0;
        pthread_t thread = start(block_in, ways[i]);
        await_sleep(&sleeper);
        void *result;
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED && cleanups == i + 1);
    }
}

static sigjmp_buf escape;

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

static void jumps(void)
{
    signal(SIGALRM, jump_out);
    if (!sigsetjmp(escape, 1)) {
        ualarm(20000, 0);
        pause();
    }
    open_sink();
    write_to_sink();
}

static atomic_int handled;

static void write_in_handler(int number)
{
    (void)number;
    write_to_sink();
    handled++;
}

/* The handler interrupts the hooks at every point, on a stack of the usual least size. */
static void handlers(void)
{
    open_sink();
    size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) * 2 + 4096, guard = (size_t)getpagesize();
    char *memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + guard, size, PROT_READ | PROT_WRITE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory + guard, .ss_size = size}, NULL) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    ualarm(50, 50);
    for (int i = 0; i < 10000; i++)
        write_to_sink();
    ualarm(0, 0);
    fprintf(stderr, "writes %d\n", 10000 + handled);
}

static void *work_on_small_stack(void *unused)
{
    volatile char used[7000];
    used[0] = 0;
    open_sink();
    /* For long enough that timers tick inside the hooks. */
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 25;)
        write_to_sink();
    nap(MILLISECONDS(2) + used[0]);
    return unused;
}

static void nap_in_coroutine(void)
{
    nap(MILLISECONDS(2));
}

static void small_stacks(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, work_on_small_stack, NULL) == 0);
    pthread_join(thread, NULL);

    const size_t size = 16384;
    for (int i = 0; i < 3; i++) {
        static ucontext_t caller, coroutine;
        getcontext(&coroutine);
        void *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
        coroutine.uc_link = &caller;
        makecontext(&coroutine, nap_in_coroutine, 0);
        swapcontext(&caller, &coroutine);
        munmap(stack, size);
    }
}

static void reap(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Four children write a byte to a file under the number that is the parent's /dev/null. */
static void children(void)
{
    open_sink();
    int file = open("of-children", O_WRONLY | O_CREAT | O_APPEND, 0600);
    // NOLINTBEGIN(clang-analyzer-*fork): programs do this
    pid_t child = vfork();
    if (child == 0)
        _exit(dup2(file, sink) < 0 || write(sink, "v", 1) != 1);
    // NOLINTEND(clang-analyzer-*fork)
    reap(child);
    for (int bare = 0; bare < 2; bare++) {
        child = bare ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
        if (child == 0)
            _exit(dup2(file, sink) < 0 || write(sink, "f", 1) != 1);
        reap(child);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, STDOUT_FILENO);
    char *arguments[] = {"sh", "-c", "printf s", NULL}, *empty[] = {NULL};
    CHECK(posix_spawn(&child, "/bin/sh", &actions, NULL, arguments, empty) == 0);
    reap(child);
    for (int i = 0; i < 7; i++)
        write_to_sink();
}

static void descriptors(void)
{
    open_sink();
    write_to_sink();
    closefrom(3);
    CHECK(dup(STDERR_FILENO) == sink && write(sink, "", 0) == 0 && dup(sink) == sink + 1);
}

/* The library's constructor waits for a thread that makes calls, with the loader's lock held. */
static void loading(void)
{
    for (int i = 0; i < 3; i++) {
        void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
        CHECK(library && dlclose(library) == 0);
    }
}

#if defined(__x86_64__)
/* As a program from before glibc 2.3.2 is linked. */
int old_init(pthread_cond_t *condition, const void *attributes);
int old_signal(pthread_cond_t *condition);
int old_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
__asm__(".symver old_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver old_signal, pthread_cond_signal@GLIBC_2.2.5\n"
        ".symver old_wait, pthread_cond_wait@GLIBC_2.2.5");

static void *signal_old(void *condition)
{
    await_sleep(&sleeper);
    old_signal(condition);
    return NULL;
}
#endif

static void old_conditions(void)
{
#if defined(__x86_64__)
    pthread_cond_t condition;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    old_init(&condition, NULL);
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(signal_old, &condition);
    alarm(30);
    sleeper = gettid();
    CHECK(old_wait(&condition, &mutex) == 0);
    pthread_join(thread, NULL);
#endif
}

/* Beside perf events the agent has no signal. */
static void signals(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);)
        CHECK(strncmp(line, "SigCgt:", 7) != 0 || strtoull(line + 7, NULL, 16) == 0);
    fclose(status);
}

MAIN(MODE(errors), MODE(odd_locks), MODE(cancellation), MODE(jumps), MODE(handlers),
     MODE(small_stacks), MODE(children), MODE(descriptors), MODE(loading), MODE(old_conditions),
     MODE(signals), MODE(sandboxes), MODE(seven_arguments))
