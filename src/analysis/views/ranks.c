/* The ranks of a job side by side: who is waited for, who hangs, and who is missing. */
#include "analysis/devices/hang.h"
#include "analysis/devices/lateness.h"
#include "analysis/views/registry.h"
#include "base/statistics.h"

#include <inttypes.h>
#include <math.h>

enum { USUAL_ROWS = 16 };

/* In rising order of interest. */
enum status { STATUS_USUAL, STATUS_SLOW, STATUS_ABSENT, STATUS_HUNG };

struct row {
    struct place place;
    struct standing standing;
    const struct source_clock *clock; /* NULL without a trace */
    enum status status;
};

struct review {
    struct roster roster;
    struct job_parts parts;
    struct lateness lateness;
    struct hang hang;
    enum status *statuses; /* by member */
    struct interner row_keys;
    VECTOR(struct row) rows;
};

static void review_free(struct review *review)
{
    roster_free(&review->roster);
    job_parts_free(&review->parts);
    lateness_free(&review->lateness);
    hang_free(&review->hang);
    free(review->statuses);
    interner_free(&review->row_keys);
    vector_free(&review->rows);
}

static void add_standing(struct review *review, uint32_t member, int64_t step,
                         const struct standing *standing)
{
    const struct device_choice *choice = review->roster.choice;
    struct row row = {.place = job_parts_member_place(&review->parts, member)};
    int64_t source = NO_NUMBER;
    if (member < review->roster.devices.count) {
        const struct roster_device *device = &review->roster.devices.items[member];
        if (!device->is_chosen)
            return;
        source = device->source;
        row.clock = &review->parts.clocks.items[source];
        row.place.device = choice->by & BY_DEVICE ? device->number : row.place.device;
    } else if (choice->ranks.count > 0 || choice->devices.count > 0) {
        return;
    }
    row.place.step = step;
    const int64_t key[] = {source, row.place.rank, row.place.device, step};
    uint32_t place = intern_bytes(&review->row_keys, key, sizeof key, NULL);
    if (place == review->rows.count)
        vector_push(&review->rows, row);
    standing_add(&review->rows.items[place].standing, standing);
    review->rows.items[place].status =
        GREATEST(review->rows.items[place].status, review->statuses[member]);
}

static int worse_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->status != b->status)
        return COMPARE(b->status, a->status);
    if (a->standing.late_ns != b->standing.late_ns)
        return COMPARE(b->standing.late_ns, a->standing.late_ns);
    return place_compare(&a->place, &b->place);
}

static void gather_rows(struct review *review)
{
    review->statuses = mem_alloc(review->lateness.members.count, sizeof *review->statuses);
    VECTOR_EACH (member, &review->lateness.slow)
        review->statuses[*member] = STATUS_SLOW;
    VECTOR_EACH (member, &review->hang.absent) {
        if (review->hang.is_certain || review->statuses[*member] == STATUS_USUAL)
            review->statuses[*member] = review->hang.is_certain ? STATUS_HUNG : STATUS_ABSENT;
    }
    if (review->roster.choice->by & BY_STEP) {
        VECTOR_EACH (step, &review->lateness.steps)
            add_standing(review, step->member, step->step, &step->standing);
    } else {
        for (uint32_t i = 0; i < review->lateness.members.count; i++) {
            if (i >= review->roster.devices.count || review->roster.devices.items[i].has_work ||
                review->lateness.members.items[i].meetings > 0)
                add_standing(review, i, NO_NUMBER, &review->lateness.members.items[i]);
        }
    }
    vector_sort(&review->rows, worse_first);
}

static void add_rows(const struct review *review, size_t shown, struct table *table)
{
    static const char *const statuses[] = {NULL, "slow", "ends early", "hung"};
    static const struct column columns[] = {
        {"late_ns", COLUMN_WEIGHT, "late"},
        {"times_last", COLUMN_COUNT, "came last"},
        {"collectives", COLUMN_COUNT, "of"},
        {"wait_ns", COLUMN_WEIGHT, "waited"},
        {"clock_offset_ns", COLUMN_CHANGE, "clock"},
        {"clock_unit", COLUMN_DATA, NULL},
        {"has_trace", COLUMN_DATA, NULL},
        {"host", COLUMN_NAME, NULL},
        {"status", COLUMN_PLAIN, NULL},
    };
    table->unit = "ns";
    table_add_place_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (const struct row *row = review->rows.items; shown-- > 0; row++) {
        bool has_met = row->standing.meetings > 0;
        table_place(table, row->place);
        table_sum(table, has_met ? row->standing.late_ns : NAN);
        table_integer(table, row->standing.times_last);
        table_integer(table, row->standing.meetings);
        table_sum(table, has_met && row->clock ? row->standing.wait_ns : NAN);
        table_number(table, has_met && row->clock ? row->clock->offset : NO_NUMBER);
        table_text(table, "ns");
        table_integer(table, row->clock != NULL);
        table_text(table, row->clock ? row->clock->host : NULL);
        table_text(table, statuses[row->status]);
    }
}

static void add_census(const struct job_parts *parts, struct report *report)
{
    struct quantity traced = format_count((int64_t)parts->traced.count);
    if (parts->missing.count > 0)
        report_fact(report, "Ranks", "%s of %s%s; there is no trace of %s", traced.text,
                    parts->is_size_told ? "" : "at least ",
                    format_count((int64_t)parts->traced.count + parts->missing.count).text,
                    parts->missing.text);
    else if (parts->traced.count > 0)
        report_fact(report, "Ranks", "%s%s", traced.text,
                    parts->is_size_told ? "" : "; the traces do not tell if the job has more");
}

/* How far apart ranks leave a collective by the aligned clocks shows how well those agree. */
static void add_clocks(const struct job_parts *parts, struct report *report)
{
    const double most_of_duration = 0.25;
    bool is_one = true;
    VECTOR_EACH (clock, &parts->clocks)
        is_one &= clock->is_first_sources;
    if (is_one) {
        report_fact(report, "Clocks", "all ranks ran on one host, and share its clock");
        return;
    }
    AUTO_VECTOR VECTOR(double) gaps = {0};
    AUTO_VECTOR VECTOR(double) durations = {0};
    VECTOR_EACH (part, &parts->all) {
        const struct part *other = &parts->all.items[parts->meetings.items[part->meeting].part];
        if (other == part || part->never_ended || other->never_ended ||
            (part->is_hosts && !operation_ends_together(part->operation)))
            continue;
        vector_push(&gaps, fabs((double)(part_end(part) - part_end(other))));
        vector_push(&durations, (double)part->dur);
    }
    double most = 0;
    VECTOR_EACH (clock, &parts->clocks)
        most = fmax(most, fabs((double)clock->offset));
    if (gaps.count == 0)
        return;
    AUTO_FREE char *moved = most > 0 ? mem_printf("moved by up to %s", format_duration(most).text)
                                     : mem_strdup("left as they are");
    double gap = median(gaps.items, gaps.count);
    report_fact(report, "Clocks", "%s; ranks leave a collective %s apart, in the median", moved,
                format_duration(gap).text);
    if (gap > most_of_duration * median(durations.items, durations.count))
        report_remark(report, REMARK_WARNING,
                      "These ranks do not leave their collectives together, so their clocks and "
                      "waits compare only roughly.");
}

/* "in 3 of 3 steps", or the one step that has most of it. For the caller to free. */
static char *when_late(const struct lateness *lateness, uint32_t member)
{
    const double most_of_it = 0.8, usual_share = 0.25;
    double all_ns = lateness->members.items[member].late_ns;
    int64_t steps = 0, late_steps = 0;
    const struct step_standing *worst = NULL;
    VECTOR_EACH (step, &lateness->steps) {
        if (step->member != member || step->step == NO_NUMBER)
            continue;
        steps++;
        worst = !worst || step->standing.late_ns > worst->standing.late_ns ? step : worst;
    }
    if (!worst)
        return mem_strdup("");
    if (worst->standing.late_ns >= most_of_it * all_ns)
        return mem_printf(", %s step %" PRId64 "%s", steps > 1 ? "mostly in" : "in", worst->step,
                          steps > 1 ? "" : ", the only one compared");
    VECTOR_EACH (step, &lateness->steps)
        late_steps += step->member == member && step->step != NO_NUMBER &&
                      step->standing.late_ns >= usual_share * all_ns / (double)steps;
    return mem_printf(", in %" PRId64 " of %" PRId64 " steps", late_steps, steps);
}

static struct error *add_slow(sqlite3 *db, const struct review *review, struct report *report)
{
    const struct lateness *lateness = &review->lateness;
    uint32_t slowest = lateness->slow.items[0];
    struct place place = job_parts_member_place(&review->parts, slowest);
    AUTO_FREE char *who = job_parts_members_text(&review->parts, &lateness->slow);
    AUTO_FREE char *name = place_text(place);
    AUTO_FREE char *when = when_late(lateness, slowest);
    AUTO_FREE char *why = NULL;
    struct quantity late = format_duration(lateness->members.items[slowest].late_ns);
    if (lateness->slow.count == 1)
        report_fact(report, "Slow rank", "%s is late by %s%s", who, late.text, when);
    else
        report_fact(report, "Slow ranks", "%s; the slowest, %s, is late by %s%s", who, name,
                    late.text, when);
    TRY(lateness_explain(db, &review->parts, lateness, &why));
    if (why)
        report_fact(report, "Why", "%s", why);
    if (lateness->time_ns > 0)
        report_fact(report, "Cost", "the others lose about %s, %s of their time",
                    format_duration(lateness->lost_ns).text,
                    format_percent(fmin(100 * lateness->lost_ns / lateness->time_ns, 100)).text);
    if (job_parts_is_traced_rank(&review->parts, slowest) && lateness->slow.count == 1)
        report_remark(report, REMARK_FOOTNOTE,
                      "tare report what-if --faster cure=%" PRId64 " gives the gain of curing it.",
                      place.rank);
    return NULL;
}

static void add_no_slow(const struct review *review, struct report *report)
{
    const struct lateness *lateness = &review->lateness;
    double most = 0;
    VECTOR_EACH (standing, &lateness->members)
        most = fmax(most, standing->late_ns);
    report_fact(report, "Slow rank", "no slow rank%s; the latest is late by %s of %s",
                review->parts.missing.count > 0 ? " among those traced" : "",
                format_duration(most).text, format_duration(lateness->time_ns).text);
}

/* Where ranks without a trace are in the table, the traced ones are also compared by themselves. */
static void add_last_traced(const struct review *review, struct report *report)
{
    const struct standing *members = review->lateness.members.items;
    uint32_t least = NO_ID, most = NO_ID;
    for (uint32_t i = 0; i < review->roster.devices.count; i++) {
        if (members[i].meetings == 0)
            continue;
        least = least == NO_ID || members[i].wait_ns < members[least].wait_ns ? i : least;
        most = most == NO_ID || members[i].wait_ns > members[most].wait_ns ? i : most;
    }
    if (least == most)
        return;
    AUTO_FREE char *last = place_text(job_parts_member_place(&review->parts, least));
    AUTO_FREE char *first = place_text(job_parts_member_place(&review->parts, most));
    report_fact(report, "Of the traced", "%s comes last, and %s waits %s longer", last, first,
                format_duration(members[most].wait_ns - members[least].wait_ns).text);
}

static struct error *refuse_lone(const struct review *review)
{
    if (review->roster.choice->steps.count > 0)
        return error_new("no two ranks met in a collective in those steps");
    if (review->roster.sources.count == 1)
        return error_new("the profile has the trace of one rank; to compare ranks, give tare the "
                         "folder of all their traces");
    return error_new("no collective is in two of the traces; they must be of one job, and of the "
                     "same steps");
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(review_free) struct review review = {0};
    TRY(roster_load(snapshot, &request->devices, &review.roster));
    TRY(job_parts_load(snapshot, &review.roster, &review.parts));
    if (review.parts.all.count == 0)
        return job_parts_refuse_none();
    TRY(lateness_measure(snapshot->db, &review.parts, &review.lateness));
    review.hang = hang_find(&review.parts);
    if (review.lateness.meetings == 0 && !review.hang.text)
        return refuse_lone(&review);

    add_census(&review.parts, report);
    if (review.hang.text)
        report_fact(report, review.hang.is_certain ? "Hung" : "Ends early", "%s", review.hang.text);
    if (review.lateness.slow.count > 0)
        TRY(add_slow(snapshot->db, &review, report));
    else if (review.lateness.meetings > 0)
        add_no_slow(&review, report);
    if (review.parts.untraced.count > 0)
        add_last_traced(&review, report);
    add_clocks(&review.parts, report);
    gather_rows(&review);
    add_rows(&review, limit_rows(request, USUAL_ROWS, review.rows.count, report), &report->table);
    report_remark(report, REMARK_FOOTNOTE,
                  "Late is the time after the median rank came to a collective, and waited the "
                  "time until the last did.");
    return NULL;
}

const struct analysis ranks_analysis = {
    .name = "ranks",
    .summary = "the rank that the others wait for, and why; hung and missing ranks; their clocks",
    .settings = {"by", "limit", "rank", "device", "step"},
    .keys = {PLACE_KEYS},
    .takes_no_filter = true,
    .shows_no_samples = true,
    .run = run,
};
