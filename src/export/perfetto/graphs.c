/* Heap graphs. The id of an object or a type is that of its row, plus 1. */
#include "export/perfetto/parts.h"
#include "export/resources.h"
#include "store/graph.h"

#include <inttypes.h>

enum dump_field { PID = 1, OBJECTS, FIELD_NAMES = 4, CONTINUED, INDEX, ROOTS, LOCATIONS, TYPES };
enum graph_column { GRAPH_ID, GRAPH_PROCESS, GRAPH_TS, GRAPH_IS_NATIVE };

struct dump {
    struct packets *packets;
    int64_t id, pid, ts;
    bool is_native;
    uint64_t packet_index;
    sqlite3_stmt *references, *field_name;
    struct map field_ids, registry_sizes;
    struct interner locations;
    struct proto_writer owned, fields; /* of one object, packed */
};

static void dump_free(struct dump *dump)
{
    sqlite3_finalize(dump->references);
    sqlite3_finalize(dump->field_name);
    map_free(&dump->field_ids);
    map_free(&dump->registry_sizes);
    interner_free(&dump->locations);
    vector_free(&dump->owned);
    vector_free(&dump->fields);
}

static void write_packet(struct dump *dump, bool is_continued)
{
    struct proto_writer *out = &dump->packets->payload;
    proto_put_number(out, PID, (uint64_t)dump->pid);
    proto_put_number(out, CONTINUED, is_continued);
    proto_put_number(out, INDEX, dump->packet_index++);
    packets_write(dump->packets, PACKET_HEAP_GRAPH, dump->ts);
}

/* 0 for NULL. */
static uint64_t column_wire_id(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return 0;
    return (uint64_t)sqlite3_column_int64(row, column) + 1;
}

/* A field of a native object is named by its offset. 0 is no field. */
static struct error *intern_field(struct dump *dump, sqlite3_stmt *reference, uint64_t *id)
{
    enum { FIELD = 2, POSITION };
    int column = dump->is_native ? POSITION : FIELD;
    *id = 0;
    if (sqlite3_column_type(reference, column) == SQLITE_NULL)
        return NULL;
    int64_t key = sqlite3_column_int64(reference, column);
    bool is_new, exists;
    union map_value *known = map_insert(&dump->field_ids, (uint64_t)key, &is_new);
    if (is_new)
        known->number = (int64_t)dump->field_ids.count;
    *id = (uint64_t)known->number;
    if (is_new && dump->is_native) {
        AUTO_FREE char *name = mem_printf("+%" PRId64, key);
        packets_put_string(&dump->packets->payload, FIELD_NAMES, *id, name);
    } else if (is_new) {
        sqlite3_bind_int64(dump->field_name, 1, key);
        TRY(sql_step(dump->field_name, &exists));
        packets_put_string(&dump->packets->payload, FIELD_NAMES, *id,
                           exists ? sql_column_text(dump->field_name, 0) : NULL);
        sqlite3_reset(dump->field_name);
    }
    return NULL;
}

static struct error *read_references(struct dump *dump, int64_t owner, int64_t first)
{
    enum { OWNER, OWNED };
    dump->owned.count = dump->fields.count = 0;
    if (first == NO_NUMBER)
        return NULL;
    sqlite3_stmt *row = dump->references;
    struct error *error;
    bool has_fields = false;
    sqlite3_reset(row);
    sqlite3_bind_int64(row, 1, first);
    while (sql_next_row(row, &error) && sqlite3_column_int64(row, OWNER) == owner) {
        uint64_t field;
        TRY(intern_field(dump, row, &field));
        has_fields |= field != 0;
        proto_put_varint(&dump->fields, field);
        proto_put_varint(&dump->owned, column_wire_id(row, OWNED));
    }
    if (!has_fields)
        dump->fields.count = 0;
    return error;
}

static void put_root(struct proto_writer *out, uint64_t object, int64_t type)
{
    enum { ROOT_OBJECTS = 1, ROOT_TYPE = 2 };
    if (type == GRAPH_ROOT_STACK || type == GRAPH_ROOT_REGISTER)
        type = GRAPH_ROOT_NATIVE_STACK;
    else if (type < 0 || type > GRAPH_ROOT_JNI_MONITOR)
        type = GRAPH_ROOT_UNKNOWN;
    size_t root = proto_begin(out, ROOTS), objects = proto_begin(out, ROOT_OBJECTS);
    proto_put_varint(out, object);
    proto_end(out, objects);
    proto_put_number(out, ROOT_TYPE, (uint64_t)type);
    proto_end(out, root);
}

static struct error *put_object(struct dump *dump, sqlite3_stmt *row)
{
    enum { ID_COLUMN, CLASS_COLUMN, SIZE_COLUMN, REFERENCES_COLUMN, ROOT_COLUMN };
    enum { ID = 1, TYPE, SIZE, FIELDS, OWNED, REGISTRY_SIZE = 8 };
    struct proto_writer *out = &dump->packets->payload;
    int64_t id = sqlite3_column_int64(row, ID_COLUMN);
    if (sqlite3_column_type(row, ROOT_COLUMN) != SQLITE_NULL)
        put_root(out, column_wire_id(row, ID_COLUMN), sqlite3_column_int64(row, ROOT_COLUMN));
    /* Such an object was only ever pointed at. */
    if (sqlite3_column_int64(row, SIZE_COLUMN) < 0)
        return NULL;
    TRY(read_references(dump, id, sql_column_number(row, REFERENCES_COLUMN)));
    size_t object = proto_begin(out, OBJECTS);
    proto_put_number(out, ID, column_wire_id(row, ID_COLUMN));
    proto_put_number(out, TYPE, column_wire_id(row, CLASS_COLUMN));
    proto_put_nonzero(out, SIZE, (uint64_t)sqlite3_column_int64(row, SIZE_COLUMN));
    if (dump->fields.count > 0)
        proto_put_bytes(out, FIELDS, dump->fields.items, dump->fields.count);
    if (dump->owned.count > 0)
        proto_put_bytes(out, OWNED, dump->owned.items, dump->owned.count);
    const union map_value *registered = map_find(&dump->registry_sizes, (uint64_t)id);
    if (registered)
        proto_put_number(out, REGISTRY_SIZE, (uint64_t)registered->number);
    proto_end(out, object);
    return NULL;
}

static struct error *put_type(struct dump *dump, sqlite3_stmt *row)
{
    enum { ID_COLUMN, NAME_COLUMN, LOCATION_COLUMN, SUPER_COLUMN, KIND_COLUMN, LOADER_COLUMN };
    enum { ID = 1, LOCATION, NAME, SUPERCLASS = 5, KIND = 7, LOADER };
    struct proto_writer *out = &dump->packets->payload;
    const char *location = sql_column_text(row, LOCATION_COLUMN);
    bool is_new = false;
    uint64_t location_id = location ? intern_text(&dump->locations, location, &is_new) + 1 : 0;
    if (is_new)
        packets_put_string(out, LOCATIONS, location_id, location);
    size_t type = proto_begin(out, TYPES);
    proto_put_number(out, ID, column_wire_id(row, ID_COLUMN));
    proto_put_nonzero(out, LOCATION, location_id);
    proto_put_text(out, NAME, sql_column_text(row, NAME_COLUMN));
    proto_put_nonzero(out, SUPERCLASS, column_wire_id(row, SUPER_COLUMN));
    proto_put_nonzero(out, KIND, (uint64_t)sqlite3_column_int64(row, KIND_COLUMN));
    proto_put_nonzero(out, LOADER, column_wire_id(row, LOADER_COLUMN));
    proto_end(out, type);
    return NULL;
}

static struct error *note_registry(struct dump *dump, sqlite3_stmt *row)
{
    map_insert(&dump->registry_sizes, (uint64_t)sqlite3_column_int64(row, 0), NULL)->number =
        sqlite3_column_int64(row, 1);
    return NULL;
}

static struct error *for_each_row(struct dump *dump, const char *sql,
                                  struct error *(*visit)(struct dump *dump, sqlite3_stmt *row))
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(dump->packets->scope.db, sql, &row));
    sqlite3_bind_int64(row, 1, dump->id);
    while (sql_next_row(row, &error) && trace_is_writable(&dump->packets->scope)) {
        TRY(visit(dump, row));
        if (dump->packets->payload.count >= PACKETS_USUAL_SIZE)
            write_packet(dump, true);
    }
    return error;
}

static struct error *write_graph(struct packets *packets, sqlite3_stmt *row)
{
    const struct trace_process *process;
    TRY(packets_column_process(packets, row, GRAPH_PROCESS, &process));
    AUTO(dump_free)
    struct dump dump = {
        .packets = packets,
        .id = sqlite3_column_int64(row, GRAPH_ID),
        .pid = process->pid,
        .ts = saturated_sum(sqlite3_column_int64(row, GRAPH_TS), process->clock_offset),
        .is_native = sqlite3_column_int(row, GRAPH_IS_NATIVE)};
    if (!process->passes || !trace_covers(&packets->scope, dump.ts))
        return NULL;
    TRY(sql_prepare(packets->scope.db, export_trace_graph_references_sql, &dump.references));
    TRY(sql_prepare(packets->scope.db, export_trace_graph_field_sql, &dump.field_name));
    packets_start_sequence(packets);
    TRY(for_each_row(&dump, export_trace_graph_registries_sql, note_registry));
    TRY(for_each_row(&dump, export_trace_graph_objects_sql, put_object));
    TRY(for_each_row(&dump, export_trace_graph_classes_sql, put_type));
    write_packet(&dump, false);
    return NULL;
}

struct error *export_perfetto_graphs(struct packets *packets)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(packets->scope.db, "SELECT id, process_id, ts, is_native FROM graph", &row));
    while (sql_next_row(row, &error))
        TRY(write_graph(packets, row));
    return error;
}
