#include "analysis/devices/operator_tally.h"

#include "analysis/devices/python_stacks.h"
#include "analysis/resources.h"

/* Operators that lie deeper inside others add nothing to the totals of the outermost. */
enum { DEEPEST = 256 };

/* One run of an operator. */
struct instance {
    int64_t span_id;
    uint32_t parent, total; /* indexes, or ID_NONE */
    uint32_t counted_in;    /* the total whose calls include it */
};

struct source_facts {

    int64_t device; /* the number of its only device that worked, or NO_NUMBER */
    int64_t chosen_devices, working_devices;
};

struct tally {
    struct job *job;
    unsigned by;
    operator_totals *totals;
    struct interner keys;
    struct map source_of_lane, lines, stacks;
    VECTOR(struct source_facts) sources;
    VECTOR(struct instance) instances; /* in order of span */
    int64_t visits;
};

static void tally_free(struct tally *tally)
{
    interner_free(&tally->keys);
    map_free(&tally->source_of_lane);
    map_free(&tally->lines);
    map_free(&tally->stacks);

    vector_free(&tally->sources);
    vector_free(&tally->instances);
}

static struct error *read_sources(struct tally *tally)
{
    const struct roster *roster = &tally->job->roster;
    vector_resize(&tally->sources, roster->sources.count);
    VECTOR_EACH (source, &tally->sources)
        source->device = NO_NUMBER;
    VECTOR_EACH (device, &roster->devices) {
        struct source_facts *source = &tally->sources.items[device->source];
        if (!device->has_work)
            continue;
        source->device = source->working_devices++ ? NO_NUMBER : device->number;
        source->chosen_devices += device->is_chosen;
    }
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(tally->job->snapshot->db, "SELECT id, source_id FROM lane", &row));
    while (sql_next_row(row, &error)) {
        uint32_t source;
        TRY(column_id(row, 1, "source", tally->sources.count, &source));
        if (tally->job->is_on_host ? roster->sources.items[source].is_chosen
                                   : tally->sources.items[source].chosen_devices > 0)
            map_insert(&tally->source_of_lane, (uint64_t)sqlite3_column_int64(row, 0), NULL)
                ->number = source;
    }
    return error;
}

static uint32_t find_total(struct tally *tally, struct operator_key key)
{
    bool is_new;
    uint32_t index = intern_bytes(&tally->keys, &key, sizeof key, &is_new);
    if (is_new)
        vector_push(tally->totals, {.key = key});
    return index;
}

static uint32_t find_instance(const struct tally *tally, int64_t span_id)
{
    const struct instance *instances = tally->instances.items;
    if (span_id == NO_NUMBER)
        return ID_NONE;
    size_t count = count_started(instances, tally->instances.count, sizeof *instances, span_id);
    return count > 0 && instances[count - 1].span_id == span_id ? (uint32_t)count - 1 : ID_NONE;
}

static bool lies_in_own_total(const struct tally *tally, const struct instance *instance)
{
    uint32_t outer = instance->parent;
    for (int depth = 0; outer != ID_NONE && depth < DEEPEST; depth++) {
        if (tally->instances.items[outer].total == instance->total)
            return true;
        outer = tally->instances.items[outer].parent;
    }
    return false;
}

static void add_host_time(struct tally *tally, const struct instance *instance, int64_t ns)
{
    struct operator_total *totals = tally->totals->items, *total = &totals[instance->total];
    total->calls++;
    add_time(&total->host_self, ns);
    if (!lies_in_own_total(tally, instance))
        add_time(&total->host_total, ns);
    if (instance->parent != ID_NONE) {
        int64_t *outer = &totals[tally->instances.items[instance->parent].total].host_self;
        *outer -= LEAST(*outer, ns);
    }
}

static void add_instance(struct tally *tally, sqlite3_stmt *row)
{
    enum { LANE, TS, DUR, SPAN, PARENT, NAME, SHAPES, TYPES };
    const struct job *job = tally->job;
    const union map_value *id =
        map_find(&tally->source_of_lane, (uint64_t)sqlite3_column_int64(row, LANE));
    if (!id)
        return;
    /* One that never ended has no time of its own, but may have launched work. */
    int64_t start = sqlite3_column_int64(row, TS), end = start;
    column_stretch(row, TS, &start, &end);
    const struct roster_source *source = &job->roster.sources.items[id->number];
    int64_t step = roster_step_at(source, start);
    struct operator_key key = {
        .place = place_of(tally->by, source->rank, tally->sources.items[id->number].device, step),
        .name = job_column_name(job, row, NAME),
        .types = tally->by & OPERATORS_BY_TYPE ? job_column_name(job, row, TYPES) : NO_NAME,
        .shapes = tally->by & OPERATORS_BY_SHAPE ? job_column_name(job, row, SHAPES) : NO_NAME};
    struct instance instance = {sqlite3_column_int64(row, SPAN),
                                find_instance(tally, sql_column_number(row, PARENT)),
                                find_total(tally, key), ID_NONE};
    vector_push(&tally->instances, instance);
    if (!(tally->by & OPERATORS_BY_ORIGIN) && number_is_chosen(&job->roster.choice->steps, step))
        add_host_time(tally, &instance, end - start);
}

static struct error *read_instances(struct tally *tally)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(tally->job->snapshot->db, analysis_device_operators_sql, &row));
    while (sql_next_row(row, &error))
        add_instance(tally, row);
    return error;
}

/* `launch` has the place and the origin of the work. */
static uint32_t total_of(struct tally *tally, uint32_t instance, struct operator_key launch)
{
    if (instance == ID_NONE)
        return find_total(tally, launch);
    uint32_t own = tally->instances.items[instance].total;
    const struct operator_key *key = &tally->totals->items[own].key;
    launch.name = key->name;
    launch.types = key->types;
    launch.shapes = key->shapes;
    return memcmp(key, &launch, sizeof launch) == 0 ? own : find_total(tally, launch);
}

static void add_device_time(struct tally *tally, uint32_t instance, struct operator_key launch,
                            int64_t ns)
{
    uint32_t index = total_of(tally, instance, launch);
    struct operator_total *total = &tally->totals->items[index];
    add_time(&total->device_self, ns);
    total->tasks++;
    if (instance == ID_NONE || (tally->by & OPERATORS_BY_ORIGIN)) {
        add_time(&total->device_total, ns);
        if (instance != ID_NONE && tally->instances.items[instance].counted_in != index) {
            tally->instances.items[instance].counted_in = index;
            total->calls++;
        }
        return;
    }
    tally->visits++;
    for (int depth = 0; instance != ID_NONE && depth < DEEPEST; depth++) {
        index = total_of(tally, instance, launch);
        total = &tally->totals->items[index];
        if (total->last_visit != tally->visits)
            add_time(&total->device_total, ns);
        total->last_visit = tally->visits;
        instance = tally->instances.items[instance].parent;
    }
}

static uint32_t name_once(struct tally *tally, struct map *known, uint32_t callsite,
                          uint32_t name(struct job *, uint32_t))
{
    bool is_new;
    union map_value *value = map_insert(known, callsite, &is_new);
    if (is_new)
        value->number = name(tally->job, callsite);
    return (uint32_t)value->number;
}

static struct error *add_launch(struct tally *tally, sqlite3_stmt *row)
{
    enum { DEVICE, TS, DUR, STEP, OPERATOR, CALLSITE, MARKER };
    struct job *job = tally->job;
    int64_t step = sql_column_number(row, STEP), start, end;
    const struct roster_device *device =
        roster_chosen(&job->roster, sqlite3_column_int64(row, DEVICE), step);
    if (!device || !column_stretch(row, TS, &start, &end))
        return NULL;
    struct operator_key launch = {.place = place_of(tally->by, device->rank, device->number, step),
                                  .marker = job_column_name(job, row, MARKER)};
    uint32_t callsite = ID_NONE;
    if (tally->by & (OPERATORS_BY_LINE | OPERATORS_BY_STACK))
        TRY(column_optional_id(row, CALLSITE, "callsite",
                               callsites_count(&job->snapshot->callsites), &callsite));
    if (tally->by & OPERATORS_BY_LINE)
        launch.line = name_once(tally, &tally->lines, callsite, python_line_name);
    if (tally->by & OPERATORS_BY_STACK)
        launch.stack = name_once(tally, &tally->stacks, callsite, python_stack_name);
    add_device_time(tally, find_instance(tally, sql_column_number(row, OPERATOR)), launch,
                    end - start);
    return NULL;
}

static struct error *read_launches(struct tally *tally)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    if (tally->by & (OPERATORS_BY_LINE | OPERATORS_BY_STACK))
        TRY(snapshot_need_callsites(tally->job->snapshot));
    TRY(sql_prepare(tally->job->snapshot->db, analysis_device_launches_sql, &row));
    sqlite3_bind_int64(row, 1, tally->by & OPERATORS_BY_MARKER);
    while (sql_next_row(row, &error))
        TRY(add_launch(tally, row));
    return error;
}

static int compare_totals(const void *left, const void *right)
{
    const struct operator_total *a = left, *b = right;
    int order = place_compare(&a->key.place, &b->key.place);
    order = order ? order : COMPARE(b->device_self, a->device_self);
    order = order ? order : COMPARE(b->device_total, a->device_total);
    order = order ? order : COMPARE(b->host_self, a->host_self);
    return order ? order : memcmp(&a->key, &b->key, sizeof a->key);
}

struct error *operators_tally(struct job *job, unsigned by, operator_totals *totals)
{
    AUTO(tally_free) struct tally tally = {.job = job, .by = by, .totals = totals};
    TRY(read_sources(&tally));
    TRY(read_instances(&tally));
    TRY(read_launches(&tally));
    size_t kept = 0;
    VECTOR_EACH (total, totals) {
        if (total->calls > 0 || total->tasks > 0 || total->device_total > 0)
            totals->items[kept++] = *total;
    }
    totals->count = kept;
    vector_sort(totals, compare_totals);
    return NULL;
}
