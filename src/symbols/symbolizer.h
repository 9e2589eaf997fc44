/* From an address in a binary to its function, inlines, files and lines. */
#pragma once

#include "base/error.h"
#include "symbols/symbol_info.h"

#include <stddef.h>
#include <stdint.h>

struct symbolizer_request {
    int fd;           /* the binary, borrowed; -1 if it is gone and only debug files can serve */
    const char *path; /* as the program saw it */
    const char *build_id; /* lower-case hex, or "" */
    int root_fd;          /* borrowed: the program's root folder if it is not ours, else -1 */
    const char *const *debug_folders; /* NULL-terminated, searched before the usual; may be NULL */
    const char *debug_file;           /* a debug file already found, to try first; may be NULL */
};

struct symbolizer;

/* Fails only if nothing at all can be read. One symbolizer serves one thread at a time. */
MUST_CHECK struct error *symbolizer_open(const struct symbolizer_request *request,
                                         struct symbolizer **symbolizer);
void symbolizer_close(struct symbolizer *symbolizer);

/* `address` is one of the binary's own (ELF) addresses. False if nothing is known of it. */
bool symbolizer_lookup(struct symbolizer *symbolizer, uint64_t address, struct symbol_info *info);

/* What DWARF says of a function itself, which is the same in all its copies. Unknowns are NULL. */
struct function_origin {
    const char *name, *linkage_name;
    const char *file; /* of its definition */
    uint32_t line;
};

/* Of `functions[index]` of the last lookup. The strings last as long as the symbolizer. */
struct function_origin symbolizer_origin(struct symbolizer *symbolizer, size_t index);

/* As binary_load_bias(), from the binary or else its debug file. */
bool symbolizer_load_bias(const struct symbolizer *symbolizer, uint64_t offset, uint64_t length,
                          uint64_t *bias);
/* Whether it found DWARF, or another source of lines. */
bool symbolizer_has_lines(const struct symbolizer *symbolizer);
/* A sentence on what it had to do without (corrupt DWARF, a debug file of another build), or NULL.
 */
const char *symbolizer_complaint(const struct symbolizer *symbolizer);
