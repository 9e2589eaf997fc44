#include "cli/importing.h"
#include "cli/shared_options.h"

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    if (arguments->operands.count == 0)
        return error_usage("name the profiles to merge, or their folder");
    return import_operands(arguments, "merged", "source");
}

static const struct example examples[] = {
    {"tare merge -o job.tare profile.*.tare", "Make one profile of those of all ranks"},
    {0},
};

const struct command merge_command = {
    .name = "merge",
    .summary = "make one profile of several",
    .usage = "[-o FILE] PROFILE...",
    .description =
        "Each recording stays a source of its own, with its rank, labels and all its tables. "
        "Stacks are matched by build id and name, and metrics of one name add up. A folder stands "
        "for the profiles in it and below it. An earlier FILE is kept as FILE.old.\n"
        "report, view and export take several profiles too, query and diff their folder, and merge "
        "them "
        "each time.",
    .options = {profile_output_options},
    .examples = examples,
    .run = run,
};
