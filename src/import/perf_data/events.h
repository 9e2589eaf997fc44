/* The events that a perf.data file samples, and which of them a record belongs to. */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "import/perf_metrics.h"

#include <linux/perf_event.h>

/* What matters of a perf_event_attr. */
struct perf_data_event {
    uint32_t type;
    uint64_t config, rate; /* a period, or with `has_frequency` samples a second */
    uint64_t sample_type, read_format, branch_sample_type, user_registers;
    uint16_t most_depth; /* of a callchain */
    bool is_inherited, has_frequency, has_sample_id_all;
    char *name; /* NULL unless the file gives one */
    bool has_samples;
    struct perf_metric metric;
};

/* All zeroes is none. */
struct perf_data_events {
    VECTOR(struct perf_data_event *) list;
    struct map by_id;
};

void perf_data_events_free(struct perf_data_events *events);

/* Reads an attr of any size, and leaves the cursor after it. NULL if it is malformed or one too
 * many. */
struct perf_data_event *perf_data_add_event(struct perf_data_events *events, struct cursor *attr);
/* False if they are too many. */
bool perf_data_add_ids(struct perf_data_events *events, struct perf_data_event *event,
                       struct cursor ids);
void perf_data_name_event(struct perf_data_event *event, const char *name);

/* The event of a record with this body, or NULL. */
struct perf_data_event *perf_data_event_of(const struct perf_data_events *events, uint32_t type,
                                           struct cursor body);

/* Adds a metric for each event that has samples. */
void perf_data_add_metrics(struct perf_data_events *events, struct import_job *job);

/* Of a word for each bit that is set. */
static inline size_t size_of_fields(uint64_t fields)
{
    return sizeof(uint64_t) * (size_t)__builtin_popcountll(fields);
}
