#include "import/perfetto/weighed_samples.h"

#include "import/perfetto/perf_events.h"
#include "import/perfetto/samples.h"
#include "import/perfetto/stacks.h"
#include "import/perfetto/tasks.h"

/* The fields of StackSample. Each that ends in IID stands for the one before it. */
enum {
    TASK = 1,
    TASK_IID,
    EXECUTION,
    EXECUTION_IID,
    CALLSTACK,
    CALLSTACK_IID,
    UNWIND_ERROR,
    UNWIND_ERROR_IID,
    EVENT,
    EVENT_IID,
    AMOUNT,
    FOLLOWERS,
    FOLLOWER_IIDS,
    FOLLOWER_AMOUNTS,
    FIELDS,
};

struct sample {
    struct pf_trace *trace;
    struct pf_sequence *sequence;
    struct proto_field fields[FIELDS];
    struct proto_numbers followers, follower_iids, follower_amounts;
    bool lacks_entry;
};

static void sample_free(struct sample *sample)
{
    vector_free(&sample->followers);
    vector_free(&sample->follower_iids);
    vector_free(&sample->follower_amounts);
}

void pf_read_weighed_defaults(struct pf_trace *trace, struct pf_defaults *defaults,
                              struct cursor *message)
{
    enum { DEFAULT_EVENT = 2, DEFAULT_FOLLOWERS };
    struct proto_numbers *events = &defaults->weighed_events;
    events->count = 0;
    vector_push(events, NO_ID);
    PROTO_EACH (field, message) {
        if (field.number == DEFAULT_EVENT)
            events->items[0] = pf_read_counter_descriptor(trace, proto_message(&field));
        else if (field.number == DEFAULT_FOLLOWERS && events->count <= PF_MOST_FOLLOWERS)
            vector_push(events, pf_read_counter_descriptor(trace, proto_message(&field)));
    }
}

static struct cursor interned_message(struct sample *sample, enum pf_table table, uint64_t iid)
{
    const struct pf_entry *entry = pf_entry(sample->sequence->interned, table, iid);
    if (entry && pf_expand(sample->trace, entry->size))
        return pf_entry_message(entry);
    sample->lacks_entry = true;
    return cursor_over(NULL, 0);
}

/* The message that the field holds, or that the next one names. Empty if there is neither. */
static struct cursor message_of(struct sample *sample, uint32_t number, enum pf_table table)
{
    uint64_t iid = sample->fields[number + 1].value;
    return iid ? interned_message(sample, table, iid) : proto_message(&sample->fields[number]);
}

static void read_fields(struct sample *sample, struct cursor *message)
{
    enum { MOST_LISTED = 16 * PF_MOST_FOLLOWERS };
    PROTO_EACH (field, message) {
        if (field.number >= FIELDS) {
            sample->trace->unknown_fields++;
        } else if (field.number < FOLLOWERS) {
            sample->fields[field.number] = field;
        } else if (field.number != FOLLOWERS) {
            struct proto_numbers *list =
                field.number == FOLLOWER_IIDS ? &sample->follower_iids : &sample->follower_amounts;
            if (list->count + field.size > MOST_LISTED ||
                !proto_append_numbers(list, &field, PROTO_VARINT))
                cursor_fail(message);
        } else if (sample->followers.count < PF_MOST_FOLLOWERS) {
            vector_push(&sample->followers,
                        pf_read_counter_descriptor(sample->trace, proto_message(&field)));
        }
    }
    VECTOR_EACH (iid, &sample->follower_iids) {
        struct cursor descriptor = interned_message(sample, PF_COUNTER_DESCRIPTORS, *iid);
        vector_push(&sample->followers, pf_read_counter_descriptor(sample->trace, descriptor));
    }
}

static void put_place(struct sample *sample)
{
    enum { PID = 2, TID = 3 };
    enum { CPU = 2, MODE = 3 };
    /* PerfSample numbers them otherwise. */
    static const uint8_t modes[] = {0, 2, 1, 3, 5, 4};
    struct cursor task = message_of(sample, TASK, PF_TASK_CONTEXTS);
    uint32_t pid = (uint32_t)proto_find(task, PID).value,
             tid = (uint32_t)proto_find(task, TID).value;
    pf_put(sample->trace, pid);
    pf_put(sample->trace, tid ? tid : pid);
    struct cursor execution = message_of(sample, EXECUTION, PF_EXECUTION_CONTEXTS);
    struct proto_field cpu = proto_find(execution, CPU);
    uint64_t mode = proto_find(execution, MODE).value;
    pf_put_id(sample->trace, cpu.number ? cpu.value & INT32_MAX : NO_ID);
    pf_put(sample->trace, mode < COUNT_OF(modes) ? modes[mode] : CPU_MODE_UNKNOWN);
}

/* A sample that does not say what it weighs counts as one of CPU time. */
static void put_amounts(struct sample *sample)
{
    struct pf_trace *trace = sample->trace;
    const struct proto_numbers *defaults = &sample->sequence->defaults.weighed_events;
    uint64_t event = defaults->count ? defaults->items[0] : NO_ID;
    if (sample->fields[EVENT].bytes || sample->fields[EVENT_IID].value)
        event =
            pf_read_counter_descriptor(trace, message_of(sample, EVENT, PF_COUNTER_DESCRIPTORS));
    bool is_weighed = event != NO_ID && sample->fields[AMOUNT].number;
    pf_put(trace, is_weighed ? event : pf_plain_event(trace));
    pf_put(trace, is_weighed ? sample->fields[AMOUNT].value : 1);

    const struct proto_numbers *events = sample->followers.count ? &sample->followers : defaults;
    size_t first = events == defaults;
    for (size_t i = 0; i < sample->follower_amounts.count && first + i < events->count; i++) {
        pf_put(trace, events->items[first + i]);
        pf_put(trace, sample->follower_amounts.items[i]);
    }
}

struct error *pf_read_weighed_sample(struct pf_trace *trace, struct pf_sequence *sequence,
                                     int64_t ts, struct cursor *message)
{
    AUTO(sample_free) struct sample sample = {.trace = trace, .sequence = sequence};
    read_fields(&sample, message);
    if (message->failed)
        return NULL;
    const struct proto_field *fields = sample.fields;
    pf_begin_record(trace, PF_RECORD_WEIGHED);
    pf_put_id(trace, fields[CALLSTACK_IID].value
                         ? pf_stack(trace, sequence, fields[CALLSTACK_IID].value)
                         : pf_inline_stack(trace, sequence, proto_message(&fields[CALLSTACK])));
    pf_put(trace, fields[UNWIND_ERROR].size > 0 || fields[UNWIND_ERROR_IID].value);
    pf_put(trace, sequence->id);
    put_place(&sample);
    put_amounts(&sample);
    if (!sample.lacks_entry)
        return pf_end_record(trace, ts);
    pf_skip(trace, "the sample's task or event is not in the trace");
    return NULL;
}

void pf_add_weighed_sample(struct pf_trace *trace, struct cursor *record)
{
    struct sample_row sample = {.ts = trace->ts, .stage_id = NO_ID, .has_session = true};
    sample.callsite_id = pf_stack_callsite(trace, pf_take_id(record));
    if (sample.callsite_id == NO_ID) {
        pf_skip(trace, "the sample's stack is not in the trace");
        return;
    }
    if (proto_varint(record)) {
        sample.unwind_error = UNWIND_ERROR_UNKNOWN;
        catalog_count(trace->catalog, STAT_CUT_STACKS, 1);
    }
    sample.session_id = pf_session(trace, (uint32_t)proto_varint(record));
    uint32_t pid = (uint32_t)proto_varint(record), tid = (uint32_t)proto_varint(record);
    sample.thread_id = pf_thread(trace, pid ? pid : pf_pid_of_thread(trace, tid), tid);
    sample.cpu = (int32_t)pf_take_id(record);
    sample.cpu_mode = (uint8_t)proto_varint(record);
    import_cover(trace->job, trace->ts);
    for (; cursor_left(record); sample.is_no_event = true) {
        uint32_t event = (uint32_t)proto_varint(record);
        if (!pf_event_weight(trace, event, proto_varint(record), &sample.weight)) {
            pf_skip(trace, "the weights add up to more than 62 bits hold");
            continue;
        }
        sample.metric_id = pf_event_metric(trace, event);
        catalog_add_sample(trace->catalog, &sample);
    }
}
