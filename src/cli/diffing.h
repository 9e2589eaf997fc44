/* The part of tare diff that does not mind where its profiles come from. */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/arguments.h"

extern const struct option_spec diff_options[];

/* Opens the snapshot of each side, and names it. */
typedef struct error *diff_opener(const struct arguments *arguments, struct diff_profile *sides);

/* `options` are checked before `open` is called with `arguments`. */
MUST_CHECK struct error *diff_show(const struct arguments *options, diff_opener *open,
                                   const struct arguments *arguments, int *status);
