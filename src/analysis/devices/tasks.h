/* The work of the chosen devices in order of start, and which step each device is busy with. */
#pragma once

#include "analysis/devices/job.h"
#include "derive/overlap.h"

struct task_row {
    uint32_t device, lane, name;
    enum work_class class;
    int64_t start, end;
    int64_t span_id, launch_id, operator_id; /* the last two may be NO_NUMBER */

    /* A device's time is cut into periods, each of one step or of none. A step starts with its
     * first task after the last kernel of the step before, or with the gap before that task. */
    int64_t step, period_start;
    int64_t busy_until; /* with earlier tasks; `start` for the device's first */
};

typedef struct error *task_visitor(void *context, const struct task_row *task);

/* It leaves the choice of steps to the visitor. Without `tells_steps`, tasks have none. */
MUST_CHECK struct error *tasks_visit(struct job *job, bool tells_steps, task_visitor *visit,
                                     void *context);

/* In how many of the chosen steps each chosen device worked, summed. It is 0 if so much work is
 * outside steps that a mean for a step would mislead. */
MUST_CHECK struct error *tasks_count_steps(struct job *job, int64_t *count);
