/* timeline/tile: what some tracks have in one stretch of time. */
#include "server/routes/timeline.h"

#include "analysis/timeline/tile.h"
#include "server/report_json.h"
#include "store/value.h"

#include <inttypes.h>

/* A written page asks for this many neighbours together, as TRACKS_IN_BATCH in its tracks.ts says.
 */
enum { TRACKS_IN_BATCH = 8 };
enum { MOST_WISHES = 4000, MOST_WISHED_ITEMS = 1000000, MOST_WISHED_CHARTS = 16 };

/* Texts by their place in the answer. */
struct names {
    struct map places;
    VECTOR(char *) texts;
};

static void names_free(struct names *names)
{
    VECTOR_EACH (text, &names->texts)
        free(*text);
    vector_free(&names->texts);
    map_free(&names->places);
}

static struct error *place_name(struct timeline *timeline, struct track_id track, uint32_t name,
                                struct names *names, int64_t *place)
{
    *place = name == NO_ID ? -1 : (int64_t)name;
    if (name == NO_ID || !strchr("lfp", (char)track.letter))
        return NULL;
    bool is_new;
    union map_value *known = map_insert(&names->places, map_pair(track.letter, name), &is_new);
    if (is_new) {
        char *text;
        TRY(timeline_name(timeline, track, name, &text));
        known->number = (int64_t)names->texts.count;
        vector_push(&names->texts, text);
    }
    *place = known->number;
    return NULL;
}

typedef VECTOR(char) number_text;

/* printf would take most of a tile's time. */
static void append_number(number_text *text, int64_t number)
{
    char digits[24], *at = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--at = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        *--at = '-';
    if (text->count > 1)
        *--at = ',';
    size_t size = (size_t)(digits + sizeof digits - at);
    vector_reserve(text, text->count + size);
    memcpy(text->items + text->count, at, size);
    text->count += size;
}

static struct error *put_items(struct call *call, struct timeline *timeline, struct track_id track,
                               const zoom_items *items, int64_t origin, struct names *names)
{
    AUTO_VECTOR number_text text = {0};
    vector_push(&text, '[');
    VECTOR_EACH (item, items) {
        int64_t name;
        TRY(place_name(timeline, track, item->name, names, &name));
        const int64_t numbers[] = {item->start - origin,
                                   item->end - item->start,
                                   item->row,
                                   item->count,
                                   item->sum,
                                   name,
                                   item->id};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            append_number(&text, numbers[i]);
    }
    vector_push(&text, ']');
    vector_push(&text, '\0');
    json_put_raw(&call->json, "items", text.items);
    return NULL;
}

static void put_readings(struct json_writer *json, const zoom_items *items, int64_t origin)
{
    json_begin_array(json, "items");
    VECTOR_EACH (item, items) {
        json_put_integer(json, NULL, item->start - origin);
        json_put_integer(json, NULL, item->end - item->start);
        json_put_real(json, NULL, item->low);
        json_put_real(json, NULL, item->high);
    }
    json_end_array(json);
}

static struct error *put_tiles(struct call *call, struct timeline *timeline)
{
    struct track_list list = {0};
    struct tile_place place;
    int64_t level = 0, index = 0;
    TRY(track_list_parse(call_text(call, "tracks", ""), &list));
    TRY(call_integer(call, "level", 0, TILE_HIGHEST_LEVEL, &level));
    TRY(call_integer(call, "index", INT64_MIN, INT64_MAX, &index));
    TRY(tile_place_check(level, index, &place));
    AUTO(names_free) struct names names = {0};
    json_begin_array(&call->json, "tracks");
    for (size_t i = 0; i < list.count; i++) {
        AUTO(tile_free) struct tile tile = {0};
        TRY(timeline_tile(timeline, list.tracks[i], place, &tile));
        json_begin_object(&call->json, NULL);
        json_put_boolean(&call->json, "is_exact", tile.is_exact);
        if (list.tracks[i].letter == TRACK_OF_READINGS)
            put_readings(&call->json, &tile.items, tile_start(place));
        else
            TRY(put_items(call, timeline, list.tracks[i], &tile.items, tile_start(place), &names));
        json_end_object(&call->json);
    }
    json_end_array(&call->json);
    json_begin_array(&call->json, "names");
    VECTOR_EACH (text, &names.texts)
        json_put_string(&call->json, NULL, *text);
    json_end_array(&call->json);
    return NULL;
}

static struct error *answer(struct call *call)
{
    return with_timeline(call, put_tiles);
}

struct wanted {
    const char *tracks;
    struct tile_place place;
};

/* The coarsest tiles come first, and then the halves of each that has blocks. */
struct survey {
    VECTOR(struct wanted) queue;
    struct arena arena;
    int64_t start, end;
    size_t items;
};

static void survey_free(struct survey *survey)
{
    vector_free(&survey->queue);
    arena_free(&survey->arena);
}

static void want_whole(struct survey *survey, const char *tracks)
{
    int level = TILE_CELL_BITS;
    while (GREATEST(survey->end, -survey->start) >> level > 0)
        level++;
    for (int64_t index = survey->start < 0 ? -1 : 0; index <= 0; index++)
        vector_push(&survey->queue, {arena_strdup(&survey->arena, tracks), {level, index}});
}

static void want_tracks(struct survey *survey, const struct table *tracks)
{
    want_whole(survey, "a");
    size_t count = table_rows(tracks), charts = 0;
    for (size_t first = 0; first < count; first += TRACKS_IN_BATCH) {
        AUTO_FREE char *batch = mem_strdup(table_cell(tracks, first, 0)->text);
        for (size_t i = first + 1; i < count && i < first + TRACKS_IN_BATCH; i++) {
            AUTO_FREE char *before = batch;
            batch = mem_printf("%s,%s", before, table_cell(tracks, i, 0)->text);
        }
        want_whole(survey, batch);
    }
    bool has_bands = false;
    for (size_t i = 0; i < count; i++) {
        const char *id = table_cell(tracks, i, 0)->text;
        AUTO_FREE char *chart = mem_printf("%c%s", TRACK_OF_STACKS, id + 1);
        if (id[0] == TRACK_OF_SAMPLES && charts++ < MOST_WISHED_CHARTS)
            want_whole(survey, chart);
        has_bands |= id[0] == TRACK_OF_BANDS;
    }
    if (has_bands)
        want_whole(survey, "p");
}

static struct error *look_into(struct timeline *timeline, struct survey *survey,
                               struct wanted wanted)
{
    struct track_list list = {0};
    TRY(track_list_parse(wanted.tracks, &list));
    bool is_exact = true;
    for (size_t i = 0; i < list.count; i++) {
        AUTO(tile_free) struct tile tile = {0};
        TRY(timeline_tile(timeline, list.tracks[i], wanted.place, &tile));
        is_exact &= tile.is_exact;
        survey->items += tile.items.count;
    }
    for (int half = 0; half < 2 && !is_exact; half++) {
        struct tile_place place = {wanted.place.level - 1, wanted.place.index * 2 + half};
        if (place.level >= TILE_CELL_BITS && tile_start(place) <= survey->end)
            vector_push(&survey->queue, {wanted.tracks, place});
    }
    return NULL;
}

static struct error *wish(struct call *call, wish_list *wishes)
{
    struct timeline *timeline = store_pool_lock_timeline(call->site->profile);
    AUTO(table_free) struct table tracks = {0};
    AUTO(survey_free) struct survey survey = {0};
    struct error *error = timeline_resume(timeline, call->snapshot);
    if (!error)
        error = timeline_tracks(timeline, &tracks);
    timeline_extent(timeline, &survey.start, &survey.end);
    if (!error && table_rows(&tracks) > 0)
        want_tracks(&survey, &tracks);
    for (size_t i = 0; i < survey.queue.count && i < MOST_WISHES; i++) {
        struct wanted wanted = survey.queue.items[i];
        wish_add(wishes, "timeline/tile?tracks=%s&level=%d&index=%" PRId64, wanted.tracks,
                 wanted.place.level, wanted.place.index);
        /* The answer will tell of a failure, such as that of a job which cannot be replayed. */
        if (survey.items < MOST_WISHED_ITEMS)
            error_free(look_into(timeline, &survey, wanted));
    }
    store_pool_unlock_timeline(call->site->profile);
    return error;
}

const struct route timeline_tile_route = {
    .path = "timeline/tile",
    .parameters = {"tracks", "level", "index"},
    .answer = answer,
    .wish = wish,
    .wished = "tiles of the timeline",
};
