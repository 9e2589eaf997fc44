#include "analysis/timeline/search.h"

struct hunt {
    const struct span_search *search;
    struct span_match *match;
    struct map names;
    struct zoom_mask mask;
    struct zoom_query query;
    int64_t best_start;
};

static void hunt_free(struct hunt *hunt)
{
    map_free(&hunt->names);
}

static struct error *match_names(struct timeline *timeline, struct hunt *hunt)
{
    AUTO_FINALIZE sqlite3_stmt *name = NULL;
    AUTO_FINALIZE sqlite3_stmt *string = NULL;
    struct error *error;
    TRY(sql_prepare(timeline->zoom.store, "SELECT name_id, spans FROM cache_zoom_name", &name));
    TRY(sql_prepare(timeline->snapshot->db, "SELECT value FROM string WHERE id = ?", &string));
    while (sql_next_row(name, &error)) {
        uint32_t id = (uint32_t)sqlite3_column_int64(name, 0);
        bool exists;
        sqlite3_reset(string);
        sqlite3_bind_int64(string, 1, id);
        TRY(sql_step(string, &exists));
        const char *text = exists ? sql_column_text(string, 0) : NULL;
        if (!text || !strcasestr(text, hunt->search->text))
            continue;
        map_insert(&hunt->names, id, NULL);
        zoom_mask_add(&hunt->mask, id);
        hunt->match->count = saturated_sum(hunt->match->count, sqlite3_column_int64(name, 1));
    }
    return error;
}

static bool comes_after(const struct hunt *hunt, const struct zoom_item *span, int64_t start,
                        int64_t id)
{
    int order = span->start != start ? COMPARE(span->start, start) : COMPARE(span->id, id);
    return hunt->search->backwards ? order < 0 : order > 0;
}

static struct error *consider(void *context, const zoom_items *spans)
{
    struct hunt *hunt = context;
    struct span_match *match = hunt->match;
    VECTOR_EACH (span, spans) {
        if (!comes_after(hunt, span, hunt->search->start, hunt->search->id) ||
            (match->is_found && comes_after(hunt, span, hunt->best_start, match->id)) ||
            !map_find(&hunt->names, span->name))
            continue;
        match->is_found = true;
        match->id = span->id;
        hunt->best_start = span->start;
        if (hunt->search->backwards)
            hunt->query.from = span->start;
        else
            hunt->query.to = span->start + 1;
    }
    return NULL;
}

struct error *timeline_search(struct timeline *timeline, const struct span_search *search,
                              struct span_match *match)
{
    *match = (struct span_match){0};
    AUTO(hunt_free) struct hunt hunt = {.search = search, .match = match};
    TRY(match_names(timeline, &hunt));
    int64_t start = zoom_clamp(search->start);
    hunt.query = (struct zoom_query){.from = search->backwards ? INT64_MIN : start,
                                     .to = search->backwards ? start + 1 : INT64_MAX,
                                     .backwards = search->backwards,
                                     .names = &hunt.mask,
                                     .visit = consider,
                                     .context = &hunt};
    VECTOR_EACH (series, &timeline->zoom.series) {
        if (series_kind(series->key) == SERIES_SPANS)
            TRY(zoom_visit(&timeline->zoom, series, &hunt.query));
    }
    return NULL;
}
