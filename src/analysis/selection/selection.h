/* The weights of the samples that pass a filter, summed by callsite or by thread. */
#pragma once

#include "analysis/selection/weights.h"

/* Loads what the key indexes into the snapshot. Free it even after a failure. */
MUST_CHECK struct error *selection_make(struct snapshot *snapshot, const struct filter *filter,
                                        enum selection_key key, struct report *report,
                                        struct selection *selection);
void selection_free(struct selection *selection);

struct selected_sample {
    int64_t weight;
    uint32_t callsite, thread;
    uint32_t stage, label_set; /* each may be ID_NONE */
};

typedef void sample_visitor(void *context, const struct selected_sample *sample);

/* Shows each sample that passes, in the order in which they were stored. A metric that is worked
 * out from other tables has one for each stack, in no thread. */
MUST_CHECK struct error *selection_visit(struct snapshot *snapshot, const struct filter *filter,
                                         sample_visitor *visit, void *context);

/* Tells the report its unit, what a filter left, and why there are no samples if so. */
void selection_describe(const struct selection *selection, struct report *report);

/* The profile's warnings. Those on samples are left out for the metrics of heaps and heap graphs.
 */
MUST_CHECK struct error *selection_warn(const struct snapshot *snapshot,
                                        const struct filter *filter, struct report *report);
