/* One recording, from the launch or the attach to the finished profile. */
#pragma once

#include "record/perf/events.h"
#include "record/supervisor.h"

enum sampler_choice { SAMPLER_PERF, SAMPLER_TIMER, SAMPLER_ANY };

struct record_options {
    char *const *command; /* NULL to attach to `pid` */
    pid_t pid;
    const char *output; /* a pattern; NULL for the default */
    int frequency;
    enum sampler_choice sampler;
    event_choices events;          /* beside the CPU clock */
    int64_t delay_ns, duration_ns; /* a duration of 0 is no limit */
    bool may_download;
    const char *command_text, *options_text; /* for the metadata */

    /* For the user, while it goes on. A progress that is not known is negative. */
    void (*tell)(const char *message);
    void (*show_progress)(const char *activity, double done);
};

/* `*path`, for the caller to free, is set if a profile was left, even with an error. A launched
 * command may still be running afterwards: see supervisor_wait(). */
MUST_CHECK struct error *record_profile(const struct record_options *options,
                                        struct supervisor *supervisor, char **path);
