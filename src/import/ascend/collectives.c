/* Collectives, and their steps. */
#include "import/ascend/kept.h"
#include "import/devices/data_types.h"

#include <inttypes.h>

void collectives_prepare(struct ascend_file *file)
{
    AUTO(rows_close) struct rows rows = kept_open(file, &kept_collectives);
    while (rows_next(&rows)) {
        int64_t connection = ascend_known(rows_number(&rows, OP_CONNECTION));
        if (connection != NO_NUMBER && rows_number(&rows, OP_DEVICE) == NO_NUMBER)
            map_insert(&file->collective_devices, (uint64_t)connection, NULL)->number = NO_NUMBER;
    }
}

struct rows collectives_open_keyed(struct ascend_file *file)
{
    const char *columns[BULK_MOST_COLUMNS];
    memcpy(columns, kept_collectives.columns, kept_collectives.count * sizeof *columns);
    columns[START] = kept_collectives.columns[OP_KEY];
    return rows_open_keyed(file->database, kept_collectives.name, columns, kept_collectives.count);
}

void collectives_add_transfer(struct ascend_file *file, const struct device_work *task,
                              int64_t device, const struct rows *step)
{
    struct device_trace *trace = file->trace;
    int64_t group = ascend_text(file, rows_number(step, STEP_GROUP));
    int64_t type = rows_number(step, INFO_TASK_TYPE);
    struct transfer transfer = transfer_new();
    transfer.collective_number = ascend_known(rows_number(step, STEP_COLLECTIVE));
    transfer.is_wait = strcasestr(ascend_string(file, type), "wait") != NULL;
    transfer.plane = ascend_known(rows_number(step, STEP_PLANE));
    transfer.from_rank = groups_job_rank(file, group, rows_number(step, STEP_FROM));
    transfer.to_rank = groups_job_rank(file, group, rows_number(step, STEP_TO));
    transfer.transport =
        trace_text(trace, enum_name(file, ENUM_TRANSPORT_TYPE, rows_number(step, STEP_TRANSPORT)));
    transfer.link =
        trace_text(trace, enum_name(file, ENUM_LINK_TYPE, rows_number(step, STEP_LINK)));
    trace_transfer(trace, &transfer);
    if (transfer.collective_number != NO_NUMBER && transfer.to_rank != NO_NUMBER &&
        transfer.from_rank != NO_NUMBER && transfer.to_rank != transfer.from_rank) {
        bool is_own = transfer.to_rank == trace_facts(trace)->rank;
        map_insert(&file->peers, (uint64_t)transfer.collective_number, NULL)->number =
            is_own ? transfer.from_rank : transfer.to_rank;
    }

    char lane[32] = "Plane";
    if (transfer.plane != NO_NUMBER)
        snprintf(lane, sizeof lane, "Plane %" PRId64, transfer.plane);
    struct device_work work = device_work_new(trace_communication_track(trace, device, lane),
                                              FORM_TRANSFER, WORK_COMMUNICATION);
    work.ts = task->ts;
    work.dur = task->dur;
    work.name = work.task_type = ascend_text(file, type);
    work.correlation = task->correlation;
    work.graph = task->graph;
    work.bytes = rows_number(step, STEP_BYTES);
    trace_add_work(trace, &work);
}

static int64_t peer_of(struct ascend_file *file, const struct rows *rows)
{
    const char *type = ascend_string(file, rows_number(rows, OP_TYPE));
    bool sends = strcasestr(type, "send"), receives = strcasestr(type, "rec");
    const union map_value *peer = map_find(&file->peers, (uint64_t)rows_number(rows, OP_KEY));
    return peer && sends != receives ? peer->number : NO_NUMBER;
}

int64_t collectives_describe(struct ascend_file *file, const struct rows *rows, int64_t start)
{
    const char *type = enum_name(file, ENUM_DATA_TYPE, rows_number(rows, OP_DATA_TYPE));
    struct collective collective = collective_new();
    collective.number = rows_number(rows, OP_KEY);
    collective.operation = ascend_text(file, rows_number(rows, OP_TYPE));
    collective.group = ascend_text(file, rows_number(rows, OP_GROUP));
    collective.group_size = ascend_known(rows_number(rows, OP_GROUP_SIZE));
    const struct ascend_group *group = map_pointer(&file->groups, (uint64_t)collective.group);
    if (group) {
        collective.group_size = (int64_t)group->ranks.count;
        collective.group_ranks = group->ranks_text;
    }
    collective.input_count = rows_number(rows, OP_COUNT);
    collective.data_type = trace_text(file->trace, type);
    collective.algorithm = ascend_text(file, rows_number(rows, OP_ALGORITHM));
    collective.peer = peer_of(file, rows);
    trace_collective(file->trace, &collective);
    kept_add_with_span(file, &kept_collectives, rows, start);
    return data_type_bytes(type, collective.input_count);
}

static int64_t device_of(const struct ascend_file *file, const struct rows *rows)
{
    if (rows_number(rows, OP_DEVICE) != NO_NUMBER)
        return rows_number(rows, OP_DEVICE);
    const union map_value *device =
        map_find(&file->collective_devices, (uint64_t)rows_number(rows, OP_CONNECTION));
    return device && device->number != NO_NUMBER ? device->number : file->usual_device;
}

static void add_collective(struct ascend_file *file, const struct rows *rows)
{
    AUTO_FREE char *lane =
        mem_printf("Group %s Communication", ascend_string(file, rows_number(rows, OP_GROUP)));
    struct device_work work =
        device_work_new(trace_communication_track(file->trace, device_of(file, rows), lane),
                        FORM_COLLECTIVE, WORK_COMMUNICATION);
    work.ts = rows_number(rows, START);
    work.dur = kept_duration(rows);
    work.name = ascend_text(file, rows_number(rows, OP_NAME));
    work.op_type = ascend_text(file, rows_number(rows, OP_TYPE));
    work.correlation = ascend_known(rows_number(rows, OP_CONNECTION));
    work.bytes = collectives_describe(file, rows, work.ts);
    if (work.correlation != NO_NUMBER)
        trace_link(file->trace, LINK_OPERATOR, LINK_TO, (uint64_t)work.correlation);
    trace_add_work(file->trace, &work);
}

void collectives_read(struct ascend_file *file)
{
    AUTO(rows_close) struct rows rows = kept_open(file, &kept_collectives);
    while (rows_next(&rows)) {
        if (!map_find(&file->carried_collectives, (uint64_t)rows_number(&rows, OP_KEY)))
            add_collective(file, &rows);
    }
}
