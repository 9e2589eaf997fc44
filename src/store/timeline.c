#include "store/timeline.h"

#include <string.h>

static const char *keep(struct catalog *catalog, const char *text)
{
    return arena_strdup(&catalog_batch(catalog)->arena, text);
}

static struct timeline_rows *rows_of(struct catalog *catalog)
{
    return &catalog_batch(catalog)->timeline;
}

uint32_t timeline_add_lane(struct catalog *catalog, struct lane_row lane)
{
    lane.id = catalog_timeline_ids(catalog)->lanes++;
    lane.kind = keep(catalog, lane.kind);
    lane.name = keep(catalog, lane.name);
    lane.unit = keep(catalog, lane.unit);
    vector_push(&rows_of(catalog)->lanes, lane);
    return lane.id;
}

uint32_t timeline_span_name(struct catalog *catalog, const char *name, const char *category)
{
    const char *prefix = category ? category : "";
    AUTO_FREE char *key =
        mem_printf("%zu%c%s%s", strlen(prefix), name ? ' ' : '-', prefix, name ? name : "");
    bool added;
    uint32_t number = intern_text(&catalog_timeline_ids(catalog)->span_names, key, &added);
    if (added)
        vector_push(&rows_of(catalog)->span_names, {keep(catalog, name), keep(catalog, category)});
    return number;
}

int64_t timeline_new_span_id(struct catalog *catalog)
{
    return catalog_timeline_ids(catalog)->spans++;
}

void timeline_add_span(struct catalog *catalog, const struct span_row *span)
{
    struct timeline_rows *rows = rows_of(catalog);
    vector_push(&rows->spans, *span);
}

void timeline_end_span(struct catalog *catalog, int64_t id, size_t place, int64_t dur)
{
    struct timeline_rows *rows = rows_of(catalog);
    if (place < rows->spans.count && rows->spans.items[place].id == id)
        rows->spans.items[place].dur = dur;
    else
        catalog_add_row(catalog, "UPDATE span SET dur = ? WHERE id = ?",
                        VALUES(number_value(dur), number_value(id)));
}

void timeline_end_labelled_span(struct catalog *catalog, int64_t id, size_t place, int64_t dur,
                                uint32_t label_set_id)
{
    struct timeline_rows *rows = rows_of(catalog);
    if (place < rows->spans.count && rows->spans.items[place].id == id) {
        rows->spans.items[place].dur = dur;
        rows->spans.items[place].label_set_id = label_set_id;
    } else {
        catalog_add_row(catalog, "UPDATE span SET dur = ?, label_set_id = ? WHERE id = ?",
                        VALUES(number_value(dur), id_value(label_set_id), number_value(id)));
    }
}

void timeline_link_spans(struct catalog *catalog, int64_t from_id, int64_t to_id, uint32_t kind)
{
    struct timeline_rows *rows = rows_of(catalog);
    vector_push(&rows->links, {from_id, to_id, kind});
}

void timeline_add_bulk_row(struct catalog *catalog, const struct bulk_table *table,
                           const int64_t *numbers)
{
    struct timeline_rows *rows = rows_of(catalog);
    size_t place = 0, width = strlen(table->columns);
    while (place < rows->bulk.count && rows->bulk.items[place].table != table)
        place++;
    if (place == rows->bulk.count)
        vector_push(&rows->bulk, {.table = table});
    struct bulk_rows *bulk = &rows->bulk.items[place];
    vector_append(&bulk->numbers, numbers, width);
    rows->bulk_count++;
}

void timeline_add_reading(struct catalog *catalog, uint32_t lane_id, int64_t ts, struct value value)
{
    struct timeline_rows *rows = rows_of(catalog);
    vector_push(&rows->readings, {ts, value, lane_id});
}

uint32_t timeline_stage(struct catalog *catalog, uint32_t parent_id, const char *name)
{
    struct timeline_ids *ids = catalog_timeline_ids(catalog);
    uint32_t first_id = ids->stages - (uint32_t)ids->stage_paths.keys.count;
    AUTO_FREE char *key = mem_printf("%u %s", parent_id, name);
    bool added;
    uint32_t id = first_id + intern_text(&ids->stage_paths, key, &added);
    if (added) {
        ids->stages++;
        vector_push(&rows_of(catalog)->stages, {id, parent_id, keep(catalog, name)});
    }
    return id;
}

uint32_t timeline_add_labels(struct catalog *catalog, const struct label *labels, size_t count)
{
    uint32_t set_id = catalog_timeline_ids(catalog)->label_sets++;
    for (size_t i = 0; i < count; i++) {
        struct label label = {keep(catalog, labels[i].key), labels[i].value};
        label.value.text = keep(catalog, label.value.text);
        vector_push(&rows_of(catalog)->labels, {set_id, label});
    }
    return set_id;
}
