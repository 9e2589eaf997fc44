/* The part of Ascend's trace_view.json that CANN's profiler writes. Its pids are made up, and its
 * events have no category: the names of their processes say what they are. */
#include "base/text.h"
#include "import/chrome/reader.h"

#include <inttypes.h>
#include <strings.h>

/* Since 2024 a made-up pid is the real one, then 5 bits for the process and 5 for the device. */
enum { PACKED_BITS = 10, DEVICE_MASK = 31 };

bool ascend_must_wait(struct chrome_reader *reader, const struct event *event)
{
    bool is_flow =
        event->category == CATEGORY_NPU_LAUNCH || event->category == CATEGORY_NPU_OPERATOR;
    bool may_be_ascend = reader->is_ascend || reader->is_bare_array || event->has_quoted_time;
    if (reader->has_all_names || !(is_flow || (may_be_ascend && event->category == CATEGORY_NONE)))
        return false;
    const struct place *place = event_place(reader, event);
    enum process_kind kind = place->process->kind;
    return !reader->is_ascend || kind == PROCESS_UNNAMED || reader->framework_pid == NO_NUMBER ||
           (kind == PROCESS_COMMUNICATION && !place->name);
}

static int64_t device_of(const struct chrome_reader *reader, const struct place *place)
{
    if (place->process->device != NO_NUMBER)
        return place->process->device;
    int64_t host = place->pid >> PACKED_BITS;
    bool is_packed =
        host > 0 && (host == reader->framework_pid || host == reader->cann_pid >> PACKED_BITS);
    return is_packed ? place->pid & DEVICE_MASK : 0;
}

static int64_t track_of(struct chrome_reader *reader, const struct place *place)
{
    struct device_trace *trace = reader->trace;
    char name[200];
    switch (place->process->kind) {
    case PROCESS_CANN:
        return trace_thread(trace, number_or(reader->framework_pid, place->pid), place->tid);
    case PROCESS_HARDWARE:
        return trace_stream(trace, device_of(reader, place), NO_NUMBER, place->tid);
    case PROCESS_COMMUNICATION:
        /* Each group has planes of the same names. */
        snprintf(name, sizeof name, "%" PRId64, place->tid);
        int64_t track = trace_communication_track(trace, device_of(reader, place), name);
        trace_name_track(trace, track, place->name ? place->name : "communication");
        return track;
    default:
        return place->thread;
    }
}

static bool is_kernel_type(const char *type)
{
    return starts_with_caseless(type, "AI_") || starts_with_caseless(type, "MIX_") ||
           starts_with_caseless(type, "KERNEL_") || starts_with_caseless(type, "DSA");
}

/* A task that is no kernel is called by its type: EVENT_WAIT, SDMA, Notify Wait. */
static bool is_control_name(const char *name, const char *type)
{
    return strcmp(name, type) == 0 || !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")];
}

static void classify_task(const char *name, const char *type, struct device_work *work)
{
    if (starts_with_caseless(name, "memcpy") || starts_with_caseless(name, "memcopy")) {
        work->form = FORM_COPY;
        work->kind = WORK_MEMORY;
    } else if (is_kernel_type(type)) {
        work->form = FORM_KERNEL;
        work->kind = WORK_COMPUTE;
    } else {
        work->is_kernel_if_launched = !is_control_name(name, type);
        work->is_bookkeeping =
            starts_with_caseless(name, "PROFILING_") || strcmp(type, "FFTS_PLUS") == 0;
    }
}

static void add_task(struct chrome_reader *reader, struct event *event, int64_t track)
{
    struct device_work work = device_work_new(track, FORM_CONTROL, WORK_OTHER);
    const struct json_node *type = event_take(event, ARG_TASK_TYPE);
    work.ts = event->ts;
    work.dur = event->dur;
    work.name = reader_text(reader, event->name);
    work.task_type = reader_text(reader, type);
    work.correlation = event_take_id(event, ARG_CORRELATION);
    work.graph = event_take_id(event, ARG_GRAPH);
    work.bytes = event_take_id(event, ARG_BYTES);
    classify_task(event->name ? reader_string(reader, event->name) : "",
                  type ? json_node_text(type, &reader->key) : "", &work);
    event_take(event, ARG_TASK_ID);
    event_take(event, ARG_SUBTASK_ID);
    labels_add_useful(reader, event);
    trace_add_work(reader->trace, &work);
}

static void add_runtime_call(struct chrome_reader *reader, struct event *event, int64_t track)
{
    struct host_call call = host_call_new(track, ROLE_RUNTIME);
    call.ts = event->ts;
    call.dur = event->dur;
    call.name = reader_text(reader, event->name);
    call.lane_name = call.category = reader_text(reader, json_member(event->args, "level"));
    call.correlation = event_take_id(event, ARG_CORRELATION);
    labels_add_useful(reader, event);
    trace_add_call(reader->trace, &call);
}

static bool is_transfer(const struct event *event, const struct place *place)
{
    return place->name ? starts_with_caseless(place->name, "Plane")
                       : event_has(event, ARG_TRANSPORT);
}

bool ascend_add_span(struct chrome_reader *reader, struct event *event)
{
    const struct place *place = event_place(reader, event);
    /* A file that was cut may have lost the name. */
    if (place->process->kind == PROCESS_UNNAMED && event->has_quoted_time &&
        json_member(event->args, "Task Type")) {
        place->process->kind = PROCESS_HARDWARE;
        reader->is_ascend = true;
    }
    switch (reader->is_ascend ? place->process->kind : PROCESS_OTHER) {
    case PROCESS_CANN:
        add_runtime_call(reader, event, track_of(reader, place));
        return true;
    case PROCESS_HARDWARE:
        add_task(reader, event, track_of(reader, place));
        return true;
    case PROCESS_COMMUNICATION:
        if (!is_transfer(event, place))
            hccl_add_collective(reader, event, track_of(reader, place));
        else if (event->phase == 'X')
            reader_put_aside(reader, PILE_BY_TIME, event);
        return !is_transfer(event, place) || event->phase == 'X';
    case PROCESS_OVERLAP:
        return true;
    default:
        return false;
    }
}

void ascend_add_transfer(struct chrome_reader *reader, struct event *event)
{
    hccl_add_transfer(reader, event, track_of(reader, event_place(reader, event)));
}

/* The key of a value is its unit, or ends with it: "KB", "Read(MB/s)". */
static char *unit_of(const struct json_node *series)
{
    const char *end = series->key + series->key_size;
    const char *open = memchr(series->key, '(', series->key_size);
    if (open && end[-1] == ')')
        return mem_printf("%.*s", (int)(end - open - 2), open + 1);
    bool is_unit = json_node_key_is(series, "KB") || json_node_key_is(series, "MHz");
    return is_unit ? mem_printf("%.*s", (int)series->key_size, series->key) : NULL;
}

static struct json_node key_of(const struct json_node *member)
{
    return (struct json_node){.text = member->key, .size = member->key_size};
}

/* `detail` tells it from the others of its name, and may be NULL. */
static int64_t counter_of(struct chrome_reader *reader, const struct event *event,
                          const struct json_node *series, const struct json_node *detail)
{
    int64_t device = device_of(reader, event_place(reader, event));
    const struct json_node key = key_of(series);
    uint64_t hash = node_hash(event->name, node_hash(&key, node_hash(detail, (uint64_t)device)));
    bool is_new;
    int64_t *counter = reader_memo_of_hash(reader, hash + MEMO_COUNTER, &is_new);
    if (!is_new)
        return *counter;
    int detail_size = detail ? (int)detail->size : 0;
    AUTO_FREE char *unit = unit_of(series);
    AUTO_FREE char *name =
        mem_printf("%s%s%.*s", event->name ? reader_string(reader, event->name) : "",
                   detail_size > 0 ? " " : "", detail_size, detail ? detail->text : "");
    return *counter = trace_counter(reader->trace, device, NO_NUMBER, name, unit);
}

void ascend_add_counter(struct chrome_reader *reader, const struct event *event)
{
    const struct json_node *engine = json_member(event->args, "acc_id");
    bool has_several = event->args->count > (engine ? 3 : 2);
    JSON_EACH (series, event->args) {
        if (series == engine)
            continue;
        const struct json_node key = key_of(series);
        trace_add_reading(reader->trace,
                          counter_of(reader, event, series, has_several ? &key : engine), event->ts,
                          labels_reading(reader, series));
    }
}

void ascend_add_flow(struct chrome_reader *reader, const struct event *event)
{
    generic_add_flow(reader, event, track_of(reader, event_place(reader, event)),
                     event->category == CATEGORY_NPU_LAUNCH ? LINK_LAUNCH : LINK_OPERATOR);
}
