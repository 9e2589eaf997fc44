/* Gives frames their functions, files and lines. That is slow beside unwinding, so a recording does
 * it on a thread of its own. */
#pragma once

#include "store/batch.h"
#include "symbols/symbolizer.h"

/* A binary, as far as naming needs it. */
struct code_file {
    const char *path, *build_id;
    int fd, root_fd;        /* -1 if there is none */
    const char *debug_file; /* may be NULL */
};

struct name_request {
    const struct code_file *file; /* NULL for the kernel; must outlive the namer */
    uint64_t address;
    uint32_t frame_id;
};

typedef VECTOR(struct name_request) name_requests;

struct namer;

/* `debug_folders` is borrowed and NULL-terminated, or NULL. */
struct namer *namer_new(const char *const *debug_folders);
void namer_free(struct namer *namer);

/* Adds the names that it finds to `batch`, with a note for each file that gave trouble. It reorders
 * the requests. */
void namer_name(struct namer *namer, name_requests *requests, struct batch *batch);

/* Whether lines can be found for the file. */
bool namer_has_lines(struct namer *namer, const struct code_file *file);

void naming_add(struct batch *batch, uint32_t frame_id, const struct symbol_info *info);

/* The row of a mapping that is no file, such as "[kernel]". */
static inline struct mapping_row pseudo_mapping(const char *name)
{
    return (struct mapping_row){
        .path = name, .build_id = "", .file_size = NO_NUMBER, .file_mtime_ns = NO_NUMBER};
}
