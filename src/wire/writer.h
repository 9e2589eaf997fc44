/* Appends records to the segment. Async-signal-safe and re-entrant; makes no system call. */
#pragma once

#include "wire/records.h"
#include "wire/segment.h"

#include <stdbool.h>
#include <stddef.h>

struct wire_message {
    struct wire_record *fixed; /* the writer sets its size and tail_offset */
    size_t fixed_size;
    const void *tail;
    size_t tail_size;
};

/* `*cursor` is the buffer to try first, and becomes the one that was used; any value will do.
 * False if the record is too long or no buffer has room. */
bool wire_write(const struct wire_segment *segment, uint32_t holder, uint32_t *cursor,
                const struct wire_message *message);
