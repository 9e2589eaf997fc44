#include "analysis/timeline/details.h"

#include "analysis/query/query.h"
#include "analysis/resources.h"
#include "analysis/stack.h"

#include <inttypes.h>

enum { MOST_LINKS = 200, MOST_FRAMES = 500, MOST_ARROWS = 400, MOST_ARROWS_OF_TRACK = 150 };

void span_details_free(struct span_details *details)
{
    table_free(&details->span);
    table_free(&details->facts);
    table_free(&details->stack);
    table_free(&details->links);
}

static struct error *add_rows(sqlite3_stmt *row, struct table *table)
{
    struct error *error;
    if (table->columns.count == 0)
        query_add_columns(table, row);
    while (sql_next_row(row, &error))
        query_add_row(table, row);
    return error;
}

static struct error *prepare_place(const struct timeline *timeline, sqlite3_stmt **place)
{
    TRY(sql_prepare(timeline->snapshot->db, analysis_timeline_place_sql, place));
    sqlite3_bind_int64(*place, 2, timeline->zoom.start_ts);
    return NULL;
}

static struct error *add_place(sqlite3_stmt *place, int64_t id, struct table *table)
{
    sqlite3_bind_int64(place, 1, id);
    return add_rows(place, table);
}

static struct error *find_links(const struct timeline *timeline, enum series_kind kind, int64_t id,
                                zoom_items *links)
{
    const struct series *series = zoom_series(&timeline->zoom, series_key(kind, 0, 0));
    links->count = 0;
    return zoom_gather(&timeline->zoom, series, zoom_clamp(id), zoom_clamp(id) + 1, 0, links);
}

static struct error *add_links(const struct timeline *timeline, sqlite3_stmt *place,
                               enum series_kind kind, int64_t id, struct table *table)
{
    AUTO_VECTOR zoom_items links = {0};
    TRY(find_links(timeline, kind, id, &links));
    links.count = LEAST(links.count, (size_t)MOST_LINKS);
    sqlite3_bind_text(place, 3, kind == SERIES_LINKS_TO ? "from" : "to", -1, SQLITE_STATIC);
    VECTOR_EACH (link, &links) {
        sqlite3_bind_int64(place, 4, link->name);
        TRY(add_place(place, link->id, table));
    }
    return NULL;
}

struct error *timeline_span(struct timeline *timeline, int64_t id, struct span_details *details)
{
    AUTO_FINALIZE sqlite3_stmt *place = NULL;
    TRY(prepare_place(timeline, &place));
    TRY(add_place(place, id, &details->span));
    if (table_rows(&details->span) == 0)
        return error_usage("the profile has no span %" PRId64, id);
    TRY(add_links(timeline, place, SERIES_LINKS_TO, id, &details->links));
    TRY(add_links(timeline, place, SERIES_LINKS_FROM, id, &details->links));

    AUTO_FINALIZE sqlite3_stmt *facts = NULL;
    TRY(sql_prepare(timeline->snapshot->db, analysis_timeline_facts_sql, &facts));
    sqlite3_bind_int64(facts, 1, id);
    TRY(add_rows(facts, &details->facts));

    const struct cell *callsite = table_named_cell(&details->span, 0, "callsite");
    if (callsite->type != CELL_INTEGER)
        return NULL;
    return timeline_stack(timeline->snapshot, callsite->integer, &details->stack);
}

struct error *timeline_stack(struct snapshot *snapshot, int64_t leaf, struct table *table)
{
    static const struct column columns[] = {
        {.name = "function"}, {.name = "library"}, {.name = "file"}, {.name = "line"}};
    TRY(snapshot_need_callsites(snapshot));
    const struct callsites *callsites = &snapshot->callsites;
    const struct code *code = &callsites->code;
    table_add_columns(table, columns, COUNT_OF(columns));
    uint32_t callsite = (uint32_t)LEAST((uint64_t)leaf, callsites_count(callsites) - 1);
    STACK_EACH (at, callsites, callsite) {
        if (table_rows(table) == MOST_FRAMES)
            break;
        table_text(table, code_function_name(code, at.location->function));
        table_text(table, code_library_name(code, at.location->function));
        table_text(table, code_text(code, at.location->file));
        table_positive(table, at.location->line);
    }
    return NULL;
}

/* Links from operators and markers only repeat what the launch says. */
static struct error *add_arrows(sqlite3_stmt *place, int64_t id, const zoom_items *links,
                                struct table *table)
{
    VECTOR_EACH (link, links) {
        size_t row = table_rows(table);
        sqlite3_bind_int64(place, 4, link->name);
        TRY(add_place(place, link->id, table));
        if (table_rows(table) == row)
            continue;
        const struct cell *kind = table_named_cell(table, row, "link");
        if (kind->type != CELL_TEXT || strcmp(kind->text, "launch") == 0)
            TRY(add_place(place, id, table));
        if (table_rows(table) != row + 2)
            table->cells.count = row * table->columns.count;
    }
    return NULL;
}

struct error *timeline_arrows(struct timeline *timeline, struct track_id track, int64_t from,
                              int64_t to, int shift, struct table *table, bool *is_whole)
{
    if (track.letter != TRACK_OF_SPANS ||
        !zoom_series(&timeline->zoom, series_key(SERIES_LINKS_TO, 0, 0)))
        return NULL;
    AUTO_VECTOR zoom_items spans = {0};
    AUTO_VECTOR zoom_items links = {0};
    const struct series *series = track_series(timeline, track);
    TRY(zoom_gather(&timeline->zoom, series, from, to, shift, &spans));
    int64_t count = 0;
    VECTOR_EACH (span, &spans)
        count = saturated_sum(count, span->count);
    if (count > MOST_ARROWS_OF_TRACK || table_rows(table) / 2 > MOST_ARROWS) {
        *is_whole = false;
        return NULL;
    }
    spans.count = 0;
    TRY(zoom_gather(&timeline->zoom, series, from, to, 0, &spans));
    AUTO_FINALIZE sqlite3_stmt *place = NULL;
    TRY(prepare_place(timeline, &place));
    sqlite3_bind_text(place, 3, "arrow", -1, SQLITE_STATIC);
    VECTOR_EACH (span, &spans) {
        TRY(find_links(timeline, SERIES_LINKS_TO, span->id, &links));
        links.count = LEAST(links.count, (size_t)MOST_LINKS);
        TRY(add_arrows(place, span->id, &links, table));
    }
    return NULL;
}
