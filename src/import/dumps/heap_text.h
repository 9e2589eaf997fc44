/* The text of a heap dump, in memory. jemalloc's grew out of that of gperftools, where a stack and
 * its counts share a line. */
#pragma once

#include "import/dumps/maps.h"
#include "import/heap_snapshot.h"

/* What was sampled, by enum heap_snapshot_value. */
struct heap_counts {
    uint64_t of[HEAP_SNAPSHOT_VALUES];
};

/* Takes "1: 16 [2: 32]". */
bool heap_counts_take(const char **at, struct heap_counts *counts);
/* One of the values as it would be if every block had been counted. */
long double heap_counts_estimate(const struct heap_counts *counts, int value, uint64_t interval);

struct heap_share {
    uint64_t thread;
    struct heap_counts counts;
};

struct heap_stack {
    size_t first_address, address_count; /* leaf first */
    size_t first_share, share_count;
    struct heap_counts counts;
    bool is_counted;
};

struct heap_text {
    uint64_t interval;  /* the mean bytes between samples, or 0 if every block is counted */
    bool repeats_inuse; /* in the place of what was allocated, which it does not know */
    VECTOR(struct heap_stack) stacks;
    VECTOR(uint64_t) addresses;
    VECTOR(struct heap_share) shares;
    struct dump_maps maps;
    struct map thread_names;
    struct arena arena;
};

bool heap_text_is_jemallocs(const char *start, size_t size);
bool heap_text_is_gperftools(const char *start, size_t size);

/* Free it even after a failure. */
MUST_CHECK struct error *heap_text_read(struct import_job *job, struct heap_text *dump);
void heap_text_free(struct heap_text *dump);
