/* A binary, as far as naming needs it. It is shared between threads and never changes, and its
 * descriptors close with its last reference. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct code_file {
    char *path, *build_id;
    int fd, root_fd;  /* -1 if there is none */
    char *debug_file; /* one already found; may be NULL */
    int64_t size, mtime_ns;
    atomic_int references;
};

/* Takes over the descriptors, and starts with one reference. */
struct code_file *code_file_new(const char *path, const char *build_id, int fd, int root_fd)
    __attribute__((returns_nonnull));
/* Both pass NULL through. */
struct code_file *code_file_keep(struct code_file *file);
void code_file_drop(struct code_file *file);

/* Whether something has written to the file since, as cp does. */
bool code_file_is_overwritten(const struct code_file *file);
