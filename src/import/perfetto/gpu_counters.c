/* GpuCounterEvent: descriptions of counters, and their values. */
#include "import/perfetto/payloads.h"
#include "import/resources.h"
#include "store/timeline.h"

#include <math.h>

enum spec_field { ID = 1, NAME, DESCRIPTION, NUMERATOR = 7, DENOMINATOR, GROUPS = 10, SPEC_FIELDS };

struct gpu_counters {
    struct pf_trace *trace;
    struct map lane_by_id, lane_by_name;
};

static void *open_counters(struct pf_trace *trace)
{
    struct gpu_counters *counters = NEW(struct gpu_counters);
    counters->trace = trace;
    return counters;
}

static void close_counters(void *state)
{
    struct gpu_counters *counters = state;
    map_free(&counters->lane_by_id);
    map_free(&counters->lane_by_name);
    free(counters);
}

/* Counters of one name, which is a text of the trace, share a lane. */
static uint32_t add_counter(struct gpu_counters *counters, uint32_t id, const char *name,
                            const char *description, const char *unit)
{
    struct catalog *catalog = pf_job(counters->trace)->catalog;
    bool is_new;
    union map_value *lane = map_insert(&counters->lane_by_name, (uintptr_t)name, &is_new);
    if (is_new) {
        lane->number = timeline_add_lane(catalog, (struct lane_row){.kind = "counter",
                                                                    .name = name,
                                                                    .unit = unit,
                                                                    .process_id = NO_ID,
                                                                    .thread_id = NO_ID});
        catalog_add_row(catalog, "INSERT INTO gpu_lane VALUES (?, ?)",
                        VALUES(number_value(lane->number), text_value(description)));
    }
    map_insert(&counters->lane_by_id, id, NULL)->number = lane->number;
    return (uint32_t)lane->number;
}

static struct proto_numbers numbers_of(struct cursor spec, enum spec_field number)
{
    struct proto_numbers numbers = {0};
    PROTO_EACH (field, &spec) {
        if (field.number == number)
            proto_append_numbers(&numbers, &field, PROTO_VARINT);
    }
    return numbers;
}

/* "27/21:21", in the numbers of Perfetto's units. NULL if there are none. */
static char *unit_of(struct cursor spec)
{
    AUTO_VECTOR struct proto_numbers above = numbers_of(spec, NUMERATOR);
    AUTO_VECTOR struct proto_numbers below = numbers_of(spec, DENOMINATOR);
    if (above.count + below.count == 0)
        return NULL;
    char *unit = mem_alloc(above.count + below.count, sizeof ":-2147483648"), *end = unit;
    for (size_t i = 0; i < above.count; i++)
        end += sprintf(end, "%s%d", i ? ":" : "", (int32_t)above.items[i]);
    for (size_t i = 0; i < below.count; i++)
        end += sprintf(end, "%s%d", i ? ":" : "/", (int32_t)below.items[i]);
    return unit;
}

static bool read_spec(struct gpu_counters *counters, struct cursor spec)
{
    struct proto_field fields[SPEC_FIELDS];
    if (!proto_read_fields(spec, fields, SPEC_FIELDS))
        return false;
    uint32_t id = (uint32_t)fields[ID].value;
    const char *name = pf_text(counters->trace, &fields[NAME]);
    if (!fields[ID].number || !name || map_find(&counters->lane_by_id, id))
        return true;
    AUTO_FREE char *unit = unit_of(spec);
    uint32_t lane =
        add_counter(counters, id, name, pf_text(counters->trace, &fields[DESCRIPTION]), unit);
    AUTO_VECTOR struct proto_numbers groups = numbers_of(spec, GROUPS);
    if (groups.count == 0)
        vector_push(&groups, 0);
    VECTOR_EACH (group, &groups)
        catalog_add_row(pf_job(counters->trace)->catalog, import_add_gpu_lane_group_sql,
                        VALUES(id_value(lane), number_value((int32_t)*group)));
    return true;
}

static bool read_descriptor(struct gpu_counters *counters, struct cursor descriptor)
{
    enum { SPECS = 1 };
    PROTO_EACH (field, &descriptor) {
        if (field.number == SPECS && !read_spec(counters, proto_message(&field)))
            return false;
    }
    return !descriptor.failed;
}

static bool read_value(struct gpu_counters *counters, struct cursor message, int64_t ts)
{
    enum { COUNTER = 1, INTEGER, REAL, FIELDS };
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(message, fields, FIELDS))
        return false;
    double real = proto_real(&fields[REAL]);
    if (!fields[COUNTER].number || !(fields[INTEGER].number || fields[REAL].number) || isnan(real))
        return true;
    uint32_t id = (uint32_t)fields[COUNTER].value, lane;
    const union map_value *known = map_find(&counters->lane_by_id, id);
    if (known) {
        lane = (uint32_t)known->number;
    } else {
        AUTO_FREE char *name = mem_printf("gpu_counter(%u)", id);
        lane = add_counter(counters, id, pf_keep(counters->trace, name, strlen(name)), NULL, NULL);
    }
    timeline_add_reading(pf_job(counters->trace)->catalog, lane, pf_storable(ts),
                         fields[INTEGER].number ? pf_number(&fields[INTEGER]) : real_value(real));
    return true;
}

static struct error *read_counters(void *state, struct pf_packet *packet)
{
    enum { DESCRIPTOR = 1, READINGS };
    struct proto_field descriptor = proto_find(packet->payload, DESCRIPTOR);
    if (!read_descriptor(state, proto_message(&descriptor)))
        cursor_fail(&packet->payload);
    PROTO_EACH (field, &packet->payload) {
        if (field.number == READINGS && !read_value(state, proto_message(&field), packet->ts))
            cursor_fail(&packet->payload);
    }
    return NULL;
}

const struct pf_handler pf_gpu_counter_handler = {
    .fields = {PF_GPU_COUNTER_EVENT},
    .open = open_counters,
    .read = read_counters,
    .close = close_counters,
};
