/* Makes the segment. It has no name in any file system, and goes when the last process that maps it
 * does, however they end. */
#pragma once

#include "base/error.h"
#include "wire/segment.h"

#include <stddef.h>

struct shared_memory {
    void *memory;
    size_t size;
    struct wire_segment segment; /* not of an annex */
    char *address;               /* as wire/environment.h describes it */
    int fd;                      /* -1 for a System V segment */
};

/* The memory is zeroed. */
MUST_CHECK struct error *shared_memory_create(struct shared_memory *shared, uint32_t buffer_count);
MUST_CHECK struct error *shared_memory_create_annex(struct shared_memory *shared, size_t size);
void shared_memory_free(struct shared_memory *shared);

/* For memory that must be of this kind. MAP_FAILED if there is none to be had. */
void *system_v_segment(size_t size, int *id);

/* The path by which other processes open a descriptor of tare's. The caller frees it. */
char *descriptor_address(int fd);
