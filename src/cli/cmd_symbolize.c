#include "base/clock.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "stacks/symbolize.h"

#define USUAL_DOWNLOAD_TIME (120 * SECOND)

static bool show_progress(void *context, const char *path, double done)
{
    (void)context;
    terminal_progress(path, done);
    return false;
}

static void report(void *context, const char *path, size_t frames, size_t named, size_t with_lines,
                   const char *problem)
{
    size_t *binaries = context;
    ++*binaries;
    terminal_message("%s: %zu of %zu frames have names, and %zu have lines%s%s", path, named,
                     frames, with_lines, problem ? "; " : "", problem ? problem : "");
}

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    TRY(refuse_operands_from(arguments, 1));
    const char *path = read_profile_paths(arguments, 0).items[0];
    AUTO_VECTOR string_list folders = {0};
    read_list(arguments, "search", &folders);
    vector_push(&folders, NULL);
    size_t binaries = 0;
    struct symbolize_options options = {.folders = folders.items,
                                        .may_download = !option_given(arguments, "no-debuginfod"),
                                        .download_time_ns = USUAL_DOWNLOAD_TIME,
                                        .progress = show_progress,
                                        .report = report,
                                        .context = &binaries};
    TRY(option_seconds(arguments, "timeout", &options.download_time_ns));

    struct output *output;
    TRY(output_reopen(path, &output));
    struct error *error = symbolize_profile(output, &options);
    TRY(error_first(error, output_close(output)));
    if (binaries == 0)
        terminal_message("every binary of %s already has its names and lines", path);
    return NULL;
}

static const struct option_spec options[] = {
    {.name = "search",
     .letter = 's',
     .value = "FOLDER",
     .repeats = true,
     .help = "also look here for binaries and debug files: by name, by their whole path, or in "
             ".build-id"},
    {.name = "timeout", .value = "SECONDS", .help = "the time for all downloads (default: 120)"},
    DEBUGINFOD_OPTION,
    {0},
};

static const struct example examples[] = {
    {"tare symbolize profile.tare", "Add names after installing a package of debug files"},
    {"tare symbolize -s build/unstripped server.tare", "Name a profile from a production machine"},
    {0},
};

const struct command symbolize_command = {
    .name = "symbolize",
    .summary = "add function names and lines that were not to be had while recording",
    .usage = "[OPTION]... [PROFILE]",
    .description =
        "It looks again for each binary that lacks names or lines, and uses only "
        "files of the very same build. Where an imported file does not tell the build, those that "
        "--search finds are taken on trust. The profile is changed in place, one binary at "
        "a time, and no name is ever removed.",
    .options = {options},
    .examples = examples,
    .run = run,
};
