#include "analysis/devices/occupancy.h"

#include "analysis/resources.h"

#include <inttypes.h>
#include <math.h>

struct counter {
    int64_t lane_id;
    const char *name;
    double scale, peak;
    bool is_needless; /* the device has allocations */
};

struct block {
    uint32_t holder;
    double bytes;
};

/* One device at a time. */
struct walk {
    const struct roster *roster;
    occupancy_visitor *visitor;
    void *context;
    struct counter *counters;      /* by device */
    VECTOR(struct job_step) steps; /* that are chosen */
    VECTOR(struct memory_event) events;
    struct occupancy occupancy;
};

static void walk_free(struct walk *walk)
{
    free(walk->counters);
    vector_free(&walk->steps);
    vector_free(&walk->events);
}

/* The blocks that are live after the events so far. */
struct ledger {
    struct map holder_places; /* by owner */
    holder_list holders;
    struct map block_places; /* by address */
    VECTOR(struct block) blocks;
    size_t done;
};

static void ledger_free(struct ledger *ledger)
{
    map_free(&ledger->holder_places);
    vector_free(&ledger->holders);
    map_free(&ledger->block_places);
    vector_free(&ledger->blocks);
}

static uint32_t holder_of(struct ledger *ledger, int64_t owner_id)
{
    bool is_new;
    union map_value *place = map_insert(&ledger->holder_places, (uint64_t)owner_id, &is_new);
    if (is_new) {
        place->number = (int64_t)ledger->holders.count;
        vector_push(&ledger->holders, {.owner_id = owner_id});
    }
    return (uint32_t)place->number;
}

/* An address that is given out again was freed, whether or not the trace says so. */
static void book(struct ledger *ledger, const struct memory_event *event)
{
    if (event->address == NO_NUMBER || event->bytes == NO_NUMBER || event->bytes == 0)
        return;
    bool is_new;
    union map_value *place = map_insert(&ledger->block_places, (uint64_t)event->address, &is_new);
    if (is_new) {
        place->number = (int64_t)ledger->blocks.count;
        vector_push(&ledger->blocks, {.holder = NO_ID});
    }
    struct block *block = &ledger->blocks.items[place->number];
    if (block->holder != NO_ID) {
        ledger->holders.items[block->holder].bytes -= block->bytes;
        ledger->holders.items[block->holder].blocks--;
    }
    block->holder = event->bytes > 0 ? holder_of(ledger, event->owner_id) : NO_ID;
    block->bytes = (double)event->bytes;
    if (block->holder != NO_ID) {
        ledger->holders.items[block->holder].bytes += block->bytes;
        ledger->holders.items[block->holder].blocks++;
    }
}

static void find_holders(struct walk *walk, struct ledger *ledger)
{
    struct occupancy *occupancy = &walk->occupancy;
    while (&walk->events.items[ledger->done] <= occupancy->peak)
        book(ledger, &walk->events.items[ledger->done++]);
    VECTOR_EACH (holder, &ledger->holders)
        *holder = (struct holder){holder->owner_id, holder->bytes, holder->blocks, 0, 0};
    for (size_t i = 0; i < occupancy->count; i++) {
        const struct memory_event *event = &occupancy->events[i];
        if (event->bytes <= 0 || event->address == NO_NUMBER)
            continue;
        uint32_t place = holder_of(ledger, event->owner_id);
        ledger->holders.items[place].asked_bytes += (double)event->bytes;
        ledger->holders.items[place].allocations++;
    }
    occupancy->holders = ledger->holders;
}

static int64_t level_before(const struct walk *walk, const struct memory_event *event)
{
    if (event > walk->events.items)
        return event[-1].in_use;
    double change = event->bytes == NO_NUMBER ? 0 : (double)event->bytes;
    return whole_number((double)event->in_use - change);
}

static void visit(struct walk *walk, struct ledger *ledger, int64_t step,
                  const struct memory_event *events, size_t count)
{
    struct occupancy *occupancy = &walk->occupancy;
    if (count == 0)
        return;
    occupancy->step = step;
    occupancy->events = occupancy->peak = events;
    occupancy->count = count;
    occupancy->start_bytes = level_before(walk, events);
    for (size_t i = 0; i < count; i++)
        occupancy->peak = events[i].in_use > occupancy->peak->in_use ? &events[i] : occupancy->peak;
    find_holders(walk, ledger);
    walk->visitor(walk->context, occupancy);
}

static void choose_steps(struct walk *walk)
{
    const struct roster *roster = walk->roster;
    uint32_t source = roster->devices.items[walk->occupancy.device].source;
    walk->steps.count = 0;
    VECTOR_EACH (step, &roster->sources.items[source].steps) {
        if (number_is_chosen(&roster->choice->steps, step->number))
            vector_push(&walk->steps, *step);
    }
}

/* Gives blocks made-up addresses. A free is taken to be of the latest live block of its size. */
static void pair_by_size(struct walk *walk)
{
    AUTO(map_free) struct map latest = {0}; /* by size; 0 is none */
    AUTO_FREE int64_t *earlier = mem_alloc(walk->events.count + 1, sizeof *earlier);
    int64_t address = 0;
    VECTOR_EACH (event, &walk->events) {
        if (event->bytes == NO_NUMBER || event->bytes == 0)
            continue;
        int64_t *top = &map_insert(&latest, (uint64_t)llabs(event->bytes), NULL)->number;
        if (event->bytes > 0) {
            earlier[++address] = *top;
            *top = address;
        }
        event->address = *top;
        *top = event->bytes > 0 ? *top : earlier[*top];
    }
}

/* A block that is freed and was not allocated in the trace was in use from its start. */
static void count_older_blocks(struct walk *walk)
{
    AUTO(map_free) struct map allocated = {0};
    double older = 0;
    VECTOR_EACH (event, &walk->events) {
        if (event->bytes > 0)
            map_insert(&allocated, (uint64_t)event->address, NULL);
        else if (event->bytes != NO_NUMBER && !map_find(&allocated, (uint64_t)event->address))
            older -= (double)event->bytes;
    }
    VECTOR_EACH (event, &walk->events)
        event->in_use = whole_number((double)event->in_use + older);
}

/* Steps that are chosen but not split by are one stretch, from the first to the last. */
static void finish_device(struct walk *walk)
{
    const struct device_choice *choice = walk->roster->choice;
    AUTO(ledger_free) struct ledger ledger = {0};
    const struct memory_event *events = walk->events.items;
    bool by_step = choice->by & BY_STEP;
    if (walk->occupancy.pairs_by_size)
        pair_by_size(walk);
    if (walk->occupancy.is_relative)
        count_older_blocks(walk);
    choose_steps(walk);
    if (choice->steps.count == 0 && (!by_step || walk->steps.count == 0)) {
        visit(walk, &ledger, NO_NUMBER, events, walk->events.count);
        return;
    }
    size_t at = 0;
    VECTOR_EACH (step, &walk->steps) {
        while (at < walk->events.count && events[at].ts < step->start)
            at++;
        size_t first = at;
        int64_t end = by_step ? step->end : vector_last(&walk->steps).end;
        while (at < walk->events.count && events[at].ts < end)
            at++;
        visit(walk, &ledger, by_step ? step->number : NO_NUMBER, events + first, at - first);
    }
}

static void add_event(struct walk *walk, sqlite3_stmt *row)
{
    struct memory_event event = {sqlite3_column_int64(row, 1), sql_column_number(row, 2),
                                 sql_column_number(row, 3),    sql_column_number(row, 4),
                                 sql_column_number(row, 5),    sql_column_number(row, 6)};
    struct occupancy *occupancy = &walk->occupancy;
    if (occupancy->is_sampled) {
        double scale = walk->counters[occupancy->device].scale;
        event.in_use = whole_number(sqlite3_column_double(row, 2) * scale);
    } else if (event.in_use < 0) {
        double before = walk->events.count ? (double)vector_last(&walk->events).in_use : 0;
        event.in_use = whole_number(before + (event.bytes == NO_NUMBER ? 0 : (double)event.bytes));
    } else {
        occupancy->is_relative = false;
    }
    occupancy->pairs_by_size &= event.address == NO_NUMBER;
    vector_push(&walk->events, event);
}

static struct error *walk_rows(struct walk *walk, sqlite3_stmt *row, bool is_sampled)
{
    struct error *error;
    walk->events.count = 0;
    while (sql_next_row(row, &error)) {
        uint32_t device;
        TRY(column_id(row, 0, "device", walk->roster->devices.count, &device));
        if (!walk->roster->devices.items[device].is_chosen)
            continue;
        if (walk->events.count > 0 && device != walk->occupancy.device) {
            finish_device(walk);
            walk->events.count = 0;
        }
        struct counter *counter = &walk->counters[device];
        counter->is_needless = true;
        if (walk->events.count == 0)
            walk->occupancy = (struct occupancy){.device = device,
                                                 .is_relative = !is_sampled,
                                                 .pairs_by_size = !is_sampled,
                                                 .is_sampled = is_sampled,
                                                 .counter = counter->name,
                                                 .counter_peak = counter->peak};
        add_event(walk, row);
    }
    if (!error && walk->events.count > 0)
        finish_device(walk);
    return error;
}

static struct error *load_counters(struct snapshot *snapshot, struct walk *walk)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_occupancy_counters_sql, &row));
    while (sql_next_row(row, &error)) {
        uint32_t device;
        TRY(column_id(row, 0, "device", walk->roster->devices.count, &device));
        walk->counters[device] = (struct counter){
            .lane_id = sqlite3_column_int64(row, 1),
            .name = arena_strdup(&snapshot->arena, sql_column_text(row, 2)),
            .scale = sqlite3_column_double(row, 3),
            .peak = sqlite3_column_double(row, 4),
        };
    }
    return error;
}

static struct error *walk_counters(sqlite3 *db, struct walk *walk)
{
    AUTO_FREE char *lanes = mem_strdup("null");
    for (size_t i = 0; i < walk->roster->devices.count; i++) {
        const struct counter *counter = &walk->counters[i];
        if (counter->name && !counter->is_needless && walk->roster->devices.items[i].is_chosen) {
            AUTO_FREE char *before = lanes;
            lanes = mem_printf("%s,%" PRId64, before, counter->lane_id);
        }
    }
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    TRY(sql_prepare(db, analysis_occupancy_readings_sql, &row));
    sqlite3_bind_text(row, 1, lanes, -1, SQLITE_STATIC);
    return walk_rows(walk, row, true);
}

struct error *occupancy_visit(struct snapshot *snapshot, const struct roster *roster,
                              occupancy_visitor *visitor, void *context)
{
    AUTO(walk_free) struct walk walk = {.roster = roster, .visitor = visitor, .context = context};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    walk.counters = mem_alloc(roster->devices.count, sizeof *walk.counters);
    TRY(load_counters(snapshot, &walk));
    TRY(sql_prepare(snapshot->db, analysis_occupancy_allocations_sql, &row));
    TRY(walk_rows(&walk, row, false));
    return walk_counters(snapshot->db, &walk);
}
