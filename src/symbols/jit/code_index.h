/* Pieces of generated code by address and time. All zeroes is an empty index. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct jit_line {
    uint32_t offset, line;
    const char *file;
    size_t file_size; /* as it was written */
};

struct jit_code {
    uint64_t start, size;
    int64_t time;
    const char *name, *demangled;
    const struct jit_line *lines; /* by offset */
    size_t line_count;
};

struct code_link {
    uint64_t start, size;
    uint32_t code, older; /* numbers: an index plus 1 */
};

struct code_index {
    VECTOR(struct jit_code) pieces;
    VECTOR(struct code_link) links;
    struct map newest_link; /* by cell */
    uint32_t used_levels;
};

void code_index_add(struct code_index *index, const struct jit_code *code);
/* The index plus 1 of the last piece that was put at the address by `time`, or if there is none, of
 * the first that was put there later. 0 if there never was one. */
uint32_t code_index_find(const struct code_index *index, uint64_t address, int64_t time);
void code_index_free(struct code_index *index);
