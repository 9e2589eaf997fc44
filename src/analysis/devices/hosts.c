#include "analysis/devices/hosts.h"

#include "analysis/resources.h"
#include "base/text.h"
#include "store/devices.h"

enum { LANE, TS, DUR, NAME, ID, ROLE };
enum { RECENT_SPANS = 1 << 13 };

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

static struct host_span read_span(const struct job *job, const struct hosts *hosts,
                                  sqlite3_stmt *row)
{
    struct host_span span = {.id = sqlite3_column_int64(row, ID)};
    struct thread_doings *thread = find_thread(hosts, sqlite3_column_int64(row, LANE));
    if (thread && column_stretch(row, TS, &span.start, &span.end)) {
        span.thread = thread;
        span.name = job_column_name(job, row, NAME);
    }
    return span;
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
    return !starts_with(name, "ProfilerStep#") && !starts_with(name, "<built-in");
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

static void add_call(const struct job *job, struct hosts *hosts, struct host_span call, int role)
{
    struct thread_doings *thread = call.thread;
    close_calls(thread, call.start);
    int64_t dur = call.end - call.start;
    enum blocking blocking =
        role == ROLE_RUNTIME ? blocking_of(hosts->runtime_calls[call.name], dur) : BLOCKS_NEVER;
    uint32_t number = current_doing(thread);
    const struct doing outer = hosts_doing(hosts, number);
    struct doing doing = outer;
    if (role == ROLE_RUNTIME)
        enter_call(&doing, call.name, blocking, dur);
    else
        enter_framework(job, &doing, call.name, role);
    if (memcmp(&doing, &outer, sizeof doing) != 0)
        number = hosts_number(hosts, doing);
    vector_push(&thread->open, {call.end, number});
    note_change(thread, call.start);
    bool is_in_blocked = thread->blocked.count > 0 && vector_last(&thread->blocked).end >= call.end;
    if (blocking != BLOCKS_NEVER && !is_in_blocked)
        vector_push(&thread->blocked, {call.start, call.end, number});
    hosts->has_calls = true;
    hosts->has_python |= role == ROLE_PYTHON;
}

struct error *hosts_open(const struct job *job, struct hosts *hosts)
{
    hosts_number(hosts, (struct doing){0});
    hosts->last_read_id = INT64_MIN;
    hosts->recent = mem_alloc(RECENT_SPANS, sizeof *hosts->recent);
    hosts->runtime_calls = mem_alloc(job->names.keys.count, sizeof *hosts->runtime_calls);
    for (uint32_t name = 0; name < job->names.keys.count; name++)
        hosts->runtime_calls[name] = runtime_call_of(job_text(job, name));
    TRY(read_lanes(job, hosts));
    TRY(sql_prepare(job->snapshot->db, analysis_host_calls_sql, &hosts->calls));
    return sql_prepare(job->snapshot->db,
                       "SELECT lane_id, ts, dur, name_id, id FROM span WHERE id = ?",
                       &hosts->find_span);
}

struct error *hosts_read_until(const struct job *job, struct hosts *hosts, int64_t span_id)
{
    struct error *error = NULL;
    while (hosts->last_read_id < span_id) {
        if (!sql_next_row(hosts->calls, &error)) {
            hosts->last_read_id = INT64_MAX;
            break;
        }
        struct host_span call = read_span(job, hosts, hosts->calls);
        hosts->last_read_id = call.id;
        hosts->recent[(uint64_t)call.id % RECENT_SPANS] = call;
        if (call.thread)
            add_call(job, hosts, call, sqlite3_column_int(hosts->calls, ROLE));
    }
    return error;
}

struct error *hosts_find_span(const struct job *job, struct hosts *hosts, int64_t id,
                              struct host_span *span)
{
    *span = hosts->recent[(uint64_t)id % RECENT_SPANS];
    if (span->thread && span->id == id)
        return NULL;
    bool exists = false;
    if (id != NO_NUMBER) {
        sqlite3_reset(hosts->find_span);
        sqlite3_bind_int64(hosts->find_span, 1, id);
        TRY(sql_step(hosts->find_span, &exists));
    }
    *span = exists ? read_span(job, hosts, hosts->find_span) : (struct host_span){0};
    return NULL;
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
    sqlite3_finalize(hosts->calls);
    sqlite3_finalize(hosts->find_span);
    free(hosts->runtime_calls);
    free(hosts->recent);
}

uint32_t thread_doing_at(struct thread_doings *thread, int64_t ts, int64_t *until)
{
    if (!thread)
        return DOING_NOTHING;
    close_calls(thread, *until);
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
