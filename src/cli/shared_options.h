/* Options and operands that the commands which read a profile have in common. */
#pragma once

#include "analysis/device_choice.h"
#include "analysis/filter.h"
#include "cli/arguments.h"
#include "cli/print/printer.h"

#define USUAL_PROFILE "profile.tare"

extern const struct option_spec format_options[], filter_options[];

MUST_CHECK struct error *read_format(const struct arguments *arguments, enum print_format *format);
MUST_CHECK struct error *read_filter(const struct arguments *arguments, struct filter *filter);
/* Fails if an option of the filter was given to the view or format `name`. */
MUST_CHECK struct error *refuse_filter(const struct arguments *arguments, const char *name);
void read_list(const struct arguments *arguments, const char *option, string_list *list);
/* Of an option that repeats, and takes "1,2,3". */
MUST_CHECK struct error *read_numbers(const struct arguments *arguments, const char *option,
                                      int64_t most, number_list *list);

/* The operand at `index`, which must be the last one, or else USUAL_PROFILE. */
MUST_CHECK struct error *read_profile_path(const struct arguments *arguments, size_t index,
                                           const char **path);

struct profile_paths {
    char *const *items;
    size_t count; /* at least 1 */
};

/* All the operands from `index` on, or else USUAL_PROFILE. */
struct profile_paths read_profile_paths(const struct arguments *arguments, size_t index);
/* Whatever can be imported serves too. Close the snapshot even after a failure. */
MUST_CHECK struct error *open_any_profile(struct profile_paths paths, struct snapshot *snapshot);
