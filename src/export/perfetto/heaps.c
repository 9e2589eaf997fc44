/* Heaps as heapprofd's dumps, which hold running totals. Perfetto mixes up the totals of two heaps
 * that share a stack in one sequence, so each name gets a sequence of its own. */
#include "export/perfetto/parts.h"
#include "export/resources.h"

enum change_column { NAME, PROCESS, INTERVAL, TS, CALLSITE, FIRST_AMOUNT };
enum { AMOUNTS = 4 };

struct totals {
    uint64_t amounts[AMOUNTS];
};

struct dumps {
    struct packets *packets;
    struct packet_stacks *stacks;

    char *name; /* of the sequence's heaps */
    uint64_t packet_index;
    struct map totals_by_stack; /* and by process */
    struct arena totals;

    const struct trace_process *process; /* of the dump that is in the payload, or NULL */
    int64_t ts;
    size_t begun;
};

static void dumps_free(struct dumps *dumps)
{
    free(dumps->name);
    map_free(&dumps->totals_by_stack);
    arena_free(&dumps->totals);
}

static void finish_dump(struct dumps *dumps)
{
    enum { INDEX = 7 };
    if (!TAKE(dumps->process))
        return;
    proto_end(&dumps->packets->payload, dumps->begun);
    proto_put_number(&dumps->packets->payload, INDEX, dumps->packet_index++);
    packets_write(dumps->packets, PACKET_PROFILE, dumps->ts);
}

static void start_name(struct dumps *dumps, const char *name)
{
    finish_dump(dumps);
    dumps_free(dumps);
    *dumps = (struct dumps){
        .packets = dumps->packets, .stacks = dumps->stacks, .name = mem_strdup(name)};
    packets_start_sequence(dumps->packets);
}

static void start_dump(struct dumps *dumps, const struct trace_process *process, int64_t ts,
                       int64_t interval)
{
    enum { DUMPS = 5, PID = 1, TIMESTAMP = 9, HEAP_NAME = 11, SAMPLING_INTERVAL = 12 };
    finish_dump(dumps);
    struct proto_writer *out = &dumps->packets->payload;
    dumps->process = process;
    dumps->ts = ts;
    dumps->begun = proto_begin(out, DUMPS);
    proto_put_number(out, PID, (uint64_t)process->pid);
    proto_put_number(out, TIMESTAMP, (uint64_t)ts);
    proto_put_text(out, HEAP_NAME, dumps->name);
    if (interval != NO_NUMBER)
        proto_put_number(out, SAMPLING_INTERVAL, (uint64_t)GREATEST(interval, 1));
}

static struct totals *add_up(struct dumps *dumps, sqlite3_stmt *row, uint32_t callsite)
{
    uint64_t key = map_pair((uint32_t)sqlite3_column_int64(row, PROCESS), callsite);
    union map_value *known = map_insert(&dumps->totals_by_stack, key, NULL);
    if (!known->pointer)
        known->pointer = arena_alloc(&dumps->totals, sizeof(struct totals));
    struct totals *totals = known->pointer;
    for (int i = 0; i < AMOUNTS; i++)
        totals->amounts[i] += (uint64_t)sqlite3_column_int64(row, FIRST_AMOUNT + i);
    return totals;
}

static struct error *put_change(struct dumps *dumps, sqlite3_stmt *row)
{
    enum { SAMPLES = 2, STACK = 1 };
    enum { ALLOCATED = 2, FREED = 3, ALLOCATED_COUNT = 5, FREED_COUNT = 6 };
    static const uint32_t fields[AMOUNTS] = {ALLOCATED, FREED, ALLOCATED_COUNT, FREED_COUNT};
    struct packets *packets = dumps->packets;
    const struct trace_process *process;
    uint32_t callsite;
    TRY(packets_column_process(packets, row, PROCESS, &process));
    TRY(column_optional_id(row, CALLSITE, "callsite",
                           callsites_count(&packets->scope.job->snapshot->callsites) - 1,
                           &callsite));
    int64_t ts = saturated_sum(sqlite3_column_int64(row, TS), process->clock_offset);
    const char *name = sql_column_text(row, NAME);
    if (!name || !process->passes || !trace_covers(&packets->scope, ts))
        return NULL;
    if (!dumps->name || strcmp(name, dumps->name) != 0)
        start_name(dumps, name);
    if (process != dumps->process || ts != dumps->ts ||
        packets->payload.count + packets->interned.count >= PACKETS_USUAL_SIZE)
        start_dump(dumps, process, ts, sql_column_number(row, INTERVAL));

    const struct totals *totals = add_up(dumps, row, callsite);
    size_t sample = proto_begin(&packets->payload, SAMPLES);
    proto_put_number(&packets->payload, STACK, packet_stacks_intern(dumps->stacks, callsite));
    for (int i = 0; i < AMOUNTS; i++)
        proto_put_nonzero(&packets->payload, fields[i], totals->amounts[i]);
    proto_end(&packets->payload, sample);
    return NULL;
}

struct error *export_perfetto_heaps(struct packets *packets, struct packet_stacks *stacks)
{
    AUTO(dumps_free) struct dumps dumps = {.packets = packets, .stacks = stacks};
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(packets->scope.db, export_trace_heap_changes_sql, &row));
    while (sql_next_row(row, &error) && trace_is_writable(&packets->scope))
        TRY(put_change(&dumps, row));
    finish_dump(&dumps);
    return error;
}
