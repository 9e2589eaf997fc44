#include "analysis/devices/sightings.h"

#include "analysis/devices/python_stacks.h"
#include "analysis/frames.h"
#include "analysis/resources.h"
#include "analysis/stack.h"
#include "analysis/wall.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/text_stream.h"

/* Without records of waits, a thread that has no sample for this long was off the CPU. A timer may
 * fire only at the kernel's tick. */
#define LEAST_SILENCE (25 * MILLISECOND)
enum { SILENT_PERIODS = 5 };

enum { TS, DUR, THREAD, CALLSITE };

typedef VECTOR(uint32_t) function_list;

struct error *sightings_read(struct job *job, struct hosts *hosts)
{
    struct snapshot *snapshot = job->snapshot;
    const struct metric *metrics[] = {snapshot_metric(snapshot, "cpu"),
                                      snapshot_metric(snapshot, "off-cpu")};
    if (!metrics[0])
        return NULL;
    hosts->has_samples = true;
    hosts->has_waits = metrics[1];
    hosts->period_ns = GREATEST(metrics[0]->period_ns, 0);
    TRY(snapshot_need_callsites(snapshot));
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_host_samples_sql, &row));
    for (int i = 0; i < (int)COUNT_OF(metrics); i++)
        sqlite3_bind_int64(row, i + 1, metrics[i] ? metrics[i]->id : -1);
    while (sql_next_row(row, &error)) {
        const union map_value *place =
            map_find(&hosts->thread_places, (uint64_t)sqlite3_column_int64(row, THREAD));
        uint64_t callsite = (uint64_t)sql_column_number(row, CALLSITE);
        struct sighting seen = {.callsite = (uint32_t)callsite};
        if (!place || callsite >= callsites_count(&snapshot->callsites) ||
            !column_stretch(row, TS, &seen.start, &seen.end))
            continue;
        struct thread_doings *thread = &hosts->threads.items[place->number];
        vector_push(seen.end > seen.start ? &thread->waits : &thread->samples, seen);
    }
    return error;
}

static size_t started_by(const sightings *all, int64_t ts)
{
    return count_started(all->items, all->count, sizeof *all->items, ts);
}

/* The one at that index, or else one of nothing at `ts`. */
static struct sighting sighting_or(const sightings *all, size_t index, int64_t ts)
{
    return all->items && index < all->count ? all->items[index]
                                            : (struct sighting){ts, ts, ID_NONE};
}

/* From `from` to `to` the thread has no wait. */
static struct sighting nearest_sample(const struct hosts *hosts, const sightings *samples,
                                      int64_t from, int64_t ts, int64_t to)
{
    size_t count = started_by(samples, ts);
    struct sighting before = {from, from, ID_NONE}, after = {to, to, ID_NONE};
    if (count > 0 && samples->items[count - 1].start >= from)
        before = samples->items[count - 1];
    if (count < samples->count && samples->items[count].start < to)
        after = samples->items[count];
    int64_t silence = after.start - before.start, reach = silence / 2;
    if (!hosts->has_waits && silence > LEAST_SILENCE && silence / SILENT_PERIODS > hosts->period_ns)
        reach = hosts->period_ns / 2;
    if (ts < before.start + reach)
        return (struct sighting){ts, before.start + reach,
                                 before.callsite != ID_NONE ? before.callsite : after.callsite};
    if (ts < after.start - reach - 1)
        return (struct sighting){ts, after.start - reach - 1, SIGHTED_OFF_CPU};
    return (struct sighting){ts, after.start,
                             after.callsite != ID_NONE ? after.callsite : before.callsite};
}

struct sighting sighting_at(const struct hosts *hosts, const struct thread_doings *thread,
                            int64_t from, int64_t ts, int64_t to, bool *is_wait)
{
    size_t count = started_by(&thread->waits, ts);
    struct sighting last = sighting_or(&thread->waits, count - 1, from);
    *is_wait = last.end > ts;
    if (*is_wait)
        return (struct sighting){ts, LEAST(to, last.end), last.callsite};
    to = LEAST(to, sighting_or(&thread->waits, count, to).start);
    struct sighting seen =
        nearest_sample(hosts, &thread->samples, GREATEST(from, last.end), ts, to);
    *is_wait = seen.callsite == SIGHTED_OFF_CPU;
    return seen;
}

static bool is_programs_own(const struct code *code, uint32_t function)
{
    static const char *const others[] = {"/usr/lib", "/lib", "[", NULL};
    const char *library = code_text(code, code->functions.items[function].library);
    return *library && !starts_with_any(library, others) && !strstr(library, "/libtare-");
}

/* The frame's own function is the first, and those that are inlined into it follow. */
static uint32_t function_at(const struct callsites *callsites, uint32_t callsite, uint32_t level)
{
    const struct code *code = &callsites->code;
    const struct code_frame *frame = &code->frames.items[callsites->frames.items[callsite]];
    return level < frame->count
               ? code->locations.items[code->inlines.items[frame->first + level]].function
               : ID_NONE;
}

/* With a line of Python, native functions are left out. */
static void list_telling_functions(const struct callsites *callsites, uint32_t callsite,
                                   bool has_python, function_list *functions)
{
    uint32_t wait = ID_NONE, leaf = ID_NONE, callee = ID_NONE;
    for (; callsite != ID_NONE; callsite = callsites->parents.items[callsite]) {
        uint32_t function = function_at(callsites, callsite, 0);
        if (is_programs_own(&callsites->code, function))
            break;
        if (wall_state_of(&callsites->code, function) != WALL_CPU) {
            wait = function;
            continue;
        }
        const char *library = code_library_name(&callsites->code, function);
        if (strcmp(library, "[kernel]") == 0 || starts_with(library, "libtare-"))
            continue;
        callee = function;
        leaf = leaf == ID_NONE ? function : leaf;
    }
    bool has_own = callsite != ID_NONE;
    const uint32_t telling[] = {has_own ? function_at(callsites, callsite, 0) : ID_NONE,
                                has_own ? function_at(callsites, callsite, 1) : ID_NONE,
                                has_own ? callee : leaf, wait};
    for (size_t i = has_python ? COUNT_OF(telling) - 1 : 0; i < COUNT_OF(telling); i++) {
        if (telling[i] != ID_NONE)
            vector_push(functions, telling[i]);
    }
}

static uint32_t make_name(struct job *job, uint32_t callsite, bool is_whole)
{
    const struct callsites *callsites = &job->snapshot->callsites;
    AUTO_VECTOR function_list functions = {0};
    uint32_t line = is_whole ? NO_NAME : python_line_name(job, callsite);
    if (is_whole) {
        STACK_EACH (at, callsites, callsite)
            vector_push(&functions, at.location->function);
    } else {
        list_telling_functions(callsites, callsite, line != NO_NAME, &functions);
    }
    AUTO_FREE char *text = NULL;
    FILE *stream = text_stream_open(&text, NULL);
    fputs(job_text(job, line), stream);
    VECTOR_EACH (function, &functions) {
        const char *separator = is_whole ? " < " : " > ";
        fprintf(stream, "%s%s", ftell(stream) > 0 ? separator : "",
                code_function_name(&callsites->code, *function));
    }
    fclose(stream);
    return intern_text(&job->names, text, NULL);
}

uint32_t sighting_name(struct job *job, struct hosts *hosts, uint32_t callsite)
{
    if (callsite == ID_NONE)
        return NO_NAME;
    if (callsite == SIGHTED_OFF_CPU)
        return intern_text(&job->names, "[off the CPU]", NULL);
    bool is_new;
    union map_value *name = map_insert(&hosts->names_of_callsites, callsite, &is_new);
    if (is_new)
        name->number = make_name(job, callsite, hosts->wants_whole_stacks);
    return (uint32_t)name->number;
}
