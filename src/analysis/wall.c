#include "analysis/wall.h"

#include "analysis/resources.h"
#include "analysis/stack.h"
#include "analysis/stage_tree.h"
#include "analysis/timed_samples.h"
#include "base/text.h"
#include "derive/resources.h"

/* Beyond this, sums and differences of a few times could overflow. */
#define LATEST_TIME (INT64_C(1) << 60)

enum sample_column { IS_WAIT, THREAD, CALLSITE, STAGE, TIME, WEIGHT, EXTENT };

const char *wall_state_name(enum wall_state state)
{
    static const char *const names[WALL_STATES] = {
        [WALL_CPU] = "CPU",         [WALL_RUN_QUEUE] = "run queue",
        [WALL_LOCK] = "lock",       [WALL_CONDITION] = "condition",
        [WALL_IO] = "I/O",          [WALL_POLL] = "poll",
        [WALL_SLEEP] = "sleep",     [WALL_JOIN] = "join",
        [WALL_UNKNOWN] = "unknown", [WALL_LOST] = "lost",
        [WALL_GIL] = "GIL"};
    return names[state];
}

enum wall_state wall_state_of(const struct code *code, uint32_t function)
{
    static const char prefix[] = "[wait: ";
    const char *name = code_function_name(code, function);
    if (!starts_with(name, prefix))
        return WALL_CPU;
    name += strlen(prefix);
    for (enum wall_state state = WALL_RUN_QUEUE; state < WALL_STATES; state++) {
        size_t length = strlen(wall_state_name(state));
        if (strncmp(name, wall_state_name(state), length) == 0 && name[length] == ']')
            return state;
    }
    return WALL_UNKNOWN;
}

void wall_free(struct wall *wall)
{
    vector_free(&wall->windows);
    vector_free(&wall->shares);
    free(wall->lives);
}

struct error *wall_column_time(sqlite3_stmt *row, int column, bool is_length, int64_t *ns)
{
    *ns = sqlite3_column_int64(row, column);
    if (*ns > LATEST_TIME || *ns < (is_length ? 0 : -LATEST_TIME))
        return error_damaged(sqlite3_db_handle(row), "a %s of %lld is out of range",
                             sqlite3_column_name(row, column), (long long)*ns);
    return NULL;
}

static struct error *add_up(sqlite3 *db, int64_t *sum, int64_t ns)
{
    *sum += ns;
    return *sum > LATEST_TIME ? error_damaged(db, "its waits add up to too long a time") : NULL;
}

static int64_t range_edge(int64_t start_ts, int64_t clock_offset, int64_t since_start)
{
    __extension__ __int128 edge = start_ts;
    edge += since_start;
    edge -= clock_offset;
    return edge > LATEST_TIME ? LATEST_TIME : edge < -LATEST_TIME ? -LATEST_TIME : (int64_t)edge;
}

static struct error *add_life(const struct snapshot *snapshot, sqlite3_stmt *row,
                              const bool *passes, struct wall *wall)
{
    uint32_t thread;
    int64_t from, length;
    TRY(column_id(row, 0, "thread", snapshot->threads.count, &thread));
    TRY(wall_column_time(row, 1, false, &from));
    TRY(wall_column_time(row, 2, true, &length));
    TRY(add_up(snapshot->db, &wall->whole_ns, length));
    if (passes && !passes[thread])
        return NULL;
    wall->lives[thread] = (struct wall_window){thread, from, from + length};
    int64_t *sums[] = {&wall->estimated_ns, &wall->untimed_wakes, &wall->switches};
    for (int i = 0; i < (int)COUNT_OF(sums); i++) {
        int64_t amount;
        TRY(wall_column_time(row, 3 + i, true, &amount));
        TRY(add_up(snapshot->db, sums[i], amount));
    }
    return NULL;
}

struct error *wall_load_lives(struct snapshot *snapshot, const struct filter *filter,
                              struct wall *wall)
{
    if (!snapshot_metric(snapshot, "off-cpu"))
        return error_new("the profile has no waits; record them with tare record --off-cpu");
    AUTO_FREE bool *passes = NULL;
    TRY(snapshot_need_threads(snapshot));
    TRY(filter_threads(snapshot, filter, &passes));
    wall->is_filtered = passes || filter->has_range;
    wall->lives = mem_alloc(snapshot->threads.count, sizeof *wall->lives);
    TRY(sql_integer(snapshot->db, derive_start_time_sql, &wall->start_ts));

    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_thread_lives_sql, &row));
    while (sql_next_row(row, &error))
        TRY(add_life(snapshot, row, passes, wall));
    return error;
}

struct wall_window wall_range(const struct snapshot *snapshot, const struct filter *filter,
                              const struct wall *wall, uint32_t thread)
{
    struct wall_window life = wall->lives[thread];
    if (filter->has_range) {
        int64_t offset = snapshot->threads.items[thread].clock_offset;
        life.from = GREATEST(life.from, range_edge(wall->start_ts, offset, filter->since_ns));
        life.to = LEAST(life.to, range_edge(wall->start_ts, offset, filter->until_ns));
    }
    return life;
}

void wall_add_lives(const struct snapshot *snapshot, const struct filter *filter, struct wall *wall)
{
    for (uint32_t thread = 0; thread < snapshot->threads.count; thread++) {
        struct wall_window window = wall_range(snapshot, filter, wall, thread);
        if (window.from < window.to)
            vector_push(&wall->windows, window);
    }
}

/* What is known of a window while the samples are read. */
struct account {
    uint32_t next; /* one more than the index of the thread's next window; 0 ends the list */
    int64_t waited_ns, samples;
    int64_t samples_scaled, ns_scaled;
};

struct split {
    const struct snapshot *snapshot;
    struct wall *wall;
    bool *callsite_passes, *stage_passes;
    size_t stages;
    uint32_t no_stack;
    uint32_t *first_windows; /* by thread, counted like `next` */
    struct account *accounts;
    struct map waits, samples; /* by window and callsite, which is ID_NONE for all left out */
    int64_t sum;
};

static void split_free(struct split *split)
{
    free(split->callsite_passes);
    free(split->stage_passes);
    free(split->first_windows);
    free(split->accounts);
    map_free(&split->waits);
    map_free(&split->samples);
}

static struct error *passing_callsite(const struct split *split, sqlite3_stmt *row,
                                      uint32_t *callsite)
{
    TRY(column_optional_id(row, CALLSITE, "callsite", split->no_stack, callsite));
    *callsite = *callsite == ID_NONE ? split->no_stack : *callsite;
    bool is_in_stage;
    TRY(column_stage_passes(row, STAGE, split->stage_passes, split->stages, &is_in_stage));
    if (!is_in_stage || (split->callsite_passes && !split->callsite_passes[*callsite]))
        *callsite = ID_NONE;
    return NULL;
}

/* A sum of waits is taken to be spread evenly over its stretch. */
static int64_t part_inside(const struct wall_window *window, int64_t time, int64_t extent,
                           int64_t weight)
{
    int64_t overlap = LEAST(window->to, time + extent) - GREATEST(window->from, time);
    if (overlap <= 0 || overlap == extent)
        return overlap > 0 ? weight : 0;
    __extension__ __int128 product = weight;
    return (int64_t)(product * overlap / extent);
}

struct wall_sample {
    uint32_t thread, callsite;
    int64_t time, extent, weight;
    bool is_wait;
};

static struct error *add_sample(struct split *split, const struct wall_sample *sample)
{
    bool is_wait = sample->is_wait;
    for (uint32_t next = split->first_windows[sample->thread]; next;) {
        uint32_t index = next - 1;
        struct account *account = &split->accounts[index];
        next = account->next;
        int64_t part = part_inside(&split->wall->windows.items[index], sample->time,
                                   is_wait ? sample->extent : 1, sample->weight);
        if (part == 0)
            continue;
        TRY(add_up(split->snapshot->db, &split->sum, part));
        *(is_wait ? &account->waited_ns : &account->samples) += part;
        struct map *sums = is_wait ? &split->waits : &split->samples;
        map_insert(sums, map_pair(index, sample->callsite), NULL)->number += part;
    }
    return NULL;
}

static struct error *add_row(struct split *split, sqlite3_stmt *row)
{
    struct wall_sample sample = {.is_wait = sqlite3_column_int(row, IS_WAIT)};
    TRY(column_id(row, THREAD, "thread", split->snapshot->threads.count, &sample.thread));
    if (!split->first_windows[sample.thread])
        return NULL;
    TRY(passing_callsite(split, row, &sample.callsite));
    TRY(wall_column_time(row, TIME, false, &sample.time));
    TRY(wall_column_time(row, WEIGHT, true, &sample.weight));
    TRY(wall_column_time(row, EXTENT, true, &sample.extent));
    return add_sample(split, &sample);
}

struct timed_split {
    struct split *split;
    bool is_wait;
};

static struct error *add_timed(void *context, uint32_t thread, const zoom_items *items)
{
    const struct timed_split *timed = context;
    struct split *split = timed->split;
    int64_t offset = split->snapshot->threads.items[thread].clock_offset;
    VECTOR_EACH (item, items) {
        struct wall_sample sample = {
            .thread = thread,
            .time = range_edge(split->wall->start_ts, offset, item->start),
            .extent = item->end - item->start,
            .weight = item->sum,
            .is_wait = timed->is_wait,
        };
        if (sample.weight < 0 || sample.weight > LATEST_TIME)
            return error_damaged(split->snapshot->db, "a sample's weight is out of range");
        TRY(timed_sample_callsite(split->snapshot, item, &sample.callsite));
        if (split->callsite_passes && !split->callsite_passes[sample.callsite])
            sample.callsite = ID_NONE;
        TRY(add_sample(split, &sample));
    }
    return NULL;
}

static struct error *read_timed(struct split *split, const struct zoom *zoom,
                                const struct filter *filter)
{
    for (int is_wait = 0; is_wait < 2; is_wait++) {
        const struct metric *metric = snapshot_metric(split->snapshot, is_wait ? "off-cpu" : "cpu");
        struct timed_samples wanted = {metric ? metric->id : -1, INT64_MIN, INT64_MAX, NULL};
        if (filter->has_range) {
            wanted.from = filter->since_ns;
            wanted.to = filter->until_ns;
        }
        TRY(timed_samples_visit(split->snapshot, zoom, &wanted, add_timed,
                                &(struct timed_split){split, is_wait}));
    }
    return NULL;
}

static struct error *read_samples(struct split *split, bool is_brief)
{
    const struct snapshot *snapshot = split->snapshot;
    const struct metric *cpu = snapshot_metric(snapshot, "cpu");
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_wall_samples_sql, &row));
    sqlite3_bind_int64(row, 1, cpu ? cpu->id : -1);
    sqlite3_bind_int64(row, 2, snapshot_metric(snapshot, "off-cpu")->id);
    sqlite3_bind_int(row, 3, is_brief);
    while (sql_next_row(row, &error))
        TRY(add_row(split, row));
    return error;
}

static void add_share(struct split *split, uint64_t key, bool is_wait, int64_t ns)
{
    const struct callsites *callsites = &split->snapshot->callsites;
    const struct code *code = &callsites->code;
    struct wall_share share = {(uint32_t)(key >> 32), (uint32_t)key, WALL_CPU, ns};
    if (share.callsite == ID_NONE || ns == 0)
        return;
    if (is_wait) {
        share.state = wall_state_of(code, stack_own_location(callsites, share.callsite)->function);
        share.state = share.state == WALL_CPU ? WALL_UNKNOWN : share.state;
    }
    vector_push(&split->wall->shares, share);
}

static int64_t running_ns(const struct split *split, uint32_t index)
{
    const struct wall_window *window = &split->wall->windows.items[index];
    return GREATEST(window->to - window->from - split->accounts[index].waited_ns, 0);
}

/* The running total is rounded, not each share, so that they add up. */
static void add_cpu_shares(struct split *split)
{
    MAP_EACH (entry, &split->samples) {
        uint32_t index = (uint32_t)(entry->key >> 32);
        struct account *account = &split->accounts[index];
        account->samples_scaled += entry->value.number;
        __extension__ __int128 product = running_ns(split, index);
        int64_t scaled = (int64_t)(product * account->samples_scaled / account->samples);
        add_share(split, entry->key, false, scaled - account->ns_scaled);
        account->ns_scaled = scaled;
    }
    if (split->stage_passes || (split->callsite_passes && !split->callsite_passes[split->no_stack]))
        return;
    for (uint32_t index = 0; index < split->wall->windows.count; index++) {
        if (split->accounts[index].samples == 0)
            add_share(split, map_pair(index, split->no_stack), false, running_ns(split, index));
    }
}

struct error *wall_split(struct snapshot *snapshot, const struct filter *filter, bool is_brief,
                         struct report *report, struct wall *wall)
{
    AUTO(split_free) struct split split = {.snapshot = snapshot, .wall = wall};
    TRY(snapshot_need_callsites(snapshot));
    TRY(filter_callsites(snapshot, filter, report, &split.callsite_passes));
    TRY(filter_stages(snapshot, filter, &split.stage_passes, &split.stages));
    wall->is_filtered |= split.callsite_passes || split.stage_passes;
    split.no_stack = (uint32_t)callsites_count(&snapshot->callsites) - 1;
    split.first_windows = mem_alloc(snapshot->threads.count, sizeof *split.first_windows);
    split.accounts = mem_alloc(wall->windows.count, sizeof *split.accounts);
    for (uint32_t i = 0; i < wall->windows.count; i++) {
        const struct wall_window *window = &wall->windows.items[i];
        TRY(add_up(snapshot->db, &split.sum, GREATEST(window->to - window->from, 0)));
        split.accounts[i].next = split.first_windows[window->thread];
        split.first_windows[window->thread] = i + 1;
    }
    AUTO(zoom_close) struct zoom zoom = {0};
    if (!is_brief && !split.stage_passes)
        TRY(zoom_open_stored(snapshot->db, &zoom));
    TRY(zoom.store ? read_timed(&split, &zoom, filter) : read_samples(&split, is_brief));
    MAP_EACH (entry, &split.waits)
        add_share(&split, entry->key, true, entry->value.number);
    add_cpu_shares(&split);
    return NULL;
}
