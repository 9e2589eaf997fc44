#include "causal/advice.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "base/quantity.h"

#include <string.h>
#include <unistd.h>

#define MOST_BREAKPOINT_SHARE 0.02
#define LEAST_SOUND_STRETCH 0.75
#define MOST_SOUND_STRETCH 1.3
#define MOST_PEER_SHARE 0.05
#define MOST_STOLEN_SHARE 0.1
#define MOST_UNSAMPLED_SHARE 0.1

static bool was_visited(const struct lab *lab)
{
    VECTOR_EACH (point, &lab->points.list) {
        if (counts_done(point_read(point)) > 0)
            return true;
    }
    return false;
}

static char *how_to_get_progress(const struct lab *lab)
{
    AUTO_FREE char *busiest = field_name_busiest(&lab->field);
    return mem_printf("Name a function that is called once for each unit of work with --progress "
                      "FUNCTION, or time whole runs with --end-to-end.%s%s%s",
                      busiest ? " These are busiest, so try them or their callers: " : "",
                      busiest ? busiest : "", busiest ? "." : "");
}

void advice_on_waiting(struct lab *lab)
{
    AUTO_FREE char *how = how_to_get_progress(lab);
    if (!was_visited(lab))
        logbook_note(&lab->logbook, NULL, true, "no progress point has been reached so far. %s",
                     how);
}

void advice_on_breakpoints(struct lab *lab, double share)
{
    for (size_t i = 0; i < lab->points.target_count; i++) {
        const struct breakpoint_target *target = &lab->points.targets[i];
        if (target->failure)
            logbook_note(&lab->logbook, target->name, false,
                         "Some visits of %s were not counted, for lack of a breakpoint: %s.",
                         target->name, strerror(target->failure));
    }
    if (share > MOST_BREAKPOINT_SHARE)
        logbook_note(&lab->logbook, "causal-counting", false,
                     "Counting progress cost about %s of the program's CPU time (%s a visit), "
                     "which makes gains look smaller. Name a function that is called less often, "
                     "or use TARE_PROGRESS.",
                     format_percent(100 * share).text,
                     format_duration((double)lab->breakpoint_cost_ns).text);
}

static const char *nothing_to_select(const struct lab *lab)
{
    if (lab->options->by_stage)
        return lab->options->code.only_count ? "No stage that --only names" : "No stage of tare.h";
    return lab->options->code.only_count ? "No code that --only names"
                                         : "No code in scope (see --binary-scope)";
}

/* The report leaves it to this to say why there is no experiment. */
static void advise_on_emptiness(struct lab *lab)
{
    if (lab->logbook.experiment_count > 0 || lab->is_settled)
        return;
    AUTO_FREE char *how = how_to_get_progress(lab);
    if (!lab->options->end_to_end && !was_visited(lab))
        logbook_note(&lab->logbook, "causal-progress", false, "No progress point was reached. %s",
                     how);
    else if (lab->lacks_candidates)
        logbook_note(&lab->logbook, "causal-candidates", false,
                     "%s ran, so there was nothing to select.", nothing_to_select(lab));
    else if (lab->options->end_to_end)
        logbook_note(
            &lab->logbook, "causal-progress", false,
            "Experiments begin with the third run at the earliest, and every run must succeed.");
    else if (!lab->has_seen_progress && lab->field.watched_ns > SECOND)
        logbook_note(&lab->logbook, "causal-progress", false,
                     "Progress points were reached too seldom to measure a pace. %s", how);
    else
        logbook_note(&lab->logbook, "causal-progress", false,
                     "Progress ended before the first experiment did. Give the program some "
                     "seconds of work, or time whole runs with --end-to-end.");
}

static void advise_on_stretch(struct lab *lab)
{
    double stretch = planner_stretch(&lab->planner);
    if (lab->planner.prefers_delays)
        logbook_note(&lab->logbook, "causal-pace", false,
                     "Requests come at a pace that is set outside the program, so delays were "
                     "used. Trust the latency, not the throughput.");
    else if (stretch < LEAST_SOUND_STRETCH)
        logbook_note(
            &lab->logbook, "causal-pace", false,
            "About %.0f%% of the program's time did not slow with the rest: a clock, "
            "another program, a device or the start of processes sets its pace. The gains "
            "hold if the program waits for that, and are too high if they work side by side.",
            100 * (1 - GREATEST(stretch, 0.0)));
    else if (stretch > MOST_SOUND_STRETCH)
        logbook_note(&lab->logbook, "causal-pace", false,
                     "Dilation slowed the program %.1f times as much as it should: its threads "
                     "hand over to each other more often than they are sampled. Code that is "
                     "off the critical path may seem to matter; a higher -F helps.",
                     stretch);
}

static void advise_on_agents(struct lab *lab)
{
    const struct wire_causal *shared = lab->annex.shared;
    int64_t slow_threads = annex_read_sum(&shared->slow_threads);
    if (lab->options->uses_perf_events && slow_threads > 0)
        logbook_note(&lab->logbook, "causal-timers", false,
                     "%s threads got no perf event and used coarser timers; ulimit -l may be too "
                     "low.",
                     format_count(slow_threads).text);
    double unsampled = (double)annex_read_sum(&shared->unsampled_ns) /
                       (double)annex_time(&lab->annex, 0, WIRE_WORKING);
    if (lab->logbook.experiment_count > 0 && unsampled > MOST_UNSAMPLED_SHARE)
        logbook_note(&lab->logbook, "causal-brief", false,
                     "%.0f%% of the CPU time was in threads or processes that ended before their "
                     "first tick, so their code is no candidate; a higher -F helps.",
                     100 * LEAST(unsampled, 1.0));
    if (annex_read_sum(&shared->unlabelled) > 0)
        logbook_note(&lab->logbook, "causal-labels", false,
                     "There was more hot code than could be labelled; narrow the scope.");
    if (lab->logbook.experiment_count > 0 &&
        (double)annex_read_sum(&shared->peer_wait_ns) > MOST_PEER_SHARE * lab->field.watched_ns)
        logbook_note(&lab->logbook, "causal-peers", false,
                     "The program waits for a peer that tare does not control. If that peer works "
                     "at the same time, as a load generator with many connections does, it may be "
                     "the limit: start both from one script under tare causal to find out.");
}

/* False if there was nothing to say. */
static bool advise_on_code(struct lab *lab)
{
    AUTO_FREE char *notes = NULL;
    for (const char *note; (note = labeller_take_note(lab->survey.labeller));) {
        AUTO_FREE char *before = notes;
        notes = mem_printf("%s%s%s", before ? before : "", before ? " " : "", note);
    }
    if (!notes || lab->options->by_stage)
        return false;
    logbook_note(&lab->logbook, "causal-code", false, "%s", notes);
    return true;
}

static void advise_on_the_host(struct lab *lab)
{
    double elapsed_ns = (double)(clock_now() - lab->started_at);
    double stolen_ns = (double)(procfs_stolen_ns() - lab->stolen_at_start_ns);
    double share = stolen_ns / (elapsed_ns * (double)sysconf(_SC_NPROCESSORS_ONLN));
    if (share > MOST_STOLEN_SHARE && lab->planner.round > 1)
        logbook_note(&lab->logbook, "causal-steal", false,
                     "A hypervisor kept the CPUs from this machine for %.0f%% of the time, so the "
                     "predictions may be off by more than their intervals say.",
                     100 * share);
}

void advice_at_the_end(struct lab *lab)
{
    advise_on_the_host(lab);
    bool has_code_note = advise_on_code(lab);
    if (!has_code_note || !lab->lacks_candidates || !lab->options->code.by_line)
        advise_on_emptiness(lab);
    advise_on_stretch(lab);
    advise_on_agents(lab);
}
