/* Protocol buffers, without a schema. A file is read one top-level field at a time, and a message
 * in memory through a cursor, which is marked as failed where the message is malformed. */
#pragma once

#include "base/cursor.h"
#include "base/input.h"
#include "base/vector.h"

enum proto_wire { PROTO_VARINT = 0, PROTO_FIXED64 = 1, PROTO_BYTES = 2, PROTO_FIXED32 = 5 };

enum { PROTO_LONGEST_VARINT = 10 };

/* A field of another wire type than its reader expects reads as 0 or as empty. */
struct proto_field {
    uint32_t number;
    enum proto_wire wire;
    uint64_t value;       /* of a number */
    const uint8_t *bytes; /* of a string or message, with no NUL; NULL for a number */
    size_t size;
};

/* Reading */

static inline __attribute__((always_inline)) uint64_t proto_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    size_t at = cursor->at;
    for (unsigned shift = 0; at < cursor->size && shift < 64; shift += 7) {
        uint8_t byte = cursor->bytes[at++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (__builtin_expect(byte < 0x80, 1)) {
            cursor->at = at;
            return value;
        }
    }
    cursor_fail(cursor);
    return 0;
}

/* False at the end of the message, and where it is malformed. Groups, long obsolete, are. */
static inline __attribute__((always_inline)) bool proto_next(struct cursor *message,
                                                             struct proto_field *field)
{
    if (message->at >= message->size)
        return false;
    uint64_t tag = proto_varint(message);
    *field = (struct proto_field){.number = (uint32_t)(tag >> 3), .wire = tag & 7};
    if (field->number == 0 || tag > UINT32_MAX) {
        cursor_fail(message);
    } else if (field->wire == PROTO_VARINT) {
        field->value = proto_varint(message);
    } else if (field->wire == PROTO_BYTES) {
        field->size = proto_varint(message);
        field->bytes = cursor_bytes(message, field->size);
    } else if (field->wire == PROTO_FIXED64) {
        field->value = cursor_u64(message);
    } else if (field->wire == PROTO_FIXED32) {
        field->value = cursor_u32(message);
    } else {
        cursor_fail(message);
    }
    return !message->failed;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `field` is the name being declared
#define PROTO_EACH(field, message) for (struct proto_field field; proto_next(message, &field);)
// NOLINTEND(bugprone-macro-parentheses)

static inline struct cursor proto_message(const struct proto_field *field)
{
    return cursor_over(field->bytes, field->size);
}

/* Of an int32 or an enum. An int64 is `value`, cast. */
static inline int32_t proto_int32(const struct proto_field *field)
{
    return (int32_t)(uint32_t)field->value;
}

/* Of a sint32 or sint64. */
static inline int64_t proto_zigzag(const struct proto_field *field)
{
    return (int64_t)((field->value >> 1) ^ -(field->value & 1));
}

/* Of a double or a float. */
double proto_real(const struct proto_field *field);

struct proto_numbers {
    uint64_t *items;
    size_t count, capacity;
};

/* Appends the numbers of a repeated field, packed or not. `packed_as` is the wire type of one.
 * False if it is malformed. */
bool proto_append_numbers(struct proto_numbers *numbers, const struct proto_field *field,
                          enum proto_wire packed_as);

/* Reads a message whose fields are not repeated into `fields`, by number. Those that are absent
 * stay all zeroes. False if it is malformed. */
static inline bool proto_read_fields(struct cursor message, struct proto_field *fields,
                                     size_t count)
{
    memset(fields, 0, count * sizeof *fields);
    PROTO_EACH (field, &message) {
        if (field.number < count)
            fields[field.number] = field;
    }
    return !message.failed;
}

/* The last field of that number; all zeroes if there is none. */
struct proto_field proto_find(struct cursor message, uint32_t number);

/* Whether it is fields from end to end. Messages inside them are not looked into. */
bool proto_is_whole(struct cursor message);

enum proto_outcome {
    PROTO_READ,
    PROTO_ENDED,
    PROTO_CUT,      /* the input ends inside the field, or has an `error` */
    PROTO_MALFORMED /* no field starts here */
};

/* Takes the next top-level field, whose bytes last until the next read. Unless one is read, the
 * input stays at its start. One over INPUT_WINDOW_LIMIT sets the input's error. */
enum proto_outcome proto_read(struct input *input, struct proto_field *field);

/* Writing. All zeroes is an empty writer. To stream, write `items` out between top-level fields,
 * and set `count` to 0. Release it with vector_free. */

struct proto_writer {
    uint8_t *items;
    size_t count, capacity;
};

/* Also for an int32 or int64, cast through int64_t. */
void proto_put_number(struct proto_writer *writer, uint32_t number, uint64_t value);
/* Leaves a 0 out, which most readers take as the same. */
void proto_put_nonzero(struct proto_writer *writer, uint32_t number, uint64_t value);
void proto_put_double(struct proto_writer *writer, uint32_t number, double value);
void proto_put_bytes(struct proto_writer *writer, uint32_t number, const void *bytes, size_t size);
/* Leaves NULL out. */
void proto_put_text(struct proto_writer *writer, uint32_t number, const char *text);

/* Starts a message, or packed numbers. Hand what it returns to proto_end. */
size_t proto_begin(struct proto_writer *writer, uint32_t number);
void proto_end(struct proto_writer *writer, size_t begun);

/* Returns its size. */
static inline size_t proto_encode_varint(uint8_t *bytes, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return size;
}

/* One of the packed numbers. */
static inline void proto_put_varint(struct proto_writer *writer, uint64_t value)
{
    size_t count = writer->count;
    vector_reserve(writer, count + PROTO_LONGEST_VARINT);
    writer->count = count + proto_encode_varint(writer->items + count, value);
}
