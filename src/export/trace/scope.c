#include "export/trace/scope.h"

#include "base/text.h"
#include "derive/resources.h"
#include "export/resources.h"

/* Above any id of Linux, and in the 32 bits that viewers have for one. */
enum { FIRST_SPARE_ID = 10 * 1000 * 1000 };
enum id_kind { PIDS, TIDS };

int64_t trace_spare_id(struct trace_scope *scope)
{
    while (map_find(&scope->used_ids[PIDS], (uint64_t)scope->next_spare_id) ||
           map_find(&scope->used_ids[TIDS], (uint64_t)scope->next_spare_id))
        scope->next_spare_id++;
    return scope->next_spare_id++;
}

static int64_t claim_id(struct trace_scope *scope, enum id_kind kind, int64_t id)
{
    bool is_spare = id >= FIRST_SPARE_ID && id < scope->next_spare_id;
    if (id < 0 || id > INT32_MAX || is_spare || map_find(&scope->used_ids[kind], (uint64_t)id))
        id = trace_spare_id(scope);
    map_insert(&scope->used_ids[kind], (uint64_t)id, NULL);
    return id;
}

static const char *keep_text(struct trace_scope *scope, sqlite3_stmt *row, int column)
{
    return arena_strdup(&scope->arena, sql_column_text(row, column));
}

static struct error *load_processes(struct trace_scope *scope, bool all_pass)
{
    enum { ID, PARENT, UID, CMDLINE, CLOCK_OFFSET };
    const struct snapshot *snapshot = scope->job->snapshot;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(scope->db, export_trace_processes_sql, &row));
    while (sql_next_row(row, &error)) {
        uint32_t id, parent;
        TRY(column_id(row, ID, "process", snapshot->processes.count, &id));
        TRY(column_optional_id(row, PARENT, "process", snapshot->processes.count, &parent));
        const struct snapshot_process *known = &snapshot->processes.items[id];
        vector_push(&scope->processes, {.pid = claim_id(scope, PIDS, known->pid),
                                        .name = *known->name ? known->name : NULL,
                                        .cmdline = keep_text(scope, row, CMDLINE),
                                        .parent = parent,
                                        .uid = sql_column_number(row, UID),
                                        .clock_offset = sqlite3_column_int64(row, CLOCK_OFFSET),
                                        .passes = all_pass});
    }
    return error;
}

/* Viewers take the thread whose tid is a pid for that process's main one. */
static void load_threads(struct trace_scope *scope, const bool *passes)
{
    const struct snapshot *snapshot = scope->job->snapshot;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        const struct snapshot_thread *known = &snapshot->threads.items[i];
        struct trace_process *process = &scope->processes.items[known->process];
        bool is_main = known->tid == snapshot->processes.items[known->process].pid &&
                       !map_find(&scope->used_ids[TIDS], (uint64_t)process->pid);
        int64_t tid = known->tid;
        if (is_main)
            map_insert(&scope->used_ids[TIDS], (uint64_t)(tid = process->pid), NULL);
        else if (map_find(&scope->used_ids[PIDS], (uint64_t)tid))
            tid = trace_spare_id(scope);
        else
            tid = claim_id(scope, TIDS, tid);
        vector_push(&scope->threads, {.tid = tid,
                                      .name = *known->name ? known->name : NULL,
                                      .process = known->process,
                                      .main_lane = ID_NONE,
                                      .passes = !passes || passes[i]});
        process->passes |= !passes || passes[i];
    }
}

enum lane_column { ID, KIND, NAME, UNIT, PARENT, PROCESS, THREAD, CLOCK_OFFSET, OWNER, OWNER_NAME };

static uint32_t made_up_process(struct trace_scope *scope, sqlite3_stmt *row, struct map *owners)
{
    const struct filter *filter = scope->job->filter;
    bool is_new;
    union map_value *known =
        map_insert(owners, (uint64_t)sqlite3_column_int64(row, OWNER), &is_new);
    if (is_new) {
        known->number = (int64_t)scope->processes.count;
        vector_push(&scope->processes,
                    {.pid = trace_spare_id(scope),
                     .name = keep_text(scope, row, OWNER_NAME),
                     .parent = ID_NONE,
                     .passes = filter->processes.count + filter->threads.count == 0,
                     .is_made_up = true});
    }
    return (uint32_t)known->number;
}

static bool is_kind(sqlite3_stmt *row, const char *kind)
{
    const char *text = sql_column_text(row, KIND);
    return text && strcmp(text, kind) == 0;
}

static struct error *add_lane(struct trace_scope *scope, sqlite3_stmt *row, struct map *owners)
{
    const struct snapshot *snapshot = scope->job->snapshot;
    uint32_t id = (uint32_t)scope->lanes.count;
    int64_t parent = sql_column_number(row, PARENT);
    struct trace_lane lane = {.name = keep_text(scope, row, NAME),
                              .unit = keep_text(scope, row, UNIT),
                              .parent = parent >= 0 && parent < id ? (uint32_t)parent : ID_NONE,
                              .clock_offset = sqlite3_column_int64(row, CLOCK_OFFSET),
                              .is_counter = is_kind(row, "counter"),
                              .is_state = is_kind(row, "state")};
    TRY(check_next_id(row, "lane", id));
    TRY(column_optional_id(row, PROCESS, "process", snapshot->processes.count, &lane.process));
    TRY(column_optional_id(row, THREAD, "thread", snapshot->threads.count, &lane.thread));
    if (lane.thread != ID_NONE) {
        struct trace_thread *thread = &scope->threads.items[lane.thread];
        lane.process = thread->process;
        lane.passes = thread->passes;
        bool is_beside =
            lane.is_counter || lane.is_state || is_kind(row, "call") || is_kind(row, "request");
        if (thread->main_lane == ID_NONE && !is_beside)
            thread->main_lane = id;
    } else {
        if (lane.process == ID_NONE)
            lane.process = made_up_process(scope, row, owners);
        lane.passes = scope->processes.items[lane.process].passes;
    }
    vector_push(&scope->lanes, lane);
    return NULL;
}

static struct error *load_lanes(struct trace_scope *scope)
{
    AUTO(map_free) struct map owners = {0};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(scope->db, export_trace_lanes_sql, &row));
    while (sql_next_row(row, &error))
        TRY(add_lane(scope, row, &owners));
    return error;
}

struct error *trace_scope_load(const struct export_job *job, struct trace_scope *scope)
{
    *scope = (struct trace_scope){.job = job,
                                  .db = job->snapshot->db,
                                  .first_ts = INT64_MIN,
                                  .last_ts = INT64_MAX,
                                  .next_spare_id = FIRST_SPARE_ID};
    if (job->filter->heaps.count > 0)
        return error_usage("--heap does not choose among what goes into a trace");
    AUTO_FREE bool *thread_passes = NULL;
    TRY(snapshot_need_threads(job->snapshot));
    TRY(filter_threads(job->snapshot, job->filter, &thread_passes));
    TRY(sql_integer(scope->db, derive_start_time_sql, &scope->start_ts));
    if (job->filter->has_range) {
        scope->first_ts = saturated_sum(scope->start_ts, job->filter->since_ns);
        scope->last_ts = saturated_sum(scope->start_ts, job->filter->until_ns - 1);
    }
    TRY(load_processes(scope, !thread_passes));
    load_threads(scope, thread_passes);
    TRY(sql_prepare(scope->db, "SELECT value FROM string WHERE id = ?", &scope->find_string));
    TRY(sql_prepare(scope->db, export_trace_labels_sql, &scope->find_labels));
    return load_lanes(scope);
}

void trace_scope_free(struct trace_scope *scope)
{
    vector_free(&scope->processes);
    vector_free(&scope->threads);
    vector_free(&scope->lanes);
    map_free(&scope->used_ids[PIDS]);
    map_free(&scope->used_ids[TIDS]);
    map_free(&scope->strings);
    sqlite3_finalize(scope->find_string);
    sqlite3_finalize(scope->find_labels);
    arena_free(&scope->arena);
}

struct error *trace_column_string(struct trace_scope *scope, sqlite3_stmt *row, int column,
                                  struct trace_string *string)
{
    uint32_t id;
    *string = (struct trace_string){0};
    TRY(column_optional_id(row, column, "string", ID_NONE, &id));
    if (id == ID_NONE)
        return NULL;
    bool is_new, exists;
    union map_value *known = map_insert(&scope->strings, id, &is_new);
    if (is_new) {
        sqlite3_bind_int64(scope->find_string, 1, id);
        TRY(sql_step(scope->find_string, &exists));
        known->pointer =
            exists ? arena_strdup(&scope->arena, sql_column_text(scope->find_string, 0)) : NULL;
        sqlite3_reset(scope->find_string);
    }
    *string = (struct trace_string){known->pointer, (uint64_t)id + 1};
    return NULL;
}

static struct value column_value(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        return number_value(sqlite3_column_int64(row, column));
    if (type == SQLITE_FLOAT)
        return real_value(sqlite3_column_double(row, column));
    return text_value(sql_column_text(row, column));
}

struct error *trace_visit_labels(struct trace_scope *scope, int64_t set_id,
                                 trace_label_visitor *visit, void *context)
{
    /* Perfetto puts this before each key that it reads. */
    if (set_id == NO_NUMBER)
        return NULL;
    sqlite3_stmt *row = scope->find_labels;
    struct error *error;
    sqlite3_bind_int64(row, 1, set_id);
    while (sql_next_row(row, &error)) {
        const char *key = sql_column_text(row, 0);
        if (!key || sqlite3_column_type(row, 1) == SQLITE_NULL)
            continue;
        key = text_without(key, "debug.");
        struct value value = column_value(row, 1);
        value.flavor = (uint8_t)sqlite3_column_int(row, 2);
        visit(context, key, value);
    }
    return error;
}

struct error *trace_visit_readings(struct trace_scope *scope, trace_reading_visitor *visit,
                                   void *context)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(scope->db, "SELECT lane_id, ts, value FROM reading ORDER BY id", &row));
    while (sql_next_row(row, &error) && trace_is_writable(scope)) {
        uint32_t id;
        TRY(column_id(row, 0, "lane", scope->lanes.count, &id));
        const struct trace_lane *lane = &scope->lanes.items[id];
        int64_t ts = saturated_sum(sqlite3_column_int64(row, 1), lane->clock_offset);
        struct value value = column_value(row, 2);
        if (lane->is_counter && lane->passes && trace_covers(scope, ts) && !value.text)
            visit(context, id, ts, value);
    }
    return error;
}
