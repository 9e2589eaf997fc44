#include "derive/zoom/build.h"

#include "base/clock.h"
#include "base/map.h"
#include "derive/resources.h"
#include "derive/zoom/tree_writer.h"
#include "store/value.h"
#include "store/visit.h"

#include <math.h>

enum { LEAST_ROWS_TO_STORE = 200000, MOST_REQUEST_ROWS = 64 };

/* A lane, a thread or a device. */
struct owner {
    int64_t offset; /* makes its times count from the profile's start */
    int64_t end;    /* of its source, from the profile's start */
    enum { BY_DEPTH, BY_STATE, BY_ROOM } rows;
    int64_t blur; /* of a running sum; otherwise NO_NUMBER */
};

typedef VECTOR(struct owner) owner_list;

struct reading {
    bool exists;
    int64_t time;
    double value;
};

struct build {
    sqlite3 *profile;
    struct tree_writer *writer;
    int64_t start_ts;
    owner_list lanes, threads, devices;
    struct map spans_by_name, state_rows, row_ends;
    VECTOR(struct reading) last_readings; /* by lane */
    bool has_unordered_readings;
};

static void build_free(struct build *build)
{
    cleanup_tree_writer(&build->writer);
    vector_free(&build->lanes);
    vector_free(&build->threads);
    vector_free(&build->devices);
    vector_free(&build->last_readings);
    map_free(&build->spans_by_name);
    map_free(&build->state_rows);
    map_free(&build->row_ends);
}

static int64_t time_of(const struct owner *owner, int64_t ts)
{
    return zoom_clamp(saturated_sum(ts, owner->offset));
}

static int64_t end_of(int64_t start, int64_t length)
{
    return zoom_clamp(saturated_sum(start, GREATEST(length, 0)));
}

static struct error *load_owners(struct build *build, const char *query, owner_list *owners)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(build->profile, query, &row));
    while (sql_next_row(row, &error)) {
        struct owner owner = {
            .offset =
                saturated_sum(sqlite3_column_int64(row, 0), -GREATEST(build->start_ts, -INT64_MAX)),
            .rows = sqlite3_column_int(row, 2),
            .blur = sql_column_number(row, 3),
        };
        owner.end = time_of(&owner, sql_column_number(row, 1));
        vector_push(owners, owner);
    }
    return error;
}

static const struct owner *owner_at(const owner_list *owners, int64_t id)
{
    return (uint64_t)id < owners->count ? &owners->items[id] : NULL;
}

static int64_t number(sqlite3_value **row, int column)
{
    return sqlite3_value_int64(row[column]);
}

static uint32_t name_at(sqlite3_value **row, int column)
{
    return sqlite3_value_type(row[column]) == SQLITE_NULL ? NO_ID : (uint32_t)number(row, column);
}

static struct error *state_row_of(struct build *build, uint32_t name, uint32_t *row)
{
    bool is_new;
    union map_value *known = map_insert(&build->state_rows, name, &is_new);
    if (is_new) {
        AUTO_FINALIZE sqlite3_stmt *state = NULL;
        bool exists;
        TRY(sql_prepare(build->profile, derive_zoom_state_row_sql, &state));
        sqlite3_bind_int64(state, 1, name);
        TRY(sql_step(state, &exists));
        known->number = exists ? sqlite3_column_int(state, 0) : STATE_UNKNOWN;
    }
    *row = (uint32_t)known->number;
    return NULL;
}

/* Requests have no depth, and overlap. */
static uint32_t row_with_room(struct build *build, uint32_t lane_id, const struct zoom_item *item)
{
    for (uint32_t row = 0;; row++) {
        bool is_new;
        union map_value *end = map_insert(&build->row_ends, map_pair(lane_id, row), &is_new);
        if (is_new || end->number <= item->start || row == MOST_REQUEST_ROWS - 1) {
            end->number = item->end;
            return row;
        }
    }
}

static struct error *take_span(void *context, sqlite3_value **row)
{
    enum { ID, LANE, TIME, LENGTH, NAME, DEPTH, CATEGORY };
    struct build *build = context;
    int64_t lane_id = number(row, LANE), length = number(row, LENGTH);
    const struct owner *lane = owner_at(&build->lanes, lane_id);
    if (!lane)
        return NULL;
    struct zoom_item item = {
        .start = time_of(lane, number(row, TIME)),
        .id = number(row, ID),
        .count = 1,
        .name = name_at(row, NAME),
        .row = (uint32_t)LEAST((uint64_t)number(row, DEPTH), (uint64_t)ZOOM_ROWS - 1),
    };
    item.end = end_of(item.start, length < 0 ? lane->end - item.start : length);
    if (lane->rows == BY_ROOM)
        item.row = row_with_room(build, (uint32_t)lane_id, &item);
    if (lane->rows == BY_STATE) {
        TRY(state_row_of(build, item.name, &item.row));
        item.name = name_at(row, CATEGORY);
    }
    map_insert(&build->spans_by_name, item.name, NULL)->number++;
    return tree_writer_add(build->writer, series_key(SERIES_SPANS, (uint32_t)lane_id, 0), &item);
}

static struct error *take_sample(void *context, sqlite3_value **row)
{
    enum { THREAD, METRIC, TIME, WEIGHT, CALLSITE, LENGTH };
    struct build *build = context;
    int64_t thread_id = number(row, THREAD);
    const struct owner *thread = owner_at(&build->threads, thread_id);
    if (!thread)
        return NULL;
    struct zoom_item item = {.start = time_of(thread, number(row, TIME)),
                             .count = 1,
                             .sum = number(row, WEIGHT),
                             .name = name_at(row, CALLSITE)};
    item.end = end_of(item.start, number(row, LENGTH));
    int64_t key = series_key(SERIES_SAMPLES, (uint32_t)thread_id, (uint32_t)number(row, METRIC));
    return tree_writer_add(build->writer, key, &item);
}

static struct error *take_band(void *context, sqlite3_value **row)
{
    enum { DEVICE, TIME, LENGTH, KIND };
    struct build *build = context;
    const struct owner *device = owner_at(&build->devices, number(row, DEVICE));
    if (!device)
        return NULL;
    struct zoom_item item = {.start = time_of(device, number(row, TIME)),
                             .count = 1,
                             .name = NO_ID,
                             .row = (uint32_t)number(row, KIND) % ZOOM_ROWS};
    item.end = end_of(item.start, number(row, LENGTH));
    int64_t key = series_key(SERIES_BANDS, (uint32_t)number(row, DEVICE), 0);
    return tree_writer_add(build->writer, key, &item);
}

static struct error *take_link(void *context, sqlite3_value **row)
{
    enum { IS_INCOMING, SPAN, OTHER, KIND };
    struct build *build = context;
    int64_t span = zoom_clamp(number(row, SPAN));
    struct zoom_item item = {span, span, number(row, OTHER), 1, .name = name_at(row, KIND)};
    enum series_kind kind = number(row, IS_INCOMING) ? SERIES_LINKS_TO : SERIES_LINKS_FROM;
    return tree_writer_add(build->writer, series_key(kind, 0, 0), &item);
}

static struct error *add_level(struct build *build, uint32_t lane_id, int64_t start, int64_t end,
                               double value)
{
    struct zoom_item item = {start, GREATEST(start, end), .count = 1, .low = value, .high = value};
    if (!isfinite(value))
        return NULL;
    return tree_writer_add(build->writer, series_key(SERIES_READINGS, lane_id, 0), &item);
}

/* What a running sum gained, per second of the time in which it can have done so. */
static struct error *add_rate(struct build *build, uint32_t lane_id, struct reading next)
{
    struct reading *last = &build->last_readings.items[lane_id];
    int64_t blur = zoom_clamp(build->lanes.items[lane_id].blur);
    int64_t start = blur > 0 ? GREATEST(last->time, next.time - blur) : last->time;
    if (start >= next.time)
        return NULL;
    double rate = (next.value - last->value) * (double)SECOND / (double)(next.time - start);
    *last = next;
    return add_level(build, lane_id, start, next.time, rate);
}

enum reading_column { READING_LANE, READING_TIME, READING_VALUE };

/* Those of each lane come in order of time. */
static struct error *take_reading(void *context, sqlite3_value **row)
{
    struct build *build = context;
    const struct owner *lane = owner_at(&build->lanes, number(row, READING_LANE));
    if (!lane)
        return NULL;
    uint32_t lane_id = (uint32_t)(lane - build->lanes.items);
    struct reading next = {true, time_of(lane, number(row, READING_TIME)),
                           sqlite3_value_double(row[READING_VALUE])};
    if (lane->blur != NO_NUMBER)
        return add_rate(build, lane_id, next);
    struct reading last = build->last_readings.items[lane_id];
    build->last_readings.items[lane_id] = next;
    return last.exists ? add_level(build, lane_id, last.time, next.time, last.value) : NULL;
}

static struct error *check_reading_order(void *context, sqlite3_value **row)
{
    struct build *build = context;
    if (!owner_at(&build->lanes, number(row, READING_LANE)))
        return NULL;
    struct reading *last = &build->last_readings.items[number(row, READING_LANE)];
    int64_t ts = number(row, READING_TIME);
    build->has_unordered_readings |= last->exists && ts < last->time;
    *last = (struct reading){.exists = true, .time = ts};
    return NULL;
}

static void forget_readings(struct build *build)
{
    build->last_readings.count = 0;
    vector_resize(&build->last_readings, build->lanes.count);
}

/* They are nearly always stored in order, and a look at that takes a tenth of the time of a sort.
 */
static struct error *add_readings(struct build *build)
{
    forget_readings(build);
    TRY(sql_visit(build->profile, derive_zoom_readings_sql, check_reading_order, build));
    forget_readings(build);
    const char *query =
        build->has_unordered_readings ? derive_zoom_sorted_readings_sql : derive_zoom_readings_sql;
    TRY(sql_visit(build->profile, query, take_reading, build));
    for (uint32_t lane_id = 0; lane_id < build->lanes.count; lane_id++) {
        const struct owner *lane = &build->lanes.items[lane_id];
        const struct reading *last = &build->last_readings.items[lane_id];
        if (last->exists && lane->blur == NO_NUMBER)
            TRY(add_level(build, lane_id, last->time, lane->end, last->value));
    }
    return NULL;
}

static struct error *write_names(const struct build *build, sqlite3 *store)
{
    AUTO_FINALIZE sqlite3_stmt *insert = NULL;
    TRY(sql_prepare(store, "INSERT INTO cache_zoom_name VALUES (?, ?)", &insert));
    MAP_EACH (entry, &build->spans_by_name) {
        sqlite3_bind_int64(insert, 1, (int64_t)entry->key);
        sqlite3_bind_int64(insert, 2, entry->value.number);
        TRY(sql_finish(insert));
    }
    return NULL;
}

struct error *zoom_stamp(sqlite3 *profile, char **stamp)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool exists;
    TRY(sql_prepare(profile, derive_zoom_stamp_sql, &row));
    TRY(sql_step(row, &exists));
    *stamp = mem_strdup(sql_column_text(row, 0));
    return NULL;
}

static struct error *write_stamp(const struct build *build, sqlite3 *store)
{
    AUTO_FREE char *stamp = NULL;
    AUTO_FINALIZE sqlite3_stmt *insert = NULL;
    TRY(zoom_stamp(build->profile, &stamp));
    TRY(sql_prepare(store, "INSERT INTO cache_zoom VALUES (?, ?)", &insert));
    sqlite3_bind_text(insert, 1, stamp, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 2, build->start_ts);
    return sql_finish(insert);
}

struct error *zoom_build(sqlite3 *profile, sqlite3 *store)
{
    AUTO(build_free) struct build build = {.profile = profile};
    TRY(sql_run(store, derive_zoom_drop_sql));
    TRY(sql_run(store, derive_zoom_schema_sql));
    TRY(tree_writer_open(store, &build.writer));
    TRY(sql_integer(profile, derive_start_time_sql, &build.start_ts));
    TRY(load_owners(&build, derive_zoom_lanes_sql, &build.lanes));
    TRY(load_owners(&build, derive_zoom_threads_sql, &build.threads));
    TRY(load_owners(&build, derive_zoom_devices_sql, &build.devices));
    TRY(sql_visit(profile, derive_zoom_spans_sql, take_span, &build));
    TRY(sql_visit(profile, derive_zoom_samples_sql, take_sample, &build));
    TRY(sql_visit(profile, derive_zoom_bands_sql, take_band, &build));
    TRY(sql_visit(profile, derive_zoom_links_sql, take_link, &build));
    TRY(add_readings(&build));
    TRY(tree_writer_finish(build.writer));
    TRY(write_names(&build, store));
    return write_stamp(&build, store);
}

struct error *zoom_derive(sqlite3 *db)
{
    int64_t rows;
    TRY(sql_integer(db, derive_zoom_size_sql, &rows));
    if (rows < LEAST_ROWS_TO_STORE)
        return NULL;
    TRY(sql_run(db, "BEGIN IMMEDIATE"));
    return sql_end_transaction(db, zoom_build(db, db));
}
