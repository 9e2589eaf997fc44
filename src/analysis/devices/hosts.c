#include "analysis/devices/hosts.h"

#include "analysis/resources.h"
#include "derive/runtime_calls.h"
#include "store/devices.h"

enum { LANE, TS, DUR, NAME, ROLE };

/* Inside an operator, a shorter call of the runtime counts as the operator's own time. */
#define LEAST_NAMED_CALL (100 * MICROSECOND)

static struct error *read_lanes(const struct job *job, struct hosts *hosts)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(job->snapshot->db,
                    "SELECT id, thread_id, source_id FROM lane WHERE thread_id NOT NULL", &row));
    while (sql_next_row(row, &error)) {
        uint32_t source;
        TRY(column_id(row, 2, "source", job->roster.sources.count, &source));
        if (!job->roster.sources.items[source].is_chosen)
            continue;
        bool is_new;
        union map_value *place =
            map_insert(&hosts->thread_places, (uint64_t)sqlite3_column_int64(row, 1), &is_new);
        if (is_new) {
            place->number = (int64_t)hosts->threads.count;
            vector_push(&hosts->threads, {0});
        }
        *map_insert(&hosts->thread_of_lane, (uint64_t)sqlite3_column_int64(row, 0), NULL) = *place;
    }
    return error;
}

static struct thread_doings *find_thread(const struct hosts *hosts, int64_t lane_id)
{
    const union map_value *place = map_find(&hosts->thread_of_lane, (uint64_t)lane_id);
    return place ? &hosts->threads.items[place->number] : NULL;
}

const struct thread_doings *hosts_thread(const struct hosts *hosts, int64_t lane_id)
{
    return find_thread(hosts, lane_id);
}

uint32_t hosts_number(struct hosts *hosts, struct doing doing)
{
    return intern_bytes(&hosts->doings, &doing, sizeof doing, NULL);
}

struct doing hosts_doing(const struct hosts *hosts, uint32_t number)
{
    struct doing doing;
    memcpy(&doing, interned_text(&hosts->doings, number), sizeof doing);
    return doing;
}

static uint32_t current_doing(const struct thread_doings *thread)
{
    return thread->open.count > 0 ? vector_last(&thread->open).doing : DOING_NOTHING;
}

static void note_change(struct thread_doings *thread, int64_t ts)
{
    struct host_stretch *last = thread->stretches.count ? &vector_last(&thread->stretches) : NULL;
    if (last && last->start >= ts)
        last->doing = current_doing(thread);
    else if (!last || last->doing != current_doing(thread))
        vector_push(&thread->stretches, {ts, current_doing(thread)});
}

static void close_calls(struct thread_doings *thread, int64_t ts)
{
    while (thread->open.count > 0 && vector_last(&thread->open).end <= ts)
        note_change(thread, thread->open.items[--thread->open.count].end);
}

/* Steps are told apart otherwise, and a built-in function is named by its address. */
static bool is_telling(const char *name)
{
    return strncmp(name, "ProfilerStep#", strlen("ProfilerStep#")) != 0 &&
           strncmp(name, "<built-in", strlen("<built-in")) != 0;
}

static void enter_call(struct doing *doing, uint32_t name, enum blocking blocking, int64_t dur)
{
    bool stands_out = dur >= LEAST_NAMED_CALL || blocking != BLOCKS_NEVER;
    if (doing->call == NO_NAME && (doing->operator_name == NO_NAME || stands_out))
        doing->call = name;
    doing->synchronises |= blocking == BLOCKS_TO_SYNCHRONISE;
}

static void enter_framework(const struct job *job, struct doing *doing, uint32_t name, int role)
{
    if (!is_telling(job_text(job, name)))
        return;
    if (doing->operator_name != NO_NAME) {
        /* Some profilers call a marker an operator. It is one if Python or PyTorch runs in it. */
        bool is_framework = role == ROLE_PYTHON || strstr(job_text(job, name), "::");
        if (!is_framework || strstr(job_text(job, doing->operator_name), "::"))
            return;
        doing->marker = doing->operator_name;
        doing->operator_name = NO_NAME;
    }
    doing->function = role == ROLE_PYTHON ? name : NO_NAME;
    if (role == ROLE_OPERATOR || role == ROLE_QUEUE)
        doing->operator_name = name;
    else if (role != ROLE_PYTHON)
        doing->marker = name;
}

static void add_call(const struct job *job, struct hosts *hosts, const struct runtime_call *calls,
                     sqlite3_stmt *row)
{
    struct thread_doings *thread = find_thread(hosts, sqlite3_column_int64(row, LANE));
    int64_t start, end;
    if (!thread || !column_stretch(row, TS, &start, &end))
        return;
    close_calls(thread, start);
    int role = sqlite3_column_int(row, ROLE);
    uint32_t name = job_column_name(job, row, NAME), number = current_doing(thread);
    const struct doing outer = hosts_doing(hosts, number);
    struct doing doing = outer;
    enum blocking blocking =
        role == ROLE_RUNTIME ? blocking_of(calls[name], end - start) : BLOCKS_NEVER;
    if (role == ROLE_RUNTIME)
        enter_call(&doing, name, blocking, end - start);
    else
        enter_framework(job, &doing, name, role);
    if (memcmp(&doing, &outer, sizeof doing) != 0)
        number = hosts_number(hosts, doing);
    vector_push(&thread->open, {end, number});
    note_change(thread, start);
    bool is_in_blocked = thread->blocked.count > 0 && vector_last(&thread->blocked).end >= end;
    if (blocking != BLOCKS_NEVER && !is_in_blocked)
        vector_push(&thread->blocked, {start, end, number});
    hosts->has_calls = true;
    hosts->has_python |= role == ROLE_PYTHON;
}

struct error *hosts_read(const struct job *job, struct hosts *hosts)
{
    hosts_number(hosts, (struct doing){0});
    TRY(read_lanes(job, hosts));
    AUTO_FREE struct runtime_call *calls = mem_alloc(job->names.keys.count, sizeof *calls);
    for (uint32_t name = 0; name < job->names.keys.count; name++)
        calls[name] = runtime_call_of(job_text(job, name));
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(job->snapshot->db, analysis_host_calls_sql, &row));
    while (sql_next_row(row, &error))
        add_call(job, hosts, calls, row);
    VECTOR_EACH (thread, &hosts->threads)
        close_calls(thread, INT64_MAX);
    return error;
}

void hosts_free(struct hosts *hosts)
{
    VECTOR_EACH (thread, &hosts->threads) {
        vector_free(&thread->stretches);
        vector_free(&thread->blocked);
        vector_free(&thread->open);
        vector_free(&thread->samples);
        vector_free(&thread->waits);
    }
    vector_free(&hosts->threads);
    map_free(&hosts->thread_of_lane);
    map_free(&hosts->thread_places);
    map_free(&hosts->names_of_callsites);
    interner_free(&hosts->doings);
}

uint32_t thread_doing_at(const struct thread_doings *thread, int64_t ts, int64_t *until)
{
    if (!thread)
        return DOING_NOTHING;
    size_t count = count_started(thread->stretches.items, thread->stretches.count,
                                 sizeof(struct host_stretch), ts);
    if (count < thread->stretches.count)
        *until = LEAST(*until, thread->stretches.items[count].start);
    return count > 0 ? thread->stretches.items[count - 1].doing : DOING_NOTHING;
}

const struct blocked_call *thread_last_blocked(const struct thread_doings *thread, int64_t ts)
{
    size_t count = thread ? count_started(thread->blocked.items, thread->blocked.count,
                                          sizeof(struct blocked_call), ts)
                          : 0;
    return count > 0 ? &thread->blocked.items[count - 1] : NULL;
}

char *doing_text(const struct job *job, struct doing doing)
{
    const uint32_t names[] = {doing.marker, doing.function, doing.operator_name, doing.call};
    char *text = mem_strdup("");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i] == NO_NAME)
            continue;
        AUTO_FREE char *outer = text;
        text = mem_printf("%s%s%s", outer, *outer ? " > " : "", job_text(job, names[i]));
    }
    return text;
}
