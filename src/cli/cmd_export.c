#include "analysis/warnings.h"
#include "cli/destination.h"
#include "cli/rank_files.h"
#include "cli/shared_options.h"
#include "export/export.h"

static bool describe_format(unsigned index, struct choice *choice)
{
    const struct exporter *exporter = exporters[index];
    if (exporter)
        *choice = (struct choice){.name = exporter->name, .help = exporter->summary};
    return exporter;
}

static const struct option_spec options[] = {
    {.name = "to", .value = "FORMAT", .choices = describe_format, .help = "the format to write"},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "write here, not to standard output; where each rank gets a file, a folder or a name "
             "with %r"},
    {0},
};

static struct error *read_exporter(const struct arguments *arguments,
                                   const struct exporter **exporter)
{
    int index = -1;
    TRY(option_choice(arguments, "to", &index));
    if (index < 0)
        return error_usage("--to must name a format, such as %s", exporters[0]->name);
    *exporter = exporters[index];
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    AUTO(filter_free) struct filter filter = {0};
    const struct exporter *exporter = exporters[0];
    struct profile_paths paths = read_profile_paths(arguments, 0);
    const char *output = option_text(arguments, "output", "-");
    TRY(read_exporter(arguments, &exporter));

    if (exporter->takes_no_filter)
        TRY(refuse_filter(arguments, exporter->name));
    TRY(read_filter(arguments, &filter));

    AUTO(snapshot_close) struct snapshot snapshot = {0};
    AUTO(report_free) struct report report = {0};
    AUTO(replacement_close) struct replacement file = {0};
    TRY(open_any_profile(paths, IMPORT_FOR_VIEWS, &snapshot));
    if (exporter->write_ranks) {
        TRY(warnings_add_general(&snapshot, &report));
        TRY(rank_files_write(exporter, output, paths, &snapshot));
    } else {
        TRY(destination_check(output, paths, &snapshot));
        TRY(destination_open(output, &file));
        TRY(export_run(exporter, &snapshot, &filter, &report, destination_stream(&file)));
        TRY(destination_commit(&file));
    }
    print_remarks_aside(&report);
    return NULL;
}

static const struct example examples[] = {
    {"tare export --to svg -o flame.svg profile.tare", "Draw a flame graph"},
    {"tare export --to folded --metric page-faults profile.tare",
     "List the stacks that caused page faults"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "write a profile as a flame graph, or for another tool",
    .usage = "--to FORMAT [-o FILE] [OPTION]... [PROFILE | INPUT...]",
    .description = "PROFILE is " USUAL_PROFILE " unless it is given. FILE is replaced only when "
                   "all of the new content is written.",
    .options = {options, filter_options},
    .examples = examples,
    .choices_title = "Formats",
    .choices = describe_format,
    .run = run,
};
