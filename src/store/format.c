#include "store/format.h"

#include "base/sqlite_header.h"
#include "store/resources.h"

static const struct format_step steps[] = {
    {{store_v1_model_sql, store_v1_perfetto_sql, store_v1_stages_sql, store_v1_waits_sql,
      store_v1_calls_sql, store_v1_counters_sql, store_v1_causal_sql, store_v1_heap_sql,
      store_v1_graph_sql, store_v1_smaps_sql, store_v1_android_sql, store_v1_devices_sql,
      store_v1_overlap_sql, store_v1_ascend_kept_sql, store_v1_ascend_sql,
      store_v1_ascend_counters_sql, store_v1_ranks_sql}},
};

const struct format current_format = {steps, COUNT_OF(steps)};

struct error *format_check(sqlite3 *db, const char *path, const struct format *format, int *version)
{
    int64_t application = 0, found = 0;
    struct error *error = sql_integer(db, "PRAGMA application_id", &application);
    if (error && sqlite3_errcode(db) == SQLITE_NOTADB)
        error_free(error);
    else if (error)
        return error;
    if (application == PROFILE_APPLICATION_ID)
        TRY(sql_integer(db, "PRAGMA user_version", &found));
    if (found < 1)
        return error_new("%s is not a tare profile", path);
    if (found > format->version)
        return error_new("%s is from a newer tare (format version %d; this tare reads up to %d): "
                         "upgrade tare to open it",
                         path, (int)found, format->version);
    *version = (int)found;
    return NULL;
}

static struct error *run_steps(sqlite3 *db, const struct format *format, int version)
{
    for (; version < format->version; version++) {
        const struct format_step *step = &format->steps[version];
        for (size_t i = 0; i < COUNT_OF(step->scripts) && step->scripts[i]; i++)
            TRY(sql_run(db, step->scripts[i]));
    }
    /* A pragma takes no parameters. */
    AUTO_FREE char *stamp = mem_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                       PROFILE_APPLICATION_ID, format->version);
    return sql_run(db, stamp);
}

struct error *format_upgrade(sqlite3 *db, const struct format *format, int version)
{
    TRY(sql_run(db, "BEGIN IMMEDIATE"));
    return sql_end_transaction(db, run_steps(db, format, version));
}
