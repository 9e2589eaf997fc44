#include "analysis/timeline/flame_chart.h"

#include "analysis/stack.h"

/* A deeper stack keeps its outermost frames. */
enum { DEEPEST = 200 };

struct level {
    uint32_t function, callsite;
};

typedef VECTOR(struct level) level_list;

/* The time that a sample stands for. Where the metric does not say, it is their mean distance. */
static int64_t period_of(const struct timeline *timeline, struct track_id track)
{
    VECTOR_EACH (metric, &timeline->snapshot->metrics) {
        if (metric->id == track.metric && metric->period_ns > 0)
            return LEAST(metric->period_ns, ZOOM_LATEST / 4);
    }
    const struct series *series = track_series(timeline, track);
    int64_t extent = series ? series->root.end - series->root.start : 0;
    return series && series->count > 0 ? LEAST(extent / series->count, ZOOM_LATEST / 4) + 1 : 1;
}

int64_t flame_chart_margin(const struct timeline *timeline, struct track_id track)
{
    return 2 * period_of(timeline, track);
}

/* Innermost first. */
static void list_levels(const struct callsites *callsites, uint32_t leaf, level_list *levels)
{
    levels->count = 0;
    uint32_t callsite = LEAST(leaf, (uint32_t)callsites_count(callsites) - 1);
    STACK_EACH (at, callsites, callsite)
        vector_push(levels, {at.location->function, at.callsite});
}

/* A sample lasts until the next, unless the thread seems to have paused between them. */
static int64_t end_of(const struct zoom_item *sample, const struct zoom_item *next, int64_t period)
{
    bool has_length = sample->count == 1 && sample->end > sample->start;
    int64_t end = has_length ? sample->end : sample->end + period;
    return next && next->start <= end + (has_length ? 0 : period / 2) ? next->start : end;
}

struct error *flame_chart_make(struct timeline *timeline, struct track_id track, int64_t from,
                               int64_t to, zoom_items *items)
{
    TRY(snapshot_need_callsites(timeline->snapshot));
    int64_t period = period_of(timeline, track);
    AUTO_VECTOR level_list levels = {0};
    zoom_items frames = {0};
    size_t open[DEEPEST], open_count = 0;
    VECTOR_EACH (sample, items) {
        const struct zoom_item *next = sample == &vector_last(items) ? NULL : sample + 1;
        int64_t start = GREATEST(sample->start, from),
                end = LEAST(end_of(sample, next, period), to);
        if (start >= end)
            continue;
        list_levels(&timeline->snapshot->callsites, sample->name, &levels);
        size_t depth = LEAST(levels.count, (size_t)DEEPEST);
        for (uint32_t row = 0; row < depth; row++) {
            struct level level = levels.items[levels.count - 1 - row];
            struct zoom_item *frame = row < open_count ? &frames.items[open[row]] : NULL;
            if (frame && frame->name == level.function && frame->end == start) {
                frame->end = end;
                frame->sum = end - frame->start;
                continue;
            }
            open_count = row;
            open[row] = frames.count;
            vector_push(&frames, {start, end, level.callsite, 1, .sum = end - start,
                                  .name = level.function, .row = row});
        }
        open_count = depth;
    }
    vector_free(items);
    *items = frames;
    return NULL;
}
