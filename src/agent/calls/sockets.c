/* Hooks on sockets, message queues and polls. */
#include "agent/calls/hooks.h"
#include "agent/calls/targets.h"

#include <sys/socket.h>

static void mark_accepted(struct call *call, struct outcome *outcome, const long *arguments)
{
    (void)call, (void)arguments;
    target_accepted((int)outcome->result);
}

static void sum_messages(struct call *call, struct outcome *outcome, const long *arguments)
{
    (void)call;
    const struct mmsghdr *messages = (const struct mmsghdr *)arguments[1];
    outcome->has_bytes = true;
    for (int64_t i = 0; i < outcome->result; i++)
        outcome->bytes += messages[i].msg_len;
}

/* The name comes from the argument, as a socket has no peer while it connects or if it fails. */
static long run_connect(struct hook *hook, const long *arguments)
{
    int fd = (int)arguments[0];
    target_forget((unsigned)fd, (unsigned)fd);
    if (calls_are_recorded() && call_options.keeps_targets)
        target_name_peer(fd, (const void *)arguments[1], (socklen_t)arguments[2]);
    return hook_run(hook, arguments);
}

// clang-format off
HOOK_WITH(run_connect, connect, connect, ON_FD, GIVES_STATUS)
TIMED(accept, ON_FD, GIVES_STATUS, .then = mark_accepted)
TIMED_AS(accept4, accept, ON_FD, GIVES_STATUS, .then = mark_accepted)
TIMED(recv, ON_FD, GIVES_BYTES)
TIMED_AS(__recv_chk, recv, ON_FD, GIVES_BYTES)
TIMED(recvfrom, ON_FD, GIVES_BYTES)
TIMED_SEVEN(__recvfrom_chk, recvfrom, ON_FD, GIVES_BYTES)
TIMED(recvmsg, ON_FD, GIVES_BYTES)
TIMED(send, ON_FD, GIVES_BYTES)
TIMED(sendto, ON_FD, GIVES_BYTES)
TIMED(sendmsg, ON_FD, GIVES_BYTES)
TIMED(recvmmsg, ON_FD, GIVES_STATUS, .then = sum_messages)
TIMED(sendmmsg, ON_FD, GIVES_STATUS, .then = sum_messages)

TIMED(getaddrinfo, ON_PATH, GIVES_CODE)
TIMED_SEVEN(getnameinfo, getnameinfo, ON_NOTHING, GIVES_CODE)
TIMED(gethostbyname, ON_PATH, GIVES_NOTHING)

TIMED(mq_receive, ON_NOTHING, GIVES_BYTES)
TIMED_AS(mq_timedreceive, mq_receive, ON_NOTHING, GIVES_BYTES)
TIMED(msgrcv, ON_NOTHING, GIVES_BYTES)
TIMED(mq_send, ON_NOTHING, GIVES_STATUS)
TIMED_AS(mq_timedsend, mq_send, ON_NOTHING, GIVES_STATUS)
TIMED(msgsnd, ON_NOTHING, GIVES_STATUS)

TIMED(poll, ON_NOTHING, GIVES_STATUS)
TIMED_AS(__poll_chk, poll, ON_NOTHING, GIVES_STATUS)
TIMED(ppoll, ON_NOTHING, GIVES_STATUS)
TIMED_AS(__ppoll_chk, ppoll, ON_NOTHING, GIVES_STATUS)
TIMED(select, ON_NOTHING, GIVES_STATUS)
TIMED(pselect, ON_NOTHING, GIVES_STATUS)
TIMED(epoll_wait, ON_NOTHING, GIVES_STATUS)
TIMED(epoll_pwait, ON_NOTHING, GIVES_STATUS)
TIMED_AS(epoll_pwait2, epoll_pwait, ON_NOTHING, GIVES_STATUS)
TIMED(eventfd_read, ON_NOTHING, GIVES_STATUS)
