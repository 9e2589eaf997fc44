#include "cli/record_options.h"

#include "base/clock.h"

enum { DEFAULT_FREQUENCY = 999, HIGHEST_FREQUENCY = 50000 };
enum { USUAL_HEAP_INTERVAL = 512 * 1024, LONGEST_HEAP_INTERVAL = 1 << 30 };

static struct error *read_heap_options(const struct arguments *arguments,
                                       struct record_options *options)
{
    options->smaps = option_given(arguments, "smaps");
    options->heap_graph = option_given(arguments, "heap-graph");
    options->heap = options->heap_graph || option_given(arguments, "heap");
    const char *wish = option_text(arguments, "heap", NULL);
    if (options->heap_graph && wish && strcmp(wish, "all") != 0)
        return error_usage("--heap-graph needs every block, so it cannot go with --heap=%s", wish);
    if (options->heap_graph)
        wish = "all";
    if (!wish || strcmp(wish, "all") != 0) {
        options->heap_interval_bytes = USUAL_HEAP_INTERVAL;
        struct error *error =
            option_bytes(arguments, "heap", LONGEST_HEAP_INTERVAL, &options->heap_interval_bytes);
        if (error) {
            error_free(error);
            return error_usage("--heap takes 'all', or the bytes between samples from 1 to 1G, "
                               "such as 4096 or 64K, not '%s'",
                               wish);
        }
    }
    TRY(option_seconds(arguments, "heap-dumps", &options->heap_dump_interval_ns));
    if (option_given(arguments, "heap-dumps") && !options->heap)
        return error_usage("--heap-dumps needs --heap");
    if (option_given(arguments, "heap-dumps") && options->heap_dump_interval_ns < MILLISECOND)
        return error_usage("--heap-dumps takes at least 1ms");
    return NULL;
}

static struct error *read_device_options(const struct arguments *arguments,
                                         struct record_options *options)
{
    const char *kinds = option_text(arguments, "devices", NULL);
    options->devices_paused = option_given(arguments, "devices-paused");
    if (!options->devices_paused && !option_given(arguments, "devices"))
        return NULL;
    if (!wire_parse_switches(kinds, &options->devices) || !(options->devices & ~WIRE_STACKS))
        return error_usage("--devices takes some of " WIRE_SWITCH_NAMES
                           ", or no-KIND to leave one out; not '%s'",
                           kinds);
    return NULL;
}

struct error *record_read_python(const struct arguments *arguments, enum wire_python *python)
{
    int wish = -1;
    TRY(refuse_both(arguments, "python", "no-python"));
    TRY(option_choice(arguments, "python", &wish));
    *python = wish < 0 ? WIRE_PYTHON_ON : WIRE_PYTHON_FULL;
    if (option_given(arguments, "no-python"))
        *python = WIRE_PYTHON_OFF;
    return NULL;
}

struct error *record_read_sources(const struct arguments *arguments, struct record_options *options)
{
    int64_t frequency = DEFAULT_FREQUENCY;
    int sampler = SAMPLER_ANY;
    TRY(option_integer(arguments, "frequency", 1, HIGHEST_FREQUENCY, &frequency));
    TRY(option_choice(arguments, "sampler", &sampler));
    TRY(read_heap_options(arguments, options));
    TRY(read_device_options(arguments, options));
    TRY(record_read_python(arguments, &options->python));
    options->expects_python = option_given(arguments, "python");
    options->call_threshold_ns = -1;
    TRY(option_seconds(arguments, "call-threshold", &options->call_threshold_ns));
    for (size_t i = 0; option_nth(arguments, "event", i); i++)
        TRY(events_parse(option_nth(arguments, "event", i), &options->events));
    options->frequency = (int)frequency;
    options->sampler = (enum sampler_choice)sampler;
    options->off_cpu = option_given(arguments, "off-cpu");
    options->os_calls = option_given(arguments, "os-calls");
    options->timeline = option_given(arguments, "timeline");
    options->lossless = option_given(arguments, "lossless");
    return NULL;
}

bool describe_event(unsigned index, struct choice *choice)
{
    const struct event_kind *kind = event_kind_at(index);
    if (kind)
        *choice = (struct choice){.name = kind->name, .help = kind->meaning};
    return kind;
}

static bool describe_device_switch(unsigned index, struct choice *choice)
{
    static char name[sizeof WIRE_SWITCH_NAMES];
    const char *rest = WIRE_SWITCH_NAMES;
    for (unsigned i = 0; i < index && rest; i++)
        rest = strchr(rest + 1, ' ');
    if (!rest)
        return false;
    rest += *rest == ' ';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, ","), rest);
    *choice = (struct choice){.name = name};
    return true;
}

const char *const python_wishes[] = {"full", NULL};
static const char *const heap_wishes[] = {"all", NULL};

const struct option_spec record_source_options[] = {
    {.name = "frequency",
     .letter = 'F',
     .value = "HZ",
     .heading = "What to record",
     .help = "samples per second of CPU time (default: 999)"},
    {.name = "event",
     .letter = 'e',
     .value = "NAME[/PERIOD],...",
     .choices = describe_event,
     .repeats = true,
     .help = "also sample these events, each as a metric, once every PERIOD of them"},
    {.name = "off-cpu", .help = "also record when and where each thread waits"},
    {.name = "os-calls",
     .help = "also record file, socket, poll, sleep, lock, condition and join calls"},
    {.name = "call-threshold",
     .value = "SECONDS",
     .help = "with --os-calls: keep each call that takes this long, and only sum shorter ones"},
    {.name = "heap",
     .value = "all|BYTES",
     .value_is_optional = true,
     .words = heap_wishes,
     .help = "also record allocations: all, or a sample every BYTES on average (default: 512K)"},
    {.name = "heap-dumps",
     .value = "SECONDS",
     .help = "also dump the heap this often; kill -PROF to tare dumps it at once"},
    {.name = "heap-graph",
     .help = "also find what holds each block, at exit and on kill -PROF; implies --heap=all"},
    {.name = "smaps", .help = "also record what resident memory is made of, as --heap does"},
    {.name = "devices",
     .value = "KIND,...",
     .value_is_optional = true,
     .choices = describe_device_switch,
     .help = "also record accelerators and parallel runtimes: all, only some of " WIRE_SWITCH_NAMES
             ", or all but no-KIND"},
    {.name = "devices-paused",
     .help = "as --devices, from when the program asks, as with cudaProfilerStart"},
    {.name = "python",
     .value = "full",
     .value_is_optional = true,
     .words = python_wishes,
     .help = "take Python frames though the command names no Python or script; full also keeps the "
             "interpreter's own"},
    {.name = "no-python", .help = "take no Python frames"},
    {.name = "timeline",
     .help = "keep every stage, gauge and mark of tare.h, not only their totals"},
    {.name = "lossless",
     .help = "make the program wait for a full buffer, rather than drop events"},
    {.name = "delay", .value = "SECONDS", .help = "start sampling after this time"},
    {.name = "duration",
     .value = "SECONDS",
     .help = "stop sampling after this time; a command is left to finish"},
    SAMPLER_OPTION,
    DEBUGINFOD_OPTION,
    {.name = "whole-stacks",
     .letter = 'g',
     .help = "does nothing, as stacks are always whole; for the habit of perf"},
    {0},
};
