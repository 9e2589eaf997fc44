#include "agent/signal_action.h"

#include "agent/channel.h"
#include "agent/next.h"
#include "agent/signal_mask.h"
#include "agent/timer.h"
#include "wire/kernel.h"

#include <errno.h>

/* sigset and sigignore are deprecated, and programs still call them. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    KEPT_ACTIONS = 8,
    HAS_RESTORER = 0x04000000,
};

struct kept_action {
    _Atomic(sighandler_t) handler;
    _Atomic uint64_t mask;
    _Atomic int flags;
    void (*_Atomic restorer)(void);
};

/* The program's action is the latest of these. A new one goes into the next slot, so that a handler
 * on another thread never waits for it, nor reads half of it. */
static struct kept_action actions[KEPT_ACTIONS];
static _Atomic unsigned latest_action, next_action;
static bool started;
static atomic_bool has_threads;
/* The stranger (see channel.h) that has set a real action of its own. */
static __thread long set_in;

static struct sigaction program_action(void)
{
    struct sigaction action = {0};
    unsigned slot;
    do {
        slot = latest_action;
        const struct kept_action *kept = &actions[slot % KEPT_ACTIONS];
        action.sa_handler = kept->handler;
        *mask_bits(&action.sa_mask) = kept->mask;
        action.sa_flags = kept->flags;
        action.sa_restorer = kept->restorer;
    } while (slot != latest_action);
    return action;
}

static void remember(const struct sigaction *action)
{
    unsigned slot = ++next_action;
    struct kept_action *kept = &actions[slot % KEPT_ACTIONS];
    kept->handler = action->sa_handler;
    kept->mask = *mask_bits(&action->sa_mask);
    kept->flags = action->sa_flags;
    kept->restorer = action->sa_restorer;
    latest_action = slot;
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void call_program(int number, siginfo_t *signal, ucontext_t *context)
{
    struct sigaction action = program_action();
    if (!has_handler(&action))
        return;
    if (action.sa_flags & SA_RESETHAND && !channel_in_stranger()) {
        struct sigaction reset = action;
        reset.sa_handler = SIG_DFL;
        remember(&reset);
    }
    uint64_t blocked = *mask_bits(&context->uc_sigmask) | *mask_bits(&action.sa_mask);
    mask_change(SIG_SETMASK, blocked | (action.sa_flags & SA_NODEFER ? 0 : mask_bit(number)));
    action.sa_sigaction(number, signal, context);
}

static void handle(int number, siginfo_t *signal, void *context)
{
    if (timer_sent(signal))
        timer_expired(signal, context);
    else if (!mask_hold_back(signal, context))
        call_program(number, signal, context);
}

/* A sanitizer's sigaction wraps the handler and puts signals off. Only a handler that is itself
 * instrumented needs that. */
static int real_action(const struct sigaction *action, struct sigaction *old)
{
#ifdef __SANITIZE_THREAD__
    return NEXT(sigaction)(TIMER_SIGNAL, action, old);
#else
    return NEXT(__sigaction)(TIMER_SIGNAL, action, old);
#endif
}

static bool install(struct sigaction program)
{
    int shared_flags = SA_RESTART | SA_ONSTACK;
    struct sigaction action = {
        .sa_sigaction = handle,
        .sa_flags =
            SA_SIGINFO | (has_handler(&program) ? program.sa_flags & shared_flags : shared_flags),
    };
    /* The program's own profiling signal comes at the same tick as ours. Blocked, it waits and then
     * sees the program's pc; but the kernel would hand it to another thread, if there is one, and
     * cut short what that waits for. */
    *mask_bits(&action.sa_mask) = has_threads ? 0 : UINT64_MAX;
    return real_action(&action, NULL) == 0;
}

bool action_start(void)
{
    struct sigaction inherited;
    if (real_action(NULL, &inherited) != 0)
        return false;
    remember(&inherited);
    started = install(inherited);
    return started;
}

void action_expect_threads(void)
{
    if (!started || atomic_exchange(&has_threads, true))
        return;
    struct sigaction real;
    if (real_action(NULL, &real) == 0 && real.sa_sigaction == handle)
        install(program_action());
}

bool action_reveal(void)
{
    struct sigaction action = program_action();
    if (!started || action.sa_handler != SIG_IGN || set_in == KERNEL(SYS_getpid))
        return false;
    return real_action(&action, NULL) == 0;
}

void action_conceal(bool revealed)
{
    if (revealed)
        install(program_action());
}

/* Keeps the action as libc would report it. */
static void set_program_action(struct sigaction action)
{
    struct sigaction real = {0};
    install(action);
    real_action(NULL, &real);
    action.sa_flags |= real.sa_flags & HAS_RESTORER;
    action.sa_restorer = real.sa_restorer;
    *mask_bits(&action.sa_mask) &= ~(mask_bit(SIGKILL) | mask_bit(SIGSTOP));
    remember(&action);
}

static bool is_ours(int number)
{
    return number == TIMER_SIGNAL && started;
}

static void exchange(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction before = program_action();
    if (channel_in_stranger()) {
        struct sigaction real = {0};
        real_action(action, &real);
        if (real.sa_sigaction != handle)
            before = real;
        if (action)
            set_in = KERNEL(SYS_getpid);
    } else if (action) {
        set_program_action(*action);
    }
    if (old)
        *old = before;
}

HOOK int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!is_ours(number))
        return NEXT(sigaction)(number, action, old);
    exchange(action, old);
    return 0;
}

static sighandler_t exchange_handler(sighandler_t handler, int flags, uint64_t blocked)
{
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    *mask_bits(&action.sa_mask) = blocked;
    exchange(&action, &old);
    return old.sa_handler;
}

HOOK sighandler_t signal(int number, sighandler_t handler)
{
    return is_ours(number) ? exchange_handler(handler, SA_RESTART, mask_bit(number))
                           : NEXT(signal)(number, handler);
}

HOOK sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return is_ours(number) ? exchange_handler(handler, (int)(SA_RESETHAND | SA_NODEFER), 0)
                           : NEXT(sysv_signal)(number, handler);
}

/* What `signal` means in strict ISO C. */
HOOK sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return sysv_signal(number, handler);
}

HOOK sighandler_t sigset(int number, sighandler_t handler)
{
    if (!is_ours(number))
        return NEXT(sigset)(number, handler);
    sigset_t only = {0}, old_mask = {0};
    *mask_bits(&only) = mask_bit(number);
    sighandler_t old =
        handler == SIG_HOLD ? program_action().sa_handler : exchange_handler(handler, 0, 0);
    sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &old_mask);
    return *mask_bits(&old_mask) & mask_bit(number) ? SIG_HOLD : old;
}

HOOK int sigignore(int number)
{
    struct sigaction action = {.sa_handler = SIG_IGN};
    return sigaction(number, &action, NULL);
}
