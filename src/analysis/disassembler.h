/* Machine code to text, by Capstone. The library is loaded on first use. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct instruction {
    size_t size;
    uint64_t target; /* of a direct call or jump, else 0 */
    char text[200];
};

struct disassembler;

/* `machine` is EM_X86_64 or EM_AARCH64. */
MUST_CHECK struct error *disassembler_open(int machine, bool intel_syntax,
                                           struct disassembler **disassembler);
void disassembler_close(struct disassembler *disassembler);

/* Decodes the first instruction of `size` bytes (at least 1). What is none becomes "(unknown)". */
void disassembler_decode(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
                         uint64_t address, struct instruction *instruction);
