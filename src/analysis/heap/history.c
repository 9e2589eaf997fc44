#include "analysis/heap/history.h"

#include "analysis/resources.h"
#include "analysis/stage_tree.h"
#include "base/quantity.h"
#include "base/suggest.h"

enum change_column {
    DUMP,
    HEAP,
    CALLSITE,
    STAGE,
    ALLOCATED,
    FREED = ALLOCATED + 3,
    SHORT_LIVED = FREED + 3,
};

struct error *heap_is_recorded(const struct snapshot *snapshot, bool *is_recorded)
{
    int64_t exists;
    TRY(sql_integer(snapshot->db, "SELECT EXISTS (SELECT * FROM main.heap)", &exists));
    *is_recorded = exists;
    return NULL;
}

/* A recording that was asked for heaps and saw none is no error: its notes say why. */
static struct error *check_recorded(struct snapshot *snapshot)
{
    bool is_recorded;
    const char *options;
    TRY(heap_is_recorded(snapshot, &is_recorded));
    TRY(snapshot_metadata(snapshot, "options", &options));
    if (is_recorded || (options && strstr(options, "--heap")))
        return NULL;
    return error_new("the profile has no allocations; record them with tare record --heap");
}

static struct error *load_heaps(struct heap_history *history)
{
    struct snapshot *snapshot = history->snapshot;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_heap_heaps_sql, &row));
    while (sql_next_row(row, &error)) {
        const char *name = sql_column_text(row, 2);
        int64_t interval = sql_column_number(row, 3);
        struct heap_kind heap = {.name = arena_strdup(&snapshot->arena, name ? name : ""),
                                 .interval = GREATEST(interval, 0),
                                 .is_exact = interval == 0};
        TRY(check_next_id(row, "heap", history->heaps.count));
        TRY(column_id(row, 1, "os_process", snapshot->processes.count, &heap.process));
        vector_push(&history->heaps, heap);
    }
    return error;
}

static struct error *choose_heaps_named(struct heap_history *history, const char *wanted)
{
    struct suggestions near = {.wanted = wanted};
    bool found = false;
    VECTOR_EACH (heap, &history->heaps) {
        if (strcmp(heap->name, wanted) == 0)
            found = heap->is_chosen = true;
        else
            suggestions_offer(&near, heap->name);
    }
    if (found)
        return NULL;
    AUTO_FREE char *hint = suggestions_text(&near, "");
    return error_new("the profile has no heap '%s'%s", wanted, hint);
}

static struct error *choose_heaps(struct heap_history *history, const struct filter *filter)
{
    AUTO_FREE bool *process_passes = NULL;
    TRY(filter_processes(history->snapshot, filter, &process_passes));
    VECTOR_EACH (wanted, &filter->heaps)
        TRY(choose_heaps_named(history, *wanted));
    VECTOR_EACH (heap, &history->heaps) {
        heap->is_chosen |= filter->heaps.count == 0;
        heap->is_chosen &= !process_passes || process_passes[heap->process];
        if (!heap->is_chosen)
            continue;
        struct heap_process *process = &history->processes[heap->process];
        history->chosen_processes += !process->is_chosen;
        process->is_chosen = true;
        history->whole.interval = GREATEST(history->whole.interval, heap->interval);
    }
    return NULL;
}

static struct error *load_dumps(struct heap_history *history)
{
    const struct snapshot *snapshot = history->snapshot;
    int64_t start_ts;
    TRY(sql_integer(snapshot->db, analysis_heap_start_time_sql, &start_ts));
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_heap_dumps_sql, &row));
    sqlite3_bind_int64(row, 1, start_ts);
    while (sql_next_row(row, &error)) {
        const char *reason = sql_column_text(row, 3);
        struct heap_moment dump = {.time = sqlite3_column_int64(row, 2),
                                   .is_exit = reason && strcmp(reason, "exit") == 0};
        TRY(check_next_id(row, "heap_dump", history->dumps.count));
        TRY(column_id(row, 1, "os_process", snapshot->processes.count, &dump.process));
        vector_push(&history->dumps, dump);
    }
    return error;
}

struct error *heap_read_figure(sqlite3_stmt *row, int column, const struct heap_kind *heap,
                               int64_t *magnitude, struct heap_figure *figure)
{
    figure->count = sqlite3_column_int64(row, column);
    figure->size = sqlite3_column_int64(row, column + 1);
    int64_t spread = heap->interval ? sqlite3_column_int64(row, column + 2) : 0;
    figure->variance = (double)spread * (double)heap->interval;
    if (figure->count < 0 || figure->size < 0 ||
        __builtin_add_overflow(*magnitude, figure->count, magnitude) ||
        __builtin_add_overflow(*magnitude, figure->size, magnitude))
        return error_damaged(sqlite3_db_handle(row), "the heap '%s' has impossible numbers",
                             heap->name);
    return NULL;
}

static struct error *read_place(const struct heap_history *history, sqlite3_stmt *row,
                                struct heap_entry *entry)
{
    uint32_t no_stack = (uint32_t)callsites_count(&history->snapshot->callsites) - 1;
    TRY(column_id(row, DUMP, "heap_dump", history->dumps.count, &entry->dump));
    TRY(column_id(row, HEAP, "heap", history->heaps.count, &entry->heap));
    TRY(column_optional_id(row, CALLSITE, "callsite", no_stack, &entry->callsite));
    TRY(column_optional_id(row, STAGE, "stage", history->stage_count, &entry->stage));
    if (entry->callsite == ID_NONE)
        entry->callsite = no_stack;
    if (entry->stage == ID_NONE)
        entry->stage = (uint32_t)history->stage_count;
    return NULL;
}

static struct error *read_tally(const struct heap_history *history, sqlite3_stmt *row,
                                int64_t *magnitude, struct heap_entry *entry)
{
    const struct heap_kind *heap = &history->heaps.items[entry->heap];
    const struct heap_moment *dump = &history->dumps.items[entry->dump];
    struct heap_tally tally = {.interval = heap->interval};
    TRY(heap_read_figure(row, ALLOCATED, heap, magnitude, &tally.allocated));
    TRY(heap_read_figure(row, FREED, heap, magnitude, &tally.freed));
    TRY(heap_read_figure(row, SHORT_LIVED, heap, magnitude, &tally.short_lived));
    struct heap_figure net = heap_figure_without(tally.allocated, tally.freed);
    if (dump->time < history->since)
        tally = (struct heap_tally){.before = net, .interval = heap->interval};
    const struct heap_process *process = &history->processes[dump->process];
    if (process->peak_bytes > 0 && dump->time <= process->peak_time)
        tally.at_peak = net;
    entry->tally = tally;
    return NULL;
}

struct error *heap_history_visit(const struct heap_history *history,
                                 void (*visit)(void *context, const struct heap_entry *entry),
                                 void *context)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    int64_t magnitude = 0;
    TRY(sql_prepare(history->snapshot->db, analysis_heap_changes_sql, &row));
    while (sql_next_row(row, &error)) {
        struct heap_entry entry;
        TRY(read_place(history, row, &entry));
        if (!history->heaps.items[entry.heap].is_chosen ||
            history->dumps.items[entry.dump].time >= history->until ||
            (history->stage_passes && !history->stage_passes[entry.stage]) ||
            (history->callsite_passes && !history->callsite_passes[entry.callsite]))
            continue;
        TRY(read_tally(history, row, &magnitude, &entry));
        visit(context, &entry);
    }
    return error;
}

static void add_to_whole(void *context, const struct heap_entry *entry)
{
    struct heap_history *history = context;
    heap_tally_add(&history->whole, &entry->tally);
    history->dumps.items[entry->dump].growth += heap_tally_measure(&entry->tally, HEAP_LEAKED).size;
}

static int compare_dumps(const void *left, const void *right, void *dumps)
{
    const struct heap_moment *a = (struct heap_moment *)dumps + *(const uint32_t *)left;
    const struct heap_moment *b = (struct heap_moment *)dumps + *(const uint32_t *)right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->process, b->process);
}

uint32_t *heap_history_order(const struct heap_history *history)
{
    uint32_t *order = mem_alloc(history->dumps.count, sizeof *order);
    for (uint32_t i = 0; i < history->dumps.count; i++)
        order[i] = i;
    qsort_r(order, history->dumps.count, sizeof *order, compare_dumps, history->dumps.items);
    return order;
}

/* What a process holds as the window opens may be its peak within it. */
static void find_peaks(struct heap_history *history)
{
    AUTO_FREE uint32_t *order = heap_history_order(history);
    AUTO_FREE int64_t *levels = mem_alloc(history->snapshot->processes.count, sizeof *levels);
    for (size_t i = 0; i < history->dumps.count; i++) {
        const struct heap_moment *dump = &history->dumps.items[order[i]];
        if (dump->time >= history->until)
            break;
        struct heap_process *process = &history->processes[dump->process];
        int64_t level = levels[dump->process] += dump->growth;
        process->has_exited |= dump->is_exit;
        if (i + 1 < history->dumps.count &&
            compare_dumps(&order[i], &order[i + 1], history->dumps.items) == 0)
            continue;
        bool is_early = dump->time < history->since;
        if (is_early || level > process->peak_bytes) {
            process->peak_bytes = is_early && dump->is_exit ? 0 : GREATEST(level, 0);
            process->peak_time = dump->time;
        }
    }
    for (size_t i = 0; i < history->snapshot->processes.count; i++)
        history->whole.at_peak.size += history->processes[i].peak_bytes;
}

struct error *heap_history_load(struct snapshot *snapshot, const struct filter *filter,
                                struct report *report, struct heap_history *history)
{
    *history = (struct heap_history){.snapshot = snapshot,
                                     .since = filter->has_range ? filter->since_ns : INT64_MIN,
                                     .until = filter->has_range ? filter->until_ns : INT64_MAX};
    TRY(check_recorded(snapshot));
    if (filter->threads.count > 0)
        return error_usage("a heap is its whole process's, so --thread does not apply");
    TRY(snapshot_need_threads(snapshot));
    TRY(snapshot_need_callsites(snapshot));
    int64_t stages;
    TRY(sql_integer(snapshot->db, "SELECT count(*) FROM main.stage", &stages));
    history->stage_count = (size_t)stages;
    history->processes = mem_alloc(snapshot->processes.count, sizeof *history->processes);
    TRY(load_heaps(history));
    TRY(choose_heaps(history, filter));
    TRY(load_dumps(history));
    TRY(heap_history_visit(history, add_to_whole, history));
    find_peaks(history);

    TRY(filter_callsites(snapshot, filter, report, &history->callsite_passes));
    return filter_stages(snapshot, filter, &history->stage_passes, &history->stage_count);
}

void heap_history_free(struct heap_history *history)
{
    vector_free(&history->heaps);
    vector_free(&history->dumps);
    free(history->processes);
    free(history->callsite_passes);
    free(history->stage_passes);
}
