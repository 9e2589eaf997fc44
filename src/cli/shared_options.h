/* The options that several commands have in common. */
#pragma once

#include "analysis/device_choice.h"
#include "analysis/filter.h"
#include "cli/arguments.h"
#include "cli/inputs.h"
#include "cli/print/printer.h"

/* These are for tables. */
/* clang-format off */
#define LIMIT_OPTION(rows)                                                                         \
    {.name = "limit", .letter = 'n', .value = "N",                                                 \
     .help = rows "; 0 is all, as with --json and --csv"}

#define PATTERN_OPTIONS                                                                            \
    {.name = "focus", .value = "PATTERN", .repeats = true,                                         \
     .help = "only stacks with a function that has this name or matches this regular expression"}, \
    {.name = "ignore", .value = "PATTERN", .repeats = true,                                        \
     .help = "no stacks with such a function"}

#define DEBUGINFOD_OPTION                                                                          \
    {.name = "no-debuginfod", .help = "do not ask the servers of DEBUGINFOD_URLS for debug files"}
/* clang-format on */

extern const struct option_spec format_options[], filter_options[], profile_output_options[];

MUST_CHECK struct error *read_format(const struct arguments *arguments, enum print_format *format);
MUST_CHECK struct error *read_filter(const struct arguments *arguments, struct filter *filter);
/* Fails if an option of the filter was given to the view or format `name`. */
MUST_CHECK struct error *refuse_filter(const struct arguments *arguments, const char *name);
void read_list(const struct arguments *arguments, const char *option, string_list *list);
/* Of an option that repeats, and takes "1,2,3". */
MUST_CHECK struct error *read_numbers(const struct arguments *arguments, const char *option,
                                      int64_t most, number_list *list);

/* Of profile_output_options. */
MUST_CHECK struct error *read_profile_output(const struct arguments *arguments, const char **path);
