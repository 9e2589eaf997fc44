/* Computing, communication and free time, and how much of the communication is hidden. */
#include "analysis/devices/shares.h"
#include "analysis/views/registry.h"

#include <math.h>

enum { USUAL_ROWS = 64 };

static void add_columns(struct table *table)
{
    static const struct column columns[] = {
        {"span_ns", COLUMN_WEIGHT, "time"},
        {"computing_ns", COLUMN_WEIGHT, "computing"},
        {"computing_percent", COLUMN_PERCENT, ""},
        {"exposed_communication_ns", COLUMN_WEIGHT, "exposed"},
        {"exposed_communication_percent", COLUMN_PERCENT, ""},
        {"free_ns", COLUMN_WEIGHT, "free"},
        {"free_percent", COLUMN_PERCENT, ""},
        {"communication_ns", COLUMN_WEIGHT, "communication"},
        {"hidden_percent", COLUMN_PERCENT, "hidden"},
        {"free_wide_ns", COLUMN_DATA, NULL},
        {"idle_ns", COLUMN_DATA, NULL},
    };
    table->unit = "ns";
    table_add_place_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void add_row(const struct time_shares *shares, struct table *table)
{
    static const enum band_kind parts[] = {BAND_COMPUTING, BAND_EXPOSED, BAND_FREE};
    const int64_t *ns = shares->ns;
    int64_t span = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_time(&span, ns[parts[i]]);
    table_place(table, shares->place);
    table_integer(table, span);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        table_integer(table, ns[parts[i]]);
        table_share(table, ns[parts[i]], span);
    }
    table_integer(table, ns[BAND_COMMUNICATION]);
    table_share(table, ns[BAND_COMMUNICATION] - ns[BAND_EXPOSED], ns[BAND_COMMUNICATION]);
    table_integer(table, shares_free_wide(shares));
    table_integer(table, ns[SHARE_IDLE]);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(job_free) struct job job = {0};
    AUTO_VECTOR share_list list = {0};
    unsigned by = request->devices.by;
    /* Devices run side by side, so their times are summed only when that is asked for. */
    if (!(by & BY_RANK))
        by |= BY_DEVICE;
    TRY(job_open(snapshot, &request->devices, &job));
    TRY(shares_measure(&job, by, &list));
    job_describe(&job, report);
    add_columns(&report->table);
    size_t shown = limit_rows(request, USUAL_ROWS, list.count, report);
    for (size_t i = 0; i < shown; i++)
        add_row(&list.items[i], &report->table);
    if (list.count == 0)
        report_remark(report, REMARK_OMISSION, "No work was launched in those steps.");
    else
        report_remark(report, REMARK_FOOTNOTE,
                      "Communication is hidden while the device also computes, and else exposed. "
                      "Copies count as free.");
    return NULL;
}

const struct analysis overlap_analysis = {
    .name = "overlap",
    .summary = "each accelerator's computing, exposed communication and free time",
    .settings = {"by", "limit", "rank", "device", "step"},
    .keys = {PLACE_KEYS},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
