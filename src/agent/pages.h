/* Memory without malloc, and reading memory that may not be there. All async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SMALLEST_PAGE = 4096 };

/* All zeroes is none. */
struct pages {
    void *memory;
    size_t size;
};

/* Makes sure of `size` bytes. Growing gives zeroed memory, and loses what was there. */
bool pages_reserve(struct pages *pages, size_t size);
void pages_free(struct pages *pages);
/* For good, or NULL. The kernel zeroes them again in the child of every kind of fork. */
void *pages_for_this_process(size_t size);

enum { PROBED_PAGES = 32 };

/* The pages found readable during one short job, such as a stack walk. Start it as all zeroes. */
struct probe {
    uint64_t readable[PROBED_PAGES];
};

/* By its number, in the smallest pages. */
bool probe_page(uint64_t page);
bool probe_readable(struct probe *probe, uint64_t address, uint64_t size);
bool probe_copy(struct probe *probe, void *to, uint64_t address, size_t size);
/* False also if the string is longer than `capacity` allows. */
bool probe_string(struct probe *probe, char *to, uint64_t address, size_t capacity);
