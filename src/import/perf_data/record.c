#include "import/perf_data/record.h"

#include "base/clock.h"

/* Newer than the headers of some distributions. */
enum { BRANCH_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19, MISC_HAS_BUILD_ID = 1 << 14 };

enum { WORD = sizeof(uint64_t), BRANCH_SIZE = 3 * WORD };

enum perf_data_framing perf_data_take_record(struct cursor *bytes, struct perf_data_record *record)
{
    struct cursor rest = *bytes;
    record->type = cursor_u32(&rest);
    record->misc = cursor_u16(&rest);
    uint16_t size = cursor_u16(&rest);
    if (rest.failed)
        return RECORD_PARTIAL;
    if (size < PERF_DATA_HEADER_SIZE)
        return RECORD_TOO_SMALL;
    record->body = cursor_part(&rest, size - PERF_DATA_HEADER_SIZE);
    if (rest.failed)
        return RECORD_PARTIAL;
    *bytes = rest;
    return RECORD_WHOLE;
}

static int64_t read_time(struct cursor *cursor)
{
    uint64_t time = cursor_u64(cursor);
    return cursor->failed || time > INT64_MAX ? NO_NUMBER : (int64_t)time;
}

int64_t perf_data_trailing_time(const struct perf_data_event *event, struct cursor body)
{
    const uint64_t from_time = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                               PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    if (!event->has_sample_id_all || !(event->sample_type & PERF_SAMPLE_TIME))
        return NO_NUMBER;
    cursor_seek(&body, body.size - size_of_fields(event->sample_type & from_time));
    return read_time(&body);
}

static struct cursor take_array(struct cursor *cursor, uint64_t count, uint64_t item_size)
{
    return cursor_part(cursor, count > cursor_left(cursor) ? UINT64_MAX : count * item_size);
}

static uint64_t size_of_times(const struct perf_data_event *event)
{
    return size_of_fields(event->read_format &
                          (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static struct cursor take_counters(const struct perf_data_event *event, struct cursor *body)
{
    uint64_t size =
        WORD + size_of_fields(event->read_format & (PERF_FORMAT_ID | PERF_DATA_FORMAT_LOST));
    if (!(event->read_format & PERF_FORMAT_GROUP))
        return cursor_part(body, size + size_of_times(event));
    uint64_t count = cursor_u64(body);
    cursor_skip(body, size_of_times(event));
    return take_array(body, count, size);
}

bool perf_data_next_counter(const struct perf_data_event *event, struct cursor *counters,
                            struct perf_data_counter *counter)
{
    counter->value = cursor_u64(counters);
    if (!(event->read_format & PERF_FORMAT_GROUP))
        cursor_skip(counters, size_of_times(event));
    counter->id = cursor_u64(counters);
    cursor_skip(counters, size_of_fields(event->read_format & PERF_DATA_FORMAT_LOST));
    return !counters->failed;
}

static struct cursor take_branches(const struct perf_data_event *event, struct cursor *body)
{
    uint64_t count = cursor_u64(body);
    cursor_skip(body, size_of_fields(event->branch_sample_type & BRANCH_INDEX));
    struct cursor branches = take_array(body, count, BRANCH_SIZE);
    if (event->branch_sample_type & BRANCH_COUNTERS)
        take_array(body, count, WORD);
    return branches;
}

/* The kernel runs a clock with a frequency at a fixed period. */
static int64_t set_period(const struct perf_data_event *event)
{
    bool is_clock = event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
    if (event->rate == 0 || event->rate > INT64_MAX || (event->has_frequency && !is_clock))
        return NO_NUMBER;
    return event->has_frequency ? SECOND / (int64_t)event->rate : (int64_t)event->rate;
}

static void read_head(const struct perf_data_event *event, struct cursor *body,
                      struct perf_data_sample *sample)
{
    uint64_t fields = event->sample_type;
    cursor_skip(body, fields & PERF_SAMPLE_IDENTIFIER ? WORD : 0);
    if (fields & PERF_SAMPLE_IP)
        sample->ip = cursor_u64(body);
    if (fields & PERF_SAMPLE_TID) {
        sample->pid = (int32_t)cursor_u32(body);
        sample->tid = (int32_t)cursor_u32(body);
    }
    if (fields & PERF_SAMPLE_TIME)
        sample->time = read_time(body);
    cursor_skip(
        body, size_of_fields(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
    if (fields & PERF_SAMPLE_CPU) {
        sample->cpu = (int32_t)cursor_u32(body);
        cursor_skip(body, sizeof(uint32_t));
    }
    if (!(fields & PERF_SAMPLE_PERIOD))
        sample->period = set_period(event);
    else if ((sample->period = (int64_t)cursor_u64(body)) < 0)
        cursor_fail(body);
}

bool perf_data_read_sample(const struct perf_data_event *event, struct cursor body,
                           struct perf_data_sample *sample)
{
    uint64_t fields = event->sample_type;
    *sample = (struct perf_data_sample){.pid = -1, .tid = -1, .cpu = -1, .time = NO_NUMBER};
    read_head(event, &body, sample);
    if (fields & PERF_SAMPLE_READ) {
        struct cursor counters = take_counters(event, &body);
        if (event->read_format & PERF_FORMAT_ID)
            sample->counters = counters;
    }
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = take_array(&body, cursor_u64(&body), WORD);
    if (fields & PERF_SAMPLE_RAW)
        cursor_skip(&body, cursor_u32(&body));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(event, &body);
    if (fields & PERF_SAMPLE_REGS_USER)
        sample->abi = cursor_u64(&body);
    if (sample->abi != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers = cursor_part(&body, size_of_fields(event->user_registers));
    uint64_t room = fields & PERF_SAMPLE_STACK_USER ? cursor_u64(&body) : 0;
    if (room > 0) {
        struct cursor copy = cursor_part(&body, room);
        sample->stack = cursor_part(&copy, cursor_u64(&body));
    }
    return !body.failed && !sample->stack.failed;
}

static void read_identity(struct perf_data_record *record, struct perf_data_mapping *mapping)
{
    enum { IDENTITY_SIZE = 24, BUILD_ID_AT = 4 };
    struct cursor identity = cursor_part(&record->body, IDENTITY_SIZE);
    cursor_skip(&record->body, 2 * sizeof(uint32_t)); /* the protection and the flags */
    if (record->misc & MISC_HAS_BUILD_ID) {
        uint64_t size = cursor_u8(&identity);
        cursor_seek(&identity, BUILD_ID_AT);
        mapping->build_id = cursor_part(&identity, size ? size : IDENTITY_SIZE - BUILD_ID_AT);
        return;
    }
    mapping->device = cursor_u64(&identity);
    mapping->inode = cursor_u64(&identity);
    mapping->generation = cursor_u64(&identity);
}

bool perf_data_read_mapping(struct perf_data_record record, struct perf_data_mapping *mapping)
{
    struct cursor *body = &record.body;
    *mapping = (struct perf_data_mapping){.pid = (int32_t)cursor_u32(body)};
    mapping->tid = (int32_t)cursor_u32(body);
    mapping->start = cursor_u64(body);
    if (__builtin_add_overflow(mapping->start, cursor_u64(body), &mapping->end))
        mapping->end = UINT64_MAX;
    mapping->file_offset = cursor_u64(body);
    if (record.type == PERF_RECORD_MMAP2)
        read_identity(&record, mapping);
    mapping->path = cursor_string(body);
    return !body->failed;
}
