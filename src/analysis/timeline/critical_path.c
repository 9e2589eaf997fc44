#include "analysis/timeline/critical_path.h"

#include "analysis/devices/kernel_names.h"
#include "analysis/devices/replayed.h"

#include <inttypes.h>

static uint32_t name_of(const struct job_graph *graph, const struct segment *segment,
                        struct map *known, struct interner *names)
{
    bool is_new;
    union map_value *id =
        map_insert(known, map_pair(segment->rank, segment->edge->activity), &is_new);
    if (!is_new)
        return (uint32_t)id->number;
    const struct activity *activity = edge_activity(graph, segment->edge);
    bool has_name = activity->name != NO_ID;
    AUTO_FREE char *name = kernel_brief_name(has_name ? job_graph_name(graph, activity->name) : "");
    int64_t rank = graph->ranks.items[segment->rank].number;
    bool has_rank = graph->ranks.count > 1 && rank != NO_NUMBER;
    AUTO_FREE char *place = has_rank ? mem_printf(" on rank %" PRId64, rank) : mem_strdup("");
    AUTO_FREE char *text = mem_printf("%s%s%s%s", activity_kind_names[activity->kind], place,
                                      has_name ? ": " : "", name);
    id->number = intern_text(names, text, NULL);
    return (uint32_t)id->number;
}

static struct error *load(struct timeline *timeline)
{
    AUTO(request_free) struct request request = request_new();
    AUTO(report_free) struct report unheard = {0};
    AUTO(job_graph_free) struct job_graph graph = {0};
    struct job_outcome outcome;
    TRY(replayed_load(timeline->snapshot, &request, &unheard, &graph, &outcome));
    AUTO_VECTOR segment_list path = job_critical_path(&graph, outcome);
    AUTO(map_free) struct map known = {0};
    int64_t origin =
        zoom_clamp(saturated_sum(graph.origin, -GREATEST(timeline->zoom.start_ts, -INT64_MAX)));
    VECTOR_EACH (segment, &path) {
        struct zoom_item item = {
            .start = zoom_clamp(saturated_sum(origin, segment->ts)),
            .id = segment->edge->span_id == NO_NUMBER ? -1 : segment->edge->span_id,
            .count = 1,
            .name = name_of(&graph, segment, &known, &timeline->path.names),
        };
        item.end = zoom_clamp(saturated_sum(item.start, GREATEST(segment->dur, 0)));
        item.sum = item.peak = item.end - item.start;
        vector_push(&timeline->path.segments, item);
    }
    timeline->path.is_loaded = true;
    return NULL;
}

struct error *critical_path_gather(struct timeline *timeline, int64_t from, int64_t to, int shift,
                                   zoom_items *items)
{
    if (!timeline->path.is_loaded)
        TRY(load(timeline));
    VECTOR_EACH (segment, &timeline->path.segments) {
        if (zoom_overlaps(segment->start, segment->end, from, to))
            vector_push(items, *segment);
    }
    if (shift > 0)
        zoom_merge(ZOOM_SPANS, shift, items);
    return NULL;
}
