/* A command line, parsed by its command's option tables. Options are asked for by long name. */
#pragma once

#include "base/vector.h"
#include "cli/command.h"

#include <stdint.h>

struct given_option {
    const struct option_spec *spec;
    const char *value; /* NULL for a switch, and for an optional value that was left out */
};

struct arguments {
    const struct command *command;
    char **words; /* all that followed the command's name; NULL-terminated */
    VECTOR(struct given_option) options;
    VECTOR(char *) operands; /* items[count] is NULL, so the items can be given to exec */
    bool wants_help;
};

/* Borrows `words`. Free the result even after a failure. */
MUST_CHECK struct error *arguments_parse(const struct command *command, char **words,
                                         struct arguments *arguments);
void arguments_free(struct arguments *arguments);

/* Fails if there is an operand at `index`. */
MUST_CHECK struct error *refuse_operands_from(const struct arguments *arguments, size_t index);
/* Fails if both options were given. */
MUST_CHECK struct error *refuse_both(const struct arguments *arguments, const char *one,
                                     const char *other);

bool option_given(const struct arguments *arguments, const char *name);
/* The name of the table's first option that was given, or NULL. */
const char *option_given_of(const struct arguments *arguments, const struct option_spec *table);
/* Its last use, or NULL. */
const struct given_option *option_last(const struct arguments *arguments, const char *name);
/* The last value given, or `fallback`. */
const char *option_text(const struct arguments *arguments, const char *name, const char *fallback);
/* The values of a repeated option, one by one; NULL past the end. */
const char *option_nth(const struct arguments *arguments, const char *name, size_t index);

/* These leave the result as it is when the option was not given. */
MUST_CHECK struct error *option_integer(const struct arguments *arguments, const char *name,
                                        int64_t least, int64_t most, int64_t *value);
/* "1.5", and with a unit: "250ms", "2s", "10m", "1h". Exact, and never negative. */
MUST_CHECK struct error *option_seconds(const struct arguments *arguments, const char *name,
                                        int64_t *ns);
/* From 0 to 100, with or without the sign. */
MUST_CHECK struct error *option_percent(const struct arguments *arguments, const char *name,
                                        double *percent);
/* The same, but it may be above 100. */
MUST_CHECK struct error *option_growth(const struct arguments *arguments, const char *name,
                                       double *percent);
/* 4096, 64k, 1MiB, 1.5G: at least 1. */
MUST_CHECK struct error *option_bytes(const struct arguments *arguments, const char *name,
                                      int64_t most, int64_t *bytes);
/* The value's place among the option's words. */
MUST_CHECK struct error *option_choice(const struct arguments *arguments, const char *name,
                                       int *index);
