#include "causal/logbook.h"

#include "store/overhead.h"

#include <string.h>

static void forget_entries(struct logbook *logbook)
{
    VECTOR_EACH (experiment, &logbook->experiments)
        free((void *)experiment->points);
    VECTOR_EACH (note, &logbook->notes)
        free(note->text);
    vector_free(&logbook->experiments);
    vector_free(&logbook->candidates);
    vector_free(&logbook->notes);
}

void logbook_free(struct logbook *logbook)
{
    forget_entries(logbook);
    pthread_mutex_destroy(&logbook->lock);
}

void logbook_add_experiment(struct logbook *logbook, const struct field *field,
                            const struct plan *plan, const struct outcome *outcome)
{
    int64_t period = logbook->options->period_ns, elapsed = outcome->end - outcome->start;
    int64_t delay = outcome->delay_at_end - outcome->delay_at_start;
    double dilation = plan_dilation(plan);
    double pause_per_period = plan->method == CAUSAL_DELAY ? plan->speedup / 100.0 : dilation - 1;
    struct causal_progress_row *points = mem_alloc(outcome->points.count, sizeof *points);
    memcpy(points, outcome->points.items, outcome->points.count * sizeof *points);
    struct causal_experiment_row row = {.method = plan->method,
                                        .index = ++logbook->experiment_count,
                                        .round = plan->round,
                                        .virtual_speedup = plan->speedup,
                                        .settle_ns = outcome->start - outcome->ordered_at,
                                        .is_irregular = outcome->is_irregular,
                                        .supersedes = outcome->supersedes,
                                        .start_time = outcome->start,
                                        .end_time = outcome->end,
                                        .experiment_time = elapsed,
                                        .duration = elapsed - delay,
                                        .sampling_period = period,
                                        .batch_size = 1,
                                        .selected = plan->label ? outcome->selected_ns / period : 0,
                                        .sample_delay =
                                            (int64_t)((double)period * pause_per_period),
                                        .total_delay = delay,
                                        .global_delay = outcome->delay_at_end,
                                        .scaling_factor = dilation,
                                        .points = points,
                                        .point_count = outcome->points.count};
    if (plan->label)
        row.selection = field->by_label.items[plan->label].selection;
    pthread_mutex_lock(&logbook->lock);
    vector_push(&logbook->experiments, row);
    pthread_mutex_unlock(&logbook->lock);
}

void logbook_put_candidates(struct logbook *logbook, const struct field *field)
{
    pthread_mutex_lock(&logbook->lock);
    logbook->candidates.count = 0;
    VECTOR_EACH (candidate, &field->by_label) {
        if (candidate == field->by_label.items)
            logbook->run.cpu_ns = candidate->usage.cpu_ns;
        if (candidate->is_wanted)
            vector_push(&logbook->candidates, {.selection = candidate->selection,
                                               .cpu_ns = candidate->usage.cpu_ns,
                                               .wait_ns = candidate->usage.wait_ns,
                                               .presence = candidate_presence(field, candidate)});
    }
    logbook->run.runtime = (int64_t)field->watched_ns;
    pthread_mutex_unlock(&logbook->lock);
}

void logbook_note(struct logbook *logbook, const char *topic, bool is_urgent, const char *format,
                  ...)
{
    struct logbook_note note = {
        .topic = topic, .is_urgent = is_urgent, .text = FORMAT_ARGUMENTS(format)};
    pthread_mutex_lock(&logbook->lock);
    vector_push(&logbook->notes, note);
    pthread_mutex_unlock(&logbook->lock);
}

void logbook_add_breakpoints(struct logbook *logbook, int64_t visits, int64_t ns)
{
    pthread_mutex_lock(&logbook->lock);
    logbook->breakpoints += visits;
    logbook->breakpoints_ns += ns;
    pthread_mutex_unlock(&logbook->lock);
}

void logbook_flush(struct logbook *logbook, struct catalog *catalog)
{
    pthread_mutex_lock(&logbook->lock);
    causal_put_run(catalog, &logbook->run);
    VECTOR_EACH (experiment, &logbook->experiments) {
        experiment->run_id = logbook->run.id;
        causal_add_experiment(catalog, experiment);
    }
    VECTOR_EACH (candidate, &logbook->candidates) {
        candidate->run_id = logbook->run.id;
        causal_put_candidate(catalog, candidate);
    }
    VECTOR_EACH (note, &logbook->notes) {
        if (note->topic)
            catalog_note(catalog, note->topic, "%s", note->text);
        if (note->is_urgent)
            logbook->options->record.tell(note->text);
    }
    catalog_count(catalog, STAT_BREAKPOINTS, logbook->breakpoints);
    overhead_charge(catalog, OVERHEAD_BREAKPOINTS, logbook->breakpoints_ns);
    logbook->breakpoints = logbook->breakpoints_ns = 0;
    forget_entries(logbook);
    pthread_mutex_unlock(&logbook->lock);
}
