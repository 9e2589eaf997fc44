#include "analysis/devices/shares.h"

#include "analysis/resources.h"

struct period {
    int64_t start, step;
    int64_t ns[SHARE_KINDS];
};

struct device_sweep {
    struct overlap overlap;
    VECTOR(struct period) periods;
    size_t period_of_band[SHARE_KINDS]; /* where the last stretch of each kind ended */
};

struct measurement {
    struct job *job;
    unsigned by;
    share_list *list;
    struct interner places;
    VECTOR(struct device_sweep) sweeps; /* by device */
};

static void measurement_free(struct measurement *measurement)
{
    interner_free(&measurement->places);
    VECTOR_EACH (sweep, &measurement->sweeps)
        vector_free(&sweep->periods);
    vector_free(&measurement->sweeps);
}

static void add_shares(struct measurement *measurement, int64_t device_id, int64_t step,
                       const int64_t ns[SHARE_KINDS])
{
    const struct roster_device *device = roster_chosen(&measurement->job->roster, device_id, step);
    if (!device)
        return;
    struct place place = place_of(measurement->by, device->rank, device->number, step);
    bool is_new;
    uint32_t index = intern_bytes(&measurement->places, &place, sizeof place, &is_new);
    if (is_new)
        vector_push(measurement->list, {.place = place});
    for (int kind = 0; kind < SHARE_KINDS; kind++)
        add_time(&measurement->list->items[index].ns[kind], GREATEST(ns[kind], 0));
}

static struct error *read_totals(struct measurement *measurement)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(measurement->job->snapshot->db, analysis_device_totals_sql, &row));
    while (sql_next_row(row, &error)) {
        int64_t ns[SHARE_KINDS];
        for (int kind = 0; kind < SHARE_KINDS; kind++)
            ns[kind] = sqlite3_column_int64(row, 1 + kind);
        add_shares(measurement, sqlite3_column_int64(row, 0), NO_NUMBER, ns);
    }
    return error;
}

/* Stretches of one kind come in order of time. */
static void spread(struct device_sweep *sweep, int kind, struct stretch stretch)
{
    for (size_t *at = &sweep->period_of_band[kind]; *at < sweep->periods.count; ++*at) {
        struct period *period = &sweep->periods.items[*at];
        int64_t end = *at + 1 < sweep->periods.count ? period[1].start : INT64_MAX;
        int64_t from = GREATEST(stretch.start, period->start), to = LEAST(stretch.end, end);
        if (to > from)
            add_time(&period->ns[kind], to - from);
        if (stretch.end <= end)
            return;
    }
}

static void on_band(void *sweep, enum band_kind kind, struct stretch band)
{
    spread(sweep, kind, band);
}

static struct error *on_task(void *context, const struct task_row *task)
{
    struct device_sweep *sweep = &((struct measurement *)context)->sweeps.items[task->device];
    if (sweep->periods.count == 0 || vector_last(&sweep->periods).step != task->step)
        vector_push(&sweep->periods, {.start = task->period_start, .step = task->step});
    if (task->start > task->busy_until)
        spread(sweep, SHARE_IDLE, (struct stretch){task->busy_until, task->start});
    overlap_add(&sweep->overlap, task->class, task->start, task->end - task->start);
    return NULL;
}

static struct error *sweep_steps(struct measurement *measurement)
{
    vector_resize(&measurement->sweeps, measurement->job->roster.devices.count);
    VECTOR_EACH (sweep, &measurement->sweeps)
        sweep->overlap = (struct overlap){.on_band = on_band, .context = sweep};
    TRY(tasks_visit(measurement->job, true, on_task, measurement));
    VECTOR_EACH (sweep, &measurement->sweeps) {
        overlap_end(&sweep->overlap);
        spread(sweep, SHARE_WIDE, sweep->overlap.wide_window);
        VECTOR_EACH (period, &sweep->periods)
            add_shares(measurement, sweep - measurement->sweeps.items, period->step, period->ns);
    }
    return NULL;
}

static int compare_places(const void *left, const void *right)
{
    const struct time_shares *a = left, *b = right;
    return place_compare(&a->place, &b->place);
}

struct error *shares_measure(struct job *job, unsigned by, share_list *list)
{
    AUTO(measurement_free) struct measurement measurement = {.job = job, .by = by, .list = list};
    TRY(job_needs_steps(job, by) ? sweep_steps(&measurement) : read_totals(&measurement));
    vector_sort(list, compare_places);
    return NULL;
}
