#include "record/perf/perf_sampler.h"

#include "record/perf/attach.h"
#include "record/perf/cost.h"
#include "record/perf/drain.h"
#include "record/perf/rest.h"
#include "record/perf/roles.h"
#include "record/perf/wide.h"
#include "store/overhead.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { LARGEST_RING = 4 << 20, ALL_RINGS = 128 << 20 };

/* A ring should outlast the recorder being kept from its CPU for this long. */
#define COMFORTABLE_BACKLOG (50 * MILLISECOND)

/* Files are opened, and deep stacks noticed, only when their records are drained. So the wait is a
 * small part of the time recorded so far, within these bounds. Waking by the clock also spares
 * the program the interrupt by which a ring that is half full would wake tare. */
#define SHORTEST_PATIENCE (2 * MILLISECOND)
#define LONGEST_PATIENCE (25 * MILLISECOND)
#define PATIENCE_WHILE_CATCHING (4 * MILLISECOND)
enum { PATIENCE_DIVISOR = 25 };

struct perf_sampler {
    struct sampler base;
    struct tracker *tracker;
    struct perf_abilities abilities;
    ring_list rings;
    struct event_set events;
    struct drain drain;
    struct perf_prices prices;
    int64_t untold_losses; /* counted by the kernel, less those that its records have told of */
    int64_t catching_ns_charged;
    int epoll_fd;
    int64_t period_ns, started;
    bool is_sampling;
    struct rest rest;
    enum copy_tier tier; /* of the clock event that runs */
};

static struct perf_sampler *perf_sampler_of(struct sampler *sampler)
{
    return (struct perf_sampler *)sampler;
}

static void set_sampling(struct sampler *base, bool on)
{
    struct perf_sampler *sampler = perf_sampler_of(base);
    if (sampler->is_sampling == on)
        return;
    sampler->is_sampling = on;
    sampler->started = sampler->rest.updated_at = clock_now();
    sampler->rest.total_ns = 0;
    base->patience_ns = SHORTEST_PATIENCE;
    event_set_enable(&sampler->events, sampler->tier, on && !sampler->rest.is_on);
    for (uint32_t role = FIRST_EXTRA_ROLE; role < sampler->events.roles.count; role++)
        event_set_enable(&sampler->events, role, on);
}

static void set_paused(struct sampler *base, bool is_paused)
{
    set_sampling(base, !is_paused);
}

/* A thread that is being forked at this moment copies the old setting after the kernel has gone
 * through its siblings, and a second pass finds it. */
static void switch_tier(struct perf_sampler *sampler, enum copy_tier tier)
{
    for (int pass = 0; pass < 2 && sampler->is_sampling; pass++) {
        event_set_enable(&sampler->events, sampler->tier, false);
        event_set_enable(&sampler->events, tier, !sampler->rest.is_on);
    }
    sampler->tier = tier;
}

static void follow_copy_policy(struct perf_sampler *sampler)
{
    struct drain *drain = &sampler->drain;
    enum copy_tier tier = drain->copy_policy.tier;
    /* A refusal may be of one process among many. */
    bool is_futile = drain->deep.was_refused && drain->deep.map.ranges.count == 0;
    python_targets_update(&drain->deep.pythons, tracker_census(sampler->tracker));
    if (drain->deep.pythons.list.count > 0)
        tier = TIER_PROMPT;
    else if (tier == TIER_PROMPT && is_futile)
        tier = TIER_FULL;
    if (!sampler->events.roles.items[tier].is_used)
        tier = TIER_FULL;
    if (tier == sampler->tier)
        return;
    deep_stop_catching(&drain->deep);
    if (tier == TIER_PROMPT)
        drain->deep.catchers =
            catchers_start(&sampler->rings, &drain->deep.map, &drain->deep.pythons);
    switch_tier(sampler, tier);
}

static void follow_rest(struct perf_sampler *sampler, int64_t now)
{
    struct census *census = tracker_census(sampler->tracker);
    /* The time that other events ran is judged by the clock's. */
    bool may_rest =
        wire_mode_keeps(sampler->events.mode) && sampler->events.roles.count == FIRST_EXTRA_ROLE;
    if (!sampler->is_sampling || !may_rest || census->meets_strangers)
        return;
    rest_update(&sampler->rest, census, now);
    if (census->python.clock_rests != sampler->rest.is_on)
        switch_tier(sampler, sampler->tier);
    census->python.clock_rests = sampler->rest.is_on;
    sampler->drain.tally.resting_share =
        (double)sampler->rest.total_ns / (double)GREATEST(now - sampler->started, 1);
}

static int64_t patience(const struct perf_sampler *sampler, int64_t now)
{
    int64_t longest = sampler->rest.is_on ? PATIENCE_AT_REST : LONGEST_PATIENCE;
    /* The catchers get the wake-ups, so the clock alone has to keep the rings from filling. */
    if (sampler->drain.deep.catchers) {
        int64_t backlog = (int64_t)sampler->rings.items[0].size / LARGEST_COPY * sampler->period_ns;
        longest = backlog / 4 < PATIENCE_WHILE_CATCHING ? backlog / 4 : PATIENCE_WHILE_CATCHING;
    }
    int64_t wait = (now - sampler->started) / PATIENCE_DIVISOR;
    if (wait < SHORTEST_PATIENCE)
        wait = SHORTEST_PATIENCE;
    return LEAST(wait, longest);
}

static void drain(struct sampler *base, int64_t horizon)
{
    struct perf_sampler *sampler = perf_sampler_of(base);
    drain_run(&sampler->drain, horizon);
    follow_copy_policy(sampler);
    follow_rest(sampler, horizon);
    base->patience_ns = patience(sampler, horizon);
    base->wake_fd = sampler->drain.deep.catchers ? -1 : sampler->epoll_fd;
}

static void conclude(struct perf_sampler *sampler, bool is_last)
{
    struct catalog *catalog = tracker_catalog(sampler->tracker);
    int64_t lost = roles_total(&sampler->events, &sampler->abilities, catalog);
    /* A loss is reported by the next record that fits, and after the last there is none. */
    sampler->untold_losses += lost - catalog_stat(catalog, STAT_LOST_EVENTS);
    if (is_last && sampler->untold_losses > 0)
        catalog_count(catalog, STAT_LOST_EVENTS, sampler->untold_losses);
    uint64_t ring_size = sampler->rings.items[0].size;
    catalog_number(catalog, "ring_bytes", (int64_t)ring_size);
    if (ring_size < perf_wanted_ring_size())
        catalog_number(catalog, "wanted_ring_bytes", (int64_t)perf_wanted_ring_size());
    if (catalog_stat(catalog, STAT_LOST_EVENTS) > 0 && ring_size < perf_wanted_ring_size())
        catalog_passing_note(catalog, "rings",
                             "The limit on locked memory left each CPU a ring of only %" PRIu64
                             " KiB; raise ulimit -l.",
                             ring_size >> 10);

    if (sampler->drain.deep.was_refused)
        catalog_note(catalog, "deep",
                     "Some deep stacks were cut because tare may not read the program's memory. "
                     "With -p that needs kernel.yama.ptrace_scope=0.");

    int64_t catching_ns = sampler->drain.deep.catching_ns;
    overhead_charge(catalog, OVERHEAD_SAMPLES, catching_ns - sampler->catching_ns_charged);
    sampler->catching_ns_charged = catching_ns;
}

static void before_turn(struct sampler *base)
{
    struct perf_sampler *sampler = perf_sampler_of(base);
    conclude(sampler, false);
    perf_count_cost(tracker_catalog(sampler->tracker), &sampler->drain.tally, &sampler->events,
                    &sampler->abilities, &sampler->prices);
    sampler->drain.tally = (struct perf_tally){0};
}

static void finish(struct sampler *base)
{
    struct perf_sampler *sampler = perf_sampler_of(base);
    struct catalog *catalog = tracker_catalog(sampler->tracker);
    deep_stop_catching(&sampler->drain.deep);
    conclude(sampler, true);
    rings_close(&sampler->rings);
    if (wire_mode_keeps(sampler->events.mode))
        perf_count_cost(catalog, &sampler->drain.tally, &sampler->events, &sampler->abilities,
                        &sampler->prices);
    else
        catalog_set_stat(catalog, STAT_TAKEN_SAMPLES,
                         event_set_read(&sampler->events, TIER_FULL).events / sampler->period_ns);
}

static void free_sampler(struct sampler *base)
{
    struct perf_sampler *sampler = perf_sampler_of(base);
    drain_free(&sampler->drain);
    event_set_close(&sampler->events);
    rings_close(&sampler->rings);
    cleanup_descriptor(&sampler->epoll_fd);
    free(sampler);
}

static const struct sampler_methods methods = {set_sampling, set_paused, drain,
                                               before_turn,  finish,     free_sampler};

uint64_t perf_wanted_ring_size(void)
{
    uint64_t size = LARGEST_RING, cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    while (size > USUAL_RING && size * cpus > ALL_RINGS)
        size /= 2;
    return size;
}

static struct error *open_rings(struct perf_sampler *sampler, bool wants_switches)
{
    uint64_t size = perf_wanted_ring_size();
    TRY(rings_open(&sampler->abilities, &sampler->rings, &size));
    bool are_tight = (int64_t)size / LARGEST_COPY * sampler->period_ns < COMFORTABLE_BACKLOG;
    /* Switches come in bursts, and a lost one costs more than a lost sample. */
    are_tight |= wants_switches;
    drain_init(&sampler->drain, sampler->tracker, &sampler->rings, &sampler->events, are_tight);

    sampler->base.wake_fd = sampler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    VECTOR_EACH (ring, &sampler->rings) {
        struct epoll_event interest = {.events = EPOLLIN};
        if (epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, ring->fd, &interest) != 0)
            return error_errno(errno, "cannot wait for perf events");
    }
    return NULL;
}

static struct error *set_up(struct perf_sampler *sampler, const struct perf_options *options)
{
    TRY(perf_probe(&sampler->abilities));
    sampler->base.sees_system_time = sampler->abilities.samples_kernel;
    roles_add(&sampler->events, &sampler->abilities, options, sampler->tracker);
    if (options->has_turns)
        sampler->prices = perf_measure_prices(&sampler->events, &sampler->abilities);
    TRY(open_rings(sampler, options->wants_switches));
    tracker_census(sampler->tracker)->meets_strangers = options->is_wide;
    if (options->is_wide)
        return wide_attach(&sampler->events, &sampler->rings, options->cgroup);
    if (!options->is_held) {
        roles_fit_to_descriptors(&sampler->events, sampler->rings.count, options->pid);
        return attach_all(&sampler->events, &sampler->rings, options->pid, sampler->tracker);
    }
    int cause = event_set_attach(&sampler->events, &sampler->rings, options->pid);
    return cause ? perf_explain(cause) : NULL;
}

struct error *perf_sampler_open(const struct perf_options *options, struct tracker *tracker,
                                struct sampler **result)
{
    struct perf_sampler *sampler = NEW(struct perf_sampler);
    *sampler =
        (struct perf_sampler){.base = {.methods = &methods, .patience_ns = SHORTEST_PATIENCE},
                              .tracker = tracker,
                              .epoll_fd = -1,
                              .period_ns = options->period_ns,
                              .started = clock_now(),
                              .is_sampling = options->starts_at_exec,
                              .tier = TIER_FULL};
    struct error *error = set_up(sampler, options);
    if (error)
        free_sampler(&sampler->base);
    else
        *result = &sampler->base;
    return error;
}
