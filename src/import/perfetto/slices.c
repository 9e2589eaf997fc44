#include "import/perfetto/args.h"
#include "import/perfetto/events.h"
#include "import/perfetto/tracks.h"
#include "store/timeline.h"

enum { MOST_DEPTH = 1024, FLOWS_IN_GENERATION = 3 << 17 };

struct slice {
    int64_t id, ts;
    int64_t end_ts; /* NO_NUMBER until an event ends it */
    size_t place;   /* in its batch */
    uint32_t name;
    struct proto_writer args;
};

struct lane {
    VECTOR(struct slice) stack;
    VECTOR(int64_t) waiting_flows; /* the slices that lead to its next one */
    size_t too_deep;               /* slices that were left out, and are yet to end */
};

struct pf_slices {
    struct map lanes; /* those that have something open, by id */
    struct map span_names;
    /* The last slice of each flow. Many flows never end, so the older ones are forgotten. */
    struct map flows, older_flows;
};

struct event {
    uint32_t lane_id, name, category;
    int64_t dur;
    struct cursor flows, args;
};

struct pf_slices *pf_slices_new(void)
{
    return NEW(struct pf_slices);
}

static void lane_free(struct lane *lane)
{
    VECTOR_EACH (slice, &lane->stack)
        vector_free(&slice->args);
    vector_free(&lane->stack);
    vector_free(&lane->waiting_flows);
    free(lane);
}

void pf_slices_free(struct pf_slices *slices)
{
    MAP_EACH (entry, &slices->lanes)
        lane_free(entry->value.pointer);
    map_free(&slices->lanes);
    map_free(&slices->span_names);
    map_free(&slices->flows);
    map_free(&slices->older_flows);
    free(slices);
}

/* Forgets the flow. NO_NUMBER if it has no slice yet. */
static int64_t take_flow(struct pf_slices *slices, uint64_t id)
{
    struct map *flows = map_find(&slices->flows, id) ? &slices->flows : &slices->older_flows;
    const union map_value *last = map_find(flows, id);
    int64_t slice_id = last ? last->number : NO_NUMBER;
    map_remove(flows, id);
    return slice_id;
}

static void continue_flow(struct pf_slices *slices, uint64_t id, int64_t slice_id)
{
    if (slices->flows.count + 1 >= FLOWS_IN_GENERATION) {
        map_free(&slices->older_flows);
        slices->older_flows = slices->flows;
        slices->flows = (struct map){0};
    }
    map_insert(&slices->flows, id, NULL)->number = slice_id;
}

/* `slice_id` is NO_NUMBER outside every slice. */
static void add_flows(struct pf_trace *trace, struct lane *lane, struct cursor flows,
                      int64_t slice_id)
{
    while (cursor_left(&flows)) {
        enum pf_flow_step step = proto_varint(&flows);
        uint64_t id = proto_varint(&flows);
        if (slice_id == NO_NUMBER && step != PF_FLOW_END_AT_NEXT)
            continue;
        int64_t from_id = take_flow(trace->slices, id);
        if (from_id != NO_NUMBER && step == PF_FLOW_END_AT_NEXT)
            vector_push(&lane->waiting_flows, from_id);
        else if (from_id != NO_NUMBER && step != PF_FLOW_START)
            timeline_link_spans(trace->catalog, from_id, slice_id, NO_ID);
        if (step == PF_FLOW_START || step == PF_FLOW_STEP)
            continue_flow(trace->slices, id, slice_id);
    }
}

static uint32_t span_name(struct pf_trace *trace, const struct event *event)
{
    bool added;
    union map_value *number =
        map_insert(&trace->slices->span_names, map_pair(event->name, event->category), &added);
    if (added) {
        const char *name = pf_text_of(trace, event->name);
        const char *category = pf_text_of(trace, event->category);
        pf_expand(trace, (name ? strlen(name) : 0) + (category ? strlen(category) : 0));
        number->number = timeline_span_name(trace->catalog, name, category);
    }
    return (uint32_t)number->number;
}

/* Returns its id. One that is not complete gets its arguments at its end, which may add some. */
static int64_t begin_slice(struct pf_trace *trace, struct lane *lane, const struct event *event,
                           bool is_complete)
{
    if (lane->stack.count == MOST_DEPTH || !pf_is_time(event->dur) || event->dur < 0) {
        pf_skip(trace, event->dur ? "the slice is too deep, or too long" : "the slice is too deep");
        lane->too_deep += !is_complete;
        return NO_NUMBER;
    }
    struct span_row span = {.id = timeline_new_span_id(trace->catalog),
                            .parent_id =
                                lane->stack.count ? vector_last(&lane->stack).id : NO_NUMBER,
                            .ts = trace->ts,
                            .dur = is_complete ? event->dur : -1,
                            .lane_id = event->lane_id,
                            .name = span_name(trace, event),
                            .depth = (uint32_t)lane->stack.count,
                            .callsite_id = NO_ID,
                            .label_set_id = is_complete ? pf_arg_set(trace, event->args) : NO_ID};
    struct slice slice = {.id = span.id,
                          .ts = span.ts,
                          .end_ts = is_complete ? span.ts + span.dur : NO_NUMBER,
                          .place = catalog_batch(trace->catalog)->timeline.spans.count,
                          .name = event->name};
    if (!is_complete && event->args.size > 0)
        vector_append(&slice.args, event->args.bytes, event->args.size);
    if (span.dur != 0)
        vector_push(&lane->stack, slice);
    timeline_add_span(trace->catalog, &span);
    import_cover(trace->job, span.ts + event->dur);
    VECTOR_EACH (from_id, &lane->waiting_flows)
        timeline_link_spans(trace->catalog, *from_id, span.id, NO_ID);
    lane->waiting_flows.count = 0;
    return span.id;
}

/* The newest that is open and has the name, or else the newest that is open. */
static struct slice *slice_to_end(struct lane *lane, uint32_t name)
{
    struct slice *newest = NULL;
    for (size_t i = lane->stack.count; i-- > 0;) {
        struct slice *slice = &lane->stack.items[i];
        if (slice->end_ts != NO_NUMBER)
            continue;
        if (name == NO_ID || slice->name == name)
            return slice;
        newest = newest ? newest : slice;
    }
    return newest;
}

static void write_end(struct pf_trace *trace, struct slice *slice, int64_t dur)
{
    uint32_t set_id = pf_arg_set(trace, cursor_over(slice->args.items, slice->args.count));
    timeline_end_labelled_span(trace->catalog, slice->id, slice->place, dur, set_id);
    vector_free(&slice->args);
}

static int64_t end_slice(struct pf_trace *trace, struct lane *lane, const struct event *event)
{
    if (lane->too_deep > 0) {
        lane->too_deep--;
        return NO_NUMBER;
    }
    struct slice *slice = slice_to_end(lane, event->name);
    if (!slice)
        return NO_NUMBER;
    if (event->args.size > 0)
        vector_append(&slice->args, event->args.bytes, event->args.size);
    slice->end_ts = trace->ts;
    write_end(trace, slice, trace->ts - slice->ts);
    return slice->id;
}

static void leave_ended(struct lane *lane, int64_t ts)
{
    while (lane->stack.count > 0 && vector_last(&lane->stack).end_ts != NO_NUMBER &&
           vector_last(&lane->stack).end_ts <= ts)
        lane->stack.count--;
}

static void add_to_lane(struct pf_trace *trace, enum pf_action action, const struct event *event)
{
    enum { LANES_KEPT_IDLE = 4096 };
    struct map *lanes = &trace->slices->lanes;
    union map_value *slot = map_insert(lanes, event->lane_id, NULL);
    if (!slot->pointer)
        slot->pointer = NEW(struct lane);
    struct lane *lane = slot->pointer;
    leave_ended(lane, trace->ts);
    int64_t slice_id = lane->stack.count ? vector_last(&lane->stack).id : NO_NUMBER;
    if (action == PF_END)
        slice_id = end_slice(trace, lane, event);
    else if (action != PF_ONLY_FLOW)
        slice_id = begin_slice(trace, lane, event, action == PF_COMPLETE);
    add_flows(trace, lane, event->flows, slice_id);
    leave_ended(lane, trace->ts);
    if (lanes->count > LANES_KEPT_IDLE &&
        lane->stack.count + lane->waiting_flows.count + lane->too_deep == 0) {
        map_remove(lanes, event->lane_id);
        lane_free(lane);
    }
}

void pf_add_event(struct pf_trace *trace, struct cursor *record)
{
    import_cover(trace->job, trace->ts);
    enum pf_action action = proto_varint(record);
    for (uint64_t left = proto_varint(record); left > 0; left--) {
        uint32_t lane_id = pf_track_lane(trace, (uint32_t)proto_varint(record), true, NO_ID);
        struct value value = pf_take_number(record);
        if (lane_id == NO_ID)
            pf_skip(trace, "a counter's track is not described as one");
        else
            timeline_add_reading(trace->catalog, lane_id, trace->ts, value);
    }
    if (action == PF_ONLY_COUNT)
        return;

    struct event event;
    uint32_t track = (uint32_t)proto_varint(record);
    event.name = pf_take_id(record);
    event.category = pf_take_id(record);
    event.dur = (int64_t)proto_varint(record);
    uint64_t flow_numbers = 2 * proto_varint(record);
    size_t flows_start = record->at;
    for (; flow_numbers > 0; flow_numbers--)
        proto_varint(record);
    event.flows = cursor_over(record->bytes + flows_start, record->at - flows_start);
    event.args = cursor_over(record->bytes + record->at, cursor_left(record));
    event.lane_id = pf_track_lane(trace, track, false, event.name);
    if (event.lane_id == NO_ID)
        pf_skip(trace, "a slice is on a counter's track");
    else
        add_to_lane(trace, action, &event);
}

struct error *pf_finish_slices(struct pf_trace *trace)
{
    MAP_EACH (entry, &trace->slices->lanes) {
        struct lane *lane = entry->value.pointer;
        VECTOR_EACH (slice, &lane->stack) {
            if (slice->args.count > 0)
                write_end(trace, slice, -1);
        }
        TRY(import_make_room(trace->job));
    }
    return NULL;
}
