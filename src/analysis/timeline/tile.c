#include "analysis/timeline/tile.h"

#include "analysis/devices/kernel_names.h"
#include "analysis/timeline/critical_path.h"
#include "analysis/timeline/flame_chart.h"
#include "base/text.h"

#include <inttypes.h>

/* So few are given singly at any scale, which spares small tracks all further tiles. */
enum { FEW_ITEMS = 1500 };

struct error *tile_place_check(int64_t level, int64_t index, struct tile_place *place)
{
    if (level < 0 || level > TILE_HIGHEST_LEVEL || index > ZOOM_LATEST >> level ||
        index < -ZOOM_LATEST >> level)
        return error_usage("there is no tile %" PRId64 " of level %" PRId64, index, level);
    *place = (struct tile_place){(int)level, index};
    return NULL;
}

void tile_free(struct tile *tile)
{
    vector_free(&tile->items);
}

static struct error *gather(struct timeline *timeline, struct track_id track, int64_t from,
                            int64_t to, int shift, zoom_items *items)
{
    items->count = 0;
    if (track.letter == TRACK_OF_PATH)
        return critical_path_gather(timeline, from, to, shift, items);
    return zoom_gather(&timeline->zoom, track_series(timeline, track), from, to, shift, items);
}

static int by_row_and_start(const void *left, const void *right)
{
    const struct zoom_item *a = left, *b = right;
    if (a->row != b->row)
        return COMPARE(a->row, b->row);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->id, b->id);
}

struct error *timeline_tile(struct timeline *timeline, struct track_id track,
                            struct tile_place place, struct tile *tile)
{
    int64_t from = tile_start(place), to = tile_end(place), count = 0;
    int shift = GREATEST(place.level - TILE_CELL_BITS, 0);
    int64_t margin = track.letter == TRACK_OF_STACKS ? flame_chart_margin(timeline, track) : 0;
    TRY(gather(timeline, track, from - margin, to + margin, shift, &tile->items));
    VECTOR_EACH (item, &tile->items)
        count = saturated_sum(count, item->count);
    tile->is_exact = count <= FEW_ITEMS || count == (int64_t)tile->items.count;
    if (tile->is_exact && count > (int64_t)tile->items.count)
        TRY(gather(timeline, track, from - margin, to + margin, 0, &tile->items));
    vector_sort(&tile->items, by_row_and_start);
    if (track.letter != TRACK_OF_STACKS)
        return NULL;
    TRY(flame_chart_make(timeline, track, from, to, &tile->items));
    vector_sort(&tile->items, by_row_and_start);
    return NULL;
}

struct error *timeline_name(struct timeline *timeline, struct track_id track, uint32_t name,
                            char **text)
{
    if (track.letter == TRACK_OF_PATH) {
        *text = mem_strdup(interned_text(&timeline->path.names, name));
        return NULL;
    }
    if (track.letter == TRACK_OF_STACKS) {
        *text = shortened(code_function_name(&timeline->snapshot->callsites.code, name));
        return NULL;
    }
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool exists;
    TRY(sql_prepare(timeline->snapshot->db, "SELECT value FROM string WHERE id = ?", &row));
    sqlite3_bind_int64(row, 1, name);
    TRY(sql_step(row, &exists));
    const char *whole = exists && sql_column_text(row, 0) ? sql_column_text(row, 0) : "";
    *text = starts_with(whole, "void ") ? kernel_brief_name(whole) : shortened(whole);
    return NULL;
}
