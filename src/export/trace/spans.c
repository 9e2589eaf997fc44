#include "export/trace/spans.h"

#include "base/queue.h"
#include "export/resources.h"

enum span_column { ID, LANE, TS, DUR, DEPTH, PARENT, NAME, CATEGORY, LABELS, LINKS };

struct open_span {
    int64_t id, end, depth;
};

typedef VECTOR(struct open_span) tier; /* the innermost last */

struct tiers {
    VECTOR(tier) all;
    priority_queue empty; /* their numbers are the keys */
};

struct walk {
    struct trace_scope *scope;
    const struct trace_span_visitor *visitor;
    void *context;
    struct tiers *lanes;
    priority_queue ends; /* each value is a place: a lane and a tier */
    struct map place_by_span;
    int64_t opened;
    VECTOR(uint64_t) flows_out, flows_in;
};

static void walk_free(struct walk *walk)
{
    for (size_t i = 0; i < walk->scope->lanes.count; i++) {
        VECTOR_EACH (each, &walk->lanes[i].all)
            vector_free(each);
        vector_free(&walk->lanes[i].all);
        vector_free(&walk->lanes[i].empty);
    }
    free(walk->lanes);
    vector_free(&walk->ends);
    map_free(&walk->place_by_span);
    vector_free(&walk->flows_out);
    vector_free(&walk->flows_in);
}

static tier *tier_at(const struct walk *walk, int64_t place)
{
    return &walk->lanes[place >> 32].all.items[(uint32_t)place];
}

/* It stops short of the span `kept`, whose last moment may hold an instant. */
static void close_until(struct walk *walk, int64_t ts, int64_t kept)
{
    while (walk->ends.count > 0 && walk->ends.items[0].key <= ts) {
        tier *open = tier_at(walk, walk->ends.items[0].value);
        if (vector_last(open).id == kept && vector_last(open).end == ts)
            return;
        struct queue_item end = queue_pop(&walk->ends);
        uint32_t lane = (uint32_t)(end.value >> 32), number = (uint32_t)end.value;
        map_remove(&walk->place_by_span, (uint64_t)vector_last(open).id);
        if (--open->count == 0)
            queue_push(&walk->lanes[lane].empty, (struct queue_item){.key = number});
        if (walk->visitor->end)
            walk->visitor->end(walk->context, lane, number, end.key);
    }
}

/* That of its parent, if it nests there. Otherwise the first that is empty, which stays so marked.
 */
static uint32_t choose_tier(struct walk *walk, uint32_t lane, struct open_span span, int64_t parent)
{
    struct tiers *tiers = &walk->lanes[lane];
    const union map_value *place = map_find(&walk->place_by_span, (uint64_t)parent);
    uint32_t number = place && place->number >> 32 == lane ? (uint32_t)place->number : 0;
    const tier *open = number < tiers->all.count ? &tiers->all.items[number] : NULL;
    if (open && open->count > 0 && vector_last(open).depth < span.depth &&
        vector_last(open).end >= span.end)
        return number;
    if (tiers->empty.count == 0) {
        queue_push(&tiers->empty, (struct queue_item){.key = (int64_t)tiers->all.count});
        vector_resize(&tiers->all, tiers->all.count + 1);
    }
    return (uint32_t)tiers->empty.items[0].key;
}

static void open_span(struct walk *walk, const struct trace_span *span, struct open_span open)
{
    int64_t place = (int64_t)map_pair(span->lane, span->tier);
    tier *others = tier_at(walk, place);
    if (others->count == 0)
        queue_pop(&walk->lanes[span->lane].empty);
    vector_push(others, open);
    map_insert(&walk->place_by_span, (uint64_t)open.id, NULL)->number = place;
    if (span->dur > 0)
        queue_push(&walk->ends, (struct queue_item){open.end, -walk->opened++, place});
}

static void read_flows(struct walk *walk, const char *list, struct trace_span *span)
{
    walk->flows_out.count = walk->flows_in.count = 0;
    for (char *end; list && *list; list = end + (*end != '\0')) {
        int64_t link = strtoll(list, &end, 10);
        if (link > 0)
            vector_push(&walk->flows_out, (uint64_t)link);
        else
            vector_push(&walk->flows_in, -(uint64_t)link);
    }
    span->flows_out = walk->flows_out.items;
    span->flow_out_count = walk->flows_out.count;
    span->flows_in = walk->flows_in.items;
    span->flow_in_count = walk->flows_in.count;
}

static struct error *visit_span(struct walk *walk, sqlite3_stmt *row)
{
    struct trace_scope *scope = walk->scope;
    struct trace_span span = {.ts = sqlite3_column_int64(row, TS),
                              .dur = GREATEST(sqlite3_column_int64(row, DUR), -1),
                              .label_set_id = sql_column_number(row, LABELS)};
    struct open_span open = {.id = sqlite3_column_int64(row, ID),
                             .end = INT64_MAX,
                             .depth = sqlite3_column_int64(row, DEPTH)};
    if (span.dur >= 0)
        open.end = saturated_sum(span.ts, span.dur);
    /* One that ends with time itself never does. */
    if (open.end == INT64_MAX)
        span.dur = -1;
    TRY(column_id(row, LANE, "lane", scope->lanes.count, &span.lane));
    const struct trace_lane *lane = &scope->lanes.items[span.lane];
    if (!lane->passes || lane->is_counter || span.ts > scope->last_ts || open.end < scope->first_ts)
        return NULL;

    int64_t parent = sql_column_number(row, PARENT);
    close_until(walk, span.ts, span.dur == 0 ? parent : NO_NUMBER);
    span.tier = choose_tier(walk, span.lane, open, parent);
    if (span.dur != 0)
        open_span(walk, &span, open);
    TRY(trace_column_string(scope, row, NAME, &span.name));
    TRY(trace_column_string(scope, row, CATEGORY, &span.category));
    read_flows(walk, sql_column_text(row, LINKS), &span);
    return walk->visitor->begin(walk->context, &span);
}

struct error *trace_visit_spans(struct trace_scope *scope, const struct trace_span_visitor *visitor,
                                void *context)
{
    AUTO(walk_free) struct walk walk = {.scope = scope, .visitor = visitor, .context = context};
    walk.lanes = mem_alloc(scope->lanes.count, sizeof *walk.lanes);
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(scope->db, export_trace_spans_sql, &row));
    while (sql_next_row(row, &error) && trace_is_writable(scope))
        TRY(visit_span(&walk, row));
    close_until(&walk, INT64_MAX, NO_NUMBER);
    return error;
}
