/* The flight recorder's memory: the last few slices of the recording, each a small profile. */
#pragma once

#include "record/series/shelf.h"

/* Starts as zeroes but for the first. */
struct reel {
    int64_t keep_ns;
    slice_list slices; /* oldest first */
};

/* Takes over the finished file, and deletes those that are too old by its end. */
void reel_add(struct reel *reel, const char *path, int64_t end_ts);
/* Publishes the slices as one profile, and keeps them. The caller frees `*path`. */
MUST_CHECK struct error *reel_save(const struct reel *reel, struct shelf *shelf, const char *reason,
                                   char **path);
/* Deletes them. */
void reel_free(struct reel *reel);
/* Lets go of the slices, and leaves their files. */
void reel_forget(struct reel *reel);
