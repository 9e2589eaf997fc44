/* What goes into a trace: the tasks and lanes of a profile that pass a filter, on one clock, and
 * with ids that a viewer can tell apart. Every format with a timeline starts from this. */
#pragma once

#include "export/export.h"
#include "store/value.h"

struct trace_process {
    int64_t pid; /* its own, unless an earlier process had that */
    const char *name, *cmdline;
    uint32_t parent;
    int64_t uid, clock_offset;
    bool passes;
    bool is_made_up; /* for the lanes of a device or a machine */
};

struct trace_thread {
    int64_t tid;
    const char *name;
    uint32_t process;
    uint32_t main_lane; /* that which a viewer draws as the thread itself */
    bool passes;
};

struct trace_lane {
    const char *name, *unit; /* each may be NULL */
    uint32_t process;
    uint32_t thread, parent; /* each may be ID_NONE; a parent is an earlier lane */
    int64_t clock_offset;
    bool is_counter, is_state, passes;
};

struct trace_scope {
    const struct export_job *job;
    sqlite3 *db;
    VECTOR(struct trace_process) processes;
    VECTOR(struct trace_thread) threads;
    VECTOR(struct trace_lane) lanes;
    int64_t start_ts, first_ts, last_ts;

    /* The rest is private. */
    struct map used_ids[2], strings;
    int64_t next_spare_id;
    sqlite3_stmt *find_string, *find_labels;
    struct arena arena;
};

/* Free it even after a failure. */
MUST_CHECK struct error *trace_scope_load(const struct export_job *job, struct trace_scope *scope);
void trace_scope_free(struct trace_scope *scope);

/* A number that is no pid or tid of the trace. */
int64_t trace_spare_id(struct trace_scope *scope);

static inline bool trace_covers(const struct trace_scope *scope, int64_t ts)
{
    return ts >= scope->first_ts && ts <= scope->last_ts;
}

static inline bool trace_is_writable(const struct trace_scope *scope)
{
    return !ferror_unlocked(scope->job->out);
}

struct trace_string {
    const char *text; /* NULL for NULL; lasts as long as the scope */
    uint64_t number;  /* from 1 */
};

/* The string whose id is in the column. */
MUST_CHECK struct error *trace_column_string(struct trace_scope *scope, sqlite3_stmt *row,
                                             int column, struct trace_string *string);

typedef void trace_label_visitor(void *context, const char *key, struct value value);
/* `set_id` may be NO_NUMBER. */
MUST_CHECK struct error *trace_visit_labels(struct trace_scope *scope, int64_t set_id,
                                            trace_label_visitor *visit, void *context);

typedef void trace_reading_visitor(void *context, uint32_t lane, int64_t ts, struct value value);
MUST_CHECK struct error *trace_visit_readings(struct trace_scope *scope,
                                              trace_reading_visitor *visit, void *context);
