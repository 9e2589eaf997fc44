/* Spans, instants, counters and flows that mean no more than Chrome's format says. */
#include "import/chrome/reader.h"

static void add_own_flow(struct chrome_reader *reader, const struct event *event)
{
    bool is_in = json_node_is(event_member(event, "flow_in"), "true");
    bool is_out = json_node_is(event_member(event, "flow_out"), "true");
    enum link_end end = !is_in ? LINK_FROM : is_out ? LINK_THROUGH : LINK_TO;
    if (is_in || is_out)
        trace_link(reader->trace, LINK_FLOW, end, node_hash(event_member(event, "bind_id"), 0));
}

void generic_add_span(struct chrome_reader *reader, const struct event *event, int64_t track)
{
    struct host_call call = host_call_new(track, ROLE_OTHER);
    call.ts = event->ts;
    call.dur = event->dur;
    call.name = reader_text(reader, event->name);
    call.category = reader_text(reader, event->category_text);
    if (event->has_bind_id)
        add_own_flow(reader, event);
    labels_add_all(reader, event);
    trace_add_call(reader->trace, &call);
}

void generic_add_instant(struct chrome_reader *reader, struct event *event)
{
    const struct json_node *scope = event_member(event, "s");
    const struct place *place = event_place(reader, event);
    int64_t track = place->thread;
    if (json_node_is(scope, "g"))
        track = trace_process_track(reader->trace, NO_NUMBER, "instants");
    else if (json_node_is(scope, "p"))
        track = trace_process_track(reader->trace, place->pid, "instants");
    event->dur = 0;
    generic_add_span(reader, event, track);
}

/* "heap used", or "heap id: 7 used", as Perfetto calls them. */
static char *counter_name(struct chrome_reader *reader, const struct event *event,
                          const struct json_node *series)
{
    const char *name = event->name ? reader_string(reader, event->name) : "";
    const char *id = event->id ? json_node_text(event->id, &reader->key) : "";
    return mem_printf("%s%s%s %.*s", name, event->id ? " id: " : "", id, (int)series->key_size,
                      series->key);
}

void generic_add_counter(struct chrome_reader *reader, const struct event *event)
{
    int64_t pid = event_place(reader, event)->pid;
    JSON_EACH (series, event->args) {
        AUTO_FREE char *name = counter_name(reader, event, series);
        struct value value = labels_reading(reader, series);
        if (value.text)
            reader_skip(reader, event, "the value of a counter is no number");
        else
            trace_add_reading(reader->trace,
                              trace_counter(reader->trace, NO_NUMBER, pid, name, NULL), event->ts,
                              value);
    }
}

static uint64_t flow_key(struct chrome_reader *reader, const struct event *event,
                         enum link_kind kind)
{
    const struct json_node *scoped = event->id ? NULL : event_member(event, "id2");
    const struct json_node *local = json_member(scoped, "local");
    const struct json_node *id = local ? local : scoped ? json_member(scoped, "global") : event->id;
    if (kind == LINK_FLOW) {
        uint64_t scope = local ? (uint64_t)event_place(reader, event)->pid : 0;
        return node_hash(id, node_hash(event->name, node_hash(event->category_text, scope)));
    }
    /* Numbers that come in order sort quickly. The bit keeps them apart from correlations. */
    int64_t number = node_number(id);
    return number == NO_NUMBER ? node_hash(id, 0) : (uint64_t)number ^ UINT64_C(1) << 59;
}

void generic_add_flow(struct chrome_reader *reader, const struct event *event, int64_t track,
                      enum link_kind kind)
{
    bool is_last = event->phase == 'f';
    struct trace_flow flow = {.track = track,
                              .ts = event->ts,
                              .kind = kind,
                              .end = is_last               ? LINK_TO
                                     : event->phase == 's' ? LINK_FROM
                                                           : LINK_THROUGH,
                              .key = flow_key(reader, event, kind),
                              .binds_to_next = is_last && !json_node_is(event->binding, "e")};
    trace_add_flow(reader->trace, &flow);
}
