#include "analysis/devices/tasks.h"

#include "analysis/resources.h"

enum { DEVICE, TS, DUR, FORM, KIND, IS_BOOKKEEPING, STEP, SPAN, LANE, NAME, LAUNCH, OPERATOR };

struct progress {
    bool has_begun, knows_launches;
    int64_t step, highest_step, period_start, busy_until;
};

static struct worked_step *find_step(struct step_survey *survey, int64_t device, int64_t step)
{
    struct worked_step *last =
        survey->steps.count ? &survey->steps.items[survey->last_found] : NULL;
    if (last && last->device == device && last->step == step)
        return last;
    const int64_t key[] = {device, step};
    bool is_new;
    survey->last_found = intern_bytes(&survey->keys, key, sizeof key, &is_new);
    if (is_new)
        vector_push(&survey->steps, {device, step, 0, NO_NUMBER});
    return &survey->steps.items[survey->last_found];
}

static struct error *survey_steps(struct job *job)
{
    if (job->survey.is_whole)
        return NULL;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(job->snapshot->db, analysis_device_steps_sql, &row));
    while (sql_next_row(row, &error)) {
        struct worked_step *step =
            find_step(&job->survey, sqlite3_column_int64(row, 0), sql_column_number(row, 1));
        step->tasks++;
        if (sqlite3_column_int(row, 3) && step->step != NO_NUMBER)
            step->last_kernel = sqlite3_column_int64(row, 2);
    }
    job->survey.is_whole = !error;
    return error;
}

struct error *tasks_count_steps(struct job *job, int64_t *count)
{
    enum { MOST_PERCENT_OUTSIDE = 10 };
    int64_t tasks = 0, outside = 0;
    *count = 0;
    if (job_steps(job) > 0)
        TRY(survey_steps(job));
    VECTOR_EACH (step, &job->survey.steps) {
        if (!roster_chosen(&job->roster, step->device, step->step))
            continue;
        tasks += step->tasks;
        outside += step->step == NO_NUMBER ? step->tasks : 0;
        *count += step->step != NO_NUMBER;
    }
    if (percent_of(outside, tasks) > MOST_PERCENT_OUTSIDE)
        *count = 0;
    return NULL;
}

/* The step of a task without a launch is only that of the host at the time, which may be ahead. */
static bool starts_period(struct step_survey *survey, struct progress *progress,
                          const struct task_row *task, int64_t step)
{
    bool is_launched = task->launch_id != NO_NUMBER || task->operator_id != NO_NUMBER;
    progress->knows_launches |= is_launched;
    if (step == progress->step || (progress->knows_launches && !is_launched))
        return false;
    /* The next step's input is often copied and prepared beside this one's kernels. */
    if (task->span_id < find_step(survey, task->device, progress->step)->last_kernel)
        return false;
    return step == NO_NUMBER || step >= progress->highest_step;
}

static void advance(struct step_survey *survey, struct progress *progress, struct task_row *task,
                    int64_t step)
{
    if (!progress->has_begun)
        *progress = (struct progress){true, false, step, NO_NUMBER, task->start, task->start};
    if (starts_period(survey, progress, task, step)) {
        progress->step = step;
        progress->period_start = LEAST(task->start, progress->busy_until);
    }
    progress->highest_step = GREATEST(progress->highest_step, progress->step);
    task->step = progress->step;
    task->period_start = progress->period_start;
    task->busy_until = progress->busy_until;
    progress->busy_until = GREATEST(progress->busy_until, task->end);
}

static bool read_task(const struct job *job, sqlite3_stmt *row, struct task_row *task)
{
    uint64_t device = (uint64_t)sqlite3_column_int64(row, DEVICE);
    if (device >= job->roster.devices.count || !job->roster.devices.items[device].is_chosen)
        return false;
    enum work_form form = sqlite3_column_int(row, FORM);
    *task = (struct task_row){.device = (uint32_t)device,
                              .lane = (uint32_t)sqlite3_column_int64(row, LANE),
                              .name = job_column_name(job, row, NAME),
                              .class = work_class_of(form, sqlite3_column_int(row, KIND),
                                                     sqlite3_column_int(row, IS_BOOKKEEPING)),
                              .span_id = sqlite3_column_int64(row, SPAN),
                              .launch_id = sql_column_number(row, LAUNCH),
                              .operator_id = sql_column_number(row, OPERATOR)};
    return task->class != CLASS_NONE && column_stretch(row, TS, &task->start, &task->end);
}

struct error *tasks_visit(struct job *job, bool tells_steps, task_visitor *visit, void *context)
{
    if (tells_steps)
        TRY(survey_steps(job));
    AUTO_FREE struct progress *devices = mem_alloc(job->roster.devices.count, sizeof *devices);
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(job->snapshot->db, analysis_device_tasks_sql, &row));
    while (sql_next_row(row, &error)) {
        struct task_row task;
        if (!read_task(job, row, &task))
            continue;
        advance(&job->survey, &devices[task.device], &task,
                tells_steps ? sql_column_number(row, STEP) : NO_NUMBER);
        TRY(visit(context, &task));
    }
    return error;
}
