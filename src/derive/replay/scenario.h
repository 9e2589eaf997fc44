/* What is to be faster in a replay, and what that gains. */
#pragma once

#include "derive/replay/graph.h"

enum subject_kind {
    SUBJECT_KERNEL,
    SUBJECT_OPERATOR, /* or marker: its time on the host, and the kernels and copies it launches */
    SUBJECT_COPY,
    SUBJECT_COMMUNICATION,
    SUBJECT_HOST,
    SUBJECT_RANK, /* all but its communication */
    SUBJECT_CURE, /* what a rank takes longer than the others for the same work */
    SUBJECT_KINDS,
};

extern const char *const subject_kind_names[SUBJECT_KINDS];

struct subject {
    enum subject_kind kind;
    const char *name; /* a pattern; NULL for all */
    bool is_exact;    /* the name is no pattern */
    int64_t rank;
};

/* Reads "KIND" or "KIND=WHICH", which it borrows. */
MUST_CHECK struct error *subject_parse(const char *text, struct subject *subject);
/* As subject_parse() takes it, for the caller to free. */
char *subject_text(const struct subject *subject);

/* The lags of the edges once their subjects are 100% faster. */
struct scenario {
    const struct job_graph *graph;
    int64_t *goals;
};

struct scenario scenario_new(const struct job_graph *graph);
void scenario_free(struct scenario *scenario);
/* Fails if the graph has no such thing. */
MUST_CHECK struct error *scenario_add(struct scenario *scenario, const struct subject *subject);
