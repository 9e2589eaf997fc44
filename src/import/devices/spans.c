/* The first pass: writes spans in order of time, and binds links and allocations to them. */
#include "base/text.h"
#include "import/devices/assembly.h"
#include "import/resources.h"

#include <errno.h>

static const struct bulk_table host_calls = {import_add_host_call_sql, "knnsnntt"};
static const struct bulk_table allocations = {import_add_device_allocation_sql, "nnnnnnnnt"};

static const struct context no_context = {NO_NUMBER, NO_NUMBER, NO_NUMBER};

static void add_link_end(struct assembly *assembly, int64_t track, struct open_span *span,
                         int64_t ts, const struct link_request *request)
{
    bool is_work = span->role == NO_NUMBER;
    bool is_cause = !is_work && request->end == LINK_FROM && request->kind <= LINK_MARKER;
    uint32_t stack = is_cause ? stack_of_span(assembly, &assembly->tracks[track], span, ts) : NO_ID;
    struct link_party party = {.span_id = span->id,
                               .ts = span->ts,
                               .is_work = is_work,
                               .operator_id = span->context.operator_id,
                               .marker_id = span->context.marker_id,
                               .callsite_id = id_value(stack).number,
                               .thread_id = place_thread(assembly, track)};
    links_add_end(assembly, request, &party);
}

static void add_attachments(struct assembly *assembly, int64_t track, struct open_span *span,
                            struct cursor *record)
{
    while (cursor_left(record) > 0) {
        if (take_number(record) == ATTACHED_ROW) {
            write_row_of(assembly, record, span->id);
            continue;
        }
        struct link_request request;
        take_numbers(record, &request, sizeof request);
        add_link_end(assembly, track, span, span->ts, &request);
    }
    struct track_state *state = &assembly->tracks[track];
    VECTOR_EACH (request, &state->waiting_links)
        add_link_end(assembly, track, span, span->ts, request);
    state->waiting_links.count = 0;
}

static struct span_row new_row(struct assembly *assembly, int64_t ts, int64_t dur, uint32_t name,
                               int64_t label_set)
{
    import_cover(assembly->job, ts);
    import_cover(assembly->job, ts + GREATEST(dur, 0));
    return (struct span_row){.id = timeline_new_span_id(assembly->catalog),
                             .ts = ts,
                             .dur = dur,
                             .name = name,
                             .callsite_id = NO_ID,
                             .label_set_id = label_set == NO_NUMBER
                                                 ? NO_ID
                                                 : assembly->first_label_set + (uint32_t)label_set};
}

static int64_t step_number(const char *name)
{
    const char *digits = name ? text_after(name, TRACE_STEP_PREFIX) : NULL;
    if (!digits)
        return NO_NUMBER;
    char *end;
    errno = 0;
    int64_t number = strtoll(digits, &end, 10);
    return end > digits && !*end && !errno ? number : NO_NUMBER;
}

static void enter_context(struct open_span *span)
{
    struct context *context = &span->context;
    if (span->is_step)
        return;
    if (span->role == ROLE_OPERATOR) {
        context->operator_id = span->id;
        context->owner = span->name;
    } else if (span->role == ROLE_ANNOTATION || span->role == ROLE_MARKER) {
        context->marker_id = span->id;
        if (context->operator_id == NO_NUMBER)
            context->owner = span->name;
    }
}

static struct open_span *open_call(struct assembly *assembly, const struct host_call *call,
                                   struct span_row *row)
{
    struct device_trace *trace = assembly->trace;
    struct track_state *track = &assembly->tracks[call->track];
    const struct open_span *outer = nesting_innermost(track, row->ts);
    int64_t step = call->step == NO_NUMBER ? step_number(text_of(trace, call->name)) : call->step;
    if (step != NO_NUMBER)
        vector_push(&trace->steps, {step, row->ts, row->dur});
    struct open_span span = {
        .name = call->name,
        .call_chain = call->call_chain == NO_NUMBER && outer ? outer->call_chain : call->call_chain,
        .role = call->role,
        .context = outer ? outer->context : no_context,
        .is_step = step != NO_NUMBER,
        .is_in_python = call->role == ROLE_PYTHON || (outer && outer->is_in_python)};
    struct lane_state *lane = place_lane(assembly, call->track, call->role, call->lane_name);
    return nesting_open(track, lane, row, span);
}

static bool is_forgotten(const struct device_trace *trace, int64_t track, int64_t ts, int64_t dur)
{
    if (trace->beginnings.count == 0 || dur < 0)
        return false;
    const union map_value *beginning =
        map_find(&trace->beginnings, (uint64_t)trace->tracks.items[track].key.pid);
    return beginning && ts + dur <= beginning->number;
}

void spans_add_call(struct assembly *assembly, int64_t ts, struct cursor *record)
{
    struct host_call call;
    take_numbers(record, &call, sizeof call);
    if (is_forgotten(assembly->trace, call.track, ts, call.dur))
        return;
    uint32_t name = span_name(assembly, call.name, call.category);
    struct span_row row = new_row(assembly, ts, call.dur, name, take_number(record));
    struct open_span *span = open_call(assembly, &call, &row);
    if (call.role <= ROLE_RUNTIME)
        write_row(assembly, &host_calls,
                  (int64_t[]){row.id, call.role, span->context.operator_id, call.correlation,
                              call.sequence_number, call.forward_thread, call.input_shapes,
                              call.input_types});
    enter_context(span);
    assembly->has_os_calls |= call.role == ROLE_OS_CALL;

    row.callsite_id = stack_of_chain(assembly, call.call_chain);
    if (call.role == ROLE_RUNTIME)
        row.callsite_id = stack_of_span(assembly, &assembly->tracks[call.track], span, ts);
    timeline_add_span(assembly->catalog, &row);
    if (call.role == ROLE_RUNTIME && call.correlation != NO_NUMBER)
        add_link_end(assembly, call.track, span, ts,
                     &(struct link_request){LINK_LAUNCH, LINK_FROM, call.correlation});
    add_attachments(assembly, call.track, span, record);
}

void spans_add_work(struct assembly *assembly, int64_t ts, struct cursor *record)
{
    struct device_work work;
    take_numbers(record, &work, sizeof work);
    if (is_forgotten(assembly->trace, work.track, ts, work.dur))
        return;
    work.ts = ts;
    uint32_t name = span_name(assembly, work.name, work.category);
    struct span_row row = new_row(assembly, ts, work.dur, name, take_number(record));
    struct open_span opened = {.call_chain = NO_NUMBER, .role = NO_NUMBER, .context = no_context};
    struct lane_state *lane = place_lane(assembly, work.track, NO_NUMBER, NO_NUMBER);
    struct open_span *span = nesting_open(&assembly->tracks[work.track], lane, &row, opened);
    timeline_add_span(assembly->catalog, &row);
    work_add(assembly, row.id, &work);
    if (work.correlation != NO_NUMBER)
        add_link_end(assembly, work.track, span, ts,
                     &(struct link_request){LINK_LAUNCH, LINK_TO, work.correlation});
    add_attachments(assembly, work.track, span, record);
}

/* A span that takes no time, or ends just then, will do where none is open. */
static struct open_span *span_at(struct track_state *track, int64_t ts)
{
    struct open_span *latest = track->open.count > 0 ? &vector_last(&track->open) : NULL;
    if (latest && latest->ts == ts)
        return latest;
    struct open_span *ending = nesting_innermost(track, ts - 1);
    for (size_t i = track->open.count; i-- > 0;) {
        if (track->open.items[i].end > ts)
            return &track->open.items[i];
    }
    return ending;
}

void spans_add_flow(struct assembly *assembly, int64_t ts, struct cursor *record)
{
    int64_t track = take_number(record), binds_to_next = take_number(record);
    struct link_request request;
    take_numbers(record, &request, sizeof request);
    struct track_state *state = &assembly->tracks[track];
    struct open_span *span = span_at(state, ts);
    if (binds_to_next && (!span || span->ts != ts))
        vector_push(&state->waiting_links, request);
    else if (span)
        add_link_end(assembly, track, span, ts, &request);
}

void spans_add_allocation(struct assembly *assembly, int64_t ts, struct cursor *record)
{
    struct trace_allocation allocation;
    take_numbers(record, &allocation, sizeof allocation);
    const struct open_span *span =
        allocation.track == NO_NUMBER ? NULL : span_at(&assembly->tracks[allocation.track], ts);
    const struct context *context = span ? &span->context : &no_context;
    uint32_t device_id =
        allocation.device == NO_NUMBER ? NO_ID : place_device(assembly, allocation.device);
    import_cover(assembly->job, ts);
    write_row(assembly, &allocations,
              (int64_t[]){catalog_source_id(assembly->catalog), id_value(device_id).number, ts,
                          allocation.address, allocation.bytes, allocation.in_use,
                          allocation.reserved, context->operator_id,
                          allocation.owner == NO_NUMBER ? context->owner : allocation.owner});
}
