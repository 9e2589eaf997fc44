/* A light look at one little-endian ELF file. It is read with pread, so a file that is cut short
 * meanwhile raises no SIGBUS. "Address" means one of the binary's own (ELF) addresses. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

enum { BUILD_ID_MAX_BYTES = 64 };

struct binary_segment {
    uint64_t offset, address, file_size, memory_size;
    uint32_t flags; /* PF_X, PF_W, PF_R */
};

struct binary_section {
    const char *name;
    uint64_t offset, address, size, flags, entry_size;
    uint32_t type, link;
};

struct binary {
    int fd;
    bool owns_fd;
    uint64_t file_size;
    int64_t mtime_ns;
    uint16_t type, machine; /* ET_*, EM_* */
    bool is_64_bit;
    uint64_t entry;
    char build_id[2 * BUILD_ID_MAX_BYTES + 1];   /* lower-case hex, or "" */
    const char *interpreter;                     /* NULL if there is none */
    VECTOR(struct binary_segment) segments;      /* PT_LOAD, in the file's order */
    struct binary_segment dynamic, frame_header; /* zeroes if absent */
    VECTOR(struct binary_section) sections;      /* empty if the headers are not usable */
    bool has_go_note;
    bool has_lost_sections; /* the ELF header promises section headers, in vain */
    struct arena arena;
};

/* Bytes on the heap. All zeroes if the binary has no such part. */
struct binary_bytes {
    uint8_t *bytes;
    size_t size;
    uint64_t address; /* of bytes[0] */
};

/* It borrows `fd`. `name` is for messages. After a failure there is nothing to close, though
 * closing is harmless. */
MUST_CHECK struct error *binary_open(int fd, const char *name, struct binary *binary);
/* The same with a descriptor of its own. The second is for those who need not know why not. */
MUST_CHECK struct error *binary_open_path(const char *path, struct binary *binary);
bool binary_try_path(const char *path, struct binary *binary);
void binary_close(struct binary *binary);

/* The executable segment that a mapping of the file is of, or NULL. The address of the file offset
 * X in that mapping is X - segment->offset + segment->address. */
const struct binary_segment *binary_mapped_segment(const struct binary *binary, uint64_t offset,
                                                   uint64_t length);
/* The address less the file offset, in such a mapping. A separate debug file tells it too. */
bool binary_load_bias(const struct binary *binary, uint64_t offset, uint64_t length,
                      uint64_t *bias);
/* False for a separate debug file, which has the same build id. */
bool binary_has_code(const struct binary *binary);
/* The segment whose bytes in the file hold the address, or NULL. */
const struct binary_segment *binary_segment_at(const struct binary *binary, uint64_t address);

/* The first section of this name that has bytes in the file, or NULL. */
const struct binary_section *binary_section(const struct binary *binary, const char *name);

/* Reads up to `size` bytes, but not past the end of their segment. Returns how many. */
size_t binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size);

/* Bytes of the file and a zero after them, for the caller to free; NULL unless it has them all. */
uint8_t *binary_read_range(const struct binary *binary, uint64_t offset, uint64_t size);

/* Gives a copy for the caller to free, or false and zeroes. */
bool binary_copy(const struct binary *binary, uint64_t address, uint64_t size,
                 struct binary_bytes *copy); /* stops at the end of the segment */
void binary_bytes_free(struct binary_bytes *copy);

/* What a profile knows of a binary. */
struct binary_identity {
    const char *path;
    const char *build_id; /* if NULL or "", the size and the time must match */
    uint64_t size;
    int64_t mtime_ns;
};

/* Whether it has neither a build id nor a size, as in some imported files. */
bool binary_identity_is_unknown(const struct binary_identity *identity);

/* Opens the same build: at its path, or in one of `folders` (NULL-terminated; may be NULL) as
 * FOLDER/PATH, FOLDER/NAME, FOLDER/.build-id/ab/cdef or FOLDER/abcdef/executable. The error says
 * whether the file is missing or is another build. Of an unknown build, any file in `folders`
 * will do, and none at its path. */
MUST_CHECK struct error *binary_find(const struct binary_identity *identity,
                                     const char *const *folders, int *fd);
