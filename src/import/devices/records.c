#include "import/devices/records.h"

enum value_type { VALUE_NUMBER, VALUE_REAL, VALUE_TEXT };

void put_numbers(struct proto_writer *record, const void *numbers, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(int64_t)) {
        int64_t number;
        memcpy(&number, (const char *)numbers + at, sizeof number);
        put_number(record, number);
    }
}

void take_numbers(struct cursor *record, void *numbers, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(int64_t)) {
        int64_t number = take_number(record);
        memcpy((char *)numbers + at, &number, sizeof number);
    }
}

void clear_numbers(void *numbers, size_t size)
{
    const int64_t unknown = NO_NUMBER;
    for (size_t at = 0; at < size; at += sizeof unknown)
        memcpy((char *)numbers + at, &unknown, sizeof unknown);
}

void put_pointer(struct proto_writer *record, const void *pointer)
{
    vector_append(record, &pointer, sizeof pointer);
}

const void *take_pointer(struct cursor *record)
{
    const void *pointer = NULL;
    const uint8_t *bytes = cursor_bytes(record, sizeof pointer);
    if (bytes)
        memcpy(&pointer, bytes, sizeof pointer);
    return pointer;
}

void put_value(struct proto_writer *record, struct value value)
{
    put_number(record, value.text ? VALUE_TEXT : value.is_real ? VALUE_REAL : VALUE_NUMBER);
    put_number(record, value.flavor);
    if (value.text)
        vector_append(record, value.text, strlen(value.text) + 1);
    else
        put_number(record, value.number);
}

struct value take_value(struct cursor *record)
{
    int64_t type = take_number(record), flavor = take_number(record);
    struct value value =
        type == VALUE_TEXT ? text_value(cursor_string(record)) : number_value(take_number(record));
    value.is_real = type == VALUE_REAL;
    value.flavor = (uint8_t)flavor;
    return value;
}
