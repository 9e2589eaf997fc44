/* What holds for all commands. NULL ends each list. */
#pragma once

struct term {
    const char *name;
    const char *meaning;
};

extern const char *const conventions[];
extern const struct term exit_statuses[], environment_variables[], usual_files[];
