#include "analysis/overhead.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text_stream.h"
#include "store/overhead.h"

#include <math.h>

#define LEAST_BENDING_NS (50 * MILLISECOND)

/* Of the CPU time, and of the overhead. */
enum { BENDING_PERCENT = 10, NAMED_PERCENT = 5 };

static const char *const consequences[OVERHEAD_PARTS] = {
    [OVERHEAD_SAMPLES] = "all code ran slower than it does alone; a lower -F helps",
    [OVERHEAD_SWITCHES] = "code that often waits looks slower than it is; --sampler timer helps",
    [OVERHEAD_TASKS] = "short threads and processes look slower than they are",
    [OVERHEAD_OS_CALLS] = "code that makes many looks slower than it is; take CPU shares from a "
                          "recording without --os-calls and --off-cpu",
    [OVERHEAD_HEAP_CALLS] = "code that allocates looks slower than it is; take times from a "
                            "recording with a sampled --heap, or none",
    [OVERHEAD_MARKERS] = "code with many short stages looks slower than it is; time larger pieces",
    [OVERHEAD_DEVICE_EVENTS] = "code with many short calls of a runtime looks slower than it is; "
                               "--devices=KIND,... records fewer",
    [OVERHEAD_BREAKPOINTS] = "the function of --progress looks slower than it is; name one that is "
                             "called less often",
    [OVERHEAD_CROWDING] = "waits and durations are too long; a spare CPU helps",
};

static double cpu_ns(const struct snapshot *snapshot)
{
    return (double)snapshot->stats[STAT_USER_NS] + (double)snapshot->stats[STAT_SYSTEM_NS];
}

static double part_ns(const struct snapshot *snapshot, enum overhead_part part)
{
    return (double)snapshot->stats[overhead_kinds[part].ns];
}

/* The largest part that is not among the bits of `taken`; OVERHEAD_PARTS if none is above 0. */
static enum overhead_part largest_part(const struct snapshot *snapshot, unsigned taken)
{
    enum overhead_part largest = OVERHEAD_PARTS;
    double most = 0;
    for (enum overhead_part part = 0; part < OVERHEAD_PARTS; part++) {
        if (!(taken >> part & 1) && part_ns(snapshot, part) > most) {
            most = part_ns(snapshot, part);
            largest = part;
        }
    }
    return largest;
}

static void write_parts(const struct snapshot *snapshot, FILE *line)
{
    double least = (double)snapshot->stats[STAT_OVERHEAD_NS] * NAMED_PERCENT / 100;
    enum overhead_part part;
    for (unsigned taken = 0; (part = largest_part(snapshot, taken)) != OVERHEAD_PARTS &&
                             part_ns(snapshot, part) >= least;
         taken |= 1U << part)
        fprintf(line, "%s %s %s", taken ? "," : ":", overhead_kinds[part].noun,
                format_duration(part_ns(snapshot, part)).text);
    if ((double)snapshot->stats[STAT_TIMERS_NS] >= least)
        fprintf(line, "; tare.h takes %s more, as it does alone",
                format_duration((double)snapshot->stats[STAT_TIMERS_NS]).text);
}

static bool has_samples(const struct snapshot *snapshot)
{
    VECTOR_EACH (metric, &snapshot->metrics) {
        if (metric->samples > 0)
            return true;
    }
    return false;
}

void overhead_state(const struct snapshot *snapshot, enum remark_kind kind, struct report *report)
{
    double overhead = (double)snapshot->stats[STAT_OVERHEAD_NS];
    /* Samples are never free: their cost is unknown until the recording ends. */
    if (overhead == 0 && (snapshot->stats[STAT_TASKS] == 0 || has_samples(snapshot)))
        return;
    AUTO_FREE char *text = NULL;
    FILE *line = text_stream_open(&text, NULL);
    fprintf(line, "about %s", format_duration(overhead).text);
    if (cpu_ns(snapshot) > 0)
        fprintf(line, " (%s of the CPU time)",
                format_percent(100 * overhead / cpu_ns(snapshot)).text);
    if (overhead > 0)
        write_parts(snapshot, line);
    fclose(line);
    if (kind == REMARK_FACT)
        report_fact(report, "Overhead", "%s", text);
    else
        report_remark(report, kind, "Overhead of recording: %s.", text);
}

void overhead_warn(const struct snapshot *snapshot, struct report *report)
{
    double timers = (double)snapshot->stats[STAT_TIMERS_NS];
    double cost = (double)snapshot->stats[STAT_OVERHEAD_NS] + timers, cpu = cpu_ns(snapshot);
    if (cpu <= 0 || cost < LEAST_BENDING_NS || 100 * cost / cpu < BENDING_PERCENT)
        return;
    enum overhead_part part = largest_part(snapshot, 0);
    if (timers > (part == OVERHEAD_PARTS ? 0 : part_ns(snapshot, part)))
        part = OVERHEAD_MARKERS;
    struct quantity share = format_percent(100 * cost / cpu);
    if (part == OVERHEAD_PARTS)
        report_remark(
            report, REMARK_WARNING,
            "the overhead of measuring is about %s of the CPU time, so times are too long",
            share.text);
    else
        report_remark(report, REMARK_WARNING,
                      "the overhead of measuring is about %s of the CPU time, most of all for %s, "
                      "so %s",
                      share.text, overhead_kinds[part].noun, consequences[part]);
}

static void add_part(const struct snapshot *snapshot, enum overhead_part part, struct table *table)
{
    const struct overhead_kind *kind = &overhead_kinds[part];
    int64_t ns = snapshot->stats[kind->ns];
    int64_t events = kind->events == STAT_COUNT ? 0 : snapshot->stats[kind->events];
    table_text(table, kind->noun);
    table_share(table, ns, snapshot->stats[STAT_OVERHEAD_NS]);
    table_integer(table, ns);
    table_finite(table, 100 * (double)ns / cpu_ns(snapshot));
    table_finite(table, events > 0 ? (double)events : NAN);
    table_finite(table, events > 0 ? (double)ns / (double)events : NAN);
    table_text(table, consequences[part]);
}

void overhead_itemize(const struct snapshot *snapshot, struct report *report)
{
    static const struct column columns[] = {
        {"part", COLUMN_PLAIN, NULL},
        {"percent", COLUMN_PERCENT, "share"},
        {"ns", COLUMN_WEIGHT, "time"},
        {"cpu_percent", COLUMN_PERCENT, "of CPU time"},
        {"events", COLUMN_COUNT, NULL},
        {"event_ns", COLUMN_WEIGHT, "each"},
        {"consequence", COLUMN_NAME, "where it is large"},
    };
    report->table.unit = "ns";
    table_add_columns(&report->table, columns, COUNT_OF(columns));
    enum overhead_part part;
    for (unsigned taken = 0; (part = largest_part(snapshot, taken)) != OVERHEAD_PARTS;
         taken |= 1U << part)
        add_part(snapshot, part, &report->table);
    overhead_state(snapshot, REMARK_FACT, report);
    overhead_warn(snapshot, report);
    if (cpu_ns(snapshot) > 0)
        report_fact(report, "The program", "%s of CPU time",
                    format_duration(cpu_ns(snapshot)).text);
    if (snapshot->stats[STAT_RECORDER_CPU_NS] > 0)
        report_fact(report, "tare itself", "%s of CPU time, in a process of its own",
                    format_duration((double)snapshot->stats[STAT_RECORDER_CPU_NS]).text);
}
