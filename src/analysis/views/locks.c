/* Contended locks: which threads waited and where, and which held them meanwhile. */
#include "analysis/frames.h"
#include "analysis/resources.h"
#include "analysis/stack.h"
#include "analysis/views/call_totals.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"
#include "base/text.h"

enum { USUAL_LOCKS = 8, USUAL_SHARES = 3, CALLERS_SHOWN = 4 };
enum role { WAITER, HOLDER, ROLES };
enum level { LEVEL_LOCK, LEVEL_THREAD, LEVEL_STACK, LEVELS };

/* Of a thread or of a stack, which has no count, or of them all. */
struct share {
    uint32_t id;
    int64_t count, ns, longest_ns;
};

struct shares {
    struct map index_by_id;
    VECTOR(struct share) list;
};

struct lock {
    int64_t id;
    uint32_t process; /* ID_NONE for the lock of a file */
    char *name;
    struct share sums[ROLES];
    struct shares threads[ROLES], stacks[ROLES];
};

struct locks {
    struct snapshot *snapshot;
    bool *passes;
    struct map index_by_id;
    VECTOR(struct lock) list;
};

static void shares_free(struct shares *shares)
{
    map_free(&shares->index_by_id);
    vector_free(&shares->list);
}

static void locks_free(struct locks *locks)
{
    VECTOR_EACH (lock, &locks->list) {
        free(lock->name);
        for (enum role role = 0; role < ROLES; role++) {
            shares_free(&lock->threads[role]);
            shares_free(&lock->stacks[role]);
        }
    }
    free(locks->passes);
    map_free(&locks->index_by_id);
    vector_free(&locks->list);
}

static void add_to(struct share *sum, struct share more)
{
    call_totals_add(&sum->count, more.count);
    call_totals_add(&sum->ns, more.ns);
    sum->longest_ns = GREATEST(sum->longest_ns, more.longest_ns);
}

static void add_share(struct shares *shares, struct share more)
{
    bool is_new;
    union map_value *index = map_insert(&shares->index_by_id, more.id, &is_new);
    if (is_new) {
        index->number = (int64_t)shares->list.count;
        vector_push(&shares->list, {.id = more.id});
    }
    add_to(&shares->list.items[index->number], more);
}

/* Both queries start with the role, the lock and the thread. */
struct row_key {
    enum role role;
    int64_t lock_id;
    uint32_t thread;
    struct lock *lock; /* NULL if no wait for it is known */
    bool passes;       /* the filter chooses among waiters only */
};

static struct error *read_key(const struct locks *locks, sqlite3_stmt *row, struct row_key *key)
{
    key->role = sqlite3_column_int(row, 0) ? HOLDER : WAITER;
    key->lock_id = sqlite3_column_int64(row, 1);
    TRY(column_id(row, 2, "os_thread", locks->snapshot->threads.count, &key->thread));
    const union map_value *index = map_find(&locks->index_by_id, (uint64_t)key->lock_id);
    key->lock = index ? &locks->list.items[index->number] : NULL;
    key->passes = key->role == HOLDER || !locks->passes || locks->passes[key->thread];
    return NULL;
}

static struct error *add_lock(struct locks *locks, sqlite3_stmt *row, struct row_key *key)
{
    struct lock lock = {.id = key->lock_id};
    TRY(column_optional_id(row, 7, "os_process", locks->snapshot->processes.count, &lock.process));
    const char *name = sql_column_text(row, 6);
    lock.name = mem_strdup(name ? name : "");
    map_insert(&locks->index_by_id, (uint64_t)lock.id, NULL)->number = (int64_t)locks->list.count;
    vector_push(&locks->list, lock);
    key->lock = &vector_last(&locks->list);
    return NULL;
}

static struct error *load_threads(struct locks *locks)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(locks->snapshot->db, analysis_lock_threads_sql, &row));
    while (sql_next_row(row, &error)) {
        struct row_key key;
        TRY(read_key(locks, row, &key));
        if (key.passes && !key.lock && key.role == WAITER)
            TRY(add_lock(locks, row, &key));
        if (!key.passes || !key.lock)
            continue;
        struct share share = {key.thread, sqlite3_column_int64(row, 3),
                              sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5)};
        add_to(&key.lock->sums[key.role], share);
        add_share(&key.lock->threads[key.role], share);
    }
    return error;
}

static struct error *load_stacks(struct locks *locks)
{
    struct snapshot *snapshot = locks->snapshot;
    TRY(snapshot_need_callsites(snapshot));
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_lock_stacks_sql, &row));
    while (sql_next_row(row, &error)) {
        struct row_key key;
        struct share share = {.ns = sqlite3_column_int64(row, 4)};
        TRY(read_key(locks, row, &key));
        TRY(column_id(row, 3, "callsite", callsites_count(&snapshot->callsites), &share.id));
        if (key.passes && key.lock)
            add_share(&key.lock->stacks[key.role], share);
    }
    return error;
}

typedef VECTOR(const struct location *) location_list;

/* Innermost first, and without those in the frame of the call itself. */
static location_list callers_of(const struct callsites *callsites, uint32_t leaf)
{
    location_list locations = {0};
    STACK_EACH (at, callsites, callsites->parents.items[leaf])
        vector_push(&locations, at.location);
    return locations;
}

static char *describe_place(const struct code *code, const location_list *locations)
{
    size_t first = 0;
    while (first + 1 < locations->count &&
           frames_is_wrapper(code, locations->items[first]->function))
        first++;
    if (first >= locations->count)
        return mem_strdup("  at [unknown]");
    AUTO_FREE char *place = location_label(code, locations->items[first]);
    char *text = mem_printf("  at %s", place);
    for (size_t i = first + 1, shown = 1; i < locations->count && shown < CALLERS_SHOWN; i++) {
        uint32_t function = locations->items[i]->function;
        const char *library = code_library_name(code, function);
        if (starts_with(library, "libc.so") || starts_with(library, "libc-2.") ||
            starts_with(library, "libpthread"))
            break;
        if (frames_is_wrapper(code, function))
            continue;
        AUTO_FREE char *inner = text;
        text = mem_printf("%s < %s", inner, code_function_name(code, function));
        shown++;
    }
    return text;
}

/* The last three cells of a row. */
static void add_stack(const struct callsites *callsites, uint32_t leaf, struct table *table)
{
    AUTO_VECTOR location_list locations = callers_of(callsites, leaf);
    AUTO_FREE char *place = describe_place(&callsites->code, &locations);
    AUTO_FREE char *stack = stack_text(callsites, leaf);
    table_text(table, place);
    table_null(table);
    table_text(table, stack);
}

static void add_thread(const struct snapshot *snapshot, uint32_t thread, struct table *table)
{
    AUTO_FREE char *name = call_totals_thread(snapshot, thread);
    AUTO_FREE char *label = mem_printf("  thread %s", name);
    table_text(table, label);
    table_integer(table, snapshot->threads.items[thread].tid);
    table_null(table);
}

static void add_lock_cells(const struct snapshot *snapshot, const struct lock *lock,
                           struct table *table)
{
    bool has_process = lock->process != ID_NONE;
    AUTO_FREE char *process = has_process ? call_totals_process(snapshot, lock->process) : NULL;
    AUTO_FREE char *heading = has_process ? mem_printf("%s in %s", lock->name, process) : NULL;
    table_text(table, has_process ? heading : lock->name);
    table_text(table, lock->name);
    if (has_process)
        table_integer(table, snapshot->processes.items[lock->process].pid);
    else
        table_null(table);
}

static void add_row(const struct snapshot *snapshot, const struct lock *lock, enum role role,
                    enum level level, const struct share *share, struct table *table)
{
    static const char *const roles[ROLES] = {"waiter", "holder"};
    static const char *const titles[ROLES] = {"waited", "held it meanwhile"};
    static const char *const levels[LEVELS] = {"lock", "thread", "stack"};
    add_lock_cells(snapshot, lock, table);
    table_text(table, roles[role]);
    table_text(table, levels[level]);
    table_share(table, share->ns, lock->sums[WAITER].ns);
    table_integer(table, share->ns);
    if (level == LEVEL_STACK) {
        table_null(table);
        table_null(table);
        add_stack(&snapshot->callsites, share->id, table);
        return;
    }
    table_integer(table, share->count);
    table_integer(table, share->longest_ns);
    if (level == LEVEL_THREAD) {
        add_thread(snapshot, share->id, table);
        return;
    }
    table_text(table, titles[role]);
    table_null(table);
    table_null(table);
}

static int larger_first(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->id, b->id);
}

static int more_awaited_first(const void *left, const void *right)
{
    const struct lock *a = left, *b = right;
    int order = COMPARE(b->sums[WAITER].ns, a->sums[WAITER].ns);
    return order ? order : COMPARE(a->id, b->id);
}

static void add_rows(const struct snapshot *snapshot, struct lock *lock, size_t most_shares,
                     struct report *report)
{
    for (enum role role = 0; role < ROLES && lock->sums[role].count > 0; role++) {
        add_row(snapshot, lock, role, LEVEL_LOCK, &lock->sums[role], &report->table);
        for (enum level level = LEVEL_THREAD; level < LEVELS; level++) {
            struct shares *shares = &(level == LEVEL_THREAD ? lock->threads : lock->stacks)[role];
            vector_sort(&shares->list, larger_first);
            for (size_t i = 0; i < LEAST(shares->list.count, most_shares); i++)
                add_row(snapshot, lock, role, level, &shares->list.items[i], &report->table);
            if (shares->list.count > most_shares)
                report_remark(report, REMARK_OMISSION,
                              "Lesser threads and stacks are left out; --limit 0 shows all.");
        }
    }
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    static const struct column columns[] = {
        {"heading", COLUMN_HEADING, NULL},
        {"lock", COLUMN_DATA, NULL},
        {"pid", COLUMN_DATA, NULL},
        {"role", COLUMN_DATA, NULL},
        {"level", COLUMN_DATA, NULL},
        {"percent", COLUMN_PERCENT, "share"},
        {"ns", COLUMN_WEIGHT, "waiting"},
        {"count", COLUMN_COUNT, "times"},
        {"longest_ns", COLUMN_WEIGHT, "longest"},
        {"label", COLUMN_NAME, "who, and where"},
        {"tid", COLUMN_DATA, NULL},
        {"stack", COLUMN_DATA, NULL},
    };
    AUTO(locks_free) struct locks locks = {.snapshot = snapshot};
    TRY(call_totals_begin(snapshot, request, "locks", &locks.passes));
    TRY(load_threads(&locks));
    TRY(load_stacks(&locks));
    vector_sort(&locks.list, more_awaited_first);

    struct share all = {0};
    VECTOR_EACH (lock, &locks.list)
        add_to(&all, lock->sums[WAITER]);
    size_t count = locks.list.count, shown = LEAST(count, rows_to_show(request, USUAL_LOCKS));
    report->table.unit = "ns";
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < shown; i++)
        add_rows(snapshot, &locks.list.items[i], request->limit ? USUAL_SHARES : SIZE_MAX, report);
    if (count == 0) {
        report_remark(report, REMARK_OMISSION, "No thread was seen to wait for a lock.");
        return NULL;
    }
    report_fact(report, "Contended locks", "%s", format_count((int64_t)count).text);
    report_fact(report, "Waits", "%s, for %s over all threads", format_count(all.count).text,
                format_duration((double)all.ns).text);
    if (shown < count)
        report_remark(report, REMARK_OMISSION,
                      "%s locks with less waiting are left out; see --limit.",
                      format_count((int64_t)(count - shown)).text);
    report_remark(report, REMARK_FOOTNOTE,
                  "A holder is charged with the waiting of others, at the place where it let go. "
                  "The stacks of short waits are sampled.");
    return NULL;
}

const struct analysis locks_analysis = {
    .name = "locks",
    .summary = "contended locks, who waited and who held them (needs --os-calls)",
    .settings = {"limit"},
    .shows_no_samples = true,
    .run = run,
};
