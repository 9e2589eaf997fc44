#include "analysis/timeline/timeline.h"

#include "analysis/query/query.h"
#include "analysis/resources.h"

static void forget_path(struct timeline *timeline)
{
    vector_free(&timeline->path.segments);
    interner_free(&timeline->path.names);
    memset(&timeline->path, 0, sizeof timeline->path);
}

struct error *timeline_refresh(struct timeline *timeline, struct snapshot *snapshot)
{
    AUTO_FREE char *before = mem_strdup(timeline->zoom.stamp ? timeline->zoom.stamp : "");
    timeline->snapshot = snapshot;
    TRY(zoom_open(snapshot->db, &timeline->zoom));
    if (strcmp(before, timeline->zoom.stamp) != 0)
        forget_path(timeline);
    return NULL;
}

struct error *timeline_resume(struct timeline *timeline, struct snapshot *snapshot)
{
    timeline->snapshot = snapshot;
    return timeline->zoom.is_temporary ? NULL : timeline_refresh(timeline, snapshot);
}

void timeline_free(struct timeline *timeline)
{
    zoom_close(&timeline->zoom);
    forget_path(timeline);
}

static bool take_id(const char **text, uint32_t *id)
{
    size_t digits = strspn(*text, "0123456789");
    *id = (uint32_t)strtoul(*text, NULL, 10);
    *text += digits;
    return digits > 0 && digits < 10;
}

struct error *track_id_parse(const char *text, struct track_id *track)
{
    *track = (struct track_id){.letter = (enum track_letter)text[0]};
    const char *rest = text + (text[0] != '\0');
    bool is_right = false;
    switch (track->letter) {
    case TRACK_OF_SPANS:
    case TRACK_OF_READINGS:
    case TRACK_OF_BANDS:
        is_right = take_id(&rest, &track->owner);
        break;
    case TRACK_OF_SAMPLES:
    case TRACK_OF_STACKS:
        is_right =
            take_id(&rest, &track->owner) && *rest++ == '.' && take_id(&rest, &track->metric);
        break;
    case TRACK_OF_ACTIVITY:
    case TRACK_OF_PATH:
        is_right = true;
    }
    return is_right && *rest == '\0' ? NULL : error_usage("'%.40s' is not a track's id", text);
}

const struct series *track_series(const struct timeline *timeline, struct track_id track)
{
    enum series_kind kind = SERIES_SAMPLES;
    switch (track.letter) {
    case TRACK_OF_SPANS:
        kind = SERIES_SPANS;
        break;
    case TRACK_OF_READINGS:
        kind = SERIES_READINGS;
        break;
    case TRACK_OF_BANDS:
        kind = SERIES_BANDS;
        break;
    case TRACK_OF_ACTIVITY:
        kind = SERIES_ACTIVITY;
        break;
    case TRACK_OF_PATH:
        return NULL;
    default:
        break;
    }
    return zoom_series(&timeline->zoom, series_key(kind, track.owner, track.metric));
}

struct error *timeline_tracks(struct timeline *timeline, struct table *table)
{
    static const struct column figures[] = {
        {.name = "items"}, {.name = "rows"}, {.name = "low"}, {.name = "high"}};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(timeline->snapshot->db, analysis_timeline_tracks_sql, &row));
    query_add_columns(table, row);
    table_add_columns(table, figures, COUNT_OF(figures));
    while (sql_next_row(row, &error)) {
        struct track_id track;
        TRY(track_id_parse(sql_column_text(row, 0), &track));
        const struct series *series = track_series(timeline, track);
        if (!series)
            continue;
        query_add_row(table, row);
        table_integer(table, series->count);
        table_integer(table, series->rows);
        table_finite(table, series->low);
        table_finite(table, series->high);
    }
    return error;
}

void timeline_extent(const struct timeline *timeline, int64_t *start, int64_t *end)
{
    *start = *end = 0;
    VECTOR_EACH (series, &timeline->zoom.series) {
        if (series_form(series->key) == ZOOM_LINKS || series_kind(series->key) == SERIES_ACTIVITY)
            continue;
        *start = LEAST(*start, series->root.start);
        *end = GREATEST(*end, series->root.end);
    }
}
