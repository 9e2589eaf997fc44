/* Reads binary data without ever passing its end. A read that does not fit gives zero and marks the
 * cursor as failed, as does every read after it, so a parser may read a record and check once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *bytes;
    size_t size;
    size_t at; /* never past `size` */
    bool big_endian;
    bool failed;
};

/* A little-endian cursor at the first byte. */
static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.bytes = bytes, .size = size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->size;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (cursor->failed || offset > cursor->size)
        cursor_fail(cursor);
    else
        cursor->at = offset;
}

static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return false;
    }
    cursor->at += size;
    return true;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (!cursor->bytes || !cursor_skip(cursor, size)) {
        cursor_fail(cursor);
        return NULL;
    }
    return cursor->bytes + cursor->at - size;
}

/* A cursor of its own over the next `size` bytes. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    return (struct cursor){.bytes = bytes,
                           .size = bytes ? size : 0,
                           .big_endian = cursor->big_endian,
                           .failed = cursor->failed};
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tare runs on little-endian hosts");
    const uint8_t *bytes = size >= 1 && size <= 8 ? cursor_bytes(cursor, size) : NULL;
    if (!bytes) {
        cursor_fail(cursor);
        return 0;
    }
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return cursor->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

/* LEB128, which protobuf calls a varint. Bits past the 64th are dropped. */
static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (size_t shift = 0; cursor->at < cursor->size; shift += 7) {
        uint8_t byte = cursor->bytes[cursor->at++];
        if (shift < 64)
            value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

/* A string that ends with a NUL; "" if there is none. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *start = cursor_left(cursor) ? cursor->bytes + cursor->at : NULL;
    const uint8_t *end = start ? memchr(start, 0, cursor_left(cursor)) : NULL;
    if (!end) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at += (size_t)(end - start) + 1;
    return (const char *)start;
}
