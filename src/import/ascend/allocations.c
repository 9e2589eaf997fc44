/* Device memory. OP_MEMORY has the blocks that PyTorch allocated while it was watched, and who
 * asked for them. MEMORY_RECORD has the totals after each event, those of older blocks too.
 * NPU_OP_MEM is about the graph engine, which has an allocator of its own. */
#include "base/sorter.h"
#include "base/text.h"
#include "import/ascend/file.h"

enum { SORTER_MEMORY = 8 << 20 };

/* Older releases part the words of these columns by underscores. */
enum { NAME, SIZE, BLOCK_DEVICE, ALLOCATED_AT, FREED_AT = ALLOCATED_AT + 3 };
static const char *const block_columns[] = {
    "name",
    "size",
    "deviceId|device_id",
    "allocationTime|allocation_time",
    "allocationTotalAllocated|allocation_total_allocated",
    "allocationTotalReserved|allocation_total_reserved",
    "releaseTime|release_time",
    "releaseTotalAllocated|release_total_allocated",
    "releaseTotalReserved|release_total_reserved",
};

enum { COMPONENT, TIME, IN_USE, RESERVED, DEVICE, OWNER, BYTES, ADDRESS, CHANGE };
static const char *const record_columns[] = {
    "component",
    "timestamp|time_stamp",
    "totalAllocated|total_allocated",
    "totalReserved|total_reserved",
    "deviceId|device_id",
};
static const char *const engine_columns[] = {
    "component",    "timestampNs", "totalAllocate", "totalReserve", "deviceId",
    "operatorName", "size",        "addr",          "type",
};

struct event {
    struct trace_allocation allocation;
    int64_t is_record;
};

static struct trace_allocation allocation_on(const struct ascend_file *file, int64_t device)
{
    struct trace_allocation allocation = trace_allocation_new();
    allocation.device = ascend_known(device) == NO_NUMBER ? file->usual_device : device;
    return allocation;
}

static struct error *sort_block_event(struct ascend_file *file, const struct rows *rows, int when,
                                      struct sorter *events)
{
    struct event event = {.allocation = allocation_on(file, rows_number(rows, BLOCK_DEVICE))};
    struct trace_allocation *allocation = &event.allocation;
    int64_t size = rows_number(rows, SIZE);
    allocation->ts = rows_number(rows, when);
    if (allocation->ts <= 0)
        return NULL;
    /* The file gives no addresses, and a free must be paired with its allocation. */
    allocation->address = rows->count;
    if (size != NO_NUMBER)
        allocation->bytes = when == FREED_AT ? -llabs(size) : llabs(size);
    allocation->in_use = rows_number(rows, when + 1);
    allocation->reserved = rows_number(rows, when + 2);
    allocation->owner = ascend_text(file, rows_number(rows, NAME));
    return sorter_add(events, allocation->ts, &event, sizeof event);
}

/* OP_MEMORY has the engine's blocks too, and not every release marks their names. */
static struct map read_engine_names(struct ascend_file *file)
{
    static const char *const columns[] = {"operatorName"};
    struct map names = {0};
    AUTO(rows_close) struct rows rows = rows_open(file->database, "NPU_OP_MEM", columns, 1);
    while (rows_next(&rows)) {
        if (rows_number(&rows, 0) != NO_NUMBER)
            map_insert(&names, (uint64_t)rows_number(&rows, 0), NULL);
    }
    return names;
}

static struct error *sort_blocks(struct ascend_file *file, struct sorter *events)
{
    AUTO(map_free) struct map engine_names = read_engine_names(file);
    AUTO(rows_close)
    struct rows rows =
        rows_open(file->database, "OP_MEMORY", block_columns, COUNT_OF(block_columns));
    while (rows_next(&rows)) {
        const char *name = ascend_string(file, rows_number(&rows, NAME));
        if (starts_with(name, "cann::") ||
            map_find(&engine_names, (uint64_t)rows_number(&rows, NAME)))
            continue;
        TRY(sort_block_event(file, &rows, ALLOCATED_AT, events));
        TRY(sort_block_event(file, &rows, FREED_AT, events));
    }
    return NULL;
}

static struct trace_allocation read_totals(const struct ascend_file *file, const struct rows *rows)
{
    struct trace_allocation allocation = allocation_on(file, rows_number(rows, DEVICE));
    allocation.ts = rows_number(rows, TIME);
    allocation.in_use = rows_number(rows, IN_USE);
    allocation.reserved = rows_number(rows, RESERVED);
    return allocation;
}

static void add_total(struct ascend_file *file, const struct trace_allocation *totals,
                      const char *component, const char *what, int64_t bytes)
{
    if (bytes == NO_NUMBER)
        return;
    AUTO_FREE char *name = mem_printf("MEMORY_RECORD %s %s", component, what);
    int64_t counter = trace_counter(file->trace, totals->device, NO_NUMBER, name, "bytes");
    trace_add_reading(file->trace, counter, totals->ts, number_value(bytes));
}

static struct error *sort_records(struct ascend_file *file, struct sorter *events)
{
    AUTO(rows_close)
    struct rows rows =
        rows_open(file->database, "MEMORY_RECORD", record_columns, COUNT_OF(record_columns));
    while (rows_next(&rows)) {
        struct event event = {.allocation = read_totals(file, &rows), .is_record = 1};
        const struct trace_allocation *totals = &event.allocation;
        const char *component = ascend_string(file, rows_number(&rows, COMPONENT));
        add_total(file, totals, component, "totalAllocated", totals->in_use);
        add_total(file, totals, component, "totalReserved", totals->reserved);
        if (strcmp(component, "PTA") == 0)
            TRY(sorter_add(events, totals->ts, &event, sizeof event));
    }
    return NULL;
}

/* A record adds nothing if a block's event has its time. Otherwise its size is the change in use.
 */
static struct error *merge_events(struct ascend_file *file, struct sorter *events, bool *has_any)
{
    AUTO(map_free) struct map in_use = {0}; /* by device */
    int64_t ts, last_block_ts = NO_NUMBER;
    struct cursor record;
    struct error *error = NULL;
    while (sorter_next(events, &ts, &record, &error)) {
        struct event event;
        memcpy(&event, record.bytes, sizeof event);
        struct trace_allocation *allocation = &event.allocation;
        bool is_first;
        int64_t *before = &map_insert(&in_use, (uint64_t)allocation->device, &is_first)->number;
        if (!event.is_record)
            last_block_ts = ts;
        else if (!is_first && *before >= 0 && allocation->in_use >= 0)
            allocation->bytes = allocation->in_use - *before;
        *before = allocation->in_use;
        if (!event.is_record || ts != last_block_ts)
            trace_add_allocation(file->trace, allocation);
        *has_any = true;
    }
    return error;
}

static void read_engine(struct ascend_file *file)
{
    AUTO(rows_close)
    struct rows rows =
        rows_open(file->database, "NPU_OP_MEM", engine_columns, COUNT_OF(engine_columns));
    while (rows_next(&rows)) {
        struct trace_allocation allocation = read_totals(file, &rows);
        int64_t size = rows_number(&rows, BYTES);
        bool is_free = strcmp(ascend_string(file, rows_number(&rows, CHANGE)), "release") == 0;
        if (size != NO_NUMBER)
            allocation.bytes = is_free ? -llabs(size) : size;
        allocation.address = rows_number(&rows, ADDRESS);
        allocation.owner = ascend_text(file, rows_number(&rows, OWNER));
        trace_add_allocation(file->trace, &allocation);
    }
}

static void cleanup_events(struct sorter **events)
{
    sorter_free(*events);
}

struct error *allocations_read(struct ascend_file *file)
{
    AUTO(cleanup_events) struct sorter *events = sorter_new(SORTER_MEMORY);
    bool has_framework_events = false;
    TRY(sort_blocks(file, events));
    TRY(sort_records(file, events));
    TRY(merge_events(file, events, &has_framework_events));
    /* A device's allocations have one running total, so they are one allocator's. */
    if (!has_framework_events)
        read_engine(file);
    return NULL;
}
