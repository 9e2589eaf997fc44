#include "agent/handover.h"

#include "agent/channel.h"
#include "agent/lifecycle.h"
#include "agent/pages.h"
#include "wire/kernel.h"
#include "wire/text.h"

#include <limits.h>
#include <unistd.h>

/* Kept for the thread's next call: a child of vfork that execs could not free them. */
static __thread struct pages path_memory, environment_memory;

/* The file that execvp will settle on. */
static const char *search_path(const char *name)
{
    const char *folders = wire_environment_find(environ, "PATH");
    if (wire_basename(name) != name || !pages_reserve(&path_memory, PATH_MAX))
        return name;
    for (const char *folder = folders ? folders : "/bin:/usr/bin";;) {
        const char *end = folder;
        while (*end && *end != ':')
            end++;
        struct wire_text path = {path_memory.memory, PATH_MAX, 0};
        wire_text_add_bytes(&path, folder, (size_t)(end - folder));
        wire_text_add(&path, end > folder ? "/" : "");
        wire_text_add(&path, name);
        struct stat status;
        if (wire_text_fits(&path) && kernel_stat(AT_FDCWD, path.bytes, &status) == 0 &&
            S_ISREG(status.st_mode) && KERNEL(SYS_faccessat, AT_FDCWD, path.bytes, X_OK) == 0)
            return path.bytes;
        if (!*end)
            return name;
        folder = end + 1;
    }
}

static const char *descriptor_path(int fd)
{
    if (!pages_reserve(&path_memory, PATH_MAX))
        return "";
    struct wire_text path = {path_memory.memory, PATH_MAX, 0};
    wire_text_add(&path, "/proc/self/fd/");
    wire_text_add_number(&path, (unsigned)fd, 10);
    return path.bytes;
}

static enum wire_obstacle invite(struct handover *handover)
{
    const struct wire_invitation *invitation = channel_invitation();
    const char *present = wire_environment_find(handover->environment, WIRE_VARIABLE);
    if (present)
        return invitation && wire_after_prefix(present, invitation->value) ? WIRE_NO_OBSTACLE
                                                                           : WIRE_OTHER_RECORDER;
    struct pages *memory = &environment_memory;
    if (!invitation ||
        !pages_reserve(memory, wire_environment_add(invitation, handover->environment, NULL, 0)) ||
        wire_environment_add(invitation, handover->environment, memory->memory, memory->size) >
            memory->size)
        return WIRE_OUT_OF_REACH;
    handover->environment = memory->memory;
    return WIRE_NO_OBSTACLE;
}

static void drop_plugins(struct handover *handover)
{
    char *const *environment = handover->environment;
    struct pages *memory = &environment_memory;
    if (wire_environment_find(environment, WIRE_PLUGINS_VARIABLE) &&
        pages_reserve(memory, wire_environment_drop_plugins(environment, NULL, 0)) &&
        wire_environment_drop_plugins(environment, memory->memory, memory->size) <= memory->size)
        handover->environment = memory->memory;
}

struct handover handover_prepare(struct program_name name, char *const *environment)
{
    struct handover handover = {.environment = environment, .path = name.path};
    struct probe probe = {0};
    lifecycle_poll();
    if (!channel_is_open() || !probe_readable(&probe, (uint64_t)name.path, 1))
        return handover;
    /* This is ldd: nothing will run, and the agent is not among the program's libraries. */
    if (wire_environment_find(environment, "LD_TRACE_LOADED_OBJECTS"))
        return handover;
    if (name.searched)
        handover.path = search_path(name.path);
    else if (!name.path[0] && name.directory != AT_FDCWD)
        handover.path = descriptor_path(name.directory);
    handover.is_recorded = true;
    handover.time = channel_now();
    handover.obstacle = wire_inspect_program(name.directory, handover.path);
    if (handover.obstacle == WIRE_NO_OBSTACLE)
        handover.obstacle = invite(&handover);
    if (wire_keeps_plugins_out(handover.obstacle))
        drop_plugins(&handover);
    return handover;
}

static struct wire_exec describe(const struct handover *handover, enum wire_kind kind,
                                 struct wire_task task)
{
    struct wire_record record = {.kind = kind, .task = task, .time = handover->time};
    return (struct wire_exec){record, channel_task(), handover->obstacle};
}

/* Shells try each folder of PATH in turn, which is not worth a record. */
static bool is_worth_telling(const struct handover *handover)
{
    return handover->is_recorded && handover->obstacle != WIRE_NOT_A_PROGRAM;
}

static struct wire_task own_task(void)
{
    return channel_in_stranger() ? channel_ask_task() : channel_task();
}

void handover_announce_exec(const struct handover *handover)
{
    if (!is_worth_telling(handover))
        return;
    struct wire_exec exec = describe(handover, WIRE_EXEC, own_task());
    channel_send_text(&exec.record, sizeof exec, handover->path);
}

void handover_announce_failure(const struct handover *handover)
{
    if (!is_worth_telling(handover))
        return;
    struct wire_record record = channel_record(WIRE_EXEC_FAILED);
    record.task = own_task();
    channel_send(&record, sizeof record, NULL, 0);
}

void handover_announce_spawn(const struct handover *handover, pid_t child)
{
    if (!handover->is_recorded)
        return;
    struct wire_task task = {channel_task().pid_space, child, child};
    struct wire_exec exec = describe(handover, WIRE_SPAWN, task);
    channel_send_text(&exec.record, sizeof exec, handover->path);
}

void handover_free(void)
{
    pages_free(&path_memory);
    pages_free(&environment_memory);
}
