/* What the views of a device's time start from: the chosen devices, and the profile's names. */
#pragma once

#include "analysis/devices/roster.h"
#include "analysis/request.h"

/* The name that is "", and stands for none. */
enum { NO_NAME };

struct worked_step {
    int64_t device, step, tasks;
    int64_t last_kernel; /* a span */
};

/* What each device did in each step. See tasks.h, which makes it when it is first needed. */
struct step_survey {
    struct interner keys;
    VECTOR(struct worked_step) steps;
    size_t last_found;
    bool is_whole;
};

/* All zeroes is an empty one. */
struct job {
    struct snapshot *snapshot;
    struct roster roster;
    bool is_on_host; /* no device of the profile worked */
    struct interner names;
    VECTOR(uint32_t) name_of_string; /* by the string's id */
    struct step_survey survey;
};

MUST_CHECK struct error *job_has_work(const struct snapshot *snapshot, bool *has_work);
/* Whether a framework's operators ran, even if only on the host. */
MUST_CHECK struct error *job_has_operators(const struct snapshot *snapshot, bool *has_operators);

/* It fails if none of the chosen devices worked. Free the job even then. */
MUST_CHECK struct error *job_open(struct snapshot *snapshot, const struct device_choice *choice,
                                  struct job *job);
/* The same, but operators that ran only on the host will do. */
MUST_CHECK struct error *job_open_for_operators(struct snapshot *snapshot,
                                                const struct device_choice *choice,
                                                struct job *job);
void job_free(struct job *job);

/* Of the id of a string in that column. */
uint32_t job_column_name(const struct job *job, sqlite3_stmt *row, int column);

static inline const char *job_text(const struct job *job, uint32_t name)
{
    return interned_text(&job->names, name);
}

static inline bool job_needs_steps(const struct job *job, unsigned by)
{
    return (by & BY_STEP) || job->roster.choice->steps.count > 0;
}

/* Says which devices and steps the figures are of. */
void job_describe(const struct job *job, struct report *report);
/* The mean number of chosen steps of the devices that worked; 0 if any of them has none. */
double job_steps(const struct job *job);

/* "rank 3, step 12: " to start a heading with, or "" if `by` asks for no place. To be freed. */
char *place_prefix(unsigned by, struct place place);

#define NO_HOST_REMARK                                                                             \
    "The trace has no calls on the host, so causes are unknown; record ProfilerActivity.CPU or "   \
    "the runtime's API too (tare record --devices=calls,...)."
#define NO_OPERATOR_NAME "[outside operators]"
#define NO_SHAPES_REMARK "The trace has no shapes; PyTorch records them with record_shapes=True."
#define NO_MARKERS_REMARK                                                                          \
    "No work was launched in a marker; record_function, NVTX, ROCTx and MSTX ranges are markers."
