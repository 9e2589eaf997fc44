/* Schema 2: calls, the operations that they caused, and a table that pairs them. */
#include "base/text.h"
#include "import/rocpd/rocpd.h"

struct rpd {
    struct database *database;
    struct device_trace *trace;
    struct blocks *blocks;
    struct string_table strings, arguments;
    struct rows pairs, calls, copies, launches;
    struct map device_by_pid; /* NO_NUMBER for a process that uses several */
    bool has_lost_allocations;
};

static void rpd_free(struct rpd *file)
{
    strings_close(&file->strings);
    strings_close(&file->arguments);
    rows_close(&file->pairs);
    rows_close(&file->calls);
    rows_close(&file->copies);
    rows_close(&file->launches);
    map_free(&file->device_by_pid);
}

static int64_t look_up(struct rows *pairs, int64_t key)
{
    rows_seek(pairs, key);
    return rows_number(pairs, 1);
}

static void note_device(struct rpd *file, int64_t pid, int64_t device)
{
    bool is_new;
    union map_value *known = map_insert(&file->device_by_pid, (uint64_t)pid, &is_new);
    known->number = is_new || known->number == device ? device : NO_NUMBER;
}

static void label_launch(struct rpd *file, int64_t call)
{
    enum { GRID = 1, BLOCK = GRID + 3 };
    struct rows *rows = &file->launches;
    rows_seek(rows, call);
    gpu_label_size(file->trace, "grid", rows_number(rows, GRID), rows_number(rows, GRID + 1),
                   rows_number(rows, GRID + 2));
    gpu_label_size(file->trace, "block", rows_number(rows, BLOCK), rows_number(rows, BLOCK + 1),
                   rows_number(rows, BLOCK + 2));
}

static enum work_form form_of(const char *type)
{
    if (!type || !*type || strcasestr(type, "kernel") || strcmp(type, "Task") == 0)
        return FORM_KERNEL;
    if (strcasestr(type, "copy") || strcasestr(type, "memcpy"))
        return FORM_COPY;
    return strcasestr(type, "fill") || strcasestr(type, "memset") ? FORM_FILL : FORM_CONTROL;
}

static struct device_work work_of(struct rpd *file, int64_t track, int64_t type, int64_t name_id)
{
    enum work_form form = form_of(strings_read(&file->strings, type));
    int64_t type_text = strings_text(&file->strings, type);
    const char *name = strings_read(&file->strings, name_id);
    if (name && !*name)
        name = NULL;
    struct device_work work;
    if (form == FORM_KERNEL) {
        work = gpu_kernel_new(file->trace, track, gpu_kernel_named(file->trace, name));
    } else {
        work = device_work_new(track, form, form == FORM_CONTROL ? WORK_OTHER : WORK_MEMORY);
        work.name = name ? trace_text(file->trace, name) : type_text;
    }
    work.task_type = type_text;
    return work;
}

static void read_operations(struct rpd *file)
{
    enum { ID, START, END, DEVICE, QUEUE, NAME, TYPE };
    static const char *const columns[] = {"id",      "start",          "end",      "gpuId",
                                          "queueId", "description_id", "opType_id"};
    AUTO(rows_close)
    struct rows rows = rows_open(file->database, "rocpd_op", columns, COUNT_OF(columns));
    while (rows_next(&rows)) {
        int64_t call = look_up(&file->pairs, rows_number(&rows, ID));
        int64_t pid = look_up(&file->calls, call), device = rows_number(&rows, DEVICE);
        if (device == NO_NUMBER)
            device = 0;
        note_device(file, pid, device);
        /* Work whose call is missing has no pid, and must not get a stream of its own for that. */
        int64_t track = trace_stream(file->trace, device, NO_NUMBER, rows_number(&rows, QUEUE));
        struct device_work work =
            work_of(file, track, rows_number(&rows, TYPE), rows_number(&rows, NAME));
        work.ts = rows_number(&rows, START);
        work.dur = gpu_duration(work.ts, rows_number(&rows, END));
        work.correlation = call;
        if (work.form == FORM_KERNEL)
            label_launch(file, call);
        else
            work.bytes = look_up(&file->copies, call);
        trace_add_work(file->trace, &work);
    }
}

/* Arguments are such as "ptr=0x7f3ebca00000 | size=0x77400000". */
static int64_t argument(const char *arguments, const char *name)
{
    const char *found = arguments ? strstr(arguments, name) : NULL;
    return found ? (int64_t)strtoull(found + strlen(name), NULL, 0) : NO_NUMBER;
}

/* A call does not say on which device it allocates. */
static void add_allocation(struct rpd *file, const struct host_call *call, int64_t pid,
                           const char *arguments, bool is_free)
{
    struct trace_allocation allocation = trace_allocation_new();
    allocation.track = call->track;
    allocation.ts = call->ts;
    allocation.address = argument(arguments, "ptr=");
    allocation.bytes = argument(arguments, "size=");
    if (allocation.address == NO_NUMBER || allocation.address == 0)
        return;
    const union map_value *device = map_find(&file->device_by_pid, (uint64_t)pid);
    allocation.device = device ? device->number : NO_NUMBER;
    if (allocation.device == NO_NUMBER)
        file->has_lost_allocations = true;
    else
        blocks_add(file->blocks, pid, &allocation, is_free);
}

static enum call_role role_of(const char *name)
{
    if (name && starts_with(name, "aten::"))
        return ROLE_OPERATOR;
    /* The tracer times its own work too, as "OpTable::writeRows". */
    bool is_tracers = name && (strstr(name, "Table::") || strstr(name, "_activity_callback"));
    return is_tracers ? ROLE_OTHER : ROLE_RUNTIME;
}

static bool is_named(const char *name, const char *wanted)
{
    return name && strcmp(name, wanted) == 0;
}

static void read_calls(struct rpd *file)
{
    enum { ID, START, END, PID, TID, NAME, ARGUMENTS };
    static const char *const columns[] = {"id",  "start",      "end",    "pid",
                                          "tid", "apiName_id", "args_id"};
    AUTO(rows_close)
    struct rows rows = rows_open(file->database, "rocpd_api", columns, COUNT_OF(columns));
    while (rows_next(&rows)) {
        int64_t pid = rows_number(&rows, PID), arguments = rows_number(&rows, ARGUMENTS);
        int64_t track = trace_thread(file->trace, pid, rows_number(&rows, TID));
        const char *name = strings_read(&file->strings, rows_number(&rows, NAME));
        struct host_call call;
        if (is_named(name, "UserMarker")) {
            call = gpu_marker_new(file->trace, track, strings_read(&file->arguments, arguments));
        } else {
            call = host_call_new(track, role_of(name));
            call.name = trace_text(file->trace, name);
            call.correlation = rows_number(&rows, ID);
        }
        call.ts = rows_number(&rows, START);
        call.dur = gpu_duration(call.ts, rows_number(&rows, END));
        trace_add_call(file->trace, &call);
        if (is_named(name, "hipMalloc") || is_named(name, "hipFree"))
            add_allocation(file, &call, pid, strings_read(&file->arguments, arguments),
                           is_named(name, "hipFree"));
    }
    if (file->has_lost_allocations)
        trace_note(file->trace, "allocations",
                   "%s does not say on which GPU memory was allocated, so the allocations of a "
                   "process with work on several, or on none, are left out.",
                   file->database->name);
}

/* The monitor numbers GPUs in a way of its own, so its counters belong to no device. */
static void read_monitor(struct rpd *file)
{
    enum { START, DEVICE_TYPE, DEVICE, NAME, VALUE };
    static const char *const columns[] = {"start", "deviceType", "deviceId", "monitorType",
                                          "value"};
    AUTO(rows_close)
    struct rows rows = rows_open(file->database, "rocpd_monitor", columns, COUNT_OF(columns));
    while (rows_next(&rows)) {
        const char *type = rows_text(&rows, DEVICE_TYPE), *device = rows_text(&rows, DEVICE);
        const char *what = rows_text(&rows, NAME);
        AUTO_FREE char *name = mem_printf("%s %s %s", type ? type : "gpu", device ? device : "0",
                                          what ? what : "value");
        const char *unit = is_named(what, "sclk") || is_named(what, "mclk") ? "MHz" : NULL;
        trace_add_reading(file->trace, trace_counter(file->trace, NO_NUMBER, NO_NUMBER, name, unit),
                          rows_number(&rows, START), rows_measure(&rows, VALUE));
    }
}

static struct rows open_pairs(struct database *database, const char *table, const char *key,
                              const char *value)
{
    return rows_open_keyed(database, table, (const char *[]){key, value}, 2);
}

void rpd_read(struct database *database, struct blocks *blocks)
{
    static const char *const of_launches[] = {"api_ptr_id", "gridX",      "gridY",     "gridZ",
                                              "workgroupX", "workgroupY", "workgroupZ"};
    database_expect_table(database, "rocpd_op", "it has no kernels");
    database_expect_table(database, "rocpd_api", "it has no calls or markers");
    database_expect_table(database, "rocpd_api_ops", "nothing is known of what launched its work");
    database_expect_table(database, "rocpd_string", "its kernels and calls have no names");
    /* Later tracers keep arguments apart from names. */
    const char *arguments =
        database_has_table(database, "rocpd_ustring") ? "rocpd_ustring" : "rocpd_string";
    AUTO(rpd_free)
    struct rpd file = {.database = database,
                       .trace = database->trace,
                       .blocks = blocks,
                       .strings = strings_open(database, "rocpd_string", "id", "string"),
                       .arguments = strings_open(database, arguments, "id", "string"),
                       .pairs = open_pairs(database, "rocpd_api_ops", "op_id", "api_id"),
                       .calls = open_pairs(database, "rocpd_api", "id", "pid"),
                       .copies = open_pairs(database, "rocpd_copyapi", "api_ptr_id", "size"),
                       .launches = rows_open_keyed(database, "rocpd_kernelapi", of_launches,
                                                   COUNT_OF(of_launches))};
    read_operations(&file);
    read_calls(&file);
    read_monitor(&file);
}
