/* Adds names to the frames of a profile that has already been written. */
#pragma once

#include "store/output.h"

struct symbolize_options {
    const char *const *folders; /* of binaries and debug files; NULL-terminated, or NULL */
    bool may_download;          /* from the servers that DEBUGINFOD_URLS names */
    bool only_download;         /* what is on this machine has been tried already */
    int64_t download_time_ns;   /* for all downloads together */
    /* Called before each binary and while one downloads. True stops the downloads. May be NULL. */
    bool (*progress)(void *context, const char *path, double done);
    /* Told what became of each binary that lacked lines. May be NULL. */
    void (*report)(void *context, const char *path, size_t frames, size_t named, size_t with_lines,
                   const char *problem);
    void *context;
};

MUST_CHECK struct error *symbolize_profile(struct output *output,
                                           const struct symbolize_options *options);
