/* TASK, and the tables that say what each task is. */
#include "base/text.h"
#include "import/ascend/kept.h"

#include <strings.h>

enum { MOST_COUNTERS_OF_TASK = 256 };

struct tasks {
    struct ascend_file *file;
    bool has_marks;
    struct rows rows;
    /* Looked up by the task's key. */
    struct rows kernels, steps, schedules, foreign, copies, counters, carried;
};

static void tasks_close(struct tasks *tasks)
{
    struct rows *all[] = {&tasks->rows,    &tasks->kernels, &tasks->steps,    &tasks->schedules,
                          &tasks->foreign, &tasks->copies,  &tasks->counters, &tasks->carried};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        rows_close(all[i]);
}

/* The types that the vendor leaves out of the wide window. Kernels are in it by their own right. */
static bool is_bookkeeping(const char *type)
{
    static const char *const types[] = {
        "PROFILING_ENABLE", "PROFILING_DISABLE", "FFTS_PLUS",      "KERNEL_AICORE",
        "KERNEL_AIVEC",     "KERNEL_MIX_AIC",    "KERNEL_MIX_AIV",
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(type, types[i]) == 0)
            return true;
    }
    return false;
}

static void describe_by_type(struct tasks *tasks, int64_t key, struct device_work *work)
{
    const char *type = ascend_string(tasks->file, rows_number(&tasks->rows, TASK_TYPE));
    work->is_bookkeeping = is_bookkeeping(type);
    if (starts_with_caseless(type, "memcpy") || starts_with_caseless(type, "memcopy"))
        work->form = FORM_COPY;
    else if (starts_with_caseless(type, "memset"))
        work->form = FORM_FILL;
    else
        return;
    work->kind = WORK_MEMORY;
    if (rows_seek(&tasks->copies, key))
        work->bytes = rows_number(&tasks->copies, 1);
}

static void take_name(struct ascend_file *file, const struct rows *info, int column, int64_t *text)
{
    int64_t found = ascend_text(file, rows_number(info, column));
    if (found != NO_NUMBER)
        *text = found;
}

static void label_with_counters(struct tasks *tasks, int64_t key)
{
    struct rows *counters = &tasks->counters;
    for (bool has_row = rows_seek(counters, key);
         has_row && counters->count <= MOST_COUNTERS_OF_TASK; has_row = rows_next(counters))
        trace_label(tasks->file->trace, ascend_string(tasks->file, rows_number(counters, 1)),
                    rows_value(counters, 2));
}

static void describe_kernel(struct tasks *tasks, int64_t key, struct device_work *work)
{
    struct ascend_file *file = tasks->file;
    const struct rows *info = &tasks->kernels;
    work->form = FORM_KERNEL;
    work->kind = WORK_COMPUTE;
    work->is_bookkeeping = 0;
    take_name(file, info, INFO_NAME, &work->name);
    take_name(file, info, INFO_TASK_TYPE, &work->task_type);
    take_name(file, info, KERNEL_OP_TYPE, &work->op_type);
    work->input_types = ascend_tidy_text(file, rows_number(info, KERNEL_TYPES));
    work->input_shapes = ascend_tidy_text(file, rows_number(info, KERNEL_SHAPES));
    label_with_counters(tasks, key);
}

/* A task of another vendor, which tare exported. */
static void describe_foreign(struct tasks *tasks, int64_t key, struct device_work *work)
{
    struct ascend_file *file = tasks->file;
    const struct rows *info = &tasks->foreign;
    int64_t form = rows_number(info, FOREIGN_FORM), kind = rows_number(info, FOREIGN_KIND);
    if (form < FORM_KERNEL || form > FORM_CONTROL || kind < WORK_COMPUTE || kind > WORK_OTHER)
        return;
    work->form = form;
    work->kind = kind;
    work->name = ascend_text(file, rows_number(info, INFO_NAME));
    work->is_bookkeeping = rows_number(info, FOREIGN_IS_BOOKKEEPING) == 1;
    work->bytes = rows_number(info, FOREIGN_BYTES);
    int64_t *texts[] = {&work->op_type, &work->input_types, &work->input_shapes};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (*texts[i] == trace_text(file->trace, "N/A"))
            *texts[i] = NO_NUMBER;
    }
    bool is_new = false;
    if (form == FORM_KERNEL && kind == WORK_COMMUNICATION && rows_seek(&tasks->carried, key))
        map_insert(&file->carried_collectives, (uint64_t)key, &is_new);
    if (is_new)
        collectives_describe(file, &tasks->carried, work->ts);
}

/* Returns whether it is a step of a collective. */
static bool describe(struct tasks *tasks, struct device_work *work)
{
    int64_t key = rows_number(&tasks->rows, TASK_KEY);
    bool is_step = false;
    describe_by_type(tasks, key, work);
    if (key == NO_NUMBER)
        return false;
    if (rows_seek(&tasks->kernels, key)) {
        describe_kernel(tasks, key, work);
    } else if (rows_seek(&tasks->steps, key)) {
        is_step = true;
        work->form = FORM_CONTROL;
        work->kind = WORK_COMMUNICATION;
    } else if (rows_seek(&tasks->schedules, key)) {
        work->kind = WORK_COMMUNICATION;
        take_name(tasks->file, &tasks->schedules, INFO_NAME, &work->name);
        take_name(tasks->file, &tasks->schedules, KERNEL_OP_TYPE, &work->op_type);
    }
    if (rows_seek(&tasks->foreign, key))
        describe_foreign(tasks, key, work);
    return is_step && work->form != FORM_KERNEL;
}

static void connect_task(struct tasks *tasks, int64_t connection, int64_t device)
{
    struct ascend_file *file = tasks->file;
    trace_link(file->trace, LINK_OPERATOR, LINK_TO, (uint64_t)connection);
    if (tasks->has_marks)
        trace_link(file->trace, LINK_MARKER, LINK_TO, (uint64_t)connection);
    union map_value *wanted = map_find(&file->collective_devices, (uint64_t)connection);
    if (wanted)
        wanted->number = device;
}

static void add_task(struct tasks *tasks)
{
    struct ascend_file *file = tasks->file;
    const struct rows *rows = &tasks->rows;
    int64_t device = rows_number(rows, TASK_DEVICE);
    int64_t track = trace_stream(file->trace, device, ascend_known(rows_number(rows, TASK_PID)),
                                 rows_number(rows, TASK_STREAM));
    struct device_work work = device_work_new(track, FORM_CONTROL, WORK_OTHER);
    work.ts = rows_number(rows, START);
    work.dur = kept_duration(rows);
    work.name = work.task_type = ascend_text(file, rows_number(rows, TASK_TYPE));
    work.correlation = ascend_known(rows_number(rows, TASK_CONNECTION));
    work.graph = ascend_known(rows_number(rows, TASK_MODEL));
    bool is_step = describe(tasks, &work);
    if (work.correlation != NO_NUMBER)
        connect_task(tasks, work.correlation, device);
    if (rows->count == 1 && device != NO_NUMBER)
        file->usual_device = device;
    kept_add_with_span(file, &kept_tasks, rows, work.ts);
    trace_add_work(file->trace, &work);
    if (is_step)
        collectives_add_transfer(file, &work, device, &tasks->steps);
}

void tasks_read(struct ascend_file *file)
{
    static const char *const copy[] = {"globalTaskId", "size"};
    static const char *const counter[] = {"globalTaskId", "name", "value"};
    struct database *database = file->database;
    AUTO(tasks_close)
    struct tasks tasks = {
        .file = file,
        .has_marks = database_has_table(database, kept_marks.name),
        .rows = kept_open(file, &kept_tasks),
        .kernels = kept_open_keyed(file, &kept_kernels, KERNEL_SHAPES),
        .steps = kept_open_keyed(file, &kept_transfers, STEP_COLLECTIVE),
        .schedules = kept_open_keyed(file, &kept_schedules, KERNEL_OP_TYPE),
        .foreign = kept_open_keyed(file, &kept_foreign_tasks, FOREIGN_BYTES),
        .copies = rows_open_keyed(database, "MEMCPY_INFO", copy, COUNT_OF(copy)),
        .counters = rows_open_keyed(database, "TASK_PMU_INFO", counter, COUNT_OF(counter))};
    if (database_has_table(database, kept_foreign_tasks.name))
        tasks.carried = collectives_open_keyed(file);
    while (rows_next(&tasks.rows))
        add_task(&tasks);
}
