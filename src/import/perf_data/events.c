#include "import/perf_data/events.h"

#include <inttypes.h>

/* An event has an id for each CPU and thread that it was opened on. */
enum { MOST_EVENTS = 1 << 16, MOST_IDS = 1 << 22 };

enum { FLAG_INHERIT = 1, FLAG_FREQUENCY = 10, FLAG_SAMPLE_ID_ALL = 18 };

void perf_data_events_free(struct perf_data_events *events)
{
    VECTOR_EACH (event, &events->list) {
        free((*event)->name);
        free(*event);
    }
    vector_free(&events->list);
    map_free(&events->by_id);
}

/* Big-endian compilers lay bit fields out from the top. */
static bool has_flag(const struct cursor *cursor, uint64_t flags, unsigned number)
{
    return flags >> (cursor->big_endian ? 63 - number : number) & 1;
}

struct perf_data_event *perf_data_add_event(struct perf_data_events *events, struct cursor *attr)
{
    struct cursor start = *attr;
    uint32_t type = cursor_u32(&start), size = cursor_u32(&start);
    struct cursor fields = cursor_part(attr, size ? size : PERF_ATTR_SIZE_VER0);
    if (fields.size < PERF_ATTR_SIZE_VER0 || events->list.count == MOST_EVENTS)
        return NULL;

    struct perf_data_event *event = NEW(struct perf_data_event);
    event->type = type;
    cursor_seek(&fields, offsetof(struct perf_event_attr, config));
    event->config = cursor_u64(&fields);
    event->rate = cursor_u64(&fields);
    event->sample_type = cursor_u64(&fields);
    event->read_format = cursor_u64(&fields);
    uint64_t flags = cursor_u64(&fields);
    event->is_inherited = has_flag(&fields, flags, FLAG_INHERIT);
    event->has_frequency = has_flag(&fields, flags, FLAG_FREQUENCY);
    event->has_sample_id_all = has_flag(&fields, flags, FLAG_SAMPLE_ID_ALL);
    /* An old attr ends before these, which then read as zero. */
    cursor_seek(&fields, offsetof(struct perf_event_attr, branch_sample_type));
    event->branch_sample_type = cursor_u64(&fields);
    event->user_registers = cursor_u64(&fields);
    cursor_seek(&fields, offsetof(struct perf_event_attr, sample_max_stack));
    event->most_depth = cursor_u16(&fields);
    if (event->most_depth == 0)
        event->most_depth = PERF_MAX_STACK_DEPTH;
    vector_push(&events->list, event);
    return event;
}

bool perf_data_add_ids(struct perf_data_events *events, struct perf_data_event *event,
                       struct cursor ids)
{
    while (cursor_left(&ids) >= sizeof(uint64_t) && events->by_id.count < MOST_IDS)
        map_insert(&events->by_id, cursor_u64(&ids), NULL)->pointer = event;
    return events->by_id.count < MOST_IDS;
}

void perf_data_name_event(struct perf_data_event *event, const char *name)
{
    if (!event || !*name)
        return;
    free(event->name);
    event->name = mem_strdup(name);
}

/* perf sees to it that all events have their id in the same place. */
struct perf_data_event *perf_data_event_of(const struct perf_data_events *events, uint32_t type,
                                           struct cursor body)
{
    if (events->list.count == 0)
        return NULL;
    struct perf_data_event *first = events->list.items[0];
    uint64_t fields = first->sample_type;
    bool is_sample = type == PERF_RECORD_SAMPLE, has_identifier = fields & PERF_SAMPLE_IDENTIFIER;
    if (events->list.count == 1 || (!is_sample && !first->has_sample_id_all) ||
        !(has_identifier || (fields & PERF_SAMPLE_ID)))
        return first;

    const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t between = has_identifier ? 0 : size_of_fields(fields & (is_sample ? before : after));
    cursor_seek(&body, is_sample ? between : body.size - sizeof(uint64_t) - between);
    uint64_t id = cursor_u64(&body);
    struct perf_data_event *event = map_pointer(&events->by_id, id);
    /* The records that perf makes up have no id. */
    return event ? event : id == 0 || !is_sample ? first : NULL;
}

/* For a file that has lost its names, or is older than they are. */
static char *usual_name(const struct perf_data_event *event)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
    uint32_t kind = (uint32_t)event->config; /* the upper half picks one of a hybrid's cores */
    if (event->type == PERF_TYPE_HARDWARE && kind < COUNT_OF(hardware))
        return mem_strdup(hardware[kind]);
    if (event->type == PERF_TYPE_SOFTWARE && kind < COUNT_OF(software))
        return mem_strdup(software[kind]);
    if (event->type == PERF_TYPE_TRACEPOINT)
        return mem_printf("tracepoint-%" PRIu64, event->config);
    return mem_printf("event-%" PRIu32 "-0x%" PRIx64, event->type, event->config);
}

void perf_data_add_metrics(struct perf_data_events *events, struct import_job *job)
{
    AUTO_VECTOR VECTOR(struct perf_metric *) metrics = {0};
    VECTOR_EACH (each, &events->list) {
        struct perf_data_event *event = *each;
        if (!event->has_samples)
            continue;
        if (!event->name)
            event->name = usual_name(event);
        event->metric.event = event->name;
        event->metric.is_clock =
            event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
        vector_push(&metrics, &event->metric);
    }
    perf_metrics_add(job, metrics.items, metrics.count);
}
