/* How events wait in a sorter: as runs of numbers, of which small and unknown ones take one byte.
 */
#pragma once

#include "codec/protobuf.h"
#include "store/value.h"

/* The first number of a record. Those before RECORD_CALL have no time, and are sorted first. */
enum record_tag {
    RECORD_LABELS,
    RECORD_BULK_ROW,
    RECORD_ROW,
    RECORD_CALL,
    RECORD_WORK,
    RECORD_FLOW,
    RECORD_ALLOCATION,
    RECORD_SAMPLE,
    RECORD_READING,
};

#define BEFORE_ALL_TIMES INT64_MIN

/* What follows a span and its set of labels in their record, each with one of these before it. */
enum attachment_tag { ATTACHED_ROW, ATTACHED_LINK };

static inline void put_number(struct proto_writer *record, int64_t number)
{
    uint64_t folded = ((uint64_t)number << 1) ^ (number < 0 ? UINT64_MAX : 0);
    proto_put_varint(record, folded + 1); /* which takes NO_NUMBER to 0 */
}

static inline int64_t take_number(struct cursor *record)
{
    uint64_t folded = proto_varint(record) - 1;
    return (int64_t)((folded >> 1) ^ -(folded & 1));
}

/* For an array of int64_t, or a struct that has no other members. */
void put_numbers(struct proto_writer *record, const void *numbers, size_t size);
void take_numbers(struct cursor *record, void *numbers, size_t size);
void clear_numbers(void *numbers, size_t size);

/* For what lasts for ever. */
void put_pointer(struct proto_writer *record, const void *pointer);
const void *take_pointer(struct cursor *record);

void put_value(struct proto_writer *record, struct value value);
/* Its text lasts as long as the record. */
struct value take_value(struct cursor *record);
