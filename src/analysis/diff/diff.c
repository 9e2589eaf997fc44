#include "analysis/diff/diff.h"

#include "analysis/diff/metrics.h"
#include "analysis/diff/verdict.h"
#include "analysis/resources.h"
#include "analysis/selection/selection.h"
#include "base/quantity.h"

#include <math.h>

/* Each is defined in this folder. Comparisons come in this order. */
extern const struct diff_subject kernels_subject, operators_subject, stacks_subject, stages_subject;

static const struct diff_subject *const subjects[] = {
    &kernels_subject,
    &operators_subject,
    &stacks_subject,
    &stages_subject,
};

const char *const diff_key_names[] = {"function", "site",   "line",    "file",
                                      "library",  "thread", "process", NULL};

static const char *const side_names[DIFF_SIDES] = {"Before", "After"};

#define FALSE_ALARM_RISK 0.05

struct side {
    double length_ns; /* of the part that the filter chooses; 0 if unknown */
    bool is_excerpt;  /* the program went on after it */
    struct report report;
};

struct session {
    const struct diff_profile *profiles;
    const struct diff_request *request;
    struct side sides[DIFF_SIDES];
    struct report *report;
};

static void session_free(struct session *session)
{
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        report_free(&session->sides[side].report);
}

struct diff_request diff_request_new(void)
{
    return (struct diff_request){.by = DIFF_BY_USUAL,
                                 .ranked_by = DIFF_MEASURES,
                                 .normalize = DIFF_NORMALIZE_USUAL,
                                 .drift_percent = -1};
}

static struct error *measure_side(struct session *session, enum diff_side index)
{
    const struct filter *filter = &session->request->filter;
    struct side *side = &session->sides[index];
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool exists;
    TRY(sql_prepare(session->profiles[index].snapshot->db, analysis_diff_length_sql, &row));
    TRY(sql_step(row, &exists));
    side->length_ns = fmin(sqlite3_column_double(row, 0), 0x1p63);
    side->is_excerpt = sqlite3_column_int(row, 1);
    if (filter->has_range)
        side->length_ns =
            fmin(side->length_ns, (double)filter->until_ns) - fmax((double)filter->since_ns, 0);
    side->length_ns = fmax(side->length_ns, 0);
    return NULL;
}

static struct error *open_side(struct session *session, enum diff_side index)
{
    const struct diff_profile *profile = &session->profiles[index];
    struct side *side = &session->sides[index];
    TRY(measure_side(session, index));
    TRY(selection_warn(profile->snapshot, &session->request->filter, &side->report));
    const struct metric *cpu = snapshot_metric(profile->snapshot, "cpu");
    AUTO_FREE char *rate =
        cpu && cpu->period_ns > 0
            ? mem_printf(", sampled at %s Hz",
                         format_count(llround(1e9 / (double)cpu->period_ns)).text)
            : mem_strdup("");
    bool is_timed = side->length_ns > 0;
    report_fact(session->report, side_names[index], "%s%s%s%s", profile->name, is_timed ? ", " : "",
                is_timed ? format_duration(side->length_ns).text : "", rate);
    return NULL;
}

static const struct diff_subject *subject_of(const char *metric)
{
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        if (subjects[i]->metric && strcmp(subjects[i]->metric, metric) == 0)
            return subjects[i];
    }
    return &stacks_subject;
}

static bool has_metric(const string_list *metrics, const char *metric)
{
    VECTOR_EACH (each, metrics) {
        if (strcmp(*each, metric) == 0)
            return true;
    }
    return false;
}

static struct error *choose_metrics(struct session *session, string_list *chosen)
{
    if (session->request->filter.metric) {
        vector_push(chosen, session->request->filter.metric);
        return NULL;
    }
    AUTO_VECTOR string_list before = {0}, after = {0};
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        TRY(subjects[i]->offer(session->profiles[DIFF_BEFORE].snapshot, &before));
        TRY(subjects[i]->offer(session->profiles[DIFF_AFTER].snapshot, &after));
    }
    VECTOR_EACH (metric, &before) {
        if (has_metric(&after, *metric))
            vector_push(chosen, *metric);
    }
    if (chosen->count == 0)
        return error_new("%s and %s have nothing in common to compare",
                         session->profiles[DIFF_BEFORE].name, session->profiles[DIFF_AFTER].name);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        VECTOR_EACH (metric, side == DIFF_BEFORE ? &before : &after) {
            if (**metric && !has_metric(chosen, *metric))
                report_remark(session->report, REMARK_OMISSION,
                              "Only %s has '%s', so that is not compared.",
                              session->profiles[side].name, *metric);
        }
    }
    return NULL;
}

/* CPU samples that stand for no time can be compared with others only as shares. */
static struct error *check_units(struct session *session, struct comparison *comparison,
                                 enum diff_normalize *normalize)
{
    struct gauge *before = &comparison->gauges[DIFF_BEFORE], *after = before + 1;
    bool has_unit = strcmp(before->unit, after->unit) == 0;
    bool are_of_cpu = metric_is_of_cpu(before->metric) && metric_is_of_cpu(after->metric);
    if (has_unit && (are_of_cpu || strcmp(before->metric, after->metric) == 0))
        return NULL;
    if (*normalize == DIFF_NORMALIZE_TOTAL)
        return NULL;
    if (!are_of_cpu || *normalize != DIFF_NORMALIZE_USUAL)
        return error_new("%s has '%s' in %s and %s has '%s' in %s; choose another --metric, or "
                         "compare shares with --normalize total",
                         session->profiles[DIFF_BEFORE].name, before->metric, before->unit,
                         session->profiles[DIFF_AFTER].name, after->metric, after->unit);
    report_remark(session->report, REMARK_WARNING,
                  "one profile is in %s and the other in %s, so only shares are compared",
                  before->unit, after->unit);
    *normalize = DIFF_NORMALIZE_TOTAL;
    return NULL;
}

static void scale_to_total(struct session *session, struct comparison *comparison)
{
    const struct amount *wholes = comparison_whole(comparison)->sides;
    if (wholes[DIFF_BEFORE].value <= 0 || wholes[DIFF_AFTER].value <= 0)
        return;
    comparison->normalized = "total";
    comparison_scale(comparison, DIFF_AFTER, wholes[DIFF_BEFORE].value / wholes[DIFF_AFTER].value);
    report_remark(session->report, REMARK_OMISSION,
                  "AFTER is scaled to the total of BEFORE, so these are changes of shares.");
}

static void scale_to_steps(struct session *session, struct comparison *comparison)
{
    double before = comparison->gauges[DIFF_BEFORE].steps;
    double after = comparison->gauges[DIFF_AFTER].steps;
    if (before == after)
        return;
    comparison->normalized = "steps";
    comparison_scale(comparison, DIFF_AFTER, before / after);
    report_remark(session->report, REMARK_OMISSION,
                  "AFTER is scaled from its %.0f steps to the %.0f of BEFORE.", after, before);
}

static struct error *even_out(struct session *session, struct comparison *comparison)
{
    const double notable_ratio = 1.1;
    const struct side *before = &session->sides[DIFF_BEFORE], *after = before + 1;
    enum diff_normalize normalize = session->request->normalize;
    TRY(check_units(session, comparison, &normalize));
    if (normalize == DIFF_NORMALIZE_TOTAL) {
        scale_to_total(session, comparison);
        return NULL;
    }
    if (normalize == DIFF_NORMALIZE_USUAL && comparison->gauges[DIFF_BEFORE].steps > 0 &&
        comparison->gauges[DIFF_AFTER].steps > 0) {
        scale_to_steps(session, comparison);
        return NULL;
    }
    if (normalize == DIFF_NORMALIZE_NONE || comparison->gauges[DIFF_BEFORE].is_level)
        return NULL;
    if (before->length_ns == 0 || after->length_ns == 0)
        return normalize == DIFF_NORMALIZE_USUAL
                   ? NULL
                   : error_new("%s does not say how long it is, as --normalize time needs",
                               session->profiles[before->length_ns > 0].name);
    double ratio = before->length_ns / after->length_ns;
    bool is_notable = fmax(ratio, 1 / ratio) > notable_ratio;
    if (normalize == DIFF_NORMALIZE_TIME || (before->is_excerpt && after->is_excerpt)) {
        comparison->normalized = "time";
        comparison_scale(comparison, DIFF_AFTER, ratio);
        report_remark(session->report, is_notable ? REMARK_OMISSION : REMARK_FOOTNOTE,
                      "What adds up over time is scaled in AFTER by %.3g, to the length of BEFORE; "
                      "--normalize none compares the sums.",
                      ratio);
    } else if (is_notable) {
        report_remark(session->report, REMARK_FOOTNOTE,
                      "The lengths differ. If the runs did not do the same work, use --normalize "
                      "time or total.");
    }
    return NULL;
}

static struct error *compare(struct session *session, const char *metric,
                             struct comparison *comparison)
{
    const struct diff_request *request = session->request;
    const struct diff_subject *subject = subject_of(metric);
    struct filter filter = request->filter;
    filter.metric = *metric ? metric : NULL;
    comparison_start(comparison);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        const struct diff_profile *profile = &session->profiles[side];
        struct diff_job job = {profile->snapshot, &filter, request->by,
                               comparison,        side,    &session->sides[side].report};
        struct error *error = subject->read(&job);
        if (error)
            return error->wrong_call ? error : error_wrap(error, "%s", profile->name);
    }
    comparison->ranked_by =
        request->ranked_by == DIFF_MEASURES ? subject->ranked_by : request->ranked_by;
    double usual_drift = comparison->gauges[DIFF_BEFORE].drift_percent;
    comparison->drift_percent = request->drift_percent < 0 ? usual_drift : request->drift_percent;
    return even_out(session, comparison);
}

/* The stacks of the metric `device` end in the kernels, which come first where they apply. */
static bool repeats_kernels(const struct session *session, const char *metric,
                            const struct diff *diff)
{
    const char *usual = session->profiles[DIFF_BEFORE].snapshot->default_metric;
    return !*metric && diff->comparisons.count > 0 && usual && strcmp(usual, "device") == 0;
}

/* Those that the options do not apply to are left out, unless that leaves none. */
static struct error *compare_all(struct session *session, const string_list *metrics,
                                 struct diff *diff)
{
    struct error *refusal = NULL;
    VECTOR_EACH (metric, metrics) {
        if (repeats_kernels(session, *metric, diff))
            continue;
        struct comparison comparison = {0};
        struct error *error = compare(session, *metric, &comparison);
        if (error)
            comparison_free(&comparison);
        else
            vector_push(&diff->comparisons, comparison);
        if (error && !error->wrong_call)
            return error_first(error, refusal);
        refusal = error_first(refusal, error);
        if (!error && session->request->wants_one)
            break;
    }
    if (diff->comparisons.count == 0)
        return refusal;
    error_free(refusal);
    return NULL;
}

static bool has_said(const struct report *report, const char *text)
{
    VECTOR_EACH (remark, &report->remarks) {
        if (strcmp(remark->text, text) == 0)
            return true;
    }
    return false;
}

static void pass_on_remarks(const struct session *session, enum diff_side side)
{
    VECTOR_EACH (remark, &session->sides[side].report.remarks) {
        if (remark->kind == REMARK_FACT)
            continue;
        if (has_said(&session->sides[!side].report, remark->text))
            report_remark(session->report, remark->kind, "%s", remark->text);
        else
            report_remark(session->report, remark->kind, "%s: %s", session->profiles[side].name,
                          remark->text);
    }
}

struct error *diff_run(const struct diff_profile profiles[DIFF_SIDES],
                       const struct diff_request *request, struct diff *diff, struct report *report)
{
    AUTO(session_free) struct session session = {profiles, request, .report = report};
    AUTO_VECTOR string_list metrics = {0};
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        TRY(open_side(&session, side));
    TRY(choose_metrics(&session, &metrics));
    TRY(compare_all(&session, &metrics, diff));
    /* Whoever states the drift knows the machine, and what else runs on it. */
    bool heeds_slack = request->drift_percent < 0;
    VECTOR_EACH (comparison, &diff->comparisons) {
        verdicts_give(comparison, FALSE_ALARM_RISK / (double)diff->comparisons.count, heeds_slack);
        const struct amount *wholes = comparison_whole(comparison)->sides;
        if (heeds_slack && wholes[DIFF_BEFORE].slack + wholes[DIFF_AFTER].slack > 0)
            report_remark(
                report, REMARK_FOOTNOTE,
                "A change of the time in the run queue is noise, unless --drift is given.");
    }
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        pass_on_remarks(&session, side);
    return NULL;
}

void diff_free(struct diff *diff)
{
    VECTOR_EACH (comparison, &diff->comparisons)
        comparison_free(comparison);
    vector_free(&diff->comparisons);
}

/* The most that any row had which is gone in AFTER. */
static struct amount largest_gone(const struct comparison *comparison)
{
    struct amount largest = {0};
    VECTOR_EACH (row, &comparison->rows) {
        const struct amount *sides = row->measures[comparison->ranked_by].sides;
        if (row->measures[DIFF_TOTAL].sides[DIFF_AFTER].value == 0 &&
            sides[DIFF_BEFORE].value > largest.value)
            largest = sides[DIFF_BEFORE];
    }
    return largest;
}

uint32_t diff_find_regression(const struct comparison *comparison, double percent)
{
    double most = fabs(comparison_whole(comparison)->sides[DIFF_BEFORE].value) * percent / 100;
    struct amount gone = largest_gone(comparison);
    uint32_t worst = ID_NONE;
    for (uint32_t i = 0; i < comparison->rows.count; i++) {
        const struct change *measures = comparison->rows.items[i].measures;
        struct change change = measures[comparison->ranked_by];
        /* A new row may be an old one under another name. */
        if (change.verdict == VERDICT_MORE && measures[DIFF_TOTAL].sides[DIFF_BEFORE].value == 0) {
            change.sides[DIFF_BEFORE] = gone;
            verdict_give(comparison, comparison->ranked_by, &change);
        }
        if (change.verdict == VERDICT_MORE && change_size(&change) > most) {
            most = change_size(&change);
            worst = i;
        }
    }
    return worst;
}
