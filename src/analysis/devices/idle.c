#include "analysis/devices/idle.h"

#include "analysis/devices/kernel_names.h"
#include "analysis/devices/sightings.h"
#include "analysis/devices/tasks.h"

/* A task whose launch returned this long before the device fell idle was queued. */
#define LEAST_QUEUED (10 * MICROSECOND)
/* A host that takes longer to launch again after a synchronisation is late by itself. */
#define LONGEST_REFILL (250 * MICROSECOND)

const char *const idle_cause_names[IDLE_CAUSES] = {"host late", "synchronisation", "launch latency",
                                                   "dependency", "unknown"};

struct device_state {
    uint32_t last_lane, last_name; /* of the task that ends last */
    /* The threads that ended its latest gaps, such as those of the forward and backward passes. */
    struct thread_doings *issuers[2];
};

struct inquiry {
    struct job *job;
    struct hosts *hosts;
    gap_visitor *visit;
    void *context;
    struct device_state *devices;

    /* The callsite last sampled in a gap, by the next task's name and the thread's doing. */
    struct map last_sampled;

    /* Of one gap, which is explained up to `now`. */
    uint32_t next_name;
    int64_t now, end;
    VECTOR(struct idle_part) parts;
};

static void inquiry_free(struct inquiry *inquiry)
{
    free(inquiry->devices);
    map_free(&inquiry->last_sampled);
    vector_free(&inquiry->parts);
}

static void charge(struct inquiry *inquiry, int64_t until, struct idle_reason reason)
{
    until = LEAST(until, inquiry->end);
    if (until <= inquiry->now)
        return;
    vector_push(&inquiry->parts, {reason, until - inquiry->now});
    inquiry->now = until;
}

static int weight_of(const struct hosts *hosts, uint32_t number)
{
    struct doing doing = hosts_doing(hosts, number);
    return doing.operator_name != NO_NAME || doing.call != NO_NAME ? 2 : number != DOING_NOTHING;
}

/* Most short gaps have no sample. Each takes that of the last like it, which keeps the sums fair.
 */
static uint32_t remember_sample(struct inquiry *inquiry, uint32_t doing, uint32_t callsite)
{
    bool is_new;
    union map_value *last =
        map_insert(&inquiry->last_sampled, map_pair(inquiry->next_name, doing), &is_new);
    if (is_new || callsite != ID_NONE)
        last->number = callsite;
    return (uint32_t)last->number;
}

static void charge_sightings(struct inquiry *inquiry, int64_t until, struct thread_doings *thread,
                             uint32_t number)
{
    struct hosts *hosts = inquiry->hosts;
    struct doing doing = hosts_doing(hosts, number);
    if (!thread || !hosts->has_samples || doing.function || doing.operator_name || doing.call)
        return;
    for (int64_t from = inquiry->now; inquiry->now < until;) {
        bool is_wait;
        struct sighting seen = sighting_at(hosts, thread, from, inquiry->now, until, &is_wait);
        doing.function = sighting_name(inquiry->job, hosts,
                                       is_wait ? seen.callsite
                                               : remember_sample(inquiry, number, seen.callsite));
        charge(inquiry, seen.end,
               (struct idle_reason){IDLE_HOST_LATE, hosts_number(hosts, doing), NO_NAME});
    }
}

/* While the thread that is to launch runs nothing, it may be waiting for the other one. */
static void charge_host(struct inquiry *inquiry, int64_t until, struct thread_doings *thread,
                        struct thread_doings *other)
{
    const struct hosts *hosts = inquiry->hosts;
    until = LEAST(until, inquiry->end);
    while (inquiry->now < until) {
        int64_t change = until;
        uint32_t doing = thread_doing_at(thread, inquiry->now, &change);
        uint32_t other_doing = thread_doing_at(other, inquiry->now, &change);
        if (weight_of(hosts, other_doing) > weight_of(hosts, doing))
            doing = other_doing;
        else
            charge_sightings(inquiry, change, thread, doing);
        bool synchronises = hosts_doing(hosts, doing).synchronises;
        charge(inquiry, change,
               (struct idle_reason){synchronises ? IDLE_SYNCHRONISATION : IDLE_HOST_LATE, doing,
                                    NO_NAME});
    }
}

/* Without the wait, the host would have been ahead by the time that it spent in it. */
static void charge_synchronisation(struct inquiry *inquiry, struct thread_doings *thread,
                                   int64_t issued)
{
    const struct blocked_call *call = thread_last_blocked(thread, inquiry->now);
    if (!call || call->end < inquiry->now - CLOCK_TOLERANCE || call->end > issued)
        return;
    int64_t waited = LEAST(call->end, inquiry->now) - call->start;
    int64_t refill = LEAST(waited, LONGEST_REFILL);
    int64_t until = GREATEST(call->end, inquiry->now) + refill;
    charge(inquiry, LEAST(until, issued),
           (struct idle_reason){IDLE_SYNCHRONISATION, call->doing, NO_NAME});
}

static struct thread_doings *note_issuer(struct device_state *device, struct thread_doings *thread)
{
    if (device->issuers[0] != thread) {
        device->issuers[1] = device->issuers[0];
        device->issuers[0] = thread;
    }
    return device->issuers[1];
}

static struct idle_reason reason_of_queued(const struct device_state *device,
                                           const struct task_row *task)
{
    if (task->start - task->busy_until > LONGEST_TURN)
        return (struct idle_reason){.cause = IDLE_DEPENDENCY};
    if (task->lane != device->last_lane)
        return (struct idle_reason){.cause = IDLE_DEPENDENCY, .awaited = device->last_name};
    return (struct idle_reason){.cause = IDLE_LAUNCH};
}

static void explain(struct inquiry *inquiry, const struct task_row *task, struct host_span launch,
                    struct host_span issuer)
{
    struct device_state *device = &inquiry->devices[task->device];
    struct thread_doings *other = note_issuer(device, issuer.thread);
    if (launch.end <= task->busy_until - LEAST_QUEUED) {
        charge(inquiry, task->start, reason_of_queued(device, task));
        return;
    }
    /* An operator on another thread than the launch handed the task to a queue. */
    int64_t issued = LEAST(launch.start, issuer.thread == launch.thread ? INT64_MAX : issuer.end);
    charge_synchronisation(inquiry, issuer.thread, issued);
    charge_host(inquiry, issued, issuer.thread, other);
    charge_host(inquiry, launch.start, launch.thread, NULL);
    uint32_t doing = hosts_number(inquiry->hosts, (struct doing){.call = launch.name});
    bool is_held_up = task->start - launch.end > LONGEST_LAUNCH;
    charge(inquiry, is_held_up ? launch.end : task->start,
           (struct idle_reason){IDLE_LAUNCH, doing, NO_NAME});
    charge(inquiry, task->start, (struct idle_reason){.cause = IDLE_DEPENDENCY});
}

static int compare_reasons(const void *left, const void *right)
{
    const struct idle_part *a = left, *b = right;
    return memcmp(&a->reason, &b->reason, sizeof a->reason);
}

static void merge_parts(struct inquiry *inquiry)
{
    struct idle_part *parts = inquiry->parts.items;
    size_t kept = 0;
    vector_sort(&inquiry->parts, compare_reasons);
    VECTOR_EACH (part, &inquiry->parts) {
        if (kept > 0 && compare_reasons(&parts[kept - 1], part) == 0)
            parts[kept - 1].ns += part->ns;
        else
            parts[kept++] = *part;
    }
    inquiry->parts.count = kept;
}

static struct error *examine_gap(struct inquiry *inquiry, const struct task_row *task)
{
    struct host_span launch, issuer;
    TRY(hosts_read_until(inquiry->job, inquiry->hosts, task->span_id));
    TRY(hosts_find_span(inquiry->job, inquiry->hosts, task->launch_id, &launch));
    TRY(hosts_find_span(inquiry->job, inquiry->hosts, task->operator_id, &issuer));
    inquiry->parts.count = 0;
    inquiry->next_name = task->name;
    inquiry->now = task->busy_until;
    inquiry->end = task->start;
    if (launch.thread || issuer.thread)
        explain(inquiry, task, launch.thread ? launch : issuer, issuer.thread ? issuer : launch);
    else
        charge(inquiry, task->start, (struct idle_reason){.cause = IDLE_UNKNOWN});
    merge_parts(inquiry);
    const struct roster_device *device =
        roster_chosen(&inquiry->job->roster, task->device, task->step);
    if (device)
        inquiry->visit(inquiry->context, &(struct gap){device, task->step, task->busy_until,
                                                       task->start, task->span_id, task->name,
                                                       inquiry->parts.items, inquiry->parts.count});
    return NULL;
}

static struct error *on_task(void *context, const struct task_row *task)
{
    struct inquiry *inquiry = context;
    struct device_state *device = &inquiry->devices[task->device];
    if (task->start > task->busy_until)
        TRY(examine_gap(inquiry, task));
    if (task->end >= task->busy_until) {
        device->last_lane = task->lane;
        device->last_name = task->name;
    }
    return NULL;
}

struct error *gaps_visit(struct job *job, struct hosts *hosts, bool tells_steps, gap_visitor *visit,
                         void *context)
{
    AUTO(inquiry_free)
    struct inquiry inquiry = {.job = job, .hosts = hosts, .visit = visit, .context = context};
    TRY(hosts_open(job, hosts));
    TRY(sightings_read(job, hosts));
    inquiry.devices = mem_alloc(job->roster.devices.count, sizeof *inquiry.devices);
    TRY(tasks_visit(job, tells_steps, on_task, &inquiry));
    return hosts_read_until(job, hosts, INT64_MAX);
}

char *idle_reason_text(const struct job *job, const struct hosts *hosts, struct idle_reason reason)
{
    static const char *const of_nothing[IDLE_CAUSES] = {
        [IDLE_HOST_LATE] = "[untraced code]",
        [IDLE_SYNCHRONISATION] = "[an unnamed call]",
        [IDLE_LAUNCH] = "[between queued tasks]",
        [IDLE_DEPENDENCY] = "[work that is not in this device's trace]",
        [IDLE_UNKNOWN] = "[the next task's launch is not in the trace]",
    };
    if (reason.awaited != NO_NAME) {
        AUTO_FREE char *name = kernel_brief_name(job_text(job, reason.awaited));
        return mem_printf("after %s", name);
    }
    return reason.doing == DOING_NOTHING ? mem_strdup(of_nothing[reason.cause])
                                         : doing_text(job, hosts_doing(hosts, reason.doing));
}
