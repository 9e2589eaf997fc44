#include "agent/calls/targets.h"

#include "agent/calls/ledger.h"
#include "agent/calls/socket_names.h"
#include "agent/clock.h"
#include "agent/hash.h"

enum {
    /* They are made on the stack, which may be small. */
    NAME_BYTES = 512,
    REMEMBERED = 1024,
    /* In place of a target: a socket that came from accept, and has no name yet. */
    ACCEPTED = WIRE_TARGET_TYPES,
};

#define CUT_MARK "..."

static _Atomic uint64_t announced[REMEMBERED];

static uint64_t make_id(uint64_t hash, enum wire_target_type type)
{
    return hash_scramble(hash) * WIRE_TARGET_TYPES + type;
}

static _Atomic uint64_t *memory_of(uint64_t target)
{
    return &announced[target / WIRE_TARGET_TYPES % REMEMBERED];
}

bool target_is_new(uint64_t target)
{
    return *memory_of(target) != target;
}

static void announce(uint64_t target, uint64_t address, const char *name)
{
    if (!call_options.keeps_targets || !target_is_new(target))
        return;
    struct wire_target news = {channel_record_at(WIRE_TARGET, clock_now()), target, address};
    if (channel_send_text(&news.record, sizeof news, name))
        *memory_of(target) = target;
}

static uint64_t target_of_name(const char *name, enum wire_target_type type)
{
    uint64_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3) + 1;
    uint64_t target = make_id(hash, type);
    announce(target, 0, name);
    return target;
}

static void mark_as_cut(char name[NAME_BYTES])
{
    __builtin_memcpy(name + NAME_BYTES - sizeof CUT_MARK, CUT_MARK, sizeof CUT_MARK);
}

uint64_t target_of_object(uint64_t address)
{
    return make_id(address ^ process_state->salt, WIRE_TARGET_OBJECT);
}

void target_announce_object(uint64_t target, uint64_t address)
{
    announce(target, address, "");
}

uint64_t target_of_path(const char *path)
{
    char name[NAME_BYTES];
    name[NAME_BYTES - 1] = '\0';
    if (probe_string(&(struct probe){0}, name, (uint64_t)path, sizeof name))
        return name[0] ? target_of_name(name, WIRE_TARGET_FILE) : 0;
    if (!name[NAME_BYTES - 1])
        return 0;
    mark_as_cut(name);
    return target_of_name(name, WIRE_TARGET_FILE);
}

/* A child of vfork shares this memory, but has descriptors of its own. */
static void remember(int fd, uint64_t target)
{
    if ((unsigned)fd >= NAMED_DESCRIPTORS || channel_in_stranger())
        return;
    int highest = process_state->highest_named;
    while (highest < fd &&
           !atomic_compare_exchange_weak(&process_state->highest_named, &highest, fd))
        continue;
    process_state->descriptor_targets[fd] = target;
}

static bool name_file(int fd, struct wire_text *name)
{
    char link[48];
    struct wire_text path = {link, sizeof link, 0};
    wire_text_add(&path, "/proc/thread-self/fd/");
    wire_text_add_number(&path, (unsigned)fd, 10);
    long length = KERNEL(SYS_readlinkat, AT_FDCWD, link, name->bytes, NAME_BYTES);
    if (length == NAME_BYTES) {
        mark_as_cut(name->bytes);
    } else if (length > 0) {
        name->bytes[length] = '\0';
    } else if (KERNEL(SYS_fcntl, fd, F_GETFD) >= 0) {
        wire_text_add(name, "descriptor ");
        wire_text_add_number(name, (unsigned)fd, 10);
    } else {
        return false;
    }
    return true;
}

static __attribute__((noinline)) uint64_t ask_kernel(int fd, bool was_accepted)
{
    int64_t began = clock_now();
    char bytes[NAME_BYTES];
    struct wire_text name = {bytes, sizeof bytes, 0};
    uint64_t target = 0;
    if (socket_name(fd, was_accepted, &name))
        target = target_of_name(bytes, WIRE_TARGET_SOCKET);
    else if (name_file(fd, &name))
        target = target_of_name(bytes, WIRE_TARGET_FILE);
    remember(fd, target);
    ledger_add_cost(began);
    return target;
}

uint64_t target_if_known(int fd)
{
    uint64_t target = (unsigned)fd < NAMED_DESCRIPTORS ? process_state->descriptor_targets[fd] : 0;
    return target == ACCEPTED ? 0 : target;
}

uint64_t target_of_descriptor(int fd)
{
    if ((unsigned)fd >= NAMED_DESCRIPTORS)
        return 0;
    uint64_t target = process_state->descriptor_targets[fd];
    return target && target != ACCEPTED ? target : ask_kernel(fd, target == ACCEPTED);
}

void target_name_peer(int fd, const void *address, size_t size)
{
    char bytes[NAME_BYTES];
    struct wire_text name = {bytes, sizeof bytes, 0};
    if (socket_name_peer(fd, address, size, &name))
        remember(fd, target_of_name(bytes, WIRE_TARGET_SOCKET));
}

static bool has_dots(const char *path)
{
    for (const char *at = path; *at; at++) {
        if (at[0] == '.' && (at[1] == '/' || !at[1]))
            return true;
    }
    return false;
}

/* Ten times as quick as asking /proc. 0 if it will not do. */
static __attribute__((noinline)) uint64_t target_in_working_folder(const char *path)
{
    int64_t began = clock_now();
    char bytes[NAME_BYTES];
    long size = has_dots(path) ? 0 : KERNEL(SYS_getcwd, bytes, sizeof bytes);
    if (size <= 0)
        return 0;
    struct wire_text name = {bytes, sizeof bytes, (size_t)size - 1};
    wire_text_add(&name, name.length > 1 ? "/" : "");
    wire_text_add(&name, path);
    uint64_t target = wire_text_fits(&name) ? target_of_name(bytes, WIRE_TARGET_FILE) : 0;
    ledger_add_cost(began);
    return target;
}

uint64_t target_opened(int fd, int folder, const char *path)
{
    target_forget((unsigned)fd, (unsigned)fd);
    if (!call_options.keeps_targets)
        return 0;
    uint64_t target = 0;
    if (path && path[0] == '/' && __builtin_strlen(path) < NAME_BYTES)
        target = target_of_name(path, WIRE_TARGET_FILE);
    else if (path && path[0] != '/' && folder == AT_FDCWD)
        target = target_in_working_folder(path);
    if (!target)
        return target_of_descriptor(fd);
    remember(fd, target);
    return target;
}

void target_accepted(int fd)
{
    remember(fd, ACCEPTED);
}

void target_forget(unsigned first_fd, unsigned last_fd)
{
    if (!process_state)
        return;
    unsigned highest = (unsigned)process_state->highest_named;
    for (unsigned fd = first_fd; fd <= last_fd && fd <= highest; fd++)
        atomic_store_explicit(&process_state->descriptor_targets[fd], 0, memory_order_relaxed);
}
