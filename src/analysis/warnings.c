#include "analysis/warnings.h"

#include "analysis/resources.h"
#include "base/quantity.h"

#define ANY_AMOUNT (-1.0)

static const struct {
    enum stat_id stat;
    /* It matters from this percentage of the samples, or in ANY_AMOUNT. */
    double least_percent;
    const char *text;
} concerns[] = {
    {STAT_LOST_EVENTS, ANY_AMOUNT,
     "events were lost because a buffer was full, so shares may be off; a lower -F helps"},
    {STAT_CUT_STACKS, 0.1,
     "samples have a stack that could not be finished; they are under [cut], and their outer "
     "callers' totals are too low"},
    {STAT_JOINED_STACKS, 1,
     "samples have a joined stack: its outer frames were not read when the sample was taken"},
    {STAT_UNREAD_PYTHON, 1,
     "samples lack their Python frames, so the totals of Python functions are too low"},
    {STAT_THINNED_SAMPLES, ANY_AMOUNT,
     "samples were passed over to keep up; those that were kept carry their weight"},
    {STAT_THROTTLES, ANY_AMOUNT,
     "times the kernel throttled sampling, so some time is missing; a lower -F helps"},
    {STAT_SKIPPED_RECORDS, ANY_AMOUNT, "records were malformed or unknown, and were skipped"},
    {STAT_BAD_BINARIES, ANY_AMOUNT,
     "of the binaries could not be read, so names and callers may be missing; tare symbolize can "
     "add names"},
    {STAT_DEDUCED_SAMPLES, 1,
     "samples are system time with no stack, shown as [kernel]; --sampler timer or "
     "kernel.perf_event_paranoid=1 gives system time its stacks"},
};

/* Waits and a device's tasks are rows of `sample` too, but no statistic counts among them. */
static bool counts_among(enum stat_id stat, const struct metric *metric)
{
    if (stat == STAT_DEDUCED_SAMPLES || stat == STAT_UNREAD_PYTHON)
        return strcmp(metric->name, "cpu") == 0;
    return strcmp(metric->name, "off-cpu") != 0 && strcmp(metric->name, "device") != 0;
}

static void add_concerns(const struct snapshot *snapshot, bool of_samples, struct report *report)
{
    for (size_t i = 0; i < COUNT_OF(concerns); i++) {
        double samples = 0;
        VECTOR_EACH (metric, &snapshot->metrics)
            samples += counts_among(concerns[i].stat, metric) ? (double)metric->samples : 0;
        int64_t count = snapshot->stats[concerns[i].stat];
        double percent = samples > (double)count ? 100 * (double)count / samples : 100;
        bool is_share = concerns[i].least_percent != ANY_AMOUNT;
        if (count == 0 || percent < concerns[i].least_percent || (is_share && !of_samples))
            continue;
        if (count == 1 && concerns[i].stat == STAT_SKIPPED_RECORDS)
            report_remark(report, REMARK_WARNING,
                          "1 record was malformed or unknown, and was skipped");
        else if (!is_share)
            report_remark(report, REMARK_WARNING, "%s %s", format_count(count).text,
                          concerns[i].text);
        else
            report_remark(report, REMARK_WARNING, "%s of the %s", format_percent(percent).text,
                          concerns[i].text);
    }
}

static struct error *add(const struct snapshot *snapshot, bool of_samples, struct report *report)
{
    int64_t unfinished;
    /* One that was cut before its first commit has no source. */
    TRY(sql_integer(snapshot->db, "SELECT min(complete) IS NOT 1 FROM source", &unfinished));
    if (unfinished)
        report_remark(report, REMARK_WARNING,
                      "the profile is incomplete: it is still being recorded, or its recorder "
                      "was killed");
    add_concerns(snapshot, of_samples, report);

    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    struct error *error;
    TRY(sql_prepare(snapshot->db, analysis_notes_sql, &row));
    while (sql_next_row(row, &error))
        report_remark(report, REMARK_WARNING, "%s", sql_column_text(row, 0));
    return error;
}

struct error *warnings_add(const struct snapshot *snapshot, struct report *report)
{
    return add(snapshot, true, report);
}

struct error *warnings_add_general(const struct snapshot *snapshot, struct report *report)
{
    return add(snapshot, false, report);
}
