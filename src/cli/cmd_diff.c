#include "cli/destination.h"
#include "cli/diffing.h"

static struct error *open_profiles(const struct arguments *arguments, struct diff_profile *sides)
{
    const char *picture = option_text(arguments, "svg", NULL);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        struct profile_paths path = {arguments->operands.items + side, 1};
        sides[side].name = strcmp(*path.items, "-") == 0 ? "standard input" : *path.items;
        TRY(open_any_profile(path, IMPORT_FOR_VIEWS, sides[side].snapshot));
        if (picture)
            TRY(destination_check(picture, path, sides[side].snapshot));
    }
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
    char *const *paths = arguments->operands.items;
    if (arguments->operands.count != DIFF_SIDES)
        return error_usage("give two profiles, files or folders: BEFORE and AFTER");
    if (strcmp(paths[DIFF_BEFORE], "-") == 0 && strcmp(paths[DIFF_AFTER], "-") == 0)
        return error_usage("only one of the two can be standard input");
    return diff_show(arguments, open_profiles, arguments, status);
}

static const struct example examples[] = {
    {"tare diff profile.tare.old profile.tare", "See what changed between the last two recordings"},
    {"tare diff --svg diff.svg before.tare after.tare", "Draw it too"},
    {"tare diff --metric cpu --fail-over 10 before.tare after.tare",
     "Fail a CI job that takes over 10% more CPU time"},
    {"tare diff --normalize total before.tare after.tare",
     "Compare shares, when the runs did different amounts of work"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "show what changed between two profiles, and what is only noise",
    .usage = "[OPTION]... BEFORE AFTER",
    .description =
        "Functions are matched by name, so the two may be of different builds, rates and formats. "
        "Without --metric it compares what both have of CPU time, waits (off-cpu), heaps (alloc, "
        "peak, leaked), stages (--metric stages) and accelerators (kernels, operators).\n"
        "A change is marked as more or less, or as noise if chance could explain it.",
    .options = {diff_options, format_options, filter_options},
    .examples = examples,
    .run = run,
};
