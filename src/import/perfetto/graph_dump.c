#include "import/perfetto/graph_dump.h"

void graph_dump_free(struct graph_dump *dump)
{
    graph_free(dump->graph);
    map_free(&dump->object_by_id);
    map_free(&dump->class_by_id);
    map_free(&dump->field_by_id);
    map_free(&dump->location_by_id);
    map_free(&dump->registry_sizes);
    vector_free(&dump->types);
    vector_free(&dump->type_fields);
    vector_free(&dump->owned);
    vector_free(&dump->fields);
    vector_free(&dump->held);
    vector_free(&dump->roots);
    free(dump);
}

/* As in Perfetto, an object that is never described has the first class and the size -1. */
uint32_t graph_dump_object(struct graph_dump *dump, uint64_t id)
{
    bool is_new;
    union map_value *index = map_insert(&dump->object_by_id, id, &is_new);
    if (is_new) {
        index->number = graph_add_object(dump->graph, id, 0, -1);
        vector_push(&dump->graph->object_ids, dump->rows->objects++);
    }
    return (uint32_t)index->number;
}

uint32_t graph_dump_class(struct graph_dump *dump, uint64_t id)
{
    bool is_new;
    union map_value *index = map_insert(&dump->class_by_id, id, &is_new);
    if (is_new) {
        index->number = graph_add_class(dump->graph, NULL, GRAPH_KIND_UNKNOWN);
        vector_push(&dump->graph->class_ids, dump->rows->classes++);
    }
    return (uint32_t)index->number;
}

uint32_t graph_dump_field(struct graph_dump *dump, uint64_t id)
{
    bool is_new;
    union map_value *index = map_insert(&dump->field_by_id, id, &is_new);
    if (is_new)
        index->number = graph_add_field(dump->graph, NULL, NULL);
    return (uint32_t)index->number;
}

static int64_t size_of(const struct proto_field *field)
{
    return (int64_t)LEAST(field->value, (uint64_t)GRAPH_SIZE_LIMIT);
}

/* Those without a field have their position, until the type is known. */
static void add_references(struct graph_dump *dump, uint32_t owner, uint64_t base)
{
    for (size_t i = 0; i < dump->owned.count; i++) {
        uint64_t id = dump->owned.items[i];
        uint32_t owned = id ? graph_dump_object(dump, id + base) : NO_ID;
        struct graph_reference reference =
            dump->fields.count
                ? graph_by_field(owned, graph_dump_field(dump, dump->fields.items[i]))
                : graph_by_position(owned, i, false);
        graph_add_reference(dump->graph, owner, reference);
        vector_push(&dump->graph->reference_ids, dump->rows->references++);
    }
}

/* What the runtime keeps alive for an object without a field, such as the classes of a loader. */
static void add_held_references(struct graph_dump *dump, uint32_t owner)
{
    VECTOR_EACH (id, &dump->held) {
        if (!dump->held_field)
            dump->held_field = graph_add_field(dump->graph, "runtimeInternalObjects", NULL) + 1;
        graph_add_reference(dump->graph, owner,
                            graph_by_field(graph_dump_object(dump, *id), dump->held_field - 1));
        vector_push(&dump->graph->reference_ids, dump->rows->references++);
    }
}

static bool read_object(struct graph_dump *dump, struct cursor message)
{
    enum { ID = 1, TYPE, SIZE, FIELD_IDS, OWNED_IDS, OWNED_BASE, ID_DELTA, REGISTRY_SIZE, FIELDS };
    enum { HELD_IDS = 10 };
    struct proto_field fields[FIELDS] = {0};
    dump->owned.count = dump->fields.count = dump->held.count = 0;
    PROTO_EACH (field, &message) {
        struct proto_numbers *list = field.number == OWNED_IDS   ? &dump->owned
                                     : field.number == FIELD_IDS ? &dump->fields
                                     : field.number == HELD_IDS  ? &dump->held
                                                                 : NULL;
        if (list && !proto_append_numbers(list, &field, PROTO_VARINT))
            return false;
        if (field.number < FIELDS)
            fields[field.number] = field;
    }
    if (message.failed)
        return false;
    uint64_t delta = fields[ID_DELTA].value;
    dump->last_object = delta ? dump->last_object + delta : fields[ID].value;
    if (dump->fields.count > 0 && dump->fields.count != dump->owned.count) {
        import_skip(pf_job(dump->trace),
                    "a heap graph of pid %u: an object has more or fewer fields than references",
                    dump->pid);
        return true;
    }
    uint32_t owner = graph_dump_object(dump, dump->last_object);
    uint32_t class = graph_dump_class(dump, fields[TYPE].value);
    struct graph_object *object = &dump->graph->objects.items[owner];
    object->class = class;
    object->self_size = size_of(&fields[SIZE]);
    if (fields[REGISTRY_SIZE].number)
        map_insert(&dump->registry_sizes, owner, NULL)->number =
            (int64_t)fields[REGISTRY_SIZE].value;
    if (object->reference_count > 0 && dump->owned.count + dump->held.count > 0) {
        import_skip(pf_job(dump->trace), "a heap graph of pid %u: it describes an object twice",
                    dump->pid);
        return true;
    }
    add_references(dump, owner, fields[OWNED_BASE].value);
    add_held_references(dump, owner);
    return true;
}

static bool read_type(struct graph_dump *dump, struct cursor message)
{
    enum { ID = 1, LOCATION, NAME, SIZE, SUPERCLASS, FIELD_IDS, KIND, LOADER, FIELDS };
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(message, fields, FIELDS))
        return false;
    size_t first_field = dump->type_fields.count;
    PROTO_EACH (field, &message) {
        if (field.number == FIELD_IDS &&
            !proto_append_numbers(&dump->type_fields, &field, PROTO_VARINT))
            return false;
    }
    bool knows_kind = fields[KIND].value <= GRAPH_KIND_PHANTOM_REFERENCE;
    vector_push(&dump->types,
                {.id = fields[ID].value,
                 .location = fields[LOCATION].value,
                 .has_location = fields[LOCATION].number != 0,
                 .superclass = fields[SUPERCLASS].value,
                 .loader = fields[LOADER].value,
                 .object_size = size_of(&fields[SIZE]),
                 .name = pf_text(dump->trace, &fields[NAME]),
                 .first_field = first_field,
                 .field_count = dump->type_fields.count - first_field,
                 .kind = knows_kind ? (enum graph_kind)fields[KIND].value : GRAPH_KIND_UNKNOWN});
    return true;
}

enum string_field { STRING_ID = 1, STRING_TEXT, STRING_FIELDS };

/* "TYPE Class.field", or the latter alone. */
static bool read_field_name(struct graph_dump *dump, struct cursor message)
{
    struct proto_field fields[STRING_FIELDS];
    if (!proto_read_fields(message, fields, STRING_FIELDS))
        return false;
    const char *text = pf_text(dump->trace, &fields[STRING_TEXT]);
    uint32_t index = graph_dump_field(dump, fields[STRING_ID].value);
    struct graph_field *field = &dump->graph->fields.items[index];
    if (!text || field->name)
        return true;
    const char *space = strchr(text, ' ');
    field->name = graph_text(dump->graph, space ? space + 1 : text);
    if (space)
        field->type_name =
            graph_text(dump->graph, pf_keep(dump->trace, text, (size_t)(space - text)));
    return true;
}

static bool read_location(struct graph_dump *dump, struct cursor message)
{
    struct proto_field fields[STRING_FIELDS];
    if (!proto_read_fields(message, fields, STRING_FIELDS))
        return false;
    union map_value *location = map_insert(&dump->location_by_id, fields[STRING_ID].value, NULL);
    if (!location->pointer)
        location->pointer = (void *)pf_text(dump->trace, &fields[STRING_TEXT]);
    return true;
}

static bool read_roots(struct graph_dump *dump, struct cursor message)
{
    enum { OBJECT_IDS = 1, TYPE };
    uint64_t type = proto_find(message, TYPE).value;
    dump->owned.count = 0;
    PROTO_EACH (field, &message) {
        if (field.number == OBJECT_IDS && !proto_append_numbers(&dump->owned, &field, PROTO_VARINT))
            return false;
    }
    VECTOR_EACH (id, &dump->owned)
        vector_push(&dump->roots, {*id, type <= GRAPH_ROOT_JNI_MONITOR ? (enum graph_root_type)type
                                                                       : GRAPH_ROOT_UNKNOWN});
    return !message.failed;
}

struct error *graph_dump_read(struct graph_dump *dump, struct cursor *payload)
{
    enum { OBJECTS = 2, FIELD_NAMES = 4, ROOTS = 7, LOCATIONS, TYPES, FIELDS };
    static bool (*const readers[FIELDS])(struct graph_dump *, struct cursor) = {
        [OBJECTS] = read_object, [FIELD_NAMES] = read_field_name,
        [ROOTS] = read_roots,    [LOCATIONS] = read_location,
        [TYPES] = read_type,
    };
    /* Each byte can bring one more of them. */
    if (GREATEST(dump->rows->objects, dump->rows->references) + payload->size > GRAPH_LIMIT)
        return error_new("its heap graphs have more than the limit of %zu objects or references",
                         GRAPH_LIMIT);
    PROTO_EACH (field, payload) {
        if (field.number < FIELDS && readers[field.number] &&
            !readers[field.number](dump, proto_message(&field)))
            cursor_fail(payload);
    }
    return NULL;
}
