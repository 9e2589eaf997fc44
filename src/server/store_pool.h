/* Snapshots of one profile, lent to one request at a time. Any thread may call these. */
#pragma once

#include "analysis/timeline/timeline.h"

struct store_pool;

/* Takes whatever import_open() does. What is not a profile's file is copied to a temporary one. */
MUST_CHECK struct error *store_pool_open(char *const *paths, size_t count,
                                         struct store_pool **pool);
void store_pool_close(struct store_pool *pool);

/* A snapshot of the caller's own. Close it even after a failure. */
MUST_CHECK struct error *store_pool_connect(const struct store_pool *pool,
                                            struct snapshot *snapshot);
/* Whether it changed in the last few seconds. Asking for the writer's lock could get in its way. */
bool store_pool_is_written(const struct store_pool *pool);
/* A number below 2^53 that changes whenever the profile does. */
int64_t store_pool_version(const struct store_pool *pool);

MUST_CHECK struct error *store_pool_borrow(struct store_pool *pool, struct snapshot **snapshot);
/* Whether the profile of a borrowed snapshot was complete, with nobody writing to it. */
bool store_pool_is_finished(const struct snapshot *snapshot);
/* After a failure a snapshot may be half loaded, so it is not lent again. */
void store_pool_return(struct store_pool *pool, struct snapshot *snapshot, bool has_failed);

/* The profile's one timeline, which is the caller's until it is unlocked. */
struct timeline *store_pool_lock_timeline(struct store_pool *pool);
void store_pool_unlock_timeline(struct store_pool *pool);
