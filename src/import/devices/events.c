/* Turns a trace's events into records for its sorter. */
#include "import/devices/collected.h"
#include "import/resources.h"

#include <xxhash.h>

/* Equal sets of labels share their rows while they are among this many. */
enum { RECENT_LABEL_SETS = 100000 };

static const struct bulk_table collectives = {import_add_collective_sql, "nsttntnnttnnnn"};
static const struct bulk_table transfers = {import_add_transfer_sql, "nsnnnntt"};
static const struct bulk_table markers = {import_add_marker_sql, "nnnn"};
static const struct bulk_table waits = {import_add_device_wait_sql, "nnns"};

static struct proto_writer *begin_record(struct device_trace *trace, enum record_tag tag)
{
    trace->record.count = 0;
    put_number(&trace->record, tag);
    return &trace->record;
}

static void end_record(struct device_trace *trace, int64_t ts)
{
    if (!trace->error)
        trace->error = sorter_add(trace->events, ts, trace->record.items, trace->record.count);
}

/* Counts the event as skipped if not. */
static bool is_timely(struct device_trace *trace, int64_t ts, int64_t dur, int64_t name)
{
    if (ts >= -TRACE_LATEST_TIME && ts <= TRACE_LATEST_TIME && dur >= -1 &&
        dur <= TRACE_LONGEST_SPAN) {
        trace->earliest = LEAST(trace->earliest, ts);
        trace->latest = GREATEST(trace->latest, ts);
        return true;
    }
    trace_skip(trace, "%.60s, whose time or duration is missing or out of range",
               name == NO_NUMBER ? "an event" : text_of(trace, name));
    return false;
}

void trace_label(struct device_trace *trace, const char *key, struct value value)
{
    size_t text = (size_t)trace_text(trace, key ? key : "");
    if (text >= trace->last_use_as_key.count)
        vector_resize(&trace->last_use_as_key, text + 1);
    int64_t *last_use = &trace->last_use_as_key.items[text];
    if (*last_use > trace->spans_begun)
        return;
    *last_use = trace->spans_begun + 1;
    put_number(&trace->labels, (int64_t)text);
    put_value(&trace->labels, value);
}

bool trace_recall_labels(struct device_trace *trace, uint64_t hash)
{
    trace->label_hash = hash;
    return hash != 0 && map_find(&trace->recent_label_sets, hash);
}

static void put_row(struct proto_writer *record, const struct bulk_table *table,
                    const void *numbers)
{
    put_pointer(record, table);
    put_numbers(record, numbers, (strlen(table->columns) - 1) * sizeof(int64_t));
}

void trace_side_row(struct device_trace *trace, const struct bulk_table *table, const void *numbers)
{
    put_number(&trace->attachments, ATTACHED_ROW);
    put_row(&trace->attachments, table, numbers);
}

struct collective collective_new(void)
{
    struct collective collective;
    clear_numbers(&collective, sizeof collective);
    return collective;
}

struct transfer transfer_new(void)
{
    struct transfer transfer;
    clear_numbers(&transfer, sizeof transfer);
    transfer.is_wait = 0;
    return transfer;
}

void trace_collective(struct device_trace *trace, const struct collective *collective)
{
    trace_side_row(trace, &collectives, collective);
}

void trace_transfer(struct device_trace *trace, const struct transfer *transfer)
{
    trace_side_row(trace, &transfers, transfer);
}

void trace_marker(struct device_trace *trace, int64_t range_id, int64_t category, int64_t end_tid)
{
    trace_side_row(trace, &markers, (int64_t[]){range_id, category, end_tid});
}

void trace_wait(struct device_trace *trace, enum device_wait_kind kind, int64_t awaited_stream,
                int64_t record_correlation)
{
    trace_side_row(trace, &waits, (const int64_t[]){kind, awaited_stream, record_correlation});
}

void trace_link(struct device_trace *trace, enum link_kind kind, enum link_end end, uint64_t key)
{
    const int64_t numbers[] = {ATTACHED_LINK, kind, end, (int64_t)key};
    put_numbers(&trace->attachments, numbers, sizeof numbers);
}

void trace_drop_pending(struct device_trace *trace)
{
    trace->labels.count = trace->attachments.count = 0;
    trace->label_hash = 0;
    trace->spans_begun++;
}

/* Sets are numbered in the order of their records. */
static int64_t pending_label_set(struct device_trace *trace)
{
    uint64_t hash = trace->label_hash;
    if (trace->labels.count == 0) {
        const union map_value *recalled = hash ? map_find(&trace->recent_label_sets, hash) : NULL;
        return recalled ? recalled->number : NO_NUMBER;
    }
    if (trace->recent_label_sets.count >= RECENT_LABEL_SETS)
        map_free(&trace->recent_label_sets);
    bool is_new;
    hash = hash ? hash : XXH3_64bits(trace->labels.items, trace->labels.count);
    union map_value *set = map_insert(&trace->recent_label_sets, hash, &is_new);
    if (is_new) {
        set->number = trace->label_sets++;
        struct proto_writer *record = begin_record(trace, RECORD_LABELS);
        vector_append(record, trace->labels.items, trace->labels.count);
        end_record(trace, BEFORE_ALL_TIMES);
    }
    return set->number;
}

static void add_span(struct device_trace *trace, enum record_tag tag, int64_t ts, const void *span,
                     size_t size)
{
    int64_t label_set = pending_label_set(trace);
    struct proto_writer *record = begin_record(trace, tag);
    put_numbers(record, span, size);
    put_number(record, label_set);
    vector_append(record, trace->attachments.items, trace->attachments.count);
    end_record(trace, ts);
}

struct host_call host_call_new(int64_t track, enum call_role role)
{
    struct host_call call;
    clear_numbers(&call, sizeof call);
    call.track = track;
    call.role = role;
    return call;
}

struct device_work device_work_new(int64_t track, enum work_form form, enum work_kind kind)
{
    struct device_work work;
    clear_numbers(&work, sizeof work);
    work.track = track;
    work.form = form;
    work.kind = kind;
    work.is_bookkeeping = work.is_kernel_if_launched = 0;
    return work;
}

/* A span's time is its key in the sorter, so its record leaves that out. */

void trace_add_call(struct device_trace *trace, const struct host_call *call)
{
    struct host_call timeless = *call;
    timeless.ts = 0;
    if (is_timely(trace, call->ts, call->dur, call->name))
        add_span(trace, RECORD_CALL, call->ts, &timeless, sizeof timeless);
    trace_drop_pending(trace);
}

void trace_add_work(struct device_trace *trace, const struct device_work *work)
{
    struct device_work timeless = *work;
    timeless.ts = 0;
    if (is_timely(trace, work->ts, work->dur, work->name))
        add_span(trace, RECORD_WORK, work->ts, &timeless, sizeof timeless);
    trace_drop_pending(trace);
}

void trace_add_flow(struct device_trace *trace, const struct trace_flow *flow)
{
    if (!is_timely(trace, flow->ts, 0, NO_NUMBER))
        return;
    const int64_t numbers[] = {flow->track, flow->binds_to_next, flow->kind, flow->end,
                               (int64_t)flow->key};
    put_numbers(begin_record(trace, RECORD_FLOW), numbers, sizeof numbers);
    end_record(trace, flow->ts);
}

struct trace_allocation trace_allocation_new(void)
{
    struct trace_allocation allocation;
    clear_numbers(&allocation, sizeof allocation);
    return allocation;
}

void trace_add_allocation(struct device_trace *trace, const struct trace_allocation *allocation)
{
    if (!is_timely(trace, allocation->ts, 0, NO_NUMBER))
        return;
    put_numbers(begin_record(trace, RECORD_ALLOCATION), allocation, sizeof *allocation);
    end_record(trace, allocation->ts);
}

void trace_add_reading(struct device_trace *trace, int64_t counter, int64_t ts, struct value value)
{
    if (value.text || !is_timely(trace, ts, 0, trace->tracks.items[counter].name))
        return;
    struct proto_writer *record = begin_record(trace, RECORD_READING);
    put_number(record, counter);
    put_value(record, value);
    end_record(trace, ts);
}

void trace_add_sample(struct device_trace *trace, int64_t track, int64_t ts, int64_t call_chain,
                      int64_t weight)
{
    if (!is_timely(trace, ts, 0, NO_NUMBER))
        return;
    const int64_t numbers[] = {track, call_chain, weight};
    put_numbers(begin_record(trace, RECORD_SAMPLE), numbers, sizeof numbers);
    end_record(trace, ts);
}

void trace_add_step(struct device_trace *trace, int64_t number, int64_t ts, int64_t dur)
{
    if (number != NO_NUMBER && is_timely(trace, ts, dur, NO_NUMBER))
        vector_push(&trace->steps, {number, ts, dur});
}

void trace_add_bulk_row(struct device_trace *trace, const struct bulk_table *table,
                        const int64_t *numbers)
{
    put_row(begin_record(trace, RECORD_BULK_ROW), table, numbers);
    end_record(trace, BEFORE_ALL_TIMES);
}

void trace_add_row(struct device_trace *trace, const char *sql, const struct value *values,
                   size_t count)
{
    struct proto_writer *record = begin_record(trace, RECORD_ROW);
    put_pointer(record, sql);
    for (size_t i = 0; i < count; i++)
        put_value(record, values[i]);
    end_record(trace, BEFORE_ALL_TIMES);
}
