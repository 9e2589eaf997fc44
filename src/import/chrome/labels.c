/* An event's arguments become the labels of its span. */
#include "base/decimal.h"
#include "import/chrome/reader.h"

#include <math.h>

enum { MOST_KEY_SIZE = 512 };

static struct value literal_value(const char *text)
{
    struct value value = number_value(NO_NUMBER);
    uint64_t large;
    bool is_whole = !strpbrk(text, ".eE");
    if (is_whole && decimal_signed(text, 0, &value.number))
        return value;
    if (is_whole && decimal_unsigned(text, 0, &large))
        return (struct value){.number = (int64_t)large, .flavor = FLAVOR_UNSIGNED};
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return (struct value){.number = *text == 't', .flavor = FLAVOR_BOOL};
    if (strcmp(text, "null") == 0)
        return value;
    char *end;
    double real = strtod(text, &end);
    return end > text && !*end ? real_value(real) : text_value(text);
}

struct value labels_reading(struct chrome_reader *reader, const struct json_node *node)
{
    const char *text = reader_string(reader, node);
    struct value value = literal_value(text);
    if (value.flavor == FLAVOR_UNSIGNED)
        return real_value((double)(uint64_t)value.number);
    bool is_number = value.is_real ? isfinite(value.real) : value.number != NO_NUMBER;
    return is_number ? value : text_value(text);
}

static struct value value_of(struct chrome_reader *reader, const struct json_node *node)
{
    const char *text = reader_string(reader, node);
    if (node->type == JSON_LITERAL)
        return literal_value(text);
    struct value value = text_value(text);
    value.flavor = node->type == JSON_STRING ? FLAVOR_PLAIN : FLAVOR_JSON;
    return value;
}

static void append(json_text *text, const char *bytes, size_t size)
{
    vector_reserve(text, text->count + size + 1);
    memcpy(text->items + text->count, bytes, size);
    text->count += size;
    text->items[text->count] = '\0';
}

static void extend_key(json_text *key, const struct json_node *member, size_t index)
{
    if (member->key) {
        append(key, ".", 1);
        append(key, member->key, LEAST(member->key_size, (uint32_t)MOST_KEY_SIZE));
    } else {
        char text[24];
        append(key, text, (size_t)snprintf(text, sizeof text, "[%zu]", index));
    }
}

static bool holds_objects(const struct json_node *node)
{
    for (const struct json_node *each = node; each < node + node->count; each++) {
        if (each->type == JSON_OBJECT)
            return true;
    }
    return false;
}

static void add_members(struct chrome_reader *reader, const struct json_node *node);

/* The view `args` has each key without its indexes too. */
static void add_flat_key(struct chrome_reader *reader)
{
    const char *key = reader->key.items;
    bool is_new;
    map_insert(&reader->indexed_keys, (uint64_t)trace_text(reader->trace, key), &is_new);
    if (!is_new)
        return;
    AUTO_FREE char *flat = mem_strdup(key);
    char *kept = flat;
    for (const char *at = key; *at; at++) {
        size_t digits = *at == '[' ? strspn(at + 1, "0123456789") : 0;
        if (digits > 0 && at[digits + 1] == ']')
            at += digits + 1;
        else
            *kept++ = *at;
    }
    *kept = '\0';
    trace_add_row(reader->trace, "INSERT OR IGNORE INTO flat_label_key VALUES (?2, ?3)",
                  VALUES(text_value(key), text_value(flat)));
}

/* Under the reader's key. */
static void add_flattened(struct chrome_reader *reader, const struct json_node *node)
{
    if (node->type == JSON_STRING || node->type == JSON_LITERAL) {
        trace_label(reader->trace, reader->key.items, value_of(reader, node));
        if (strchr(reader->key.items, '['))
            add_flat_key(reader);
    } else if (reader->key.count <= MOST_KEY_SIZE) {
        add_members(reader, node);
    }
}

static void add_members(struct chrome_reader *reader, const struct json_node *node)
{
    size_t outer_size = reader->key.count, index = 0;
    JSON_EACH (member, node) {
        extend_key(&reader->key, member, index++);
        if (!member->key || vocabulary_arg(&reader->vocabulary, member) != ARG_SECRET)
            add_flattened(reader, member);
        reader->key.count = outer_size;
    }
}

static void begin_key(struct chrome_reader *reader)
{
    reader->key.count = 0;
    append(&reader->key, "args", strlen("args"));
}

void labels_add_all(struct chrome_reader *reader, const struct event *event)
{
    const struct json_node *last_args = event->closing ? event->closing->args : NULL;
    if ((!event->args && !last_args) ||
        trace_recall_labels(reader->trace, node_hash(last_args, node_hash(event->args, 1))))
        return;
    begin_key(reader);
    if (last_args)
        add_members(reader, last_args);
    if (event->args)
        add_members(reader, event->args);
}

static bool is_useful(const struct event *event, const struct json_node *arg)
{
    return !(event->taken_args >> arg->mark & 1) && arg->size > 0;
}

void labels_add_useful(struct chrome_reader *reader, struct event *event)
{
    if (!event->args)
        return;
    event->taken_args |= 1 << ARG_SECRET | 1 << ARG_NOISE | 1 << ARG_EXTERNAL_ID;
    json_text *bytes = &reader->label_bytes;
    bytes->count = 0;
    JSON_EACH (arg, event->args) {
        if (is_useful(event, arg)) {
            append(bytes, arg->key, arg->key_size + 1);
            append(bytes, arg->text, arg->size + 1);
        }
    }
    const struct json_node all = {.text = bytes->items, .size = (uint32_t)bytes->count};
    if (bytes->count == 0 || trace_recall_labels(reader->trace, node_hash(&all, 0)))
        return;
    JSON_EACH (arg, event->args) {
        if (!is_useful(event, arg))
            continue;
        begin_key(reader);
        extend_key(&reader->key, arg, 0);
        if (holds_objects(arg))
            add_flattened(reader, arg);
        else
            trace_label(reader->trace, reader->key.items, value_of(reader, arg));
    }
}
