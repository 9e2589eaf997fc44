/* timeline/tracks, timeline/span, timeline/stack, timeline/search, timeline/totals and
 * timeline/arrows. */
#include "server/routes/timeline.h"

#include "analysis/timeline/details.h"
#include "analysis/timeline/search.h"
#include "analysis/timeline/tile.h"
#include "analysis/timeline/totals.h"
#include "server/report_json.h"

#include <inttypes.h>

/* A written page has the details of all spans or of none. */
enum { MOST_EMBEDDED_SPANS = 2000 };
enum { USUAL_TOTALS = 500 };

struct error *with_timeline(struct call *call, timeline_work *work)
{
    struct timeline *timeline = store_pool_lock_timeline(call->site->profile);
    struct error *error = timeline_resume(timeline, call->snapshot);
    if (!error)
        error = work(call, timeline);
    store_pool_unlock_timeline(call->site->profile);
    return error;
}

struct error *track_list_parse(const char *text, struct track_list *list)
{
    AUTO_FREE char *copy = mem_strdup(text);
    for (char *rest = copy, *id; (id = strsep(&rest, ","));) {
        if (list->count == MOST_TRACKS)
            return error_usage("'tracks' takes at most %d", MOST_TRACKS);
        TRY(track_id_parse(id, &list->tracks[list->count++]));
    }
    return NULL;
}

static void put_table(struct call *call, const char *key, const struct table *table)
{
    json_begin_object(&call->json, key);
    json_put_table(&call->json, table);
    json_end_object(&call->json);
}

static struct error *put_tracks(struct call *call, struct timeline *timeline)
{
    AUTO(table_free) struct table tracks = {0};
    int64_t start, end;
    TRY(timeline_refresh(timeline, call->snapshot));
    TRY(timeline_tracks(timeline, &tracks));
    timeline_extent(timeline, &start, &end);
    json_put_integer(&call->json, "start", start);
    json_put_integer(&call->json, "end", end);
    bool has_links = zoom_series(&timeline->zoom, series_key(SERIES_LINKS_TO, 0, 0));
    json_put_boolean(&call->json, "has_links", has_links);
    json_put_table(&call->json, &tracks);
    return NULL;
}

static struct error *answer_tracks(struct call *call)
{
    return with_timeline(call, put_tracks);
}

static struct error *wish_tracks(struct call *call, wish_list *wishes)
{
    (void)call;
    wish_add(wishes, "timeline/tracks");
    return NULL;
}

const struct route timeline_tracks_route = {
    .path = "timeline/tracks",
    .answer = answer_tracks,
    .wish = wish_tracks,
    .wished = "lists of tracks",
};

static struct error *put_span(struct call *call, struct timeline *timeline)
{
    AUTO(span_details_free) struct span_details details = {0};
    int64_t id = -1;
    TRY(call_integer(call, "id", 0, INT64_MAX, &id));
    TRY(timeline_span(timeline, id, &details));
    put_table(call, "span", &details.span);
    put_table(call, "facts", &details.facts);
    put_table(call, "stack", &details.stack);
    put_table(call, "links", &details.links);
    return NULL;
}

static struct error *answer_span(struct call *call)
{
    return with_timeline(call, put_span);
}

static struct error *wish_spans(struct call *call, wish_list *wishes)
{
    int64_t count;
    TRY(sql_integer(call->snapshot->db, "SELECT max(id) + 1 FROM span", &count));
    for (int64_t id = 0; id < count && count <= MOST_EMBEDDED_SPANS; id++)
        wish_add(wishes, "timeline/span?id=%" PRId64, id);
    return NULL;
}

const struct route timeline_span_route = {
    .path = "timeline/span",
    .parameters = {"id"},
    .answer = answer_span,
    .wish = wish_spans,
    .wished = "details of slices",
};

static struct error *answer_stack(struct call *call)
{
    AUTO(table_free) struct table stack = {0};
    int64_t callsite = -1;
    TRY(call_integer(call, "callsite", -1, INT64_MAX, &callsite));
    TRY(timeline_stack(call->snapshot, callsite, &stack));
    json_put_table(&call->json, &stack);
    return NULL;
}

const struct route timeline_stack_route = {
    .path = "timeline/stack",
    .parameters = {"callsite"},
    .answer = answer_stack,
};

static struct error *put_match(struct call *call, struct timeline *timeline)
{
    struct span_search search = {call_text(call, "text", ""),
                                 .backwards = call_flag(call, "backwards")};
    search.start = search.id = search.backwards ? INT64_MAX : INT64_MIN;
    TRY(call_integer(call, "start", INT64_MIN, INT64_MAX, &search.start));
    TRY(call_integer(call, "id", INT64_MIN, INT64_MAX, &search.id));
    struct span_match match;
    TRY(timeline_search(timeline, &search, &match));
    json_put_integer(&call->json, "count", match.count);
    if (match.is_found)
        json_put_integer(&call->json, "id", match.id);
    return NULL;
}

static struct error *answer_search(struct call *call)
{
    return with_timeline(call, put_match);
}

const struct route timeline_search_route = {
    .path = "timeline/search",
    .parameters = {"text", "start", "id", "backwards"},
    .answer = answer_search,
};

static struct error *put_totals(struct call *call, struct timeline *timeline)
{
    struct totals_request request = {-ZOOM_LATEST, ZOOM_LATEST,
                                     .kind = call_text(call, "kind", NULL)};
    int64_t limit = USUAL_TOTALS;
    TRY(call_integer(call, "from", -ZOOM_LATEST, ZOOM_LATEST, &request.from));
    TRY(call_integer(call, "to", request.from + 1, ZOOM_LATEST, &request.to));
    TRY(call_integer(call, "limit", 1, INT32_MAX, &limit));
    request.limit = (size_t)limit;
    AUTO(report_free) struct report report = {0};
    /* A drag leaves many of these waiting for the timeline. */
    if (call_should_stop(call))
        return error_usage("the request was withdrawn");
    TRY(timeline_refresh(timeline, call->snapshot));
    TRY(timeline_totals(timeline, &request, &report));
    json_put_report(&call->json, &report);
    return NULL;
}

static struct error *answer_totals(struct call *call)
{
    return with_timeline(call, put_totals);
}

const struct route timeline_totals_route = {
    .path = "timeline/totals",
    .parameters = {"from", "to", "kind", "limit"},
    .is_kept = true,
    .answer = answer_totals,
};

static struct error *put_arrows(struct call *call, struct timeline *timeline)
{
    struct track_list list = {0};
    int64_t from = 0, to = 0;
    TRY(track_list_parse(call_text(call, "tracks", ""), &list));
    TRY(call_integer(call, "from", -ZOOM_LATEST, ZOOM_LATEST, &from));
    TRY(call_integer(call, "to", from, ZOOM_LATEST, &to));
    int shift = 1;
    while ((to - from) >> shift > 1 << TILE_CELL_BITS)
        shift++;
    AUTO(table_free) struct table ends = {0};
    bool is_whole = true;
    for (size_t i = 0; i < list.count; i++)
        TRY(timeline_arrows(timeline, list.tracks[i], from, to, shift, &ends, &is_whole));
    json_put_boolean(&call->json, "is_whole", is_whole);
    json_put_table(&call->json, &ends);
    return NULL;
}

static struct error *answer_arrows(struct call *call)
{
    return with_timeline(call, put_arrows);
}

const struct route timeline_arrows_route = {
    .path = "timeline/arrows",
    .parameters = {"tracks", "from", "to"},
    .answer = answer_arrows,
};
