#include "agent/channel.h"

#include "agent/next.h"
#include "agent/pages.h"
#include "agent/shared_memory.h"
#include "wire/kernel.h"
#include "wire/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A dead recorder cannot be told from a slow one without /proc, or in another namespace. */
#define LONGEST_WAIT_NS (3 * CHANNEL_SILENCE_NS)
/* After this, a service that was woken takes it for dead all the same. */
#define LONGEST_SILENCE_NS (30 * CHANNEL_SILENCE_NS)

enum {
    INVITATION_BYTES = 4096 + 128,
    NAP_NS = 500000,
};

/* Each recording has its own, which never changes and is never freed: in a service that was woken,
 * a thread may still be using it long after the end. */
struct recorder {
    struct wire_segment segment;
    bool is_lossless, has_woken_us;
    struct wire_invitation invitation;
    /* Copies, because some programs write their title over the environment. */
    char address[WIRE_ADDRESS_BYTES], invitation_value[INVITATION_BYTES];
};

atomic_bool channel_is_left;

static struct wire_header closed_header = {.state = WIRE_CLOSED};
static const struct recorder no_recorder = {.segment.header = &closed_header};
static const struct recorder *_Atomic recorder = &no_recorder;
static _Atomic uint32_t own_pid_space;
static _Atomic int32_t own_pid;
static atomic_bool has_timers;
static struct {
    int id;
    struct pages pages;
    /* The blanks of the last recording, in which a thread may still be, and of the one before. */
    struct pages last_blank, spare;
} mapped_annexes[WIRE_ANNEXES];

static __thread int32_t thread_id;
static __thread uint32_t cursor;
static __thread int64_t last_time;

static bool read_invitation(struct recorder *inviter, uint64_t *token)
{
    const char *at = inviter->invitation_value;
    *token = wire_read_number(&at);
    if (*at++ != ':')
        return false;
    for (size_t i = 0; *at && *at != ':' && i < sizeof inviter->address - 1; i++)
        inviter->address[i] = *at++;
    inviter->invitation = (struct wire_invitation){inviter->invitation_value, .agent = at + 1};
    return *at == ':';
}

/* The kernel's copy on the stack stays as it is: some runtimes step over it to the auxiliary
 * vector. */
static void hide_invitation(const struct wire_invitation *invitation)
{
    struct pages copy = {0};
    if (!pages_reserve(&copy, wire_environment_remove(invitation, environ, NULL, 0)))
        return;
    wire_environment_remove(invitation, environ, copy.memory, copy.size);
    environ = copy.memory;
}

struct pages channel_map_annex(enum wire_annex which)
{
    char address[WIRE_ADDRESS_BYTES] = {0};
    memcpy(address, channel_header()->annexes[which], sizeof address - 1);
    if (!address[0])
        return (struct pages){0};
    mapped_annexes[which].id = shared_memory_id(address);
    mapped_annexes[which].pages = shared_memory_map(address, mapped_annexes[which].spare);
    return mapped_annexes[which].pages;
}

static bool is_our_segment(struct pages mapped, uint64_t token)
{
    const struct wire_header *header = mapped.memory;
    return mapped.size >= wire_segment_bytes(1) && header->magic == WIRE_MAGIC &&
           header->version == WIRE_VERSION && header->size >= sizeof *header &&
           header->token == token && header->state != WIRE_CLOSED;
}

static struct wire_task task_as_seen_by(const struct wire_header *header)
{
    uint32_t recorder_space = header->recorder_pid_space;
    uint32_t space = recorder_space ? kernel_pid_space() : 0;
    if (!space)
        space = own_pid_space;
    else if (space == recorder_space)
        space = 0;
    return (struct wire_task){space, (int32_t)KERNEL(SYS_getpid), (int32_t)KERNEL(SYS_gettid)};
}

static void become(struct wire_task task)
{
    own_pid_space = task.pid_space;
    own_pid = task.pid;
    thread_id = task.tid;
}

static bool join(struct recorder *inviter, uint64_t token)
{
    struct pages mapped = shared_memory_map(inviter->address, (struct pages){0});
    if (!is_our_segment(mapped, token)) {
        pages_free(&mapped);
        return false;
    }
    inviter->segment =
        wire_segment_at(mapped.memory, (mapped.size - WIRE_HEADER_BYTES) / WIRE_BUFFER_BYTES);
    inviter->is_lossless = inviter->segment.header->is_lossless;
    become(task_as_seen_by(inviter->segment.header));
    recorder = inviter;
    return true;
}

/* As LD_PRELOAD has it. */
static const char *own_path(void)
{
    const struct link_map *object = next_own_object();
    return object ? object->l_name : "";
}

/* A service that has its own agent may be run under a recorder that brings another. */
static bool is_for_another_agent(const struct wire_invitation *invitation)
{
    const char *rest = wire_after_prefix(invitation->agent, own_path());
    return !rest || *rest;
}

bool channel_open(bool has_python)
{
    static struct recorder launcher;
    become(channel_ask_task());
    const char *value = wire_environment_find(environ, WIRE_VARIABLE);
    if (!value)
        return false;
    wire_text_add(&(struct wire_text){launcher.invitation_value, INVITATION_BYTES, 0}, value);
    uint64_t token;
    if (!read_invitation(&launcher, &token) || is_for_another_agent(&launcher.invitation))
        return false;
    hide_invitation(&launcher.invitation);
    if (!join(&launcher, token))
        return false;
    const struct wire_header *header = channel_header();
    has_timers = header->period_ns || (has_python && header->python_period_ns);
    return true;
}

bool channel_join(int id, uint64_t token)
{
    struct pages own = {0};
    if (!pages_reserve(&own, sizeof(struct recorder)))
        return false;
    struct recorder *waker = own.memory;
    struct wire_text text = {waker->invitation_value, INVITATION_BYTES, 0};
    wire_text_add_number(&text, token, 10);
    wire_text_add(&text, ":");
    wire_text_add_number(&text, (uint32_t)id, 10);
    wire_text_add(&text, ":");
    wire_text_add(&text, own_path());
    waker->has_woken_us = true;
    has_timers = false;
    /* A worker that has changed to another user shares its master's doorbell, and must gain nothing
     * by ringing it. */
    shared_memory_distrust_others();
    if (read_invitation(waker, &token) && join(waker, token))
        return true;
    pages_free(&own);
    return false;
}

static struct pages pages_of(const struct wire_segment *segment)
{
    return (struct pages){segment->header, wire_segment_bytes(segment->buffer_count)};
}

/* Another thread may be in the middle of a record, so the addresses stay valid. */
void channel_close(void)
{
    const struct recorder *last = atomic_exchange(&recorder, &no_recorder);
    if (last == &no_recorder)
        return;
    shared_memory_blank(pages_of(&last->segment));
    for (size_t i = 0; i < WIRE_ANNEXES; i++) {
        shared_memory_blank(mapped_annexes[i].pages);
        mapped_annexes[i].spare = mapped_annexes[i].last_blank;
        mapped_annexes[i].last_blank = mapped_annexes[i].pages;
        mapped_annexes[i].pages = (struct pages){0};
    }
}

bool channel_has_timers(void)
{
    return has_timers;
}

bool channel_is_beside_perf(void)
{
    return !has_timers || channel_header()->period_ns == 0;
}

bool channel_is_open(void)
{
    return channel_header()->state != WIRE_CLOSED && !channel_is_left;
}

const struct wire_header *channel_header(void)
{
    return recorder->segment.header;
}

/* A zombie is still in /proc, but has no executable. /proc may be another PID namespace's. */
static bool is_zombie(int32_t pid)
{
    char path[40], target[16] = {0};
    struct stat status;
    const char *self = target;
    KERNEL(SYS_readlinkat, AT_FDCWD, "/proc/self", target, sizeof target - 1);
    if (wire_read_number(&self) != (uint64_t)own_pid)
        return false;
    struct wire_text text = {path, sizeof path, 0};
    wire_text_add(&text, "/proc/");
    wire_text_add_number(&text, (uint32_t)pid, 10);
    if (kernel_stat(AT_FDCWD, path, &status) != 0)
        return false;
    wire_text_add(&text, "/exe");
    return KERNEL(SYS_readlinkat, AT_FDCWD, path, target, sizeof target) == -ENOENT;
}

void channel_check_recorder(void)
{
    const struct recorder *current = recorder;
    struct wire_header *header = current->segment.header;
    int64_t now = channel_now();
    if (header->drained_at >= now - CHANNEL_SILENCE_NS)
        return;
    int32_t pid = header->recorder_pid;
    if ((own_pid_space == 0 && (KERNEL(SYS_kill, pid, 0) == -ESRCH || is_zombie(pid))) ||
        (current->has_woken_us && header->drained_at < now - LONGEST_SILENCE_NS))
        header->state = WIRE_CLOSED;
}

const struct wire_invitation *channel_invitation(void)
{
    const struct recorder *current = recorder;
    bool is_in_reach = current != &no_recorder && shared_memory_is_in_reach(current->address) &&
                       KERNEL(SYS_faccessat, AT_FDCWD, current->invitation.agent, R_OK) == 0;
    return is_in_reach ? &current->invitation : NULL;
}

void channel_admit(uid_t user)
{
    const struct recorder *current = recorder;
    shared_memory_admit(user, shared_memory_id(current->address), pages_of(&current->segment).size);
    for (size_t i = 0; i < WIRE_ANNEXES; i++) {
        if (mapped_annexes[i].pages.memory)
            shared_memory_admit(user, mapped_annexes[i].id, mapped_annexes[i].pages.size);
    }
}

struct wire_task channel_task(void)
{
    if (!thread_id)
        thread_id = (int32_t)KERNEL(SYS_gettid);
    return (struct wire_task){own_pid_space, own_pid, thread_id};
}

bool channel_in_stranger(void)
{
    return KERNEL(SYS_getpid) != own_pid;
}

struct wire_task channel_ask_task(void)
{
    return task_as_seen_by(channel_header());
}

void channel_after_fork(void)
{
    become(channel_ask_task());
}

static int64_t rising(int64_t time)
{
    last_time = time > last_time ? time : last_time + 1;
    return last_time;
}

int64_t channel_now(void)
{
    return rising(kernel_clock(CLOCK_MONOTONIC));
}

struct wire_record channel_record_at(enum wire_kind kind, int64_t time)
{
    return (struct wire_record){.kind = kind, .task = channel_task(), .time = rising(time)};
}

struct wire_record channel_record(enum wire_kind kind)
{
    return channel_record_at(kind, kernel_clock(CLOCK_MONOTONIC));
}

bool channel_offer(struct wire_record *fixed, size_t fixed_size, const void *tail, size_t tail_size)
{
    struct wire_task writer = channel_task();
    uint32_t holder = writer.pid_space ? WIRE_UNKNOWN_HOLDER : (uint32_t)writer.tid;
    struct wire_message message = {fixed, fixed_size, tail, tail_size};
    if (wire_write(&recorder->segment, holder, &cursor, &message))
        return true;
    channel_check_recorder();
    return false;
}

/* False if there is no point in it. */
static bool wait_for_room(void)
{
    int64_t silence = kernel_clock(CLOCK_MONOTONIC) - channel_header()->drained_at;
    if (!recorder->is_lossless || !channel_is_open() || silence > LONGEST_WAIT_NS ||
        silence < -CHANNEL_SILENCE_NS)
        return false;
    kernel_nap(NAP_NS);
    return true;
}

bool channel_send(struct wire_record *fixed, size_t fixed_size, const void *tail, size_t tail_size)
{
    while (!channel_offer(fixed, fixed_size, tail, tail_size)) {
        if (fixed_size + tail_size > WIRE_RECORD_LIMIT || !wait_for_room()) {
            channel_count_loss();
            return false;
        }
    }
    return true;
}

bool channel_send_text(struct wire_record *fixed, size_t fixed_size, const char *text)
{
    return channel_send(fixed, fixed_size, text, strlen(text) + 1);
}

void channel_tell(enum wire_kind kind)
{
    struct wire_record record = channel_record(kind);
    channel_send(&record, sizeof record, NULL, 0);
}

void channel_count_loss(void)
{
    recorder->segment.header->lost_events++;
}
