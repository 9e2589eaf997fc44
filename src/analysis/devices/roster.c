#include "analysis/devices/roster.h"

#include "analysis/resources.h"

#include <inttypes.h>

static struct error *load_sources(sqlite3 *db, struct roster *roster)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, "SELECT rank FROM source ORDER BY id", &row));
    while (sql_next_row(row, &error)) {
        int64_t rank = sql_column_number(row, 0);
        vector_push(&roster->sources,
                    {.rank = rank, .is_chosen = number_is_chosen(&roster->choice->ranks, rank)});
    }
    return error;
}

static struct error *load_devices(struct snapshot *snapshot, struct roster *roster)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_roster_devices_sql, &row));
    while (sql_next_row(row, &error)) {
        struct roster_device device = {.number = sql_column_number(row, 1),
                                       .has_work = sqlite3_column_int(row, 3)};
        TRY(column_id(row, 0, "source", roster->sources.count, &device.source));
        const struct roster_source *source = &roster->sources.items[device.source];
        const char *name = sql_column_text(row, 2);
        device.rank = source->rank;
        device.name = name ? arena_strdup(&snapshot->arena, name) : NULL;
        device.is_chosen =
            source->is_chosen && number_is_chosen(&roster->choice->devices, device.number);
        vector_push(&roster->devices, device);
    }
    return error;
}

static struct error *load_steps(sqlite3 *db, struct roster *roster, struct map *numbers)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, "SELECT source_id, number, ts, dur FROM job_step ORDER BY ts, number",
                    &row));
    while (sql_next_row(row, &error)) {
        uint32_t id;
        TRY(column_id(row, 0, "source", roster->sources.count, &id));
        struct job_step step = {sqlite3_column_int64(row, 2), INT64_MAX,
                                sqlite3_column_int64(row, 1)};
        column_stretch(row, 2, &step.start, &step.end);
        struct roster_source *source = &roster->sources.items[id];
        vector_push(&source->steps, step);
        source->chosen_steps += number_is_chosen(&roster->choice->steps, step.number);
        if (source->is_chosen)
            map_insert(numbers, (uint64_t)step.number, NULL);
    }
    return error;
}

static struct error *check_numbers(const char *noun, const number_list *wanted,
                                   const struct map *present)
{
    int64_t least = INT64_MAX, most = NO_NUMBER;
    MAP_EACH (entry, present) {
        least = LEAST(least, (int64_t)entry->key);
        most = GREATEST(most, (int64_t)entry->key);
    }
    VECTOR_EACH (number, wanted) {
        if (map_find(present, (uint64_t)*number))
            continue;
        if (present->count == 0)
            return error_new("the profile numbers no %ss, so --%s does not apply", noun, noun);
        if (least == most)
            return error_new("there is no %s %" PRId64 ", only %s %" PRId64, noun, *number, noun,
                             least);
        return error_new("there is no %s %" PRId64 "; the first is %" PRId64
                         " and the last %" PRId64,
                         noun, *number, least, most);
    }
    return NULL;
}

struct error *roster_load(struct snapshot *snapshot, const struct device_choice *choice,
                          struct roster *roster)
{
    AUTO(map_free) struct map ranks = {0};
    AUTO(map_free) struct map devices = {0};
    AUTO(map_free) struct map steps = {0};
    roster->choice = choice;
    TRY(load_sources(snapshot->db, roster));
    TRY(load_devices(snapshot, roster));
    TRY(load_steps(snapshot->db, roster, &steps));
    VECTOR_EACH (source, &roster->sources) {
        if (source->rank != NO_NUMBER)
            map_insert(&ranks, (uint64_t)source->rank, NULL);
    }
    VECTOR_EACH (device, &roster->devices) {
        if (device->number != NO_NUMBER && roster->sources.items[device->source].is_chosen)
            map_insert(&devices, (uint64_t)device->number, NULL);
    }
    TRY(check_numbers("rank", &choice->ranks, &ranks));
    TRY(check_numbers("device", &choice->devices, &devices));
    return check_numbers("step", &choice->steps, &steps);
}

void roster_free(struct roster *roster)
{
    VECTOR_EACH (source, &roster->sources)
        vector_free(&source->steps);
    vector_free(&roster->sources);
    vector_free(&roster->devices);
}

const struct roster_device *roster_chosen(const struct roster *roster, int64_t device_id,
                                          int64_t step)
{
    if ((uint64_t)device_id >= roster->devices.count)
        return NULL;
    const struct roster_device *device = &roster->devices.items[device_id];
    return device->is_chosen && number_is_chosen(&roster->choice->steps, step) ? device : NULL;
}

int64_t roster_step_at(const struct roster_source *source, int64_t ts)
{
    const struct job_step *steps = source->steps.items;
    size_t count = count_started(steps, source->steps.count, sizeof *steps, ts);
    return count > 0 && ts <= steps[count - 1].end ? steps[count - 1].number : NO_NUMBER;
}

int64_t roster_working(const struct roster *roster)
{
    int64_t count = 0;
    VECTOR_EACH (device, &roster->devices)
        count += device->is_chosen && device->has_work;
    return count;
}

struct place place_of(unsigned by, int64_t rank, int64_t device, int64_t step)
{
    return (struct place){by & (BY_RANK | BY_DEVICE) ? rank : NO_NUMBER,
                          by & BY_DEVICE ? device : NO_NUMBER, by & BY_STEP ? step : NO_NUMBER};
}

int place_compare(const struct place *a, const struct place *b)
{
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->step, b->step);
}

char *place_text(struct place place)
{
    static const char *const nouns[] = {"rank", "device", "step"};
    const int64_t numbers[] = {place.rank, place.device, place.step};
    char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (numbers[i] == NO_NUMBER)
            continue;
        AUTO_FREE char *start = text;
        text = mem_printf("%s%s%s %" PRId64, start ? start : "", start ? ", " : "", nouns[i],
                          numbers[i]);
    }
    return text ? text : mem_strdup("the device");
}

void table_add_place_columns(struct table *table)
{
    static const struct column columns[] = {
        {"rank", COLUMN_PLAIN, NULL}, {"device", COLUMN_PLAIN, NULL}, {"step", COLUMN_PLAIN, NULL}};
    table_add_columns(table, columns, COUNT_OF(columns));
}

void table_place(struct table *table, struct place place)
{
    table_number(table, place.rank);
    table_number(table, place.device);
    table_number(table, place.step);
}
