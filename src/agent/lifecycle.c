#include "agent/lifecycle.h"

#include "agent/channel.h"
#include "agent/doorbell.h"
#include "agent/extras.h"
#include "agent/handover.h"
#include "agent/module.h"
#include "agent/names.h"
#include "agent/next.h"
#include "agent/plugins.h"
#include "agent/python_host.h"
#include "agent/signal_action.h"
#include "agent/stack.h"
#include "agent/timer.h"
#include "wire/kernel.h"
#include "wire/text.h"

#include <errno.h>

#define TELL_HEAP(step) (&heap_extras ? heap_extras.step() : (void)0)

enum key_state {
    KEY_NONE,
    KEY_BEING_MADE,
    KEY_READY,
};

enum wakefulness {
    AWAKE,
    ASLEEP,
    STIRRING, /* one thread is taking it from one to the other */
};

static bool tried, recording;
static _Atomic enum wakefulness wakefulness;
static pthread_key_t exit_key;
static _Atomic enum key_state exit_key_state;
static __thread struct wire_birth coming_fork;

/* The destructors of other keys are the program's work, so this puts itself off while it can. The
 * last round is left to sanitizers, which do the same. */
static void end_thread(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        NEXT(pthread_setspecific)(exit_key, (void *)((uintptr_t)round + 1));
        return;
    }
    if (channel_is_left || channel_in_stranger())
        return;
    extras_end_thread();
    TELL_HEAP(end_thread);
    plugins_end_thread();
    timer_stop();
    stack_free();
    handover_free();
    if (channel_is_open())
        channel_tell(WIRE_THREAD_EXIT);
}

static void watch_for_thread_exit(void)
{
    if (exit_key_state == KEY_READY)
        NEXT(pthread_setspecific)(exit_key, (void *)1);
}

/* Not at the start: before glibc 2.34, the functions come with a library that may be loaded later.
 */
static void make_exit_key(void)
{
    enum key_state none = KEY_NONE;
    if (atomic_compare_exchange_strong(&exit_key_state, &none, KEY_BEING_MADE) &&
        NEXT(pthread_key_create)(&exit_key, end_thread) == 0) {
        exit_key_state = KEY_READY;
        watch_for_thread_exit();
    }
}

bool lifecycle_expect_thread(struct heritage *heritage)
{
    if (!lifecycle_start() || channel_is_left || channel_in_stranger())
        return false;
    action_expect_threads();
    make_exit_key();
    *heritage = (struct heritage){channel_task(), mask_get_pretence()};
    return exit_key_state == KEY_READY;
}

static void start_timer(void)
{
    if (channel_has_timers())
        timer_start();
}

void lifecycle_begin_thread(const struct heritage *heritage)
{
    watch_for_thread_exit();
    TELL_HEAP(begin_thread);
    plugins_begin_thread();
    if (channel_is_open()) {
        struct wire_birth birth = {channel_record(WIRE_FORK), heritage->parent, 0};
        channel_send(&birth.record, sizeof birth, NULL, 0);
        extras_begin_thread();
        start_timer();
    }
    mask_adopt(heritage->mask);
}

static void fall_asleep(void)
{
    TELL_HEAP(stop);
    channel_close();
    wakefulness = ASLEEP;
}

/* The time is taken here, because the parent may be gone before the child first runs. */
static void before_fork(void)
{
    lifecycle_poll();
    if (!channel_is_left)
        coming_fork = (struct wire_birth){channel_record(WIRE_FORK), channel_task(), 0};
}

static void after_fork_in_child(void)
{
    if (channel_is_left)
        return;
    bool held_signal = timer_is_paused();
    channel_after_fork();
    if (wakefulness == STIRRING)
        fall_asleep();
    stack_forget();
    python_host_after_fork();
    timer_forget();
    if (channel_is_open()) {
        coming_fork.record.task = channel_task();
        channel_send(&coming_fork.record, sizeof coming_fork, NULL, 0);
    }
    extras_after_fork();
    TELL_HEAP(after_fork);
    plugins_after_fork();
    if (held_signal)
        mask_adopt(mask_get_pretence());
    if (channel_is_open())
        start_timer();
}

void lifecycle_leave(void)
{
    if (channel_in_stranger())
        return;
    timer_stop();
    if (channel_is_open())
        channel_tell(WIRE_LEFT);
    channel_is_left = true;
}

static void end_process(void)
{
    if (!channel_is_open() || channel_in_stranger())
        return;
    extras_end_process();
    TELL_HEAP(end_process);
    channel_tell(WIRE_PROCESS_EXIT);
}

static void at_exit(int status, void *unused)
{
    (void)status;
    (void)unused;
    end_process();
}

static void before_quick_exit(void *unused)
{
    at_exit(0, unused);
}

HOOK void _exit(int status)
{
    end_process();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status)
{
    _exit(status);
}

static void announce_image(void)
{
    struct wire_birth birth = {channel_record(WIRE_IMAGE), channel_task(), 0};
    birth.parent.pid = birth.parent.tid = (int32_t)KERNEL(SYS_getppid);
    char name[WIRE_NAME_BYTES];
    names_get(name);
    channel_send_text(&birth.record, sizeof birth, name);
}

static void wake(void)
{
    if (!doorbell_answer()) {
        wakefulness = ASLEEP;
        return;
    }
    announce_image();
    python_host_start();
    TELL_HEAP(start);
    wakefulness = AWAKE;
}

static void stir(enum wakefulness from)
{
    if (channel_is_left || channel_in_stranger())
        return;
    uint64_t mask = mask_change(SIG_BLOCK, UINT64_MAX);
    if (atomic_compare_exchange_strong(&wakefulness, &from, STIRRING)) {
        if (from == ASLEEP)
            wake();
        else if (channel_is_open())
            wakefulness = AWAKE;
        else
            fall_asleep();
    }
    mask_change(SIG_SETMASK, mask);
}

void lifecycle_poll(void)
{
    if (wakefulness == AWAKE && doorbell && !channel_is_open())
        stir(AWAKE);
    if (wakefulness == ASLEEP && doorbell_has_rung())
        stir(ASLEEP);
}

/* With a recorder's own entry gone from LD_PRELOAD, any other is the user's. */
static bool is_preloaded_by_user(void)
{
    const char *list = wire_environment_find(environ, "LD_PRELOAD");
    const char *own_name = wire_basename(next_own_object()->l_name);
    for (; list && *list; list++) {
        if (wire_after_prefix(list, own_name))
            return true;
    }
    return false;
}

static bool start(void)
{
    next_find_all();
    bool is_glibc = NEXT(__register_atfork) && NEXT(on_exit);
    if (!is_glibc)
        return false;
    bool is_invited = channel_open(python_host_find());
    bool can_sleep = &heap_extras && (!is_invited || is_preloaded_by_user()) && doorbell_make();
    if ((!is_invited && !can_sleep) || (channel_has_timers() && !action_start()))
        return false;
    loader_start();
    module_start();
    /* Being first, these run after every handler and destructor of the program's at exit, and
     * before them in the child of a fork. */
    NEXT(on_exit)(at_exit, NULL);
    NEXT(__cxa_at_quick_exit)(before_quick_exit, NULL);
    NEXT(__register_atfork)(before_fork, NULL, after_fork_in_child, NULL);
    TELL_HEAP(prepare);
    if (!is_invited) {
        wakefulness = ASLEEP;
        return true;
    }
    announce_image();
    python_host_start();
    extras_start();
    plugins_start();
    TELL_HEAP(start);
    start_timer();
    mask_adopt((struct mask_pretence){0});
    return true;
}

bool lifecycle_start(void)
{
    /* Without an environment yet, libc has not started. */
    if (!tried && environ) {
        tried = true;
        int saved_errno = errno;
        recording = start();
        errno = saved_errno;
    }
    return recording;
}

__attribute__((constructor)) static void construct(void)
{
    lifecycle_start();
}

/* The constructor of a preloaded library runs after those of the program's libraries, which can
 * take long. But each of these first calls this function, which is there for gprof, if it exists.
 */
void __gmon_start__(void);
HOOK void __gmon_start__(void)
{
    lifecycle_start();
}
