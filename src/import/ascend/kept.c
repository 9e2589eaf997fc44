#include "import/ascend/kept.h"

#include "import/resources.h"
#include "store/feed.h"

#define COLUMNS(names) names, COUNT_OF(names)

static const char *const framework_call_columns[] = {
    "startNs",     "endNs",       "globalTid",   "name",        "connectionId", "sequenceNumber",
    "fwdThreadId", "inputDtypes", "inputShapes", "callchainId", "type"};
const struct kept_table kept_operators = {
    "PYTORCH_API",
    COLUMNS(framework_call_columns),
    .types = "nnntnnnttnn",
    .span_columns = 4,
    .rows = {import_ascend_add_framework_call_sql, "nsnnntnnnttnn"},
};

static const char *const runtime_call_columns[] = {"startNs", "endNs",        "globalTid",
                                                   "name",    "connectionId", "type"};
const struct kept_table kept_runtime_calls = {
    "CANN_API",
    COLUMNS(runtime_call_columns),
    .types = "nnntnn",
    .span_columns = 4,
    .rows = {import_ascend_add_runtime_call_sql, "nsnnntnn"},
};

static const char *const mark_columns[] = {"startNs",      "endNs",     "globalTid", "message",
                                           "connectionId", "eventType", "rangeId",   "category",
                                           "endGlobalTid", "domainId"};
const struct kept_table kept_marks = {
    "MSTX_EVENTS",
    COLUMNS(mark_columns),
    .types = "nnntnnnnnn",
    .span_columns = 4,
    .rows = {import_ascend_add_mark_sql, "nsnnntnnnnnn"},
};

static const char *const os_call_columns[] = {"startNs", "endNs", "globalTid", "name"};
const struct kept_table kept_os_calls = {
    "OSRT_API",
    COLUMNS(os_call_columns),
    .types = "nnnt",
    .span_columns = 4,
    .rows = {import_ascend_add_os_call_sql, "nsnnnt"},
};

static const char *const task_columns[] = {"startNs",      "endNs",     "deviceId", "connectionId",
                                           "globalTaskId", "globalPid", "taskType", "contextId",
                                           "streamId",     "taskId",    "modelId"};
const struct kept_table kept_tasks = {
    "TASK",
    COLUMNS(task_columns),
    .types = "nnnnnntnnnn",
    .span_columns = 2,
    .rows = {import_ascend_add_task_sql, "nsnnnnnntnnnn"},
};

static const char *const collective_columns[] = {
    "startNs",  "endNs",   "opId",  "opName", "connectionId",   "groupName", "relay",   "retry",
    "dataType", "algType", "count", "opType", "opConnectionId", "deviceId",  "rankSize"};
const struct kept_table kept_collectives = {
    "COMMUNICATION_OP",         COLUMNS(collective_columns),
    .types = "nnntntnnntntxnn", .span_columns = 2,
    .optional_columns = 3,      .rows = {import_ascend_add_collective_sql, "nsnnntntnnntnttnn"},
};

static const char *const connection_columns[] = {"id", "connectionId"};
const struct kept_table kept_connections = {
    "CONNECTION_IDS",
    COLUMNS(connection_columns),
    .types = "nn",
    .rows = {import_ascend_add_connection_sql, "nnn"},
};

static const char *const frame_columns[] = {"id", "stack", "stackDepth"};
const struct kept_table kept_frames = {
    "PYTORCH_CALLCHAINS",
    COLUMNS(frame_columns),
    .types = "ntn",
    .rows = {import_ascend_add_frame_sql, "nntn"},
};

static const char *const kernel_columns[] = {
    "globalTaskId",           "name",         "taskType",     "opType",
    "inputDataTypes",         "inputShapes",  "inputFormats", "outputFormats",
    "outputDataTypes",        "outputShapes", "attrInfo",     "blockNum|blockDim|block_dim",
    "mixBlockNum|mixBlockDim"};
const struct kept_table kept_kernels = {
    "COMPUTE_TASK_INFO",
    COLUMNS(kernel_columns),
    .types = "nttttttttttnn",
    .rows = {import_ascend_add_kernel_sql, "nnttttttttttnn"},
};

static const char *const transfer_columns[] = {
    "globalTaskId", "name",          "taskType", "planeId",  "groupName", "srcRank",
    "dstRank",      "transportType", "size",     "linkType", "opId",      "notifyId",
    "rdmaType",     "dataType",      "isMaster", "bandwidth"};
const struct kept_table kept_transfers = {
    "COMMUNICATION_TASK_INFO",
    COLUMNS(transfer_columns),
    .types = "nttntnnnnnnnnnnv",
    .optional_columns = 2,
    .rows = {import_ascend_add_transfer_sql, "nnttntnnnnnnnnnnnn"},
};

static const char *const schedule_columns[] = {"globalTaskId", "name", "taskType", "opType"};
const struct kept_table kept_schedules = {
    "COMMUNICATION_SCHEDULE_TASK_INFO",
    COLUMNS(schedule_columns),
    .types = "nttt",
    .rows = {import_ascend_add_schedule_sql, "nnttt"},
};

static const char *const foreign_task_columns[] = {"globalTaskId", "name",          "form",
                                                   "kind",         "isBookkeeping", "bytes"};
const struct kept_table kept_foreign_tasks = {
    "TARE_TASK_INFO",
    COLUMNS(foreign_task_columns),
    .types = "ntnnnn",
    .rows = {import_ascend_add_foreign_task_sql, "nntnnnn"},
};

static void name_missing_columns(struct ascend_file *file, const struct kept_table *table,
                                 const struct rows *rows)
{
    AUTO_FREE char *names = NULL;
    for (size_t i = 0; i < table->count - table->optional_columns; i++) {
        if (rows_have_column(rows, (int)i))
            continue;
        AUTO_FREE char *before = names;
        const char *name = table->columns[i];
        names = mem_printf("%s%s%.*s", before ? before : "", before ? ", " : "",
                           (int)strcspn(name, "|"), name);
    }
    if (names)
        trace_note(file->trace, table->name, "In %s, the table %s lacks these columns: %s.",
                   file->database->name, table->name, names);
}

struct rows kept_open(struct ascend_file *file, const struct kept_table *table)
{
    struct rows rows = rows_open(file->database, table->name, table->columns, table->count);
    if (database_has_table(file->database, table->name))
        name_missing_columns(file, table, &rows);
    return rows;
}

struct rows kept_open_keyed(struct ascend_file *file, const struct kept_table *table, int last)
{
    return rows_open_keyed(file->database, table->name, table->columns, (size_t)last + 1);
}

static void read_numbers(struct ascend_file *file, const struct kept_table *table,
                         const struct rows *rows, int64_t *numbers)
{
    for (int i = 0; table->types[i]; i++) {
        if (table->types[i] == 'v') {
            struct value value = rows_value(rows, i);
            feed_encode(value.text ? &(struct value){.number = NO_NUMBER} : &value, &numbers[i]);
        } else if (table->types[i] == 'x') {
            numbers[i] = trace_text(file->trace, rows_text(rows, i));
        } else if (table->types[i] == 't') {
            numbers[i] = ascend_text(file, rows_number(rows, i));
        } else {
            numbers[i] = rows_number(rows, i);
        }
    }
}

void kept_copy_tables(struct ascend_file *file)
{
    static const struct kept_table *const tables[] = {&kept_connections, &kept_frames,
                                                      &kept_kernels,     &kept_transfers,
                                                      &kept_schedules,   &kept_foreign_tasks};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        AUTO(rows_close) struct rows rows = kept_open(file, tables[i]);
        while (rows_next(&rows)) {
            int64_t numbers[BULK_MOST_COLUMNS];
            read_numbers(file, tables[i], &rows, numbers);
            trace_add_bulk_row(file->trace, &tables[i]->rows, numbers);
        }
    }
}

int64_t kept_duration(const struct rows *rows)
{
    int64_t start = rows_number(rows, START), end = rows_number(rows, END), duration;
    if (end == NO_NUMBER)
        return -1;
    return end < start || __builtin_sub_overflow(end, start, &duration) ? 0 : duration;
}

/* A trace takes a span that ends by then as it is. */
#define LATEST_END (INT64_C(1) << 61 | INT64_C(1) << 60)

static bool fits_a_span(const struct kept_table *table, const int64_t *numbers)
{
    int64_t start = numbers[START], end = numbers[END];
    return start >= 0 && end >= start && end <= LATEST_END && end - start <= TRACE_LONGEST_SPAN &&
           (table->span_columns <= CALL_THREAD || numbers[CALL_THREAD] != NO_NUMBER);
}

void kept_add_with_span(struct ascend_file *file, const struct kept_table *table,
                        const struct rows *rows, int64_t start)
{
    /* The first tells the two kinds of row apart. With a span it is a scoped 0, for its source. */
    int64_t row[BULK_MOST_COLUMNS] = {NO_NUMBER}, *numbers = row + 1;
    read_numbers(file, table, rows, numbers);
    numbers[START] = start;
    if (!fits_a_span(table, numbers)) {
        trace_add_bulk_row(file->trace, &table->rows, row);
        return;
    }
    row[0] = 0;
    for (size_t i = 0; i < table->span_columns; i++)
        numbers[i] = NO_NUMBER;
    trace_side_row(file->trace, &table->rows, row);
}
