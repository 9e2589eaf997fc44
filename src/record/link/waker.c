#include "record/link/waker.h"

#include "record/link/outer_pid.h"

#define HOW_TO_START                                                                               \
    "Start it with tare preload -- COMMAND, or give its unit the line that tare preload "          \
    "--systemd prints."

/* A descendant that is seen for less than this was most likely only starting or ending. */
#define LEAST_NOTED_LIFE (200 * MILLISECOND)

/* A program that has just started has no doorbell yet, so it is tried again, ever more seldom. */
enum { MOST_TRIES = 8 };

static const struct {
    const char *topic, *reason;
} explanations[] = {
    [DOORBELL_NO_AGENT] = {"heap-no-agent", "tare's agent is not preloaded there. " HOW_TO_START},
    [DOORBELL_OUT_OF_REACH] = {"heap-not-woken",
                               "its agent belongs to another user or is in another IPC namespace. "
                               "Run tare as root, or inside the container."},
    [DOORBELL_RUNG] = {"heap-asleep",
                       "its agent did not wake, which it does at an allocation. The process was "
                       "idle, another tare is recording it, another allocator comes first in "
                       "LD_PRELOAD, or a sandbox keeps tare out."},
};

struct sleeper {
    struct wire_task task;
    enum doorbell_outcome outcome;
    int tries;
    int64_t first_try, next_try;
    bool is_heard;
};

struct waker {
    struct part part;
    struct link *link;
    struct census *census;
    void (*tell)(const char *message);
    bool is_recording;
    struct map sleepers; /* by the id of the process */
    struct gap_tally tallies[COUNT_OF(explanations)];
};

static struct waker *waker_of(struct part *part)
{
    return (struct waker *)part;
}

static bool is_heard(const struct waker *waker, struct sleeper *sleeper)
{
    sleeper->is_heard |= roster_know_process(&link_replay(waker->link)->roster, sleeper->task);
    return sleeper->is_heard;
}

/* True if it has been rung, now or before. */
static bool try_to_wake(struct waker *waker, const struct process *process, int64_t now)
{
    union map_value *known = map_insert(&waker->sleepers, process->row.id, NULL);
    struct sleeper *sleeper = known->pointer;
    pid_t pid = (pid_t)process->row.pid;
    if (!sleeper) {
        sleeper = known->pointer = NEW(struct sleeper);
        sleeper->task = inner_task(pid);
        sleeper->first_try = now;
    }
    if (!is_heard(waker, sleeper) && sleeper->outcome == DOORBELL_NO_AGENT &&
        sleeper->tries < MOST_TRIES && now >= sleeper->next_try) {
        sleeper->outcome = link_wake(waker->link, pid, sleeper->task.pid);
        sleeper->next_try = now + (LINK_PATIENCE << sleeper->tries++) / 2;
    }
    return sleeper->outcome == DOORBELL_RUNG;
}

static bool wake_all(struct waker *waker, int64_t now)
{
    bool has_rung = false;
    MAP_EACH (entry, &waker->census->processes)
        has_rung |= try_to_wake(waker, entry->value.pointer, now);
    return has_rung;
}

static void set_recording(struct part *part, int64_t time, bool on)
{
    struct waker *waker = waker_of(part);
    waker->is_recording = on;
    if (on && !wake_all(waker, time))
        waker->tell("the process has no agent to wake, so its allocations will not be seen "
                    "(see tare help preload); recording the rest");
}

static void drained(struct part *part, int64_t horizon)
{
    if (waker_of(part)->is_recording)
        wake_all(waker_of(part), horizon);
}

static void forget(struct waker *waker, const struct process *process)
{
    free(map_pointer(&waker->sleepers, process->row.id));
    map_remove(&waker->sleepers, process->row.id);
}

static void conclude(struct waker *waker, const struct process *process, int64_t time)
{
    struct sleeper *sleeper = map_pointer(&waker->sleepers, process->row.id);
    if (sleeper && !is_heard(waker, sleeper) &&
        (process->row.parent_id == NO_ID || time - sleeper->first_try >= LEAST_NOTED_LIFE)) {
        AUTO_FREE char *names =
            gap_tally_add(&waker->tallies[sleeper->outcome], process->name ? process->name : "?");
        if (names)
            catalog_note(waker->census->catalog, explanations[sleeper->outcome].topic,
                         "No allocations were seen in %s: %s", names,
                         explanations[sleeper->outcome].reason);
    }
    forget(waker, process);
}

static void turn(struct part *part, struct turn *turn)
{
    turn_keys(&turn->processes, &waker_of(part)->sleepers);
}

static void on_exec(struct part *part, struct process *process, int64_t time)
{
    (void)time;
    forget(waker_of(part), process);
}

static void on_thread_end(struct part *part, struct thread *thread, int64_t time)
{
    if (thread_is_alone(thread))
        conclude(waker_of(part), thread->process, time);
}

static void finish(struct part *part, int64_t time)
{
    MAP_EACH (entry, &waker_of(part)->census->processes)
        conclude(waker_of(part), entry->value.pointer, time);
}

static void free_waker(struct part *part)
{
    MAP_EACH (entry, &waker_of(part)->sleepers)
        free(entry->value.pointer);
    map_free(&waker_of(part)->sleepers);
    free(part);
}

struct part *waker_part_new(struct link *link, struct tracker *tracker,
                            void (*tell)(const char *message))
{
    static const struct part_methods methods = {.set_recording = set_recording,
                                                .drained = drained,
                                                .on_exec = on_exec,
                                                .turn = turn,
                                                .on_thread_end = on_thread_end,
                                                .finish = finish,
                                                .free = free_waker};
    struct waker *waker = NEW(struct waker);
    *waker = (struct waker){
        .part.methods = &methods, .link = link, .census = tracker_census(tracker), .tell = tell};
    return &waker->part;
}
