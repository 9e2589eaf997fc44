/* VulkanMemoryEvent: a row for each. */
#include "store/vulkan.h"
#include "import/perfetto/payloads.h"
#include "store/timeline.h"

enum event_field {
    SOURCE = 1,
    OPERATION,
    TIMESTAMP,
    PID,
    ADDRESS,
    SIZE,
    CALLER,
    SCOPE,
    ANNOTATIONS,
    DEVICE = 16,
    DEVICE_MEMORY,
    MEMORY_TYPE,
    HEAP,
    OBJECT_HANDLE,
    FIELDS,
};

struct vulkan {
    struct pf_trace *trace;
    struct vulkan_counters counters;
};

static void *open_vulkan(struct pf_trace *trace)
{
    struct vulkan *vulkan = NEW(struct vulkan);
    vulkan->trace = trace;
    return vulkan;
}

static void close_vulkan(void *state)
{
    struct vulkan *vulkan = state;
    vulkan_counters_free(&vulkan->counters);
    free(vulkan);
}

static int64_t optional_number(const struct proto_field *field)
{
    return field->number ? pf_number(field).number : NO_NUMBER;
}

static bool read_annotation(struct pf_trace *trace, const struct pf_packet *packet,
                            struct cursor message, struct label *label)
{
    enum { KEY = 1, INTEGER, REAL, TEXT, ANNOTATION_FIELDS };
    struct proto_field fields[ANNOTATION_FIELDS];
    if (!proto_read_fields(message, fields, ANNOTATION_FIELDS))
        return false;
    label->key =
        pf_interned_text(trace, packet->interned, PF_VULKAN_MEMORY_KEYS, fields[KEY].value);
    if (fields[INTEGER].number)
        label->value = pf_number(&fields[INTEGER]);
    else if (fields[REAL].number)
        label->value = real_value(proto_real(&fields[REAL]));
    else if (fields[TEXT].number)
        label->value = text_value(
            pf_interned_text(trace, packet->interned, PF_VULKAN_MEMORY_KEYS, fields[TEXT].value));
    else
        return false;
    return label->key && pf_repeat(trace, label->key) && pf_repeat(trace, label->value.text);
}

/* Of two with one key, the later counts. */
static uint32_t add_annotations(struct pf_trace *trace, const struct pf_packet *packet)
{
    AUTO_VECTOR VECTOR(struct label) labels = {0};
    AUTO(interner_free) struct interner keys = {0};
    struct cursor event = packet->payload;
    PROTO_EACH (field, &event) {
        struct label label;
        if (field.number != ANNOTATIONS ||
            !read_annotation(trace, packet, proto_message(&field), &label))
            continue;
        uint32_t place = intern_text(&keys, label.key, NULL);
        vector_resize(&labels, keys.keys.count);
        labels.items[place] = label;
    }
    if (labels.count == 0)
        return NO_ID;
    return timeline_add_labels(pf_job(trace)->catalog, labels.items, labels.count);
}

static struct error *read_vulkan(void *state, struct pf_packet *packet)
{
    struct vulkan *vulkan = state;
    struct pf_trace *trace = vulkan->trace;
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(packet->payload, fields, FIELDS)) {
        cursor_fail(&packet->payload);
        return NULL;
    }
    uint32_t process = pf_process(trace, (uint32_t)fields[PID].value);
    const char *function = NULL;
    if (fields[CALLER].number)
        function =
            pf_interned_text(trace, packet->interned, PF_FUNCTION_NAMES, fields[CALLER].value);
    if (!pf_repeat(trace, function))
        return NULL;
    struct vulkan_event event = {
        .source = fields[SOURCE].value,
        .operation = fields[OPERATION].value,
        .ts = pf_number(&fields[TIMESTAMP]).number,
        .process_id = process,
        .label_set_id = fields[ANNOTATIONS].number ? add_annotations(trace, packet) : NO_ID,
        .function = function,
        .scope = optional_number(&fields[SCOPE]),
        .device = optional_number(&fields[DEVICE]),
        .device_memory = optional_number(&fields[DEVICE_MEMORY]),
        .memory_type = optional_number(&fields[MEMORY_TYPE]),
        .heap = optional_number(&fields[HEAP]),
        .object = optional_number(&fields[OBJECT_HANDLE]),
        .address = optional_number(&fields[ADDRESS]),
        .size = optional_number(&fields[SIZE]),
    };
    vulkan_add_event(&vulkan->counters, pf_job(trace)->catalog, &event);
    return NULL;
}

const struct pf_handler pf_vulkan_handler = {
    .fields = {PF_VULKAN_MEMORY_EVENT},
    .uses_interned = true,
    .open = open_vulkan,
    .read = read_vulkan,
    .close = close_vulkan,
};
