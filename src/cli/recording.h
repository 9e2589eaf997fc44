/* What the commands that run a program have in common. */
#pragma once

#include "cli/arguments.h"
#include "cli/shared_options.h"
#include "record/options.h"
#include "record/supervisor.h"

extern const char *const sampler_names[];

/* clang-format off */
#define SAMPLER_OPTION                                                                             \
    {.name = "sampler", .value = "perf|timer", .words = sampler_names,                             \
     .help = "use only this one (default: perf events, and timers where those are denied)"}
/* clang-format on */

struct recording_job {
    /* Like record_profile(). */
    struct error *(*record)(const void *options, struct supervisor *supervisor, char **path);
    const void *options;
    const char *view; /* the report that ends it, unless --quiet was given; NULL for a series */
};

/* Sets the command and the texts, the messages, and --output, --delay, --duration and
 * --no-debuginfod. Free the options even after a failure. */
MUST_CHECK struct error *recording_read_options(const struct arguments *arguments,
                                                struct record_options *options);
void recording_free_options(struct record_options *options);

/* Records, prints the report, and waits for the command, whose exit status becomes `*status`. */
MUST_CHECK struct error *recording_run(const struct arguments *arguments,
                                       const struct recording_job *job, int *status);
