#include "store/statements.h"

#include "base/utf8.h"

enum { MOST_WAITING_NUMBERS = 32 * 1024 };

static const char *const texts[STATEMENT_COUNT] = {
    [PUT_SOURCE] =
        "REPLACE INTO source (id, format, host, boot_id, rank, start_ts, end_ts, complete, run,"
        " label_set_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [PUT_STAT] = "REPLACE INTO stats (source_id, name, value) VALUES (?, ?, ?)",
    [PUT_METADATA] = "REPLACE INTO metadata (source_id, name, value) VALUES (?, ?, ?)",
    [DROP_NOTE] = "DELETE FROM note WHERE source_id = ? AND topic = ?",
    [PUT_NOTE] = "REPLACE INTO note (source_id, topic, text) VALUES (?, ?, ?)",
    [PUT_METRIC] = "REPLACE INTO metric (id, name, unit, period_ns, counted_total)"
                   " VALUES (?, ?, ?, ?, ?)",
    [PUT_PROCESS] = "REPLACE INTO os_process"
                    " (id, source_id, pid, name, parent_id, uid, cmdline, start_ts, end_ts)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [PUT_THREAD] = "REPLACE INTO os_thread (id, process_id, tid, name, start_ts, end_ts)"
                   " VALUES (?, ?, ?, ?, ?, ?)",
    [ADD_CLOCK] = "INSERT INTO clock_sync (source_id, ts, realtime_ns) VALUES (?, ?, ?)",
    [ADD_STRING] = "INSERT INTO string (id, value) VALUES (?, ?)",
    [ADD_MAPPING] = "INSERT INTO mapping (id, path, build_id, exact_offset, start_offset, start,"
                    " \"end\", load_bias, file_size, file_mtime_ns)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [NAME_FRAME] = "UPDATE frame SET name_id = coalesce(?, name_id),"
                   " symbol_set_id = coalesce(?, symbol_set_id),"
                   " function_start = coalesce(?, function_start),"
                   " function_size = coalesce(?, function_size),"
                   " deobfuscated_name_id = coalesce(?, deobfuscated_name_id) WHERE id = ?",
    [ADD_LANE] = "INSERT INTO lane (id, source_id, kind, name, unit, process_id, thread_id,"
                 " parent_id, device_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_STAGE] = "INSERT INTO stage (id, parent_id, name_id) VALUES (?, ?, ?)",
    [ADD_LABEL] = "INSERT INTO label (set_id, key_id, flavor, value) VALUES (?, ?, ?, ?)",
    [ADD_READING] = "INSERT INTO reading (id, lane_id, ts, value)"
                    " VALUES (coalesce((SELECT max(id) + 1 FROM reading), 0), ?, ?, ?)",
    [ADD_SPAN_LINK] = "INSERT INTO span_link (id, from_id, to_id, kind_id)"
                      " VALUES (coalesce((SELECT max(id) + 1 FROM span_link), 0), ?, ?, ?)",
    [ADD_STACK_SAMPLE] =
        "INSERT INTO streamed_sample"
        " VALUES (coalesce((SELECT max(id) + 1 FROM streamed_sample), 0), ?, ?, ?, ?)",
    [ADD_GRAPH] = "INSERT INTO graph VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_GRAPH_CLASS] = "INSERT INTO graph_class VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_GRAPH_FIELD] = "INSERT INTO graph_field VALUES (?, ?, ?, ?)",
    [ADD_GRAPH_ROOT] = "INSERT OR IGNORE INTO graph_root VALUES (?, ?, ?, ?)",
    /* OR FAIL spares SQLite a journal for the statement; a failure undoes the whole batch. */
    [ADD_CALLSITE] = "INSERT OR FAIL INTO callsite (id, parent_id, frame_id, depth)"
                     " SELECT c0, c1, c2, c3 FROM feed(?)",
    [ADD_NEXT_CALLSITE] = "INSERT OR FAIL INTO callsite (parent_id, frame_id, depth)"
                          " SELECT c0, c1, c2 FROM feed(?)",
    [ADD_FRAME] = "INSERT OR FAIL INTO frame (id, mapping_id, rel_pc, demangled_name_id, name_id,"
                  " symbol_set_id, function_start, function_size, deobfuscated_name_id)"
                  " SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8 FROM feed(?)",
    [ADD_SYMBOL] = "INSERT OR FAIL INTO symbol (id, set_id, name_id, file_id, line)"
                   " SELECT c0, c1, c2, c3, c4 FROM feed(?)",
    [ADD_SAMPLE] = "INSERT OR FAIL INTO sample"
                   " SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12 FROM feed(?)",
    [ADD_NEXT_SAMPLE] =
        "INSERT OR FAIL INTO sample (metric_id, callsite_id, weight, ts, thread_id, cpu,"
        " cpu_mode, unwind_error, perf_sample_id, stage_id, label_set_id, perf_session_id)"
        " SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11 FROM feed(?)",
    [ADD_NEXT_STACK_SAMPLE] =
        "INSERT OR FAIL INTO streamed_sample (ts, callsite_id, thread_id, priority)"
        " SELECT c0, c1, c2, c3 FROM feed(?)",
    [ADD_SPAN] = "INSERT OR FAIL INTO span (id, lane_id, ts, dur, name_id, category_id, depth,"
                 " parent_id, callsite_id, label_set_id)"
                 " SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9 FROM feed(?)",
    /* Given an id, SQLite would search for its place. */
    [ADD_NEXT_SPAN] = "INSERT OR FAIL INTO span (lane_id, ts, dur, name_id, category_id, depth,"
                      " parent_id, callsite_id, label_set_id)"
                      " SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8 FROM feed(?)",
    [ADD_NEXT_SPAN_LINK] =
        "INSERT OR FAIL INTO span_link (from_id, to_id, kind_id) SELECT c0, c1, c2 FROM feed(?)",
    [ADD_NEXT_READING] =
        "INSERT OR FAIL INTO reading (lane_id, ts, value) SELECT c0, c1, anything FROM feed(?)",
    [ADD_FED_LABEL] = "INSERT OR FAIL INTO label (set_id, key_id, flavor, value)"
                      " SELECT c0, c1, c2, anything FROM feed(?)",
    [ADD_HEAP_CHANGE] = "INSERT OR FAIL INTO heap_change SELECT c0, c1, c2, c3, c4, c5, c6, c7,"
                        " c8, c9, c10, c11, c12, c13 FROM feed(?)",
    [ADD_GRAPH_OBJECT] =
        "INSERT OR FAIL INTO graph_object"
        " SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15 FROM feed(?)",
    [ADD_NEXT_GRAPH_OBJECT] =
        "INSERT OR FAIL INTO graph_object (graph_id, class_id, address, self_size, native_size,"
        " reference_set_id, root_distance, fate, dominator_id, retained_size, retained_objects,"
        " path_length, path_reference_id, shortcut_id, callsite_id)"
        " SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14 FROM feed(?)",
    [ADD_GRAPH_REFERENCE] =
        "INSERT OR FAIL INTO graph_reference SELECT c0, c1, c2, c3, c4, c5, c6 FROM feed(?)",
    [ADD_NEXT_GRAPH_REFERENCE] =
        "INSERT OR FAIL INTO graph_reference (set_id, owner_id, owned_id, field_id, position,"
        " is_interior) SELECT c0, c1, c2, c3, c4, c5 FROM feed(?)",
    [ADD_GRAPH_CLASS_TOTAL] =
        "INSERT OR FAIL INTO graph_class_total SELECT c0, c1, c2, c3, c4, c5, c6 FROM feed(?)",
    [ADD_GRAPH_BRANCH] =
        "INSERT OR FAIL INTO graph_branch SELECT c0, c1, c2, c3, c4, c5, c6 FROM feed(?)",
    [ADD_GRAPH_HOLDER] = "INSERT OR FAIL INTO graph_holder SELECT c0, c1 FROM feed(?)",
    [ADD_TO_CALLSITE_TOTAL] =
        "INSERT OR FAIL INTO callsite_total SELECT c0, c1, c2, c3 FROM feed(?)"
        " WHERE true ON CONFLICT (metric_id, callsite_id) DO UPDATE SET"
        " weight = weight + excluded.weight,"
        " samples = samples + excluded.samples",
    [ADD_TO_THREAD_TOTAL] = "INSERT OR FAIL INTO thread_total SELECT c0, c1, c2, c3 FROM feed(?)"
                            " WHERE true ON CONFLICT (metric_id, thread_id) DO UPDATE SET"
                            " weight = weight + excluded.weight,"
                            " samples = samples + excluded.samples",
};

/* Names of threads and files are any bytes, but Python and DuckDB refuse TEXT that is not UTF-8. */
static int bind_text(sqlite3_stmt *statement, int parameter, const char *text)
{
    AUTO_VECTOR VECTOR(char) valid = {0};
    size_t size = strlen(text);
    vector_reserve(&valid, size + 1);
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = utf8_decode(text + at, size - at, &code);
        if (code == UTF8_INVALID)
            vector_append(&valid, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT));
        else
            vector_append(&valid, text + at, length);
        at += length;
    }
    return sqlite3_bind_text64(statement, parameter, valid.items, valid.count, SQLITE_TRANSIENT,
                               SQLITE_UTF8);
}

static int bind_value(sqlite3_stmt *statement, int parameter, const struct value *value)
{
    if (value->text)
        return bind_text(statement, parameter, value->text);
    if (value->is_real)
        return sqlite3_bind_double(statement, parameter, value->real);
    if (value->number == NO_NUMBER)
        return sqlite3_bind_null(statement, parameter);
    return sqlite3_bind_int64(statement, parameter, value->number);
}

static struct error *run_with(sqlite3 *db, sqlite3_stmt *statement, const struct value *values,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (bind_value(statement, (int)i + 1, &values[i]) != SQLITE_OK)
            return sql_error(db);
    }
    return sql_finish(statement);
}

static struct error *prepare(struct statements *statements, enum statement_id id)
{
    sqlite3_stmt **statement = &statements->prepared[id];
    return *statement ? NULL : sql_prepare(statements->db, texts[id], statement);
}

struct error *statements_feed(struct statements *statements, enum statement_id id,
                              const int64_t *numbers, size_t count)
{
    TRY(prepare(statements, id));
    struct feed *feed = &statements->feeds[id];
    feed->width = count;
    vector_append(&feed->numbers, numbers, count);
    bool is_full = feed->numbers.count >= MOST_WAITING_NUMBERS;
    return is_full ? feed_run(feed, statements->prepared[id]) : NULL;
}

struct error *statements_run(struct statements *statements, enum statement_id id,
                             const struct value *values, size_t count)
{
    if (id >= FIRST_FED_STATEMENT) {
        int64_t numbers[FEED_COLUMNS];
        for (size_t i = 0; i < count; i++)
            numbers[i] = values[i].number;
        return statements_feed(statements, id, numbers, count);
    }
    TRY(prepare(statements, id));
    return run_with(statements->db, statements->prepared[id], values, count);
}

static struct error *prepare_other(struct statements *statements, const char *sql,
                                   sqlite3_stmt **statement)
{
    *statement = map_pointer(&statements->others, (uintptr_t)sql);
    if (!*statement) {
        TRY(sql_prepare(statements->db, sql, statement));
        map_insert(&statements->others, (uintptr_t)sql, NULL)->pointer = *statement;
    }
    return NULL;
}

struct error *statements_run_other(struct statements *statements, const struct other_row *row)
{
    sqlite3_stmt *statement;
    TRY(prepare_other(statements, row->sql, &statement));
    return run_with(statements->db, statement, row->values, row->count);
}

struct error *statements_feed_other(struct statements *statements, const char *sql,
                                    struct feed *feed)
{
    sqlite3_stmt *statement;
    TRY(prepare_other(statements, sql, &statement));
    return feed_run(feed, statement);
}

struct error *statements_flush(struct statements *statements)
{
    for (size_t i = FIRST_FED_STATEMENT; i < STATEMENT_COUNT; i++) {
        if (statements->feeds[i].numbers.count > 0)
            TRY(feed_run(&statements->feeds[i], statements->prepared[i]));
    }
    return NULL;
}

void statements_free(struct statements *statements)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        sqlite3_finalize(TAKE(statements->prepared[i]));
        vector_free(&statements->feeds[i].numbers);
    }
    MAP_EACH (entry, &statements->others)
        sqlite3_finalize(entry->value.pointer);
    map_free(&statements->others);
}
