/* What Kineto records on a GPU. Its pid is the device and its tid the stream. */
#include "base/text.h"
#include "import/chrome/reader.h"

#include <inttypes.h>

static int64_t stream_of(struct chrome_reader *reader, struct event *event)
{
    if (event_has(event, ARG_STREAM) && node_number(event_take(event, ARG_STREAM)) != NO_NUMBER)
        return event_take_id(event, ARG_STREAM);
    const struct place *place = event_place(reader, event);
    bool is_word = node_number(event->tid) == NO_NUMBER;
    if (is_word && place->name && starts_with(place->name, "stream "))
        return strtoll(place->name + strlen("stream "), NULL, 10);
    return place->tid < 0 ? NO_NUMBER : place->tid;
}

static int64_t device_of(struct chrome_reader *reader, struct event *event)
{
    int64_t device = event_take_id(event, ARG_DEVICE);
    return device == NO_NUMBER ? event_place(reader, event)->pid : device;
}

int64_t kineto_stream_track(struct chrome_reader *reader, struct event *event)
{
    return trace_stream(reader->trace, device_of(reader, event), NO_NUMBER,
                        stream_of(reader, event));
}

static void describe_wait(struct chrome_reader *reader, struct event *event)
{
    const struct json_node *kind = event_take(event, ARG_SYNC_KIND);
    kind = kind ? kind : event->name;
    int64_t awaited = event_take_id(event, ARG_AWAITED_STREAM);
    int64_t record = event_take_id(event, ARG_RECORD_CORRELATION);
    if (json_node_is(kind, "Stream Wait Event"))
        trace_wait(reader->trace, WAIT_STREAM_FOR_EVENT, awaited, record);
    else if (json_node_is(kind, "Event Sync"))
        trace_wait(reader->trace, WAIT_HOST_FOR_EVENT, awaited, record);
    else if (json_node_is(kind, "Stream Sync"))
        trace_wait(reader->trace, WAIT_HOST_FOR_STREAM, stream_of(reader, event), NO_NUMBER);
    else if (json_node_is(kind, "Context Sync"))
        trace_wait(reader->trace, WAIT_HOST_FOR_DEVICE, NO_NUMBER, NO_NUMBER);
}

void kineto_add_work(struct chrome_reader *reader, struct event *event)
{
    struct device_work work =
        device_work_new(kineto_stream_track(reader, event), FORM_KERNEL, WORK_COMPUTE);
    work.ts = event->ts;
    work.dur = event->dur;
    work.name = reader_text(reader, event->name);
    work.category = reader_text(reader, event->category_text);
    work.correlation = event_take_id(event, ARG_CORRELATION);
    int64_t graph = event_take_id(event, ARG_GRAPH);
    work.graph = graph == 0 ? NO_NUMBER : graph;
    reader->has_correlations |= work.correlation != NO_NUMBER;
    if (event->category == CATEGORY_KERNEL) {
        nccl_describe(reader, event, &work);
    } else if (event->category == CATEGORY_WAIT) {
        work.form = FORM_WAIT;
        work.kind = WORK_OTHER;
        describe_wait(reader, event);
    } else {
        work.form = event->category == CATEGORY_COPY ? FORM_COPY : FORM_FILL;
        work.kind = WORK_MEMORY;
        work.bytes = node_number(event_take(event, ARG_BYTES));
    }
    labels_add_useful(reader, event);
    trace_add_work(reader->trace, &work);
}

void kineto_add_device_annotation(struct chrome_reader *reader, struct event *event)
{
    char name[80];
    snprintf(name, sizeof name, "annotations of device %" PRId64 ", stream %" PRId64,
             device_of(reader, event), number_or(stream_of(reader, event), -1));
    event->args = NULL;
    generic_add_span(reader, event,
                     trace_process_track(reader->trace, reader->framework_pid, name));
}
