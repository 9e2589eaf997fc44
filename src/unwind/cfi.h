/* Compiles .eh_frame and .debug_frame into rules. The input is not trusted. Everything here is
 * async-signal-safe, allocates nothing and needs only a few hundred bytes of stack. */
#pragma once

#include "unwind/rule.h"

#include <stdbool.h>

struct cfi_section {
    const uint8_t *bytes;
    size_t size;
    uint64_t address; /* of bytes[0], in the binary's own addresses */
};

/* A function's first address and the offset of its FDE, for binaries without .eh_frame_hdr. */
struct cfi_index_entry {
    uint64_t start;
    uint64_t offset;
};

struct cfi_table {
    struct cfi_section frames; /* may run on past the section's end, to that of its segment */
    bool is_debug_frame;
    /* One of the two indexes. */
    struct cfi_section header;
    const struct cfi_index_entry *index; /* sorted by start */
    size_t index_count;
};

enum { CFI_REMEMBERED_ROWS = 8 };

struct cfi_row {
    struct unwind_recovery cfa, registers[UNWIND_REGISTERS];
};

/* Working memory, which a signal handler should keep off its stack. */
struct cfi_scratch {
    struct cfi_row row, initial, remembered[CFI_REMEMBERED_ROWS];
};

/* Where .eh_frame begins, by .eh_frame_hdr. False if the header has no table that can be searched.
 */
bool cfi_header_frames_address(const struct cfi_section *header, uint64_t *address);

/* Lists the FDEs in order of the file. Start with `*offset` 0; false at the end. */
bool cfi_next_function(const struct cfi_table *table, uint64_t *offset,
                       struct cfi_index_entry *entry);

enum cfi_result {
    CFI_FOUND,
    CFI_NOT_COVERED,
    CFI_CORRUPT,
};

/* The rule at `address`, one of the binary's own. It points into `table->frames`. */
enum cfi_result cfi_compile(const struct cfi_table *table, uint64_t address,
                            struct cfi_scratch *scratch, struct unwind_rule *rule);
