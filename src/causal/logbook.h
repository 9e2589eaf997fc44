/* Carries experiments, candidates and notes from the controller's thread to the profile. */
#pragma once

#include "causal/field.h"
#include "causal/plan.h"

#include <pthread.h>

struct logbook_note {
    const char *topic; /* NULL if the profile does not keep it */
    char *text;
    bool is_urgent; /* the user is told at once */
};

/* Start it as all zeroes but for the lock, the options and `run`. */
struct logbook {
    pthread_mutex_t lock;
    const struct causal_options *options;
    struct causal_run_row run;
    int64_t experiment_count;
    int64_t breakpoints, breakpoints_ns; /* visits and their cost, since the last flush */
    VECTOR(struct causal_experiment_row) experiments;
    VECTOR(struct causal_candidate_row) candidates;
    VECTOR(struct logbook_note) notes;
};

void logbook_free(struct logbook *logbook);

/* The names in what these are given must last as long as the logbook. */
void logbook_add_experiment(struct logbook *logbook, const struct field *field,
                            const struct plan *plan, const struct outcome *outcome);
void logbook_put_candidates(struct logbook *logbook, const struct field *field);
void logbook_add_breakpoints(struct logbook *logbook, int64_t visits, int64_t ns);
void logbook_note(struct logbook *logbook, const char *topic, bool is_urgent, const char *format,
                  ...) __attribute__((format(printf, 4, 5)));

/* On the recorder's thread. */
void logbook_flush(struct logbook *logbook, struct catalog *catalog);
