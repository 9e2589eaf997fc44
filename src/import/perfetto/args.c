#include "import/perfetto/args.h"

#include "store/timeline.h"

#include <xxhash.h>

enum {
    MOST_DEPTH = 64,
    MOST_KEY_SIZE = 4096,
    MOST_LIST_SIZE = 16 << 20,
    MOST_KNOWN_SETS = 1 << 16
};

/* In a list: the key's text, the flat key's, the flavor, one of these, and the value. */
enum form { NUMBER, KNOWN_TEXT, OWN_TEXT };

struct key_use {
    uint32_t last_set; /* one more than the number of the last set that had it */
    bool has_flat_row;
};

struct pf_args {
    struct proto_writer list, key, flat_key;
    struct map sets; /* by the hash of their list */
    VECTOR(struct label) labels;
    VECTOR(uint32_t) label_keys;
    VECTOR(struct key_use) keys; /* by text */
    uint32_t set_count;
};

struct reader {
    struct pf_trace *trace;
    struct pf_args *args;
    struct pf_interned *interned;
    size_t depth;
};

/* The lengths of both keys. */
struct mark {
    size_t key, flat_key;
};

struct pf_args *pf_args_new(void)
{
    return NEW(struct pf_args);
}

void pf_args_free(struct pf_args *args)
{
    vector_free(&args->list);
    vector_free(&args->key);
    vector_free(&args->flat_key);
    map_free(&args->sets);
    vector_free(&args->labels);
    vector_free(&args->label_keys);
    vector_free(&args->keys);
    free(args);
}

struct proto_writer *pf_arg_list(struct pf_trace *trace)
{
    return &trace->args->list;
}

static struct mark mark_of(const struct pf_args *args)
{
    return (struct mark){args->key.count, args->flat_key.count};
}

static void go_back(struct pf_args *args, struct mark mark)
{
    args->key.count = mark.key;
    args->flat_key.count = mark.flat_key;
}

static void extend_key(struct pf_args *args, const char *text)
{
    vector_append(&args->key, text, strlen(text));
    vector_append(&args->flat_key, text, strlen(text));
}

/* What would read as a key's own punctuation becomes '_'. */
static void enter_name(struct pf_args *args, const void *name, size_t size)
{
    size_t start = args->key.count;
    vector_append(&args->key, ".", 1);
    vector_append(&args->key, name, LEAST(size, (size_t)MOST_KEY_SIZE));
    for (size_t at = start + 1; at < args->key.count; at++) {
        uint8_t byte = args->key.items[at];
        if (byte == '.' || byte == '[' || byte == ']')
            args->key.items[at] = '_';
    }
    vector_append(&args->flat_key, args->key.items + start, args->key.count - start);
}

static void enter_index(struct pf_args *args, size_t index)
{
    char text[32];
    vector_append(&args->key, text, (size_t)snprintf(text, sizeof text, "[%zu]", index));
}

static bool begin_arg(struct reader *reader, enum value_flavor flavor, enum form form)
{
    struct pf_args *args = reader->args;
    struct pf_trace *trace = reader->trace;
    if (args->key.count > MOST_KEY_SIZE || args->list.count > MOST_LIST_SIZE ||
        !pf_expand(trace, args->key.count)) {
        trace->unknown_fields++;
        return false;
    }
    uint32_t key = pf_text_id(trace, args->key.items, args->key.count);
    bool is_flat = args->key.count == args->flat_key.count;
    proto_put_varint(&args->list, key);
    proto_put_varint(&args->list,
                     is_flat ? 0
                             : pf_text_id(trace, args->flat_key.items, args->flat_key.count) + 1);
    proto_put_varint(&args->list, flavor);
    proto_put_varint(&args->list, form);
    return true;
}

static void put_number(struct reader *reader, enum value_flavor flavor, struct value value)
{
    if (begin_arg(reader, flavor, NUMBER))
        pf_put_number(&reader->args->list, value);
}

static void put_text(struct reader *reader, enum value_flavor flavor,
                     const struct proto_field *text)
{
    if (!text->bytes || !begin_arg(reader, flavor, OWN_TEXT))
        return;
    vector_append(&reader->args->list, text->bytes, strnlen((const char *)text->bytes, text->size));
    vector_append(&reader->args->list, "", 1);
}

static void put_interned_text(struct reader *reader, enum pf_table table, uint64_t iid)
{
    struct pf_entry *entry = pf_entry(reader->interned, table, iid);
    if (entry && pf_expand(reader->trace, entry->size) &&
        begin_arg(reader, FLAVOR_PLAIN, KNOWN_TEXT))
        proto_put_varint(&reader->args->list, pf_entry_text_id(reader->trace, entry));
}

static bool go_deeper(struct reader *reader)
{
    if (reader->depth == MOST_DEPTH) {
        pf_skip(reader->trace, "its arguments are nested too deeply");
        return false;
    }
    reader->depth++;
    return true;
}

static bool next_of(struct cursor *message, uint32_t number, struct proto_field *field)
{
    while (proto_next(message, field)) {
        if (field->number == number)
            return true;
    }
    return false;
}

/* What old writers have in place of dictionaries and arrays. */
static void read_nested_value(struct reader *reader, struct cursor message)
{
    enum { DICT_KEYS = 2, DICT_VALUES, ARRAY_VALUES, INTEGER, REAL, BOOLEAN, TEXT };
    if (!go_deeper(reader))
        return;
    struct mark mark = mark_of(reader->args);
    struct cursor keys = message;
    struct proto_field key;
    size_t index = 0;
    PROTO_EACH (field, &message) {
        if (field.number == DICT_VALUES && next_of(&keys, DICT_KEYS, &key)) {
            enter_name(reader->args, key.bytes, key.size);
            read_nested_value(reader, proto_message(&field));
        } else if (field.number == ARRAY_VALUES) {
            enter_index(reader->args, index++);
            read_nested_value(reader, proto_message(&field));
        } else if (field.number == INTEGER) {
            put_number(reader, FLAVOR_PLAIN, number_value((int64_t)field.value));
        } else if (field.number == REAL) {
            put_number(reader, FLAVOR_PLAIN, real_value(proto_real(&field)));
        } else if (field.number == BOOLEAN) {
            put_number(reader, FLAVOR_BOOL, number_value(field.value != 0));
        } else if (field.number == TEXT) {
            put_text(reader, FLAVOR_PLAIN, &field);
        }
        go_back(reader->args, mark);
    }
    reader->depth--;
}

/* The fields of DebugAnnotation. */
enum {
    NAME_IID = 1,
    BOOLEAN = 2,
    UNSIGNED = 3,
    INTEGER = 4,
    REAL = 5,
    TEXT = 6,
    POINTER = 7,
    NESTED_VALUE = 8,
    JSON = 9,
    NAME = 10,
    DICT_ENTRIES = 11,
    ARRAY_VALUES = 12,
    TEXT_IID = 17,
};

static void read_annotation(struct reader *reader, struct cursor message);

static void read_value(struct reader *reader, struct cursor message)
{
    if (!go_deeper(reader))
        return;
    struct mark mark = mark_of(reader->args);
    size_t index = 0;
    PROTO_EACH (field, &message) {
        switch (field.number) {
        case NAME_IID:
        case NAME:
            break;
        case BOOLEAN:
            put_number(reader, FLAVOR_BOOL, number_value(field.value != 0));
            break;
        case INTEGER:
            put_number(reader, FLAVOR_PLAIN, number_value((int64_t)field.value));
            break;
        case UNSIGNED:
        case POINTER:
            put_number(reader, field.number == POINTER ? FLAVOR_POINTER : FLAVOR_UNSIGNED,
                       number_value((int64_t)field.value));
            break;
        case REAL:
            put_number(reader, FLAVOR_PLAIN, real_value(proto_real(&field)));
            break;
        case TEXT:
        case JSON:
            put_text(reader, field.number == JSON ? FLAVOR_JSON : FLAVOR_PLAIN, &field);
            break;
        case TEXT_IID:
            put_interned_text(reader, PF_ANNOTATION_STRINGS, field.value);
            break;
        case NESTED_VALUE:
            read_nested_value(reader, proto_message(&field));
            break;
        case DICT_ENTRIES:
            read_annotation(reader, proto_message(&field));
            break;
        case ARRAY_VALUES:
            enter_index(reader->args, index++);
            read_value(reader, proto_message(&field));
            break;
        default:
            reader->trace->unknown_fields++;
        }
        go_back(reader->args, mark);
    }
    if (message.failed)
        pf_skip(reader->trace, "one of its arguments is malformed");
    reader->depth--;
}

static void read_annotation(struct reader *reader, struct cursor message)
{
    struct interned name = {0};
    struct cursor fields = message;
    PROTO_EACH (field, &fields) {
        struct pf_entry *entry = field.number == NAME_IID
                                     ? pf_entry(reader->interned, PF_ANNOTATION_NAMES, field.value)
                                     : NULL;
        if (entry) {
            uint32_t text = pf_entry_text_id(reader->trace, entry);
            name = reader->trace->texts.keys.items[text];
        } else if (field.number == NAME) {
            name = (struct interned){(const char *)field.bytes, field.size};
        }
    }
    if (!name.bytes) {
        pf_skip(reader->trace, "one of its arguments has no name");
        return;
    }
    enter_name(reader->args, name.bytes, name.size);
    read_value(reader, message);
}

static void read_location(struct reader *reader, const char *key, struct cursor message)
{
    enum { FILE_NAME = 2, FUNCTION = 3, LINE = 4 };
    if (!pf_expand(reader->trace, message.size))
        return;
    PROTO_EACH (field, &message) {
        if (field.number < FILE_NAME || field.number > LINE)
            continue;
        go_back(reader->args, (struct mark){0});
        extend_key(reader->args, key);
        extend_key(reader->args, field.number == LINE       ? ".line_number"
                                 : field.number == FUNCTION ? ".function_name"
                                                            : ".file_name");
        if (field.number == LINE)
            put_number(reader, FLAVOR_UNSIGNED, number_value((uint32_t)field.value));
        else
            put_text(reader, FLAVOR_PLAIN, &field);
    }
}

static void read_interned_location(struct reader *reader, const char *key, uint64_t iid)
{
    const struct pf_entry *entry = pf_entry(reader->interned, PF_SOURCE_LOCATIONS, iid);
    if (entry)
        read_location(reader, key, pf_entry_message(entry));
}

bool pf_read_args(struct pf_trace *trace, struct pf_sequence *sequence,
                  const struct proto_field *field)
{
    enum { ANNOTATIONS = 4, TASK = 5, LOG_MESSAGE = 21, LOCATION = 33, LOCATION_IID = 34 };
    enum { POSTED_FROM_IID = 1, LOG_BODY_IID = 2 };
    struct reader reader = {trace, trace->args, sequence->interned, 0};
    struct cursor message = proto_message(field);
    go_back(trace->args, (struct mark){0});
    switch (field->number) {
    case ANNOTATIONS:
        extend_key(trace->args, "debug");
        read_annotation(&reader, message);
        return true;
    case TASK:
        read_interned_location(&reader, "task.posted_from",
                               proto_find(message, POSTED_FROM_IID).value);
        return true;
    case LOG_MESSAGE:
        extend_key(trace->args, "track_event.log_message");
        put_interned_text(&reader, PF_LOG_BODIES, proto_find(message, LOG_BODY_IID).value);
        return true;
    case LOCATION:
        read_location(&reader, "source", message);
        return true;
    case LOCATION_IID:
        read_interned_location(&reader, "source", field->value);
        return true;
    default:
        return false;
    }
}

static void take_label(struct pf_trace *trace, struct cursor *list)
{
    struct pf_args *args = trace->args;
    uint32_t key = (uint32_t)proto_varint(list), flat_key = pf_take_id(list);
    uint8_t flavor = (uint8_t)proto_varint(list);
    enum form form = proto_varint(list);
    struct label label = {.key = pf_text_of(trace, key)};
    label.value = form == NUMBER     ? pf_take_number(list)
                  : form == OWN_TEXT ? text_value(cursor_string(list))
                                     : text_value(pf_text_of(trace, (uint32_t)proto_varint(list)));
    label.value.flavor = flavor;
    vector_push(&args->labels, label);
    vector_push(&args->label_keys, key);
    if (key >= args->keys.count)
        vector_resize(&args->keys, (size_t)key + 1);
    if (flat_key != NO_ID && !args->keys.items[key].has_flat_row) {
        args->keys.items[key].has_flat_row = true;
        catalog_add_row(trace->catalog, "INSERT OR IGNORE INTO flat_label_key VALUES (?, ?)",
                        VALUES(text_value(label.key), text_value(pf_text_of(trace, flat_key))));
    }
}

static uint32_t add_set(struct pf_trace *trace, struct cursor list)
{
    struct pf_args *args = trace->args;
    args->labels.count = args->label_keys.count = 0;
    while (cursor_left(&list))
        take_label(trace, &list);
    size_t first = args->labels.count;
    args->set_count++;
    for (size_t i = args->labels.count; i-- > 0;) {
        struct key_use *use = &args->keys.items[args->label_keys.items[i]];
        if (use->last_set != args->set_count)
            args->labels.items[--first] = args->labels.items[i];
        use->last_set = args->set_count;
    }
    return timeline_add_labels(trace->catalog, args->labels.items + first,
                               args->labels.count - first);
}

uint32_t pf_arg_set(struct pf_trace *trace, struct cursor list)
{
    if (list.size == 0)
        return NO_ID;
    struct map *sets = &trace->args->sets;
    if (sets->count >= MOST_KNOWN_SETS)
        map_free(sets);
    bool added;
    union map_value *id = map_insert(sets, XXH3_64bits(list.bytes, list.size), &added);
    if (added)
        id->number = add_set(trace, list);
    return (uint32_t)id->number;
}
