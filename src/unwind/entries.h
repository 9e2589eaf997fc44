/* Finds and decodes the CIEs and FDEs of call frame information. Internal to the unwinder. */
#pragma once

#include "unwind/reader.h"

/* An FDE with its CIE. */
struct cfi_function {
    uint64_t start, size;
    uint64_t code_alignment, data_alignment;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool is_signal_frame;
    struct reader initial_instructions, instructions;
};

enum cfi_result cfi_find_function(const struct cfi_table *table, uint64_t address,
                                  struct cfi_function *function);

/* A pointer in one of the DW_EH_PE encodings, read from `section`. */
uint64_t cfi_read_pointer(struct reader *reader, const struct cfi_section *section,
                          uint8_t encoding);
