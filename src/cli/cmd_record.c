#include "base/sqlite_header.h"
#include "cli/long_options.h"
#include "cli/record_options.h"
#include "record/record.h"

static const char *const modes[] = {[WIRE_MODE_FULL] = "full",
                                    [WIRE_MODE_BUFFER] = "buffer",
                                    [WIRE_MODE_CALLBACK] = "callback",
                                    [WIRE_MODE_DISABLED] = "disabled",
                                    NULL};

static struct error *read_mode(const struct arguments *arguments, struct record_options *options)
{
    int mode = WIRE_MODE_FULL;
    TRY(option_choice(arguments, "mode", &mode));
    if (mode != WIRE_MODE_FULL && option_given(arguments, "pid"))
        return error_usage("--mode %s needs a command to launch, so it cannot go with -p",
                           modes[mode]);
    options->mode = (enum wire_mode)mode;
    options->stats = option_text(arguments, "stats", NULL);
    return options->stats ? sqlite_header_protect(options->stats) : NULL;
}

static struct error *read_options(const struct arguments *arguments, struct record_options *options)
{
    int64_t pid = 0;
    TRY(option_integer(arguments, "pid", 1, INT32_MAX, &pid));
    TRY(recording_read_options(arguments, options));
    TRY(record_read_sources(arguments, options));
    TRY(read_mode(arguments, options));
    TRY(long_run_read_options(arguments, options));
    bool has_command = arguments->operands.count > 0;
    if (has_command == (pid != 0) && options->scope == SCOPE_FAMILY)
        return error_usage(pid ? "give either a command or -p PID, not both"
                               : "there is no command to record: give -- COMMAND, or -p PID");
    if (pid && options->sampler == SAMPLER_TIMER)
        return error_usage(
            "the timer sampler is loaded as a program starts, so it cannot serve -p");
    if (pid && options->devices)
        return error_usage(
            "the plug-ins of --devices are loaded as a program starts, so they cannot serve -p");
    options->pid = (pid_t)pid;
    return NULL;
}

static struct error *record(const void *options, struct supervisor *supervisor, char **path)
{
    return record_profile(options, supervisor, path);
}

static struct error *run(const struct arguments *arguments, int *status)
{
    AUTO(recording_free_options) struct record_options options = {0};
    TRY(read_options(arguments, &options));
    const char *view = options.series.length_ns ? NULL : "summary";
    return recording_run(arguments, &(struct recording_job){record, &options, view}, status);
}

static const struct option_spec options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "write this profile (default: profile.tare); %h, %p and %r stand for the host, the "
             "program's pid and the rank"},
    {.name = "pid",
     .letter = 'p',
     .value = "PID",
     .help = "attach to a running process and its descendants"},
    {.name = "mode",
     .value = "disabled|callback|buffer|full",
     .words = modes,
     .help = "go only this far, to see what each layer costs; only full (the default) writes a "
             "profile"},
    {.name = "stats",
     .value = "FILE",
     .help = "also write the statistics there, in any mode, as lines of NAME VALUE"},
    {.name = "quiet", .letter = 'q', .help = "print no summary"},
    {0},
};

static const struct example examples[] = {
    {"tare record -- make -j8", "Record a build, with every process that it starts"},
    {"tare record -p 4242 --duration 10", "Record a running service for ten seconds"},
    {"tare record --heap=all -- ./app", "Also find who allocates, and what is never freed"},
    {"tare record --devices --off-cpu -- python train.py", "Also record the GPU, and why it waits"},
    {"tare record -e page-faults -- ./app", "Also find who touches new memory"},
    {"tare record -e cycles,instructions -- ./app", "Instructions per cycle, by function"},
    {"tare record -F 49 --rotate 1m --max-disk 2G -- ./api", "A profile of each minute, for days"},
    {"tare record --keep-last 10 --save-if-slower 250ms -- ./api", "What led up to a slow request"},
    {"mpirun -n 4 tare record -o run.%r.tare -- ./solver", "One profile for each rank"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .summary = "run a command, or attach to a process, and record where its time goes",
    .usage = "[OPTION]... -- COMMAND [ARGUMENT]...\n[OPTION]... -p PID\n[OPTION]... (--all | "
             "--cgroup PATH) [-- COMMAND [ARGUMENT]...]",
    .description =
        "Samples every thread and child process, with whole stacks. The program needs no frame "
        "pointers, and you need no root. The summary goes to stderr, and the exit status is the "
        "command's. An earlier profile of the same name is kept as FILE.old.\n"
        "Ctrl-C, TERM and HUP reach the command and end the recording.",
    .options = {options, record_source_options, long_run_options},
    .examples = examples,
    .choices_title = "Events",
    .choices = describe_event,
    .operands = OPERANDS_PROGRAM,
    .run = run,
};
