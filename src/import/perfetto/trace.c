#include "import/perfetto/trace.h"

struct import_job *pf_job(struct pf_trace *trace)
{
    return trace->job;
}

void *pf_handler_state(struct pf_trace *trace, const struct pf_handler *handler)
{
    for (size_t i = 0; pf_handlers[i]; i++) {
        if (pf_handlers[i] == handler)
            return trace->handler_states[i];
    }
    return NULL;
}

uint32_t pf_text_id(struct pf_trace *trace, const void *bytes, size_t size)
{
    return intern_bytes(&trace->texts, size ? bytes : "", size ? strnlen(bytes, size) : 0, NULL);
}

const char *pf_text(struct pf_trace *trace, const struct proto_field *field)
{
    return pf_text_of(trace, pf_field_text_id(trace, field));
}

void pf_skip(struct pf_trace *trace, const char *reason)
{
    if (trace->is_sorted)
        import_skip(trace->job, "time %lld: %s", (long long)trace->ts, reason);
    else
        import_skip(trace->job, "byte %llu: %s", (unsigned long long)trace->offset, reason);
}

bool pf_expand(struct pf_trace *trace, size_t size)
{
    trace->expansion += size;
    trace->is_bomb |= input_expands_too_far(trace->job->input, trace->expansion);
    return !trace->is_bomb;
}

struct error *pf_check_expansion(struct pf_trace *trace)
{
    if (!trace->is_bomb)
        return NULL;
    return error_new("%s: by byte %llu its packets expand more than %d times, which no real "
                     "trace does",
                     trace->job->input->name, (unsigned long long)trace->offset,
                     INPUT_MOST_EXPANSION);
}

void pf_begin_record(struct pf_trace *trace, enum pf_record_kind kind)
{
    trace->record.count = 0;
    pf_put(trace, kind);
}

struct error *pf_end_record(struct pf_trace *trace, int64_t ts)
{
    if (!pf_is_time(ts)) {
        pf_skip(trace, "its time is out of range");
        return NULL;
    }
    trace->latest_ts = GREATEST(trace->latest_ts, ts);
    return sorter_add(trace->sorter, ts, trace->record.items, trace->record.count);
}

void pf_put_number(struct proto_writer *writer, struct value value)
{
    proto_put_varint(writer, value.is_real);
    proto_put_varint(writer, (uint64_t)value.number);
}

struct value pf_take_number(struct cursor *record)
{
    struct value value = {.is_real = proto_varint(record)};
    value.number = (int64_t)proto_varint(record);
    return value;
}
