/* Keeping the runs of `tare bench`, and the commands that work on what is kept. */
#pragma once

#include "bench/database/keeper.h"
#include "bench/plan.h"
#include "cli/arguments.h"

/* clang-format off */
#define DATABASE_OPTION                                                                            \
    {.name = "db", .value = "FILE|URL",                                                            \
     .help = "the database of runs: a file, or mysql://USER@HOST/DATABASE (default: $"             \
             ADDRESS_VARIABLE ", or ~/.local/share/tare/bench.db)"}

#define MODE_OPTION                                                                                \
    {.name = "mode", .value = "MODE,...", .words = bench_mode_names, .repeats = true,              \
     .help = "only these modes of an overhead measurement: " BENCH_MODE_CHOICES}
/* clang-format on */

extern const struct option_spec bench_keeping_options[];
extern const struct command bench_history_command, bench_compare_command, bench_send_command;

/* Of --db. Free the address even after a failure. */
MUST_CHECK struct error *bench_read_address(const struct arguments *arguments,
                                            struct address *address);
/* The bits of the modes that --mode names, or of all. */
MUST_CHECK struct error *bench_read_modes(const struct arguments *arguments, unsigned *modes);

/* All zeroes keeps nothing. */
struct keeping {
    struct address address;
    struct keeper *keeper;
};

MUST_CHECK struct error *keeping_start(const struct arguments *arguments, struct keeping *keeping);
/* Has the plan's runs kept. Each such plan must last until the last one has run. */
void keeping_attach(const struct keeping *keeping, struct bench_plan *plan);
/* It must follow a start that succeeded, and comes before any output, which a closed pipe ends. */
MUST_CHECK struct error *keeping_finish(struct keeping *keeping);
