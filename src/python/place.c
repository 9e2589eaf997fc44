#include "python/place.h"

#include "python/lines.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define SCRAMBLER UINT64_C(0xd6e8feb86659fd93)

enum {
    LARGEST_TABLE = 64 << 20,
    /* Above the kind of a text, which is the bytes of a character. */
    IS_COMPACT = 1 << 3,
    IS_ASCII = 1 << 4,
};

struct span {
    const uint8_t *bytes;
    size_t size;
};

struct text {
    struct span span;
    size_t width;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * SCRAMBLER;
    hash = (hash ^ hash >> 32) * GOLDEN_RATIO;
    return hash ^ hash >> 29;
}

/* One multiplication for two words, whose place in a span counts too. */
static uint64_t fold_pair(const uint8_t *first, const uint8_t *second, size_t at)
{
    uint64_t key = (at + 1) * GOLDEN_RATIO;
    __extension__ unsigned __int128 product = python_word(first) ^ key;
    product *= python_word(second) ^ SCRAMBLER;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A sum, so that no word waits for the one before. The last pair may overlap the others. */
static uint64_t mix_span(uint64_t hash, struct span span)
{
    const size_t word = sizeof(uint64_t);
    uint64_t sum = 0;
    size_t at = 0;
    if (span.size < word) {
        for (; at < span.size; at++)
            sum = sum << 8 | span.bytes[at];
    } else {
        for (; span.size - at > 2 * word; at += 2 * word)
            sum += fold_pair(span.bytes + at, span.bytes + at + word, at);
        size_t last = span.size - word;
        sum += fold_pair(span.bytes + (at < last ? at : last), span.bytes + last, at);
    }
    return mix(hash + span.size * GOLDEN_RATIO, sum);
}

static uint64_t code_word(const struct python_reader *reader, const struct python_frame *frame,
                          enum python_field field)
{
    return python_word(frame->code_fields + reader->interpreter->layout.at[field]);
}

static int32_t code_int(const struct python_reader *reader, const struct python_frame *frame,
                        enum python_field field)
{
    return python_int(frame->code_fields + reader->interpreter->layout.at[field]);
}

static bool view_text(const struct python_reader *reader, uint64_t address, size_t most_characters,
                      struct text *text)
{
    const struct python_layout *layout = &reader->interpreter->layout;
    const uint8_t *head = python_view(reader, address, layout->at[PY_TEXT_ASCII_DATA]);
    if (!head)
        return false;
    uint32_t state =
        (uint32_t)python_int(head + layout->at[PY_TEXT_STATE]) >> layout->at[PY_TEXT_KIND_SHIFT];
    uint64_t length = python_word(head + layout->at[PY_TEXT_LENGTH]);
    text->width = state & (IS_COMPACT - 1);
    if (text->width != 1 && text->width != 2 && text->width != 4)
        return false;
    uint64_t data = address + layout->at[PY_TEXT_ASCII_DATA];
    if (!(state & IS_COMPACT) || !(state & IS_ASCII))
        data += PY_TEXT_WIDE_EXTRA + (layout->minor < 12 ? sizeof(size_t) : 0);
    if (!(state & IS_COMPACT) && !python_read_word(reader, data, &data))
        return false;
    text->span.size = (length < most_characters ? length : most_characters) * text->width;
    text->span.bytes = python_view(reader, data, text->span.size ? text->span.size : 1);
    return text->span.bytes;
}

static bool view_table(const struct python_reader *reader, const struct python_frame *frame,
                       size_t most_bytes, struct span *table)
{
    const uint16_t *at = reader->interpreter->layout.at;
    uint64_t address = code_word(reader, frame, PY_CODE_LINES), size;
    if (!python_read_word(reader, address + at[PY_OBJECT_SIZE], &size) || size > LARGEST_TABLE)
        return false;
    table->size = size < most_bytes ? size : most_bytes;
    table->bytes = python_view(reader, address + at[PY_BYTES_DATA], table->size + 1);
    return table->bytes;
}

/* Python holds a byte of a file's name that is not UTF-8 as half of a surrogate pair. */
static size_t encode(uint32_t code, char *bytes)
{
    if (code >= 0xdc80 && code <= 0xdcff) {
        *bytes = (char)code;
        return 1;
    }
    if (code == 0 || (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff)
        code = 0xfffd;
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    *bytes = (char)(size == 1 ? code : 0xf00U >> size | code);
    return size;
}

/* Also mixes the result into `*hash`. */
static bool copy_text(const struct python_reader *reader, uint64_t address, char *to,
                      size_t capacity, uint64_t *hash)
{
    enum { LONGEST_CHARACTER = 4 };
    struct text text;
    if (!view_text(reader, address, capacity, &text))
        return false;
    size_t size = 0;
    for (size_t at = 0; at < text.span.size && size + LONGEST_CHARACTER < capacity;) {
        uint32_t code = 0;
        for (size_t i = 0; i < text.width; i++)
            code |= (uint32_t)text.span.bytes[at++] << (8 * i);
        size += encode(code, to + size);
    }
    to[size] = '\0';
    *hash = mix_span(*hash, (struct span){(const uint8_t *)to, size});
    return true;
}

bool python_describe(const struct python_reader *reader, const struct python_frame *frame,
                     struct python_place *place)
{
    struct span table;
    if (!view_table(reader, frame, LARGEST_TABLE, &table))
        return false;
    struct python_line found =
        python_find_line(reader->interpreter->layout.minor, table.bytes, table.size, frame->offset);
    int64_t line = code_int(reader, frame, PY_CODE_FIRST_LINE) + found.distance;
    /* A module starts at line 0. */
    place->line = line >= 1 && line <= INT32_MAX ? (uint32_t)line : 1;
    place->table_bytes = (uint32_t)found.bytes_read;
    uint64_t hash = mix(0, place->line);
    if (!copy_text(reader, code_word(reader, frame, PY_CODE_NAME), place->name, sizeof place->name,
                   &hash) ||
        !copy_text(reader, code_word(reader, frame, PY_CODE_FILE), place->file, sizeof place->file,
                   &hash))
        return false;
    place->id = PYTHON_UNREAD | hash >> 2 | 1;
    return true;
}

uint64_t python_fingerprint(const struct python_reader *reader, const struct python_frame *frame,
                            size_t table_bytes)
{
    uint64_t name_address = code_word(reader, frame, PY_CODE_NAME);
    uint64_t file_address = code_word(reader, frame, PY_CODE_FILE);
    bool has_version = reader->interpreter->layout.at[PY_CODE_VERSION];
    uint32_t version = has_version ? (uint32_t)code_int(reader, frame, PY_CODE_VERSION) : 0;
    /* Each new code object has the next version, until they run out. Its file may be changed. */
    if (version)
        return mix(mix(name_address, version), file_address) | 1;

    struct text name, file;
    struct span table;
    if (!view_text(reader, name_address, PYTHON_NAME_BYTES, &name) ||
        !view_text(reader, file_address, PYTHON_FILE_BYTES, &file) ||
        !view_table(reader, frame, table_bytes, &table))
        return 0;
    uint64_t first_line = (uint32_t)code_int(reader, frame, PY_CODE_FIRST_LINE);
    return mix_span(mix_span(mix_span(first_line, name.span), file.span), table) | 1;
}
