/* What the views of calls and of locks share. */
#pragma once

#include "analysis/views/registry.h"

/* Refuses a profile without calls, and filters that totals cannot heed. Loads the threads, and
 * leaves `*passes` NULL if all of them pass. */
MUST_CHECK struct error *call_totals_begin(struct snapshot *snapshot, const struct request *request,
                                           const char *view, bool **passes);

/* "name 1234", for the caller to free. */
char *call_totals_thread(const struct snapshot *snapshot, uint32_t thread);
char *call_totals_process(const struct snapshot *snapshot, uint32_t process);

/* The figures of a damaged profile can neither overflow the sum nor take from it. */
void call_totals_add(int64_t *sum, int64_t more);
