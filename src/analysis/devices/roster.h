/* A profile's ranks and devices: which of them a request chooses, and how rows name them. */
#pragma once

#include "analysis/device_choice.h"
#include "analysis/devices/times.h"
#include "analysis/report.h"
#include "analysis/snapshot.h"
#include "base/quantity.h"
#include "store/value.h"

struct job_step {
    int64_t start, end; /* INT64_MAX if it never ended */
    int64_t number;
};

struct roster_source {
    int64_t rank;                  /* or NO_NUMBER */
    VECTOR(struct job_step) steps; /* in order of time */
    int64_t chosen_steps;
    bool is_chosen;
};

struct roster_device {
    uint32_t source;
    int64_t rank, number; /* or NO_NUMBER */
    const char *name;     /* NULL if unknown */
    bool is_chosen, has_work;
};

/* All zeroes is an empty one. It lasts no longer than the snapshot and the choice. */
struct roster {
    VECTOR(struct roster_source) sources; /* by id */
    VECTOR(struct roster_device) devices; /* by id */
    const struct device_choice *choice;
};

/* It fails if a rank, device or step is asked for that the profile lacks. */
MUST_CHECK struct error *roster_load(struct snapshot *snapshot, const struct device_choice *choice,
                                     struct roster *roster);
void roster_free(struct roster *roster);

/* NULL unless there is such a device, and it and the step are chosen. */
const struct roster_device *roster_chosen(const struct roster *roster, int64_t device_id,
                                          int64_t step);
/* The number of the step that its host was in, or NO_NUMBER. */
int64_t roster_step_at(const struct roster_source *source, int64_t ts);
/* How many of the chosen devices did any work. */
int64_t roster_working(const struct roster *roster);

/* What --by splits rows by. A part that it does not split by, or that is unknown, is NO_NUMBER. */
struct place {
    int64_t rank, device, step;
};

/* `by` has the bits BY_RANK and so on. A device is always told with its rank. */
struct place place_of(unsigned by, int64_t rank, int64_t device, int64_t step);
int place_compare(const struct place *a, const struct place *b);
/* "rank 3, device 0, step 12", or "the device" if all is unknown. For the caller to free. */
char *place_text(struct place place);

/* The columns rank, device and step, and their cells. People are not shown an empty column. */
void table_add_place_columns(struct table *table);
void table_place(struct table *table, struct place place);
