/* NCCL's and RCCL's kernels as collectives. A kernel that lacks the arguments gets those of the
 * call with its "External id": record_param_comms, or an annotation such as "nccl:all_reduce". */
#include "import/chrome/reader.h"
#include "import/devices/data_types.h"
#include "wire/collective_names.h"

struct description {
    struct collective collective;
    int64_t bytes;
};

struct nccl {
    struct interner descriptions;
    struct map by_external_id;
    /* The latest call with arguments, whose annotation lies inside it. */
    int64_t thread, start, end;
    uint32_t description;
};

void nccl_free(struct nccl *nccl)
{
    if (!nccl)
        return;
    interner_free(&nccl->descriptions);
    map_free(&nccl->by_external_id);
    free(nccl);
}

static struct description from_arguments(struct chrome_reader *reader, struct event *event)
{
    struct collective collective = collective_new();
    const struct json_node *type = event_take(event, ARG_DATA_TYPE);
    collective.operation = reader_text(reader, event_take(event, ARG_COLLECTIVE));
    collective.group = reader_text(reader, event_take(event, ARG_GROUP));
    collective.group_size = event_take_id(event, ARG_GROUP_SIZE);
    collective.group_ranks = reader_text(reader, event_take(event, ARG_GROUP_RANKS));
    collective.input_count = event_take_id(event, ARG_INPUT_COUNT);
    collective.output_count = event_take_id(event, ARG_OUTPUT_COUNT);
    collective.data_type = reader_text(reader, type);
    collective.peer =
        number_or(event_take_id(event, ARG_TO_RANK), event_take_id(event, ARG_FROM_RANK));
    return (struct description){
        collective, data_type_bytes(reader_string(reader, type), collective.input_count)};
}

static const struct json_node *first_item(const struct json_node *list)
{
    return list && list->type == JSON_ARRAY && list->count > 1 ? list + 1 : NULL;
}

/* Of all its tensors. */
static int64_t element_count(const struct json_node *shapes)
{
    if (!first_item(first_item(shapes)))
        return NO_NUMBER;
    int64_t total = 0;
    JSON_EACH (shape, shapes) {
        int64_t count = shape->count > 1;
        JSON_EACH (extent, shape) {
            if (node_number(extent) < 0 ||
                __builtin_mul_overflow(count, node_number(extent), &count))
                return NO_NUMBER;
        }
        if (__builtin_add_overflow(total, count, &total))
            return NO_NUMBER;
    }
    return total;
}

static struct description from_annotation(struct chrome_reader *reader, struct event *event)
{
    struct collective collective = collective_new();
    const struct json_node *type = first_item(event_take(event, ARG_TYPES));
    char *operation = reader_string(reader, event->name) + strlen("nccl:");
    operation[strcspn(operation, " ")] = '\0'; /* "nccl:send 0->1" */
    collective.operation = trace_text(reader->trace, operation);
    collective.input_count = element_count(event_take(event, ARG_SHAPES));
    collective.data_type = type && type->size > 0 ? reader_text(reader, type) : NO_NUMBER;
    return (struct description){
        collective, data_type_bytes(reader_string(reader, type), collective.input_count)};
}

void nccl_note_call(struct chrome_reader *reader, struct event *event)
{
    bool has_arguments = event_has(event, ARG_COLLECTIVE);
    const struct json_node *name = event->name;
    if (!has_arguments && !(name && name->size > strlen("nccl:") &&
                            memcmp(name->text, "nccl:", strlen("nccl:")) == 0))
        return;
    int64_t id = event_take_id(event, ARG_EXTERNAL_ID), thread = event_place(reader, event)->thread;
    if (id == NO_NUMBER)
        return;
    if (!reader->nccl)
        reader->nccl = NEW(struct nccl);
    struct nccl *nccl = reader->nccl;
    uint32_t number = nccl->description;
    if (has_arguments || thread != nccl->thread || event->ts < nccl->start ||
        event->ts >= nccl->end) {
        /* The call keeps its arguments as labels. */
        uint64_t taken = event->taken_args;
        struct description description =
            has_arguments ? from_arguments(reader, event) : from_annotation(reader, event);
        event->taken_args = taken;
        number = intern_bytes(&nccl->descriptions, &description, sizeof description, NULL);
    }
    map_insert(&nccl->by_external_id, (uint64_t)id, NULL)->number = number;
    if (has_arguments && !__builtin_add_overflow(event->ts, event->dur, &nccl->end)) {
        nccl->thread = thread;
        nccl->start = event->ts;
        nccl->description = number;
    }
}

static struct description description_of(struct chrome_reader *reader, struct event *event)
{
    if (event_has(event, ARG_COLLECTIVE) || !reader->nccl)
        return from_arguments(reader, event);
    int64_t id = event_take_id(event, ARG_EXTERNAL_ID);
    const union map_value *number = map_find(&reader->nccl->by_external_id, (uint64_t)id);
    /* Some versions put the correlation there, which may equal an operator's id by chance. */
    if (!number || id == event_take_id(event, ARG_CORRELATION))
        return from_arguments(reader, event);
    struct description description;
    memcpy(&description, interned_text(&reader->nccl->descriptions, (uint32_t)number->number),
           sizeof description);
    return description;
}

/* "ncclKernel_AllReduce_RING_LL_Sum_float(...)". The rest of it need not be what ran. */
static int64_t operation_in_name(struct chrome_reader *reader, const struct json_node *name)
{
    char *operation = strstr(reader_string(reader, name), "Kernel_");
    if (!operation)
        return NO_NUMBER;
    operation += strlen("Kernel_");
    operation[strcspn(operation, "_(<")] = '\0';
    return strcmp(operation, "Generic") == 0 ? NO_NUMBER : trace_text(reader->trace, operation);
}

static bool is_communication(struct chrome_reader *reader, const struct json_node *name)
{
    bool is_new;
    int64_t *answer = reader_memo(reader, MEMO_KERNEL, name, &is_new);
    if (is_new)
        *answer = wire_is_collective_kernel(reader_string(reader, name));
    return *answer;
}

void nccl_describe(struct chrome_reader *reader, struct event *event, struct device_work *work)
{
    if (!event->name || !is_communication(reader, event->name))
        return;
    struct description description = description_of(reader, event);
    if (description.collective.operation == NO_NUMBER)
        description.collective.operation = operation_in_name(reader, event->name);
    work->kind = WORK_COMMUNICATION;
    work->bytes = description.bytes;
    trace_collective(reader->trace, &description.collective);
}
