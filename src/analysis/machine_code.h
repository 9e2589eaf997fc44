/* The instructions of a mapping's binary, if the same build can still be found. */
#pragma once

#include "analysis/disassembler.h"
#include "store/sql.h"
#include "symbols/binary.h"
#include "symbols/symbolizer.h"

struct machine_code {
    bool has_file;
    int fd;
    struct binary binary;
    struct disassembler *disassembler;
    struct symbolizer *symbolizer; /* NULL if nothing is known of its addresses */
};

/* `folders` are searched after the recorded path; NULL ends them. Close it even after a failure. */
MUST_CHECK struct error *machine_code_open(sqlite3 *db, int64_t mapping, const char *const *folders,
                                           bool intel_syntax, struct machine_code *code);
void machine_code_close(struct machine_code *code);

/* Reads no byte from `limit` on. False if the binary has none at `address`. A branch to the start
 * of a function is given that function's name. */
bool machine_code_decode(struct machine_code *code, uint64_t address, uint64_t limit,
                         struct instruction *instruction);

/* The source line that `address` has in `function`, or else in its outermost function. Returns
 * whether it is in `function`. The result lasts until the next call. */
bool machine_code_line(struct machine_code *code, uint64_t address, const char *function,
                       struct source_function *line);
