#include "record/link/link.h"

#include "base/exhaustion.h"
#include "base/file.h"
#include "record/link/inbox.h"
#include "record/link/shared_memory.h"
#include "wire/environment.h"
#include "wire/kernel.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#define USUAL_AGENT "libtare-agent.so"
/* More than the agent's clock can be ahead of the recorder's. */
#define CLOCK_SLACK (100 * MILLISECOND)

enum {
    FEWEST_BUFFERS = 256,
    BUFFERS_PER_CPU = 16,
};

struct link {
    struct shared_memory shared;
    struct inbox inbox;
    struct replay replay;
    char *program, *agent, *invitation, *annexes[WIRE_ANNEXES];
    int agent_fd; /* -1 unless the agent goes by this descriptor's path */
    void *environment;
    bool expects_agent, has_settled;
    uint64_t counted_losses;
};

void link_set_active(struct link *link, bool on)
{
    bool writes = on && wire_mode_buffers(link->replay.options.mode);
    link->shared.segment.header->state = writes ? WIRE_SAMPLING : WIRE_PAUSED;
}

bool link_can_pause(const struct link *link)
{
    return !link->replay.options.has_heap && !link->replay.options.has_devices;
}

struct wire_header *link_header(const struct link *link)
{
    return link->shared.segment.header;
}

const struct replay *link_replay(const struct link *link)
{
    return &link->replay;
}

static int64_t soon(void)
{
    return clock_now() + CLOCK_SLACK;
}

void link_collect(struct link *link)
{
    link->shared.segment.header->drained_at = clock_now();
    inbox_collect(&link->inbox, soon);
    /* Those of no time, which other parts' events may refer to. */
    link_deliver(link, 1);
    inbox_free_abandoned(&link->inbox, process_is_gone);
}

void link_deliver(struct link *link, int64_t until)
{
    inbox_deliver(&link->inbox, until, replay_record, &link->replay);
}

static void count_losses(struct link *link)
{
    struct catalog *catalog = link->replay.catalog;
    uint64_t lost = link->shared.segment.header->lost_events;
    if (lost - link->counted_losses <= UINT32_MAX)
        catalog_count(catalog, STAT_LOST_EVENTS, (int64_t)(lost - link->counted_losses));
    else
        link->inbox.skipped++;
    if (lost != link->counted_losses && link->replay.options.listener.hear)
        catalog_passing_note(
            catalog, "calls-lost",
            "The agent's buffers were full, so some calls lack their span, stack or path; "
            "their totals are whole. --lossless or a higher --call-threshold helps.");
    link->counted_losses = lost;
    catalog_count(catalog, STAT_SKIPPED_RECORDS, link->inbox.skipped);
    link->inbox.skipped = 0;
}

/* No agent will tell of the command, which is as yet the only process. */
static void add_command(struct link *link)
{
    struct roster *roster = &link->replay.roster;
    AUTO_VECTOR process_list processes = census_list_processes(tracker_census(roster->tracker));
    if (processes.count > 0)
        roster_add_without_agent(roster, processes.items[0], path_basename(link->program));
}

void link_settle(struct link *link, int64_t horizon)
{
    if (!link->has_settled && !link->expects_agent && link->replay.roster.leads_tracker)
        add_command(link);
    link->has_settled = true;
    roster_settle(&link->replay.roster, horizon);
    roster_poll(&link->replay.roster, process_is_gone);
    count_losses(link);
}

void link_finish(struct link *link)
{
    link->shared.segment.header->state = WIRE_CLOSED;
    roster_settle(&link->replay.roster, INT64_MAX);
    replay_note_rate(&link->replay);
    if (link->expects_agent && !link->replay.heard_agent)
        gaps_note(&link->replay.roster.gaps, (enum gap)WIRE_NO_OBSTACLE, link->program);
}

/* Agents would wait for a recorder whose pid lives on: see stand_in.h. There is one at a time. */
static struct wire_header *_Atomic open_header;

static void close_for_agents(void)
{
    struct wire_header *header = open_header;
    if (header)
        header->state = WIRE_CLOSED;
}

void link_free(struct link *link)
{
    if (!link)
        return;
    if (open_header == link->shared.segment.header)
        open_header = NULL;
    if (link->shared.segment.header)
        link->shared.segment.header->state = WIRE_CLOSED;
    replay_free(&link->replay);
    inbox_free(&link->inbox);
    shared_memory_free(&link->shared);
    cleanup_descriptor(&link->agent_fd);
    free(link->program);
    free(link->agent);
    free(link->invitation);
    for (size_t i = 0; i < WIRE_ANNEXES; i++)
        free(link->annexes[i]);
    free(link->environment);
    free(link);
}

struct error *link_agent_path(const char *name, char **path)
{
    AUTO_FREE char *binary = NULL;
    TRY(file_own_binary(&binary));
    AUTO_FREE char *expected = path_in_own_folder(binary, name ? name : USUAL_AGENT);
    *path = realpath(expected, NULL);
    return *path ? NULL : error_errno(errno, "cannot find tare's agent at %s", expected);
}

struct error *link_make_preloadable(char **path, int *fd)
{
    if (!*path || !strpbrk(*path, " :$"))
        return NULL;
    *fd = file_open_regular(*path);
    if (*fd < 0)
        return error_errno(errno, "cannot read tare's agent %s", *path);
    free(*path);
    *path = descriptor_address(*fd);
    return NULL;
}

static struct error *find_agent(struct link *link, const char *name)
{
    TRY(link_agent_path(name, &link->agent));
    return link_make_preloadable(&link->agent, &link->agent_fd);
}

static struct error *open_segment(struct link *link, const struct link_options *options)
{
    const struct replay_options *replay = &link->replay.options;
    uint32_t buffer_count = (uint32_t)GREATEST(BUFFERS_PER_CPU * replay->cpu_count, FEWEST_BUFFERS);
    TRY(shared_memory_create(&link->shared, buffer_count));
    inbox_init(&link->inbox, link->shared.segment);
    uint64_t token;
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) != sizeof token)
        token = (uint64_t)replay->start;
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    struct wire_header *header = link->shared.segment.header;
    header->magic = WIRE_MAGIC;
    header->version = WIRE_VERSION;
    header->size = sizeof *header;
    header->token = token;
    header->recorder_pid = getpid();
    header->recorder_pid_space = kernel_pid_space();
    header->is_lossless = options->is_lossless;
    header->mode = replay->mode;
    header->period_ns = replay->period_ns;
    header->python = tracker_census(link->replay.roster.tracker)->python.wish;
    header->python_period_ns = replay->python_period_ns;
    header->tick_ns = timespec_ns(tick);
    header->drained_at = replay->start;
    const char *annexes[WIRE_ANNEXES] = {options->annex, options->heap_annex,
                                         options->device_annex};
    for (size_t i = 0; i < WIRE_ANNEXES; i++) {
        link->annexes[i] = mem_strdup(annexes[i] ? annexes[i] : "");
        snprintf(header->annexes[i], WIRE_ADDRESS_BYTES, "%s", link->annexes[i]);
    }
    link->invitation = mem_printf("%" PRIu64 ":%s:%s", token, link->shared.address, link->agent);
    return NULL;
}

struct error *link_open(const struct link_options *options, struct tracker *tracker,
                        struct link **result)
{
    struct link *link = NEW(struct link);
    link->agent_fd = link->shared.fd = -1;
    link->program = mem_strdup(options->program);
    struct replay_options replay = options->replay;
    replay.start = clock_now();
    replay.cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
    replay_init(&link->replay, &replay, tracker);
    struct error *error = find_agent(link, options->agent);
    if (!error)
        error = open_segment(link, options);
    if (error) {
        link_free(link);
        return error;
    }
    open_header = link->shared.segment.header;
    exhaustion_add_step(close_for_agents);
    *result = link;
    return NULL;
}

/* -1 unless it is that of a System V segment. */
static int id_at(const char *address)
{
    return address[0] && address[0] != '/' ? (int)strtol(address, NULL, 10) : -1;
}

enum doorbell_outcome link_wake(struct link *link, pid_t pid, int32_t inner_pid)
{
    int bell = doorbell_find(pid);
    if (bell < 0)
        return DOORBELL_NO_AGENT;
    struct wire_summons summons = {inner_pid, id_at(link->shared.address),
                                   link->shared.segment.header->token};
    int64_t user = 0;
    procfs_status_number(pid, "Uid", 10, &user);
    bool may_join = doorbell_is_near(pid) && doorbell_admit((uid_t)user, summons.segment_id);
    for (size_t i = 0; i < WIRE_ANNEXES && may_join; i++)
        may_join = !link->annexes[i][0] || doorbell_admit((uid_t)user, id_at(link->annexes[i]));
    return may_join && doorbell_ring(bell, summons) ? DOORBELL_RUNG : DOORBELL_OUT_OF_REACH;
}

static void *copy_environment(char *const *environment)
{
    size_t count = 0;
    while (environment[count])
        count++;
    return memcpy(mem_alloc(count + 1, sizeof(char *)), environment, count * sizeof(char *));
}

static void *copy_without_plugins(char *const *environment)
{
    size_t size = wire_environment_drop_plugins(environment, NULL, 0);
    void *copy = mem_alloc(size, 1);
    wire_environment_drop_plugins(environment, copy, size);
    return copy;
}

char **link_environment(struct link *link, char *const *environment)
{
    enum wire_obstacle obstacle = wire_inspect_program(AT_FDCWD, link->program);
    if (wire_environment_find(environment, WIRE_VARIABLE))
        obstacle = WIRE_OTHER_RECORDER;
    link->expects_agent = obstacle == WIRE_NO_OBSTACLE;
    free(link->environment);
    if (link->expects_agent) {
        struct wire_invitation invitation = {link->invitation, link->agent};
        size_t size = wire_environment_add(&invitation, environment, NULL, 0);
        link->environment = mem_alloc(size, 1);
        wire_environment_add(&invitation, environment, link->environment, size);
    } else {
        gaps_note(&link->replay.roster.gaps, (enum gap)obstacle, link->program);
        link->environment = wire_keeps_plugins_out(obstacle) ? copy_without_plugins(environment)
                                                             : copy_environment(environment);
    }
    return link->environment;
}
