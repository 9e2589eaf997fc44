#include "wire/writer.h"

#include <string.h>

static bool append(struct wire_buffer *buffer, uint32_t holder, const struct wire_message *message)
{
    uint32_t size = message->fixed->size;
    uint64_t claim = atomic_load_explicit(&buffer->claim, memory_order_relaxed);
    uint32_t used = wire_claim_used(claim);
    if (wire_claim_holder(claim) != 0 || used > sizeof buffer->records - size)
        return false;
    if (!atomic_compare_exchange_strong(&buffer->claim, &claim, wire_claim(holder, used)))
        return false;
    uint8_t *at = buffer->records + used;
    memset(at + size - 8, 0, 8);
    memcpy(at, message->fixed, message->fixed_size);
    if (message->tail_size)
        memcpy(at + message->fixed_size, message->tail, message->tail_size);
    atomic_store_explicit(&buffer->claim, wire_claim(0, used + size), memory_order_release);
    return true;
}

bool wire_write(const struct wire_segment *segment, uint32_t holder, uint32_t *cursor,
                const struct wire_message *message)
{
    size_t size = (message->fixed_size + message->tail_size + 7) & ~(size_t)7;
    if (size > WIRE_RECORD_LIMIT)
        return false;
    message->fixed->size = (uint16_t)size;
    message->fixed->tail_offset = (uint8_t)message->fixed_size;
    uint32_t first = *cursor;
    for (uint32_t tries = 0; tries < segment->buffer_count; tries++) {
        uint32_t index = (first + tries) % segment->buffer_count;
        if (append(&segment->buffers[index], holder, message)) {
            *cursor = index;
            return true;
        }
    }
    return false;
}
