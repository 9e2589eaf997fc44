/* Where the calls of stages and the latency pairs go: all into the timeline, or only the slowest.
 */
#pragma once

#include "record/census.h"
#include "record/series/triggers.h"

enum span_choice { SPANS_NONE, SPANS_SLOWEST, SPANS_ALL };

/* Starts as zeroes, but for the first three. */
struct spans {
    struct census *census;
    enum span_choice choice;
    bool is_lossless;
    bool is_on; /* within the window of --delay and --duration */
    int64_t window_start;
    int64_t lost;
    uint32_t rows_unchecked;
    bool is_behind;
    struct map slowest;
    struct triggers *triggers; /* may be NULL */
};

/* A call that has begun. `row.id` is NO_NUMBER while it is not in the timeline. */
struct open_span {
    struct span_row row;
    size_t place; /* in the batch that it was added to */
    uint32_t stage_id, series_id;
    int64_t ticks;
};

struct request_labels {
    int64_t id;
    uint32_t end_thread;
};

/* Whether another row may go into the timeline; if not, it counts a loss. It may hand the
 * catalog's batch to the sink. */
bool spans_claim_room(struct spans *spans);

void spans_begin(struct spans *spans, struct open_span *span);
void spans_end(struct spans *spans, struct open_span *span, int64_t time);
void spans_add_request(struct spans *spans, struct span_row row, struct request_labels labels);
void spans_add_mark(struct spans *spans, struct span_row row);

/* Writes the slowest. */
void spans_finish(struct spans *spans);
void spans_free(struct spans *spans);
