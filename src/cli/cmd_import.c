#include "cli/importing.h"
#include "cli/shared_options.h"
#include "import/import.h"
#include "import/importers.h"

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    if (arguments->operands.count == 0)
        return error_usage("name a file to import, or - for standard input");
    return import_operands(arguments, "imported", "file");
}

static bool describe_format(unsigned index, struct choice *choice)
{
    const struct importer *importer = importers[index];
    if (importer)
        *choice = (struct choice){.name = importer->name, .help = importer->summary};
    return importer;
}

static const struct example examples[] = {
    {"tare import -o runs.tare monday.coz tuesday.jsonl.gz", "Pool the experiments of two files"},
    {"tare import -o job.tare traces/", "Make one profile of the traces of all ranks"},
    {0},
};

const struct command import_command = {
    .name = "import",
    .summary = "make a profile from other tools' files",
    .usage = "[-o FILE] INPUT...",
    .description =
        "Formats are told by content, through gzip, zstd and xz, and - is standard input. A folder "
        "stands for the files in it and below it that are of a known format. An "
        "earlier FILE is kept as FILE.old.\n"
        "To look at one file there is no need to import it: report, view, query, export and diff "
        "take it in place of a profile.",
    .options = {profile_output_options},
    .examples = examples,
    .choices_title = "Formats",
    .choices = describe_format,
    .run = run,
};
