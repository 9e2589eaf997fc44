/* The field of candidates: what could be selected, and how much of the program's time each takes.
 */
#pragma once

#include "causal/survey.h"

struct usage {
    int64_t cpu_ns, wait_ns;
};

struct candidate {
    struct causal_selection selection; /* it has no name until it has been seen to run */
    bool is_wanted;                    /* not a stage that --only leaves out */
    struct usage usage, usage_at_start;
    double load; /* its recent time for each second of the program's; over 1 on many threads */
    double last_seen_ns; /* as `watched_ns` counts */
    double present_ns;   /* the time in phases where it runs */
};

struct field {
    const struct causal_options *options;
    struct survey *survey;
    VECTOR(struct candidate) by_label; /* 0 is the whole program */
    double watched_ns;
    struct arena arena;
};

void field_free(struct field *field);

/* Leaves out all that has run so far. */
void field_start(struct field *field);
/* Takes in what has run since the last call, which was `undilated_ns` of the program's life. */
void field_update(struct field *field, double undilated_ns);

/* Whether it is worth an experiment now. */
bool candidate_is_eligible(const struct field *field, const struct candidate *candidate);
bool field_has_eligible(const struct field *field);
double candidate_presence(const struct field *field, const struct candidate *candidate);

/* "a, b, c": the busiest functions, for the caller to free. NULL if there are none. */
char *field_name_busiest(const struct field *field);
