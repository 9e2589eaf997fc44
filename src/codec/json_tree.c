#include "codec/json_tree.h"

#include "base/decimal.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Reads from the bytes at hand alone. Each step gives where it ended, or NULL. */
struct scan {
    struct json_tree *tree;
    const char *end;
    const char *fault, *fault_at;
    uint64_t line_feeds;
    int depth;
};

void json_tree_free(struct json_tree *tree)
{
    vector_free(&tree->nodes);
    arena_free(&tree->keys);
}

static const char *fail(struct scan *scan, const char *at, const char *fault)
{
    scan->fault = fault;
    scan->fault_at = at;
    return NULL;
}

static inline bool is_blank(char letter)
{
    const uint64_t blanks = UINT64_C(1) << ' ' | 1 << '\n' | 1 << '\t' | 1 << '\r';
    return (unsigned char)letter <= ' ' && blanks >> letter & 1;
}

#ifdef __SSE2__
enum { BLOCK = 16 };

/* A bit for each byte of the block that is from `low` to `high`. */
static inline unsigned bytes_between(const char *block, char low, char high)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)block);
    __m128i found = low == high
                        ? _mm_cmpeq_epi8(bytes, _mm_set1_epi8(low))
                        : _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8((char)(low - 1))),
                                        _mm_cmplt_epi8(bytes, _mm_set1_epi8((char)(high + 1))));
    return (unsigned)_mm_movemask_epi8(found);
}
#else
enum { BLOCK = 1 };

static inline unsigned bytes_between(const char *block, char low, char high)
{
    return *block >= low && *block <= high;
}
#endif

/* Of the bytes from `low` to `high`, which hold no NUL. */
static inline const char *end_of_run(const char *at, const char *end, char low, char high)
{
    for (; end - at >= BLOCK; at += BLOCK) {
        unsigned others = bytes_between(at, low, high) ^ ((1U << BLOCK) - 1);
        if (others)
            return at + __builtin_ctz(others);
    }
    while (*at >= low && *at <= high)
        at++;
    return at;
}

static inline const char *skip_blanks(struct scan *scan, const char *at)
{
    if (*at == ' ')
        at++;
    while (is_blank(*at)) {
        scan->line_feeds += *at == '\n';
        at = end_of_run(at + 1, scan->end, ' ', ' ');
    }
    return at;
}

/* The first quote, backslash or NUL. */
static inline const char *next_stop(const char *at, const char *end)
{
    for (; end - at >= BLOCK; at += BLOCK) {
        unsigned stops =
            bytes_between(at, '"', '"') | bytes_between(at, '\\', '\\') | bytes_between(at, 0, 0);
        if (stops)
            return at + __builtin_ctz(stops);
    }
    while (*at != '"' && *at != '\\' && *at)
        at++;
    return at;
}

/* From after its opening quote to its closing one. */
static inline const char *scan_string(struct scan *scan, const char *at, bool *has_escapes)
{
    for (at = next_stop(at, scan->end); *at != '"'; at = next_stop(at, scan->end)) {
        if (!*at)
            return fail(scan, at, "a string has a NUL byte");
        *has_escapes = true;
        at += at[1] ? 2 : 1;
    }
    return at;
}

static inline const char *scan_literal(struct scan *scan, const char *start)
{
    const char *at = start;
    for (;; at++) {
        at = end_of_run(at, scan->end, '-', '9'); /* digits, the minus and the point */
        if (*at == ',' || (*at != '+' && (unsigned)((*at | 0x20) - 'a') >= 26))
            break;
    }
    return at == start || at == scan->end ? fail(scan, at, "a value is missing") : at;
}

static void decode_key(struct json_tree *tree, struct json_node *node)
{
    AUTO_VECTOR json_text buffer = {0};
    const struct json_node key = {
        .text = node->key, .size = node->key_size, .type = JSON_STRING, .has_escapes = true};
    node->key = arena_strdup(&tree->keys, json_node_text(&key, &buffer));
    node->key_size = (uint32_t)buffer.count;
}

/* Up to its value. */
static inline const char *scan_key(struct scan *scan, const char *at, struct json_node *node)
{
    if (*at != '"')
        return fail(scan, at, "a key in double quotes is missing");
    bool has_escapes = false;
    node->key = at + 1;
    if (!(at = scan_string(scan, at + 1, &has_escapes)))
        return NULL;
    node->key_size = (uint32_t)(at - node->key);
    if (has_escapes)
        decode_key(scan->tree, node);
    at = at[1] == ':' ? at + 1 : skip_blanks(scan, at + 1);
    return *at == ':' ? skip_blanks(scan, at + 1) : fail(scan, at, "a colon is missing");
}

static inline struct json_node *add_node(struct json_tree *tree)
{
    vector_reserve(&tree->nodes, tree->nodes.count + 1);
    struct json_node *node = &tree->nodes.items[tree->nodes.count++];
    *node = (struct json_node){.count = 1};
    return node;
}

static const char *scan_members(struct scan *scan, const char *start);

/* Into the tree's last node. */
static inline const char *scan_value(struct scan *scan, const char *at, struct json_node *node)
{
    if (*at == '{' || *at == '[')
        return scan_members(scan, at);
    bool is_string = *at == '"';
    node->type = is_string ? JSON_STRING : JSON_LITERAL;
    node->text = at + is_string;
    at = is_string ? scan_string(scan, at + 1, &node->has_escapes) : scan_literal(scan, at);
    if (!at)
        return NULL;
    node->size = (uint32_t)(at - node->text);
    return at + is_string;
}

static const char *scan_members(struct scan *scan, const char *start)
{
    struct json_tree *tree = scan->tree;
    size_t place = tree->nodes.count - 1;
    bool is_object = *start == '{';
    char closer = is_object ? '}' : ']';
    if (++scan->depth > JSON_MOST_DEPTH)
        return fail(scan, start, "it is nested over the limit of 512 levels");
    const char *at = skip_blanks(scan, start + 1);
    while (*at != closer) {
        if (tree->nodes.count == JSON_MOST_NODES)
            return fail(scan, at, "a record is over the limit of a million values");
        struct json_node *node = add_node(tree);
        if ((is_object && !(at = scan_key(scan, at, node))) || !(at = scan_value(scan, at, node)))
            return NULL;
        if (*at != ',')
            at = skip_blanks(scan, at);
        if (*at == ',')
            at = skip_blanks(scan, at + 1);
        else if (*at != closer)
            return fail(scan, at, "a comma or a closing bracket is missing");
    }
    scan->depth--;
    struct json_node *node = &tree->nodes.items[place];
    node->type = is_object ? JSON_OBJECT : JSON_ARRAY;
    node->text = start;
    node->size = (uint32_t)(at + 1 - start);
    node->count = (uint32_t)(tree->nodes.count - place);
    return at + 1;
}

static const char *scan_root(struct scan *scan, const char *at)
{
    struct json_tree *tree = scan->tree;
    tree->nodes.count = 0;
    if (tree->keys.total > 0)
        arena_free(&tree->keys);
    return scan_value(scan, at, add_node(tree));
}

void json_tree_of(const char *text, size_t size, struct json_tree *tree)
{
    scan_root(&(struct scan){.tree = tree, .end = text + size}, text);
}

bool json_take_tree(struct json_reader *reader, struct json_tree *tree)
{
    struct input *input = reader->input;
    if (json_peek(reader) == JSON_NONE)
        return false;
    reader->owes_value = false;
    for (;;) {
        struct scan scan = {.tree = tree, .end = input->end, .depth = reader->depth};
        const char *end = scan_root(&scan, input->at);
        if (end || scan.fault_at < input->end) {
            input->at = end ? end : scan.fault_at;
            reader->line_feeds += scan.line_feeds;
            reader->fault = scan.fault;
            return end != NULL;
        }
        size_t size = (size_t)(input->end - input->at);
        if (size >= INPUT_WINDOW_LIMIT) {
            input->at = input->end;
            reader->fault = "a record is over the limit of 64 MiB";
            return false;
        }
        reader->is_cut_short = input_fill(input, LEAST(2 * size, INPUT_WINDOW_LIMIT)) == size;
        if (reader->is_cut_short)
            return false;
    }
}

bool json_find_next_object(struct json_reader *reader)
{
    struct input *input = reader->input;
    reader->fault = NULL;
    reader->owes_value = false;
    reader->is_first = true;
    char last = 0, before_last = 0;
    for (; input->at < input->end || input_fill(input, 1); input->at++) {
        char letter = *input->at;
        if (letter == '{' && last == ',' && before_last == '}')
            return true;
        reader->line_feeds += letter == '\n';
        if (!is_blank(letter)) {
            before_last = last;
            last = letter;
        }
    }
    reader->is_cut_short = true;
    return false;
}

void json_find_next_line(struct json_reader *reader)
{
    struct input *input = reader->input;
    reader->fault = NULL;
    reader->owes_value = false;
    reader->depth = 0;
    for (char last = 0; input_fill(input, 1) && (last != '\n' || *input->at != '{'); input->at++) {
        last = *input->at;
        reader->line_feeds += last == '\n';
    }
}

const struct json_node *json_member(const struct json_node *node, const char *key)
{
    if (!node || node->type != JSON_OBJECT)
        return NULL;
    JSON_EACH (member, node) {
        if (json_node_key_is(member, key))
            return member;
    }
    return NULL;
}

static void drop_blanks(json_text *text)
{
    size_t kept = 0;
    bool is_quoted = false, is_escaped = false;
    VECTOR_EACH (letter, text) {
        is_quoted ^= *letter == '"' && !is_escaped;
        is_escaped = *letter == '\\' && !is_escaped;
        if (is_quoted || !is_blank(*letter))
            text->items[kept++] = *letter;
    }
    text->count = kept;
}

/* A string with an unknown escape, such as a path from Windows, stays as it is written. */
static void decode(json_text *text)
{
    AUTO_FREE char *quoted = mem_printf("\"%.*s\"", (int)text->count, text->items);
    struct input input = input_of_text("", quoted, text->count + 2);
    AUTO(json_reader_free) struct json_reader reader = {.input = &input, .owes_value = true};
    if (json_string(&reader)) {
        text->count = reader.text.count;
        memcpy(text->items, reader.text.items, text->count);
    }
}

char *json_node_text(const struct json_node *node, json_text *buffer)
{
    if (!node)
        return NULL;
    vector_reserve(buffer, (size_t)node->size + 1);
    memcpy(buffer->items, node->text, node->size);
    buffer->count = node->size;
    if (node->has_escapes)
        decode(buffer);
    else if (node->type == JSON_OBJECT || node->type == JSON_ARRAY)
        drop_blanks(buffer);
    buffer->items[buffer->count] = '\0';
    return buffer->items;
}

static bool unusual_integer(const struct json_node *node, int shift, int64_t *value)
{
    char text[128];
    if (node->size >= sizeof text)
        return false;
    memcpy(text, node->text, node->size);
    text[node->size] = '\0';
    return decimal_signed(text, shift, value);
}

static inline bool read_four_digits(const char *text, uint32_t *value)
{
    uint32_t digits;
    memcpy(&digits, text, sizeof digits);
    digits ^= 0x30303030;
    if ((digits | (digits + 0x06060606)) & 0xf0f0f0f0)
        return false;
    uint32_t pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff;
    *value = (pairs & 0xff) * 100 + (pairs >> 16);
    return true;
}

bool json_node_integer(const struct json_node *node, int shift, int64_t *value)
{
    enum { SAFE_DIGITS = 19 };
    if (!node)
        return false;
    /* What follows a node is neither a digit nor a point. */
    const char *at = node->text;
    uint64_t number = 0;
    for (uint32_t four; node->text + node->size - at >= 4 && read_four_digits(at, &four); at += 4)
        number = number * 10000 + four;
    for (; (unsigned)(*at - '0') < 10; at++)
        number = number * 10 + (unsigned)(*at - '0');
    if (at == node->text || shift < 0 || at - node->text + shift > SAFE_DIGITS)
        return unusual_integer(node, shift, value);
    at += *at == '.';
    for (int place = 0; place < shift; place++)
        number = number * 10 + ((unsigned)(*at - '0') < 10 ? (unsigned)(*at++ - '0') : 0);
    if (at != node->text + node->size || number > INT64_MAX)
        return unusual_integer(node, shift, value);
    *value = (int64_t)number;
    return true;
}
