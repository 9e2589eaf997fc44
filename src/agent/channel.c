#include "agent/channel.h"

#include "agent/next.h"
#include "agent/pages.h"
#include "wire/kernel.h"
#include "wire/text.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

/* A dead recorder cannot be told from a slow one without /proc, or in another namespace. */
#define LONGEST_WAIT_NS (3 * CHANNEL_SILENCE_NS)
/* After this, a service that was woken takes it for dead all the same. */
#define LONGEST_SILENCE_NS (30 * CHANNEL_SILENCE_NS)

enum {
    INVITATION_BYTES = 4096 + 128,
    NAP_NS = 500000,
};

bool channel_is_left;

static struct wire_header no_recorder = {.state = WIRE_CLOSED};
static struct wire_segment segment = {.header = &no_recorder};
/* Copies, because some programs write their title over the environment. */
static char invitation_value[INVITATION_BYTES], address[WIRE_ADDRESS_BYTES];
static struct wire_invitation invitation;
static int shared_memory_id = -1;
static struct wire_task process;
static bool has_timers, is_lossless, was_woken;
static struct {
    int id;
    struct pages pages;
    /* The blanks of the last recording, in which a thread may still be, and of the one before. */
    struct pages last_blank, spare;
} mapped_annexes[WIRE_ANNEXES];

static __thread int32_t thread_id;
static __thread uint32_t cursor;
static __thread int64_t last_time;

static uint64_t read_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}

static bool read_invitation(const char *value, uint64_t *token)
{
    struct wire_text copy = {invitation_value, sizeof invitation_value, 0};
    wire_text_add(&copy, value);
    const char *at = invitation_value;
    *token = read_number(&at);
    if (*at++ != ':')
        return false;
    for (size_t i = 0; *at && *at != ':' && i < sizeof address - 1; i++)
        address[i] = *at++;
    invitation = (struct wire_invitation){.value = invitation_value, .agent = at + 1};
    return *at == ':';
}

/* The kernel's copy on the stack stays as it is: some runtimes step over it to the auxiliary
 * vector. */
static void hide_invitation(void)
{
    struct pages copy = {0};
    if (!pages_reserve(&copy, wire_environment_remove(&invitation, environ, NULL, 0)))
        return;
    wire_environment_remove(&invitation, environ, copy.memory, copy.size);
    environ = copy.memory;
}

/* A worker that has changed to another user shares its master's doorbell, and must gain nothing by
 * ringing it. */
static bool may_trust(const struct shmid_ds *status)
{
    return !was_woken || status->shm_perm.cuid == 0 || status->shm_perm.cuid == KERNEL(SYS_geteuid);
}

/* It takes the place of `spare`, if that has its size. */
static struct pages map_shared_memory(int id, struct pages spare)
{
    struct shmid_ds status = {0};
    long memory = KERNEL(SYS_shmctl, id, IPC_STAT, &status);
    if (memory == 0 && !may_trust(&status))
        memory = -EACCES;
    void *place = status.shm_segsz == spare.size ? spare.memory : NULL;
    if (memory == 0)
        memory = KERNEL(SYS_shmat, id, place, place ? SHM_REMAP : 0);
    return memory < 0 ? (struct pages){0} : (struct pages){(void *)memory, status.shm_segsz};
}

static struct pages map_file(const char *path)
{
    struct stat status;
    if (was_woken || kernel_stat(AT_FDCWD, path, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct pages){0};
    long fd = KERNEL(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return (struct pages){0};
    long memory = KERNEL(SYS_mmap, NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    KERNEL(SYS_close, fd);
    return memory < 0 ? (struct pages){0} : (struct pages){(void *)memory, (size_t)status.st_size};
}

/* -1 for the address of a file. */
static int id_in(const char *text)
{
    return text[0] == '/' ? -1 : (int)read_number(&text);
}

static struct pages map_address(const char *text, struct pages spare)
{
    return id_in(text) < 0 ? map_file(text) : map_shared_memory(id_in(text), spare);
}

struct pages channel_map_annex(enum wire_annex which)
{
    char annex[WIRE_ADDRESS_BYTES] = {0};
    memcpy(annex, segment.header->annexes[which], sizeof annex - 1);
    if (!annex[0])
        return (struct pages){0};
    struct pages mapped = map_address(annex, mapped_annexes[which].spare);
    KERNEL(SYS_madvise, mapped.memory, mapped.size, MADV_DONTDUMP);
    mapped_annexes[which].id = id_in(annex);
    mapped_annexes[which].pages = mapped;
    return mapped;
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
        space = process.pid_space;
    else if (space == recorder_space)
        space = 0;
    return (struct wire_task){space, (int32_t)KERNEL(SYS_getpid), (int32_t)KERNEL(SYS_gettid)};
}

static bool join(uint64_t token)
{
    shared_memory_id = id_in(address);
    struct pages mapped = map_address(address, (struct pages){0});
    if (!is_our_segment(mapped, token)) {
        pages_free(&mapped);
        return false;
    }
    /* It tells of other processes too. */
    KERNEL(SYS_madvise, mapped.memory, mapped.size, MADV_DONTDUMP);
    struct wire_segment joined =
        wire_segment_at(mapped.memory, (mapped.size - WIRE_HEADER_BYTES) / WIRE_BUFFER_BYTES);
    /* In this order, as other threads may be running. */
    process = task_as_seen_by(joined.header);
    segment.buffers = joined.buffers;
    atomic_thread_fence(memory_order_release);
    segment.buffer_count = joined.buffer_count;
    atomic_thread_fence(memory_order_release);
    segment.header = joined.header;
    is_lossless = segment.header->is_lossless;
    return true;
}

/* As LD_PRELOAD has it. */
static const char *own_path(void)
{
    const struct link_map *object = next_own_object();
    return object ? object->l_name : "";
}

/* A service that has its own agent may be run under a recorder that brings another. */
static bool is_for_another_agent(void)
{
    const char *rest = wire_after_prefix(invitation.agent, own_path());
    return !rest || *rest;
}

bool channel_open(bool has_python)
{
    process = channel_ask_task();
    const char *value = wire_environment_find(environ, WIRE_VARIABLE);
    uint64_t token;
    if (!value || !read_invitation(value, &token) || is_for_another_agent())
        return false;
    hide_invitation();
    if (!join(token))
        return false;
    has_timers = segment.header->period_ns || (has_python && segment.header->python_period_ns);
    return true;
}

bool channel_join(int id, uint64_t token)
{
    was_woken = true;
    has_timers = false;
    struct wire_text text = {address, sizeof address, 0};
    wire_text_add_number(&text, (uint32_t)id, 10);
    text = (struct wire_text){invitation_value, sizeof invitation_value, 0};
    wire_text_add_number(&text, token, 10);
    wire_text_add(&text, ":");
    wire_text_add(&text, address);
    wire_text_add(&text, ":");
    wire_text_add(&text, own_path());
    invitation = (struct wire_invitation){.value = invitation_value, .agent = own_path()};
    return join(token);
}

/* Another thread may be in the middle of a record, so the addresses stay valid. */
static void replace_with_blank(void *memory, size_t size)
{
    if (memory)
        KERNEL(SYS_mmap, memory, size, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void channel_close(void)
{
    struct wire_header *header = segment.header;
    if (header == &no_recorder)
        return;
    size_t size = wire_segment_bytes(segment.buffer_count);
    segment.header = &no_recorder;
    segment.buffer_count = 0;
    replace_with_blank(header, size);
    for (size_t i = 0; i < WIRE_ANNEXES; i++) {
        replace_with_blank(mapped_annexes[i].pages.memory, mapped_annexes[i].pages.size);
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
    return !has_timers || segment.header->period_ns == 0;
}

bool channel_is_open(void)
{
    return segment.header->state != WIRE_CLOSED && !channel_is_left;
}

const struct wire_header *channel_header(void)
{
    return segment.header;
}

/* A zombie is still in /proc, but has no executable. /proc may be another PID namespace's. */
static bool is_zombie(int32_t pid)
{
    char path[40], target[16] = {0};
    struct stat status;
    const char *own_pid = target;
    KERNEL(SYS_readlinkat, AT_FDCWD, "/proc/self", target, sizeof target - 1);
    if (read_number(&own_pid) != (uint64_t)process.pid)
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
    struct wire_header *header = segment.header;
    int64_t now = channel_now();
    if (header->drained_at >= now - CHANNEL_SILENCE_NS)
        return;
    int32_t pid = header->recorder_pid;
    if ((process.pid_space == 0 && (KERNEL(SYS_kill, pid, 0) == -ESRCH || is_zombie(pid))) ||
        (was_woken && header->drained_at < now - LONGEST_SILENCE_NS))
        header->state = WIRE_CLOSED;
}

const struct wire_invitation *channel_invitation(void)
{
    return &invitation;
}

bool channel_is_in_reach(void)
{
    struct shmid_ds status;
    long segment_error = shared_memory_id >= 0
                             ? KERNEL(SYS_shmctl, shared_memory_id, IPC_STAT, &status)
                             : KERNEL(SYS_faccessat, AT_FDCWD, address, R_OK | W_OK);
    return segment_error == 0 && KERNEL(SYS_faccessat, AT_FDCWD, invitation.agent, R_OK) == 0;
}

/* That user's process has the segment mapped already, and its creator keeps access. */
void channel_admit_to(uid_t user, int id, size_t size)
{
    struct shmid_ds status = {0};
    if (KERNEL(SYS_shmctl, id, IPC_STAT, &status) != 0 || user == status.shm_perm.cuid ||
        status.shm_segsz != size)
        return;
    status.shm_perm.uid = user;
    KERNEL(SYS_shmctl, id, IPC_SET, &status);
}

void channel_admit(uid_t user)
{
    channel_admit_to(user, shared_memory_id, wire_segment_bytes(segment.buffer_count));
    for (size_t i = 0; i < WIRE_ANNEXES; i++) {
        if (mapped_annexes[i].pages.memory)
            channel_admit_to(user, mapped_annexes[i].id, mapped_annexes[i].pages.size);
    }
}

struct wire_task channel_task(void)
{
    if (!thread_id)
        thread_id = (int32_t)KERNEL(SYS_gettid);
    return (struct wire_task){process.pid_space, process.pid, thread_id};
}

bool channel_in_stranger(void)
{
    return KERNEL(SYS_getpid) != process.pid;
}

struct wire_task channel_ask_task(void)
{
    return task_as_seen_by(segment.header);
}

void channel_after_fork(void)
{
    process = channel_ask_task();
    thread_id = process.tid;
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
    if (wire_write(&segment, holder, &cursor, &message))
        return true;
    channel_check_recorder();
    return false;
}

/* False if there is no point in it. */
static bool wait_for_room(void)
{
    int64_t silence = kernel_clock(CLOCK_MONOTONIC) - segment.header->drained_at;
    if (!is_lossless || !channel_is_open() || silence > LONGEST_WAIT_NS ||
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
    segment.header->lost_events++;
}
