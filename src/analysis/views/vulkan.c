/* Vulkan's live memory: the devices' by heap and type, and the driver's on the host by scope. */
#include "analysis/devices/roster.h"
#include "analysis/resources.h"
#include "analysis/views/call_totals.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"
#include "derive/resources.h"
#include "store/value.h"

#include <inttypes.h>

enum {
    PROCESS,
    ON_HOST,
    DEVICE,
    HEAP,
    TYPE,
    DESCRIPTION,
    FIRST_FIGURE,
    HEAP_SIZE = FIRST_FIGURE + 6,
};

static const struct column columns[] = {
    {"heading", COLUMN_HEADING, NULL},
    {"pid", COLUMN_DATA, NULL},
    {"place", COLUMN_DATA, NULL},
    {"device", COLUMN_DATA, NULL},
    {"heap", COLUMN_DATA, NULL},
    {"memory_type", COLUMN_DATA, NULL},
    {"live_bytes", COLUMN_BYTES, "live"},
    {"live_blocks", COLUMN_COUNT, "blocks"},
    {"peak_bytes", COLUMN_BYTES, "peak"},
    {"allocations", COLUMN_COUNT, NULL},
    {"bound_bytes", COLUMN_BYTES, "bound"},
    {"peak_bound_bytes", COLUMN_BYTES, "most bound"},
    {"heap_bytes", COLUMN_DATA, NULL},
    {"kind", COLUMN_NAME, NULL},
};

static char *heading_of(sqlite3_stmt *row, const char *process)
{
    if (sqlite3_column_int(row, ON_HOST))
        return mem_printf("The driver's memory on the host, in %s", process);
    int64_t size = sqlite3_column_int64(row, HEAP_SIZE), heap = sql_column_number(row, HEAP);
    AUTO_FREE char *name =
        heap == NO_NUMBER ? mem_strdup("Memory") : mem_printf("Heap %" PRId64, heap);
    AUTO_FREE char *of_size =
        size > 0 ? mem_printf(" (%s)", format_bytes((double)size).text) : NULL;
    return mem_printf("%s%s of device 0x%" PRIx64 ", in %s", name, of_size ? of_size : "",
                      (uint64_t)sqlite3_column_int64(row, DEVICE), process);
}

static char *kind_of(sqlite3_stmt *row)
{
    const char *description = sql_column_text(row, DESCRIPTION);
    if (sqlite3_column_int(row, ON_HOST))
        return mem_printf("scope %s", description ? description : "unknown");
    if (sql_column_number(row, TYPE) == NO_NUMBER)
        return mem_strdup("unknown type");
    return mem_printf("type %lld%s%s", sqlite3_column_int64(row, TYPE), description ? ": " : "",
                      description ? description : "");
}

static void add_row(const struct snapshot *snapshot, uint32_t process_id, sqlite3_stmt *row,
                    struct table *table)
{
    AUTO_FREE char *process = call_totals_process(snapshot, process_id);
    AUTO_FREE char *heading = heading_of(row, process);
    AUTO_FREE char *kind = kind_of(row);
    table_text(table, heading);
    table_integer(table, snapshot->processes.items[process_id].pid);
    table_text(table, sqlite3_column_int(row, ON_HOST) ? "host" : "device");
    for (int column = DEVICE; column <= HEAP_SIZE; column++) {
        if (column != DESCRIPTION)
            table_number(table, sql_column_number(row, column));
    }
    table_text(table, kind);
}

static void bind_named(sqlite3_stmt *statement, const char *name, int64_t value)
{
    sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, name), value);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    const struct filter *filter = &request->filter;
    AUTO_FREE bool *passes = NULL;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    int64_t start_ts;
    TRY(snapshot_need_threads(snapshot));
    TRY(filter_whole_processes(snapshot, filter, "Vulkan's allocations", &passes));
    TRY(sql_integer(snapshot->db, derive_start_time_sql, &start_ts));
    TRY(sql_prepare(snapshot->db, analysis_vulkan_memory_sql, &row));
    bind_named(row, ":start", start_ts);
    bind_named(row, ":from", filter->has_range ? filter->since_ns : INT64_MIN);
    bind_named(row, ":to", filter->has_range ? filter->until_ns : INT64_MAX);

    struct error *error;
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    while (sql_next_row(row, &error)) {
        uint32_t process;
        TRY(column_id(row, PROCESS, "os_process", snapshot->processes.count, &process));
        if (!passes || passes[process])
            add_row(snapshot, process, row, &report->table);
    }
    if (table_rows(&report->table) > 0)
        report_remark(report, REMARK_FOOTNOTE,
                      "Live memory had not been freed at the end. Bound is the part that buffers "
                      "and images use, each counted in full where they overlap.");
    else if (passes || filter->has_range)
        report_remark(report, REMARK_OMISSION, "The options choose none of Vulkan's memory.");
    else
        report_remark(report, REMARK_OMISSION,
                      "The profile has none of Vulkan's memory: start the program under tare "
                      "record --devices.");
    return error;
}

const struct analysis vulkan_analysis = {
    .name = "vulkan",
    .summary = "Vulkan's live memory by heap and type, and the driver's on the host",
    .shows_no_samples = true,
    .run = run,
};
