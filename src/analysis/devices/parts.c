#include "analysis/devices/parts.h"

#include "analysis/devices/host_parts.h"
#include "analysis/resources.h"
#include "derive/resources.h"
#include "derive/runtime_calls.h"

enum { MOST_RANKS = 1 << 24 };

/* No sum or difference of two times within these overflows. */
#define EARLIEST (-(INT64_C(1) << 60))
#define LATEST (INT64_C(1) << 62)
#define LONGEST (INT64_C(1) << 58)

struct loader {
    struct snapshot *snapshot;
    struct job_parts *parts;
    sqlite3_stmt *string;
    struct map texts;        /* by string */
    struct map meetings;     /* by their number in the profile */
    struct map span_numbers; /* by span: the number that its transfers have */
    struct map members;      /* by rank, of those without a trace */
    struct map heard;        /* arrivals, by meeting and member */
    bool has_untraced_peers;
};

static void loader_free(struct loader *loader)
{
    sqlite3_finalize(loader->string);
    map_free(&loader->texts);
    map_free(&loader->meetings);
    map_free(&loader->span_numbers);
    map_free(&loader->members);
    map_free(&loader->heard);
}

static int64_t within(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : LEAST(value, most);
}

static int64_t aligned(const struct job_parts *parts, uint32_t device, sqlite3_stmt *row,
                       int column)
{
    int64_t offset = parts->clocks.items[parts->roster->devices.items[device].source].offset, ts;
    __builtin_add_overflow((int64_t)sqlite3_column_int64(row, column), offset, &ts);
    return within(ts, EARLIEST, LATEST);
}

static int64_t column_size(sqlite3_stmt *row, int column)
{
    int64_t size = sql_column_number(row, column);
    return size < 0 ? NO_NUMBER : size;
}

static const char *column_string(struct loader *loader, sqlite3_stmt *row, int column)
{
    int64_t id = sql_column_number(row, column);
    if (id == NO_NUMBER)
        return NULL;
    bool is_new;
    union map_value *text = map_insert(&loader->texts, (uint64_t)id, &is_new);
    if (is_new) {
        sqlite3_bind_int64(loader->string, 1, id);
        if (sqlite3_step(loader->string) == SQLITE_ROW)
            text->pointer =
                arena_strdup(&loader->snapshot->arena, sql_column_text(loader->string, 0));
        sqlite3_reset(loader->string);
    }
    return text->pointer;
}

static void note_rank(struct job_parts *parts, int64_t rank)
{
    if (rank >= parts->job_size && rank < MOST_RANKS)
        parts->job_size = rank + 1;
}

static struct error *load_sources(struct snapshot *snapshot, struct job_parts *parts)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_parts_sources_sql, &row));
    while (sql_next_row(row, &error)) {
        vector_push(&parts->clocks, {sqlite3_column_int64(row, 0),
                                     arena_strdup(&snapshot->arena, sql_column_text(row, 1)),
                                     sqlite3_column_int(row, 3)});
        if (sqlite3_column_int64(row, 2) > 0) {
            note_rank(parts, sqlite3_column_int64(row, 2) - 1);
            parts->is_size_told = true;
        }
    }
    VECTOR_EACH (source, &parts->roster->sources) {
        if (source->rank != NO_NUMBER)
            map_insert(&parts->traced, (uint64_t)source->rank, NULL);
        note_rank(parts, source->rank);
    }
    return error;
}

static uint32_t meeting_of(struct loader *loader, int64_t number)
{
    struct job_parts *parts = loader->parts;
    bool is_new = true;
    union map_value alone;
    union map_value *place =
        number == NO_NUMBER ? &alone : map_insert(&loader->meetings, (uint64_t)number, &is_new);
    if (is_new) {
        place->number = (int64_t)parts->meetings.count;
        vector_push(&parts->meetings, {.collector = NO_ID});
    }
    return (uint32_t)place->number;
}

static struct error *add_part(struct loader *loader, sqlite3_stmt *row)
{
    enum { DEVICE, STEP, TS, DUR, TRACE_END, BYTES, MEETING, NUMBER, NAME, GROUP, GROUP_RANKS };
    enum { GROUP_SIZE = GROUP_RANKS + 1, INPUT_COUNT, OUTPUT_COUNT, PEER, SPAN, SPAN_NAME };
    enum { WAIT_TS = SPAN_NAME + 1 };
    struct job_parts *parts = loader->parts;
    struct part part = {
        .span_id = sqlite3_column_int64(row, SPAN),
        .step = sql_column_number(row, STEP),
        .dur = sqlite3_column_int64(row, DUR),
        .wait_ns = NO_NUMBER,
        .bytes = column_size(row, BYTES),
        .input_count = column_size(row, INPUT_COUNT),
        .output_count = column_size(row, OUTPUT_COUNT),
        .group_size = column_size(row, GROUP_SIZE),
        .peer = column_size(row, PEER),
        .name = column_string(loader, row, NAME),
        .group = column_string(loader, row, GROUP),
        .group_ranks = column_string(loader, row, GROUP_RANKS),
        .meeting = meeting_of(loader, sql_column_number(row, MEETING)),
    };
    TRY(column_id(row, DEVICE, "device", parts->roster->devices.count, &part.device));
    part.ts = aligned(parts, part.device, row, TS);
    part.never_ended = part.dur < 0;
    if (part.never_ended)
        part.dur = aligned(parts, part.device, row, TRACE_END) - part.ts;
    part.dur = within(part.dur, 0, LONGEST);
    part.posted = part.ts;
    part.is_hosts = sqlite3_column_type(row, WAIT_TS) != SQLITE_NULL;
    if (part.is_hosts) {
        int64_t end = part_end(&part);
        part.ts = within(aligned(parts, part.device, row, WAIT_TS), part.posted, end);
        part.dur = end - part.ts;
    }
    part.operation = operation_of(part.name);
    if (part.operation == OPERATION_OTHER)
        part.operation = operation_of(column_string(loader, row, SPAN_NAME));
    if (!part.name)
        part.name = column_string(loader, row, SPAN_NAME);
    if (part.operation != OPERATION_OTHER)
        part.name = operation_name(part.operation);
    part.has_number = sql_column_number(row, NUMBER) != NO_NUMBER;
    if (part.has_number)
        map_insert(&loader->span_numbers, (uint64_t)part.span_id, NULL)->number =
            sqlite3_column_int64(row, NUMBER);
    vector_push(&parts->all, part);
    return NULL;
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->span_id, b->span_id);
}

static struct error *load_collectives(struct loader *loader)
{
    struct job_parts *parts = loader->parts;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(loader->snapshot->db, analysis_parts_collectives_sql, &row));
    while (sql_next_row(row, &error))
        TRY(add_part(loader, row));
    vector_sort(&parts->all, compare_parts);
    for (uint32_t i = 0; i < parts->all.count; i++) {
        const struct part *part = &parts->all.items[i];
        vector_push(&parts->arrivals, {part->posted, part->meeting, part->device, i});
    }
    return error;
}

/* Of the parts of a meeting that waited for the rank, the first to see it tells when it came. */
static void hear(struct loader *loader, uint32_t meeting, int64_t rank, int64_t ts)
{
    struct job_parts *parts = loader->parts;
    bool is_new;
    union map_value *member = map_insert(&loader->members, (uint64_t)rank, &is_new);
    if (is_new) {
        member->number = (int64_t)job_parts_member_count(parts);
        vector_push(&parts->untraced, rank);
    }
    struct arrival arrival = {ts, meeting, (uint32_t)member->number, NO_ID};
    union map_value *place = map_insert(&loader->heard, map_pair(meeting, arrival.member), &is_new);
    if (is_new) {
        place->number = (int64_t)parts->arrivals.count;
        vector_push(&parts->arrivals, arrival);
    }
    struct arrival *known = &parts->arrivals.items[place->number];
    known->ts = LEAST(known->ts, ts);
}

static void add_transfer(struct loader *loader, uint32_t place, sqlite3_stmt *row)
{
    enum { IS_WAIT = 1, FROM, TO, TS, DUR, BYTES, LINK };
    struct job_parts *parts = loader->parts;
    struct part *part = &parts->all.items[place];
    int64_t own = parts->roster->devices.items[part->device].rank;
    int64_t from = sqlite3_column_int64(row, FROM), to = sqlite3_column_int64(row, TO);
    int64_t peer = from == own ? to : from, dur = LEAST(sqlite3_column_int64(row, DUR), LONGEST);
    bool is_wait = sqlite3_column_int(row, IS_WAIT);
    bool is_foreign = own != NO_NUMBER && from != own && to != own;
    if (!is_wait)
        part->sent_bytes += sqlite3_column_double(row, BYTES);
    parts->foreign_transfers += is_foreign && !is_wait;
    if (is_foreign)
        return;
    note_rank(parts, GREATEST(from, to));
    if (!is_wait)
        vector_push(&parts->payloads, {from, to, sqlite3_column_int64(row, BYTES), dur,
                                       column_string(loader, row, LINK), place});
    else
        loader->has_untraced_peers |= !map_find(&parts->traced, (uint64_t)peer);
}

static struct error *load_transfers(struct loader *loader)
{
    AUTO(map_free) struct map places = {0};
    for (size_t i = 0; i < loader->parts->all.count; i++) {
        const union map_value *number =
            map_find(&loader->span_numbers, (uint64_t)loader->parts->all.items[i].span_id);
        if (number)
            map_insert(&places, (uint64_t)number->number, NULL)->number = (int64_t)i;
    }
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(loader->snapshot->db, analysis_parts_transfers_sql, &row));
    while (sql_next_row(row, &error)) {
        const union map_value *place = map_find(&places, (uint64_t)sql_column_number(row, 0));
        if (place)
            add_transfer(loader, (uint32_t)place->number, row);
    }
    return error;
}

static struct error *load_untraced(struct loader *loader)
{
    AUTO(map_free) struct map by_span = {0};
    VECTOR_EACH (part, &loader->parts->all)
        map_insert(&by_span, (uint64_t)part->span_id, NULL)->pointer = part;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(loader->snapshot->db, derive_untraced_arrivals_sql, &row));
    while (sql_next_row(row, &error)) {
        const struct part *part = map_pointer(&by_span, (uint64_t)sqlite3_column_int64(row, 0));
        int64_t delay = within(sqlite3_column_int64(row, 1), -LONGEST, LONGEST);
        if (part)
            hear(loader, part->meeting, sqlite3_column_int64(row, 2), part->posted + delay);
    }
    return error;
}

/* Of collectives that run side by side, the earlier one gets the time. `*next` is the device's
 * first part that may reach the band. */
static void share_band(struct job_parts *parts, uint32_t device, size_t *next, int64_t from,
                       int64_t to)
{
    for (size_t i = *next; i < parts->all.count && from < to; i++) {
        struct part *part = &parts->all.items[i];
        if (part->device != device || part->ts >= to || part->is_hosts)
            break;
        int64_t start = GREATEST(from, part->ts), end = LEAST(to, part_end(part));
        if (end > start) {
            part->exposed_ns = LEAST(part->exposed_ns + (end - start), part->dur);
            from = end;
        }
        *next += i == *next && part_end(part) <= to;
    }
}

static struct error *load_exposure(sqlite3 *db, struct job_parts *parts)
{
    AUTO_FREE size_t *next = mem_alloc(parts->roster->devices.count, sizeof *next);
    for (size_t i = parts->all.count; i-- > 0;)
        next[parts->all.items[i].device] = i;
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(db, "SELECT device_id, ts, ts + dur FROM device_band WHERE kind = 2", &row));
    while (sql_next_row(row, &error)) {
        uint32_t device;
        TRY(column_id(row, 0, "device", parts->roster->devices.count, &device));
        share_band(parts, device, &next[device], aligned(parts, device, row, 1),
                   aligned(parts, device, row, 2));
    }
    return error;
}

bool part_lasts_until(const struct part *part, int64_t ts)
{
    return part->never_ended || part_end(part) + CLOCK_TOLERANCE >= ts ||
           (part->is_hosts && operation_must_wait(part->operation, part->bytes));
}

/* A rank that left before the last one came, as a sender may, did not wait for that one. */
static int64_t wait_of(const struct part *part, const struct arrival *arrivals, size_t count)
{
    size_t low = 1, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (part_lasts_until(part, arrivals[middle].ts))
            low = middle + 1;
        else
            high = middle;
    }
    return within(arrivals[low - 1].ts - part->ts, 0, part->dur);
}

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    if (a->meeting != b->meeting)
        return COMPARE(a->meeting, b->meeting);
    return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->member, b->member);
}

static bool collects(const struct job_parts *parts, const struct part *part)
{
    return part->is_hosts && part->peer == parts->roster->devices.items[part->device].rank &&
           (part->operation == OPERATION_REDUCE || part->operation == OPERATION_GATHER);
}

static void hold_meetings(struct job_parts *parts)
{
    vector_sort(&parts->arrivals, compare_arrivals);
    for (uint32_t i = 0; i < parts->arrivals.count; i++) {
        const struct arrival *arrival = &parts->arrivals.items[i];
        struct meeting *meeting = &parts->meetings.items[arrival->meeting];
        if (meeting->count++ == 0)
            meeting->first = i;
        if (arrival->part != NO_ID && meeting->traced++ == 0)
            meeting->part = arrival->part;
        if (arrival->part != NO_ID && collects(parts, &parts->all.items[arrival->part]))
            meeting->collector = arrival->part;
    }
    VECTOR_EACH (part, &parts->all) {
        const struct meeting *meeting = &parts->meetings.items[part->meeting];
        if (meeting->count > 1)
            part->wait_ns = wait_of(part, &parts->arrivals.items[meeting->first], meeting->count);
    }
}

struct error *job_parts_load(struct snapshot *snapshot, const struct roster *roster,
                             struct job_parts *parts)
{
    AUTO(loader_free) struct loader loader = {.snapshot = snapshot, .parts = parts};
    parts->roster = roster;
    TRY(sql_prepare(snapshot->db, "SELECT value FROM string WHERE id = ?", &loader.string));
    TRY(load_sources(snapshot, parts));
    TRY(load_collectives(&loader));
    if (parts->all.count == 0)
        return NULL;
    TRY(load_transfers(&loader));
    if (loader.has_untraced_peers)
        TRY(load_untraced(&loader));
    TRY(load_exposure(snapshot->db, parts));
    hold_meetings(parts);
    host_parts_share_calls(parts);
    for (int64_t rank = 0; parts->traced.count > 0 && rank < parts->job_size; rank++) {
        if (!map_find(&parts->traced, (uint64_t)rank))
            ranges_add(&parts->missing, rank, rank);
    }
    return NULL;
}

void job_parts_free(struct job_parts *parts)
{
    vector_free(&parts->all);
    vector_free(&parts->arrivals);
    vector_free(&parts->meetings);
    vector_free(&parts->payloads);
    vector_free(&parts->clocks);
    vector_free(&parts->untraced);
    map_free(&parts->traced);
}

struct error *job_parts_refuse_none(void)
{
    return error_new("the profile has no collectives, sends or receives; trace a job of several "
                     "ranks with its devices' activity, or record each rank with --devices, and "
                     "give tare the folder of its traces");
}

struct place job_parts_member_place(const struct job_parts *parts, uint32_t member)
{
    const struct roster_device *devices = parts->roster->devices.items;
    size_t count = parts->roster->devices.count;
    if (member >= count)
        return (struct place){parts->untraced.items[member - count], NO_NUMBER, NO_NUMBER};
    const struct roster_device *own = &devices[member];
    bool is_shared = own->rank == NO_NUMBER;
    /* A host that communicates speaks for its whole rank. */
    if (!own->has_work && !is_shared)
        return (struct place){own->rank, NO_NUMBER, NO_NUMBER};
    for (size_t i = member; i > 0 && devices[i - 1].source == own->source; i--)
        is_shared |= devices[i - 1].has_work;
    for (size_t i = member + 1; i < count && devices[i].source == own->source; i++)
        is_shared |= devices[i].has_work;
    return (struct place){own->rank, is_shared ? own->number : NO_NUMBER, NO_NUMBER};
}

bool job_parts_is_traced_rank(const struct job_parts *parts, uint32_t member)
{
    struct place place = job_parts_member_place(parts, member);
    return member < parts->roster->devices.count && place.rank != NO_NUMBER &&
           place.device == NO_NUMBER;
}

char *job_parts_members_text(const struct job_parts *parts, const member_list *members)
{
    struct place first = job_parts_member_place(parts, members->items[0]);
    if (members->count == 1)
        return place_text(first);
    bool by_rank = first.rank != NO_NUMBER;
    AUTO_VECTOR number_list numbers = {0};
    VECTOR_EACH (member, members) {
        struct place place = job_parts_member_place(parts, *member);
        vector_push(&numbers, by_rank ? place.rank : place.device);
    }
    vector_sort(&numbers, compare_int64);
    struct ranges ranges = {0};
    VECTOR_EACH (number, &numbers) {
        if (*number >= 0 && (ranges.count == 0 || *number != ranges.last))
            ranges_add(&ranges, *number, *number);
    }
    if (ranges.count == 0)
        return mem_printf("%zu devices", members->count);
    return mem_printf("%s%s %s", by_rank ? "rank" : "device", ranges.count > 1 ? "s" : "",
                      ranges.text);
}
