/* Reads DWARF's little-endian encodings within bounds. A read past the end gives 0 and sets
 * `failed`, which stays set. Internal to the unwinder, which may not use base. */
#pragma once

#include "unwind/cfi.h"

struct reader {
    const uint8_t *at, *end;
    bool failed;
};

static inline size_t reader_left(const struct reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

static inline uint64_t reader_fail(struct reader *reader)
{
    reader->at = reader->end;
    reader->failed = true;
    return 0;
}

static inline void reader_skip(struct reader *reader, uint64_t size)
{
    if (size > reader_left(reader))
        reader_fail(reader);
    else
        reader->at += size;
}

static inline struct reader reader_at(const struct cfi_section *section, uint64_t offset)
{
    struct reader reader = {section->bytes, section->bytes + section->size, false};
    reader_skip(&reader, offset);
    return reader;
}

static inline uint64_t read_unsigned(struct reader *reader, unsigned size)
{
    if (size > reader_left(reader))
        return reader_fail(reader);
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)*reader->at++ << 8 * i;
    return value;
}

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << ((bits - 1) % 64);
    return (value ^ sign) - sign;
}

/* Signed values come in two's complement, so that arithmetic on bad input wraps. */
static inline uint64_t read_signed(struct reader *reader, unsigned size)
{
    return sign_extend(read_unsigned(reader, size), 8 * size);
}

static inline uint64_t read_leb(struct reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = read_unsigned(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && shift + 7 < 64 ? sign_extend(value, shift + 7) : value;
    }
    return reader_fail(reader);
}

static inline uint64_t read_uleb(struct reader *reader)
{
    return read_leb(reader, false);
}

static inline uint64_t read_sleb(struct reader *reader)
{
    return read_leb(reader, true);
}
