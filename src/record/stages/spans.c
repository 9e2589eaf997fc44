#include "record/stages/spans.h"

#include "base/queue.h"
#include "record/sink.h"
#include "store/timeline.h"

enum {
    SLOWEST_KEPT = 100,
    ROWS_BETWEEN_CHECKS = 1024,
    LARGEST_BATCH = 6 << 20,
};

struct slow_call {
    struct span_row row;
    struct request_labels labels;
};

struct slowest {
    VECTOR(struct slow_call) calls;
    priority_queue quickest; /* places in `calls`, by duration */
    bool are_requests;
};

static bool spans_have_room(struct spans *spans)
{
    if (spans->rows_unchecked-- > 0)
        return !spans->is_behind;
    spans->rows_unchecked = ROWS_BETWEEN_CHECKS;
    struct catalog *catalog = spans->census->catalog;
    struct sink *sink = spans->census->parts.sink;
    bool is_full = sink && sink_weight(catalog_batch(catalog)) >= LARGEST_BATCH;
    spans->is_behind = is_full && !sink_has_room(sink, spans->is_lossless);
    if (is_full && !spans->is_behind)
        sink_submit_early(sink, catalog);
    return !spans->is_behind;
}

bool spans_claim_room(struct spans *spans)
{
    bool has_room = spans_have_room(spans);
    spans->lost += !has_room;
    return has_room;
}

static void add_row(struct spans *spans, struct span_row *row)
{
    row->id = timeline_new_span_id(spans->census->catalog);
    timeline_add_span(spans->census->catalog, row);
}

static void add_request(struct spans *spans, struct span_row row, struct request_labels labels)
{
    struct label set[] = {{"id", number_value(labels.id)},
                          {"end_thread", id_value(labels.end_thread)}};
    row.label_set_id = timeline_add_labels(spans->census->catalog, set, COUNT_OF(set));
    add_row(spans, &row);
}

static void keep_if_slow(struct spans *spans, uint32_t key, bool is_request, struct slow_call call)
{
    union map_value *entry = map_insert(&spans->slowest, map_pair(is_request, key), NULL);
    if (!entry->pointer)
        entry->pointer = NEW(struct slowest);
    struct slowest *slowest = entry->pointer;
    slowest->are_requests = is_request;
    int64_t place = (int64_t)slowest->calls.count;
    if (place < SLOWEST_KEPT)
        vector_resize(&slowest->calls, slowest->calls.count + 1);
    else if (call.row.dur > slowest->quickest.items[0].key)
        place = queue_pop(&slowest->quickest).value;
    else
        return;
    slowest->calls.items[place] = call;
    queue_push(&slowest->quickest, (struct queue_item){call.row.dur, 0, place});
}

/* The row is added at once, so that ids rise with time and a killed recorder leaves no orphan. */
void spans_begin(struct spans *spans, struct open_span *span)
{
    span->row.ts = GREATEST(span->row.ts, spans->window_start);
    if (!spans->is_on || spans->choice != SPANS_ALL || !spans_have_room(spans))
        return;
    span->place = catalog_batch(spans->census->catalog)->timeline.spans.count;
    add_row(spans, &span->row);
}

void spans_end(struct spans *spans, struct open_span *span, int64_t time)
{
    if (!spans->is_on)
        return;
    span->row.dur = GREATEST(time - span->row.ts, INT64_C(0));
    if (span->row.id != NO_NUMBER)
        timeline_end_span(spans->census->catalog, span->row.id, span->place, span->row.dur);
    else if (spans->choice == SPANS_SLOWEST)
        keep_if_slow(spans, span->stage_id, false, (struct slow_call){.row = span->row});
    else if (spans_claim_room(spans))
        add_row(spans, &span->row);
}

void spans_add_request(struct spans *spans, struct span_row row, struct request_labels labels)
{
    if (spans->choice == SPANS_SLOWEST)
        keep_if_slow(spans, row.name, true, (struct slow_call){row, labels});
    else if (spans_claim_room(spans))
        add_request(spans, row, labels);
}

void spans_add_mark(struct spans *spans, struct span_row row)
{
    if (spans_claim_room(spans))
        add_row(spans, &row);
}

void spans_finish(struct spans *spans)
{
    MAP_EACH (entry, &spans->slowest) {
        struct slowest *slowest = entry->value.pointer;
        VECTOR_EACH (call, &slowest->calls) {
            if (slowest->are_requests)
                add_request(spans, call->row, call->labels);
            else
                add_row(spans, &call->row);
        }
    }
}

void spans_free(struct spans *spans)
{
    MAP_EACH (entry, &spans->slowest) {
        struct slowest *slowest = entry->value.pointer;
        vector_free(&slowest->calls);
        vector_free(&slowest->quickest);
        free(slowest);
    }
    map_free(&spans->slowest);
}
