#include "codec/protobuf.h"

enum { LONGEST_HEAD = 2 * PROTO_LONGEST_VARINT };

double proto_real(const struct proto_field *field)
{
    if (field->wire == PROTO_FIXED32) {
        uint32_t bits = (uint32_t)field->value;
        float value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    double value = 0;
    if (field->wire == PROTO_FIXED64)
        memcpy(&value, &field->value, sizeof value);
    return value;
}

bool proto_append_numbers(struct proto_numbers *numbers, const struct proto_field *field,
                          enum proto_wire packed_as)
{
    if (field->wire != PROTO_BYTES) {
        vector_push(numbers, field->value);
        return true;
    }
    struct cursor packed = proto_message(field);
    while (cursor_left(&packed)) {
        uint64_t value = packed_as == PROTO_VARINT    ? proto_varint(&packed)
                         : packed_as == PROTO_FIXED64 ? cursor_u64(&packed)
                                                      : cursor_u32(&packed);
        if (packed.failed)
            return false;
        vector_push(numbers, value);
    }
    return true;
}

struct proto_field proto_find(struct cursor message, uint32_t number)
{
    struct proto_field found = {0};
    PROTO_EACH (field, &message) {
        if (field.number == number)
            found = field;
    }
    return found;
}

bool proto_is_whole(struct cursor message)
{
    PROTO_EACH (field, &message)
        continue;
    return !message.failed;
}

/* For a field that is not all at hand. */
static enum proto_outcome fetch_field(struct input *input, struct proto_field *field)
{
    size_t size = input_fill(input, LONGEST_HEAD);
    if (size == 0)
        return input->error || input->is_cut_short ? PROTO_CUT : PROTO_ENDED;
    struct cursor head = cursor_over(input->at, LEAST(size, (size_t)LONGEST_HEAD));
    uint64_t tag = proto_varint(&head);
    enum proto_wire wire = tag & 7;
    bool is_known_wire = wire <= PROTO_BYTES || wire == PROTO_FIXED32;
    if (!head.failed && (tag >> 3 == 0 || tag > UINT32_MAX || !is_known_wire))
        return PROTO_MALFORMED;
    uint64_t rest = wire == PROTO_FIXED64 ? 8 : wire == PROTO_FIXED32 ? 4 : proto_varint(&head);
    if (head.failed)
        return size < LONGEST_HEAD ? PROTO_CUT : PROTO_MALFORMED;

    size_t wanted = head.at + (wire == PROTO_VARINT ? 0 : LEAST(rest, INPUT_WINDOW_LIMIT));
    size = input_fill(input, wanted);
    struct cursor whole = cursor_over(input->at, size);
    if (!proto_next(&whole, field))
        return PROTO_CUT;
    input->at += whole.at;
    return PROTO_READ;
}

enum proto_outcome proto_read(struct input *input, struct proto_field *field)
{
    struct cursor at_hand = cursor_over(input->at, (size_t)(input->end - input->at));
    if (!proto_next(&at_hand, field))
        return fetch_field(input, field);
    input->at += at_hand.at;
    return PROTO_READ;
}

static void put_tag(struct proto_writer *writer, uint32_t number, enum proto_wire wire)
{
    proto_put_varint(writer, (uint64_t)number << 3 | wire);
}

void proto_put_number(struct proto_writer *writer, uint32_t number, uint64_t value)
{
    put_tag(writer, number, PROTO_VARINT);
    proto_put_varint(writer, value);
}

void proto_put_nonzero(struct proto_writer *writer, uint32_t number, uint64_t value)
{
    if (value)
        proto_put_number(writer, number, value);
}

void proto_put_double(struct proto_writer *writer, uint32_t number, double value)
{
    put_tag(writer, number, PROTO_FIXED64);
    vector_append(writer, &value, sizeof value);
}

void proto_put_bytes(struct proto_writer *writer, uint32_t number, const void *bytes, size_t size)
{
    put_tag(writer, number, PROTO_BYTES);
    proto_put_varint(writer, size);
    vector_append(writer, bytes, size);
}

void proto_put_text(struct proto_writer *writer, uint32_t number, const char *text)
{
    if (text)
        proto_put_bytes(writer, number, text, strlen(text));
}

size_t proto_begin(struct proto_writer *writer, uint32_t number)
{
    put_tag(writer, number, PROTO_BYTES);
    proto_put_varint(writer, 0);
    return writer->count;
}

/* One byte was left for the length; a longer one moves the content. */
void proto_end(struct proto_writer *writer, size_t begun)
{
    size_t size = writer->count - begun;
    uint8_t length[PROTO_LONGEST_VARINT];
    size_t more = proto_encode_varint(length, size) - 1;
    if (more > 0) {
        vector_reserve(writer, writer->count + more);
        memmove(writer->items + begun + more, writer->items + begun, size);
        writer->count += more;
    }
    memcpy(writer->items + begun - 1, length, more + 1);
}
