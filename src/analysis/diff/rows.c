#include "analysis/diff/rows.h"

#include "analysis/devices/kernel_names.h"
#include "base/quantity.h"

#include <math.h>

enum { USUAL_LIMIT = 30, USUAL_LIMIT_AMONG_SEVERAL = 10 };

typedef VECTOR(uint32_t) row_list;

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {[VERDICT_SAME] = "same",
                                        [VERDICT_NOISE] = "noise",
                                        [VERDICT_MORE] = "more",
                                        [VERDICT_LESS] = "less"};
    return names[verdict];
}

static const char *unit_of(const struct comparison *comparison)
{
    return comparison->gauges[DIFF_BEFORE].unit;
}

/* So that it can be rounded to 64 bits, whatever a file's weights and periods multiply to. */
static double printable(double value)
{
    return fmax(-0x1p62, fmin(value, 0x1p62));
}

/* NAN where there was nothing before. */
static double percent_changed(const struct change *change)
{
    double before = fabs(change->sides[DIFF_BEFORE].value);
    return before > 0 ? round(1e6 * change_size(change) / before) / 1e4 + 0.0 : NAN;
}

char *diff_describe_change(const struct comparison *comparison, const struct change *change)
{
    const char *unit = unit_of(comparison);
    double percent = percent_changed(change);
    AUTO_FREE char *share = isnan(percent) ? mem_strdup("new") : mem_printf("%+.1f%%", percent);
    return mem_printf("%s to %s (%s)",
                      format_measure(printable(change->sides[DIFF_BEFORE].value), unit).text,
                      format_measure(printable(change->sides[DIFF_AFTER].value), unit).text, share);
}

/* Like main(), it is on nearly every stack, so its total only repeats the whole. */
static bool holds_all(const struct comparison *comparison, const struct comparison_row *row)
{
    const double nearly = 0.95;
    const struct amount *own = row->measures[DIFF_TOTAL].sides;
    const struct amount *all = comparison_whole(comparison)->sides;
    return own[DIFF_BEFORE].value >= nearly * all[DIFF_BEFORE].value &&
           own[DIFF_AFTER].value >= nearly * all[DIFF_AFTER].value;
}

static int standing(const struct comparison *comparison, const struct comparison_row *row)
{
    enum { IN_NOISE, IN_OTHER_MEASURE, IN_RANKED_MEASURE };
    if (change_is_shown(&row->measures[comparison->ranked_by]))
        return IN_RANKED_MEASURE;
    bool is_telling =
        change_is_shown(&row->measures[!comparison->ranked_by]) && !holds_all(comparison, row);
    return is_telling ? IN_OTHER_MEASURE : IN_NOISE;
}

static int compare_sizes(const struct change *first, const struct change *second)
{
    return COMPARE(fabs(change_size(second)), fabs(change_size(first)));
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct comparison *comparison = context;
    const struct comparison_row *a = &comparison->rows.items[*(const uint32_t *)left];
    const struct comparison_row *b = &comparison->rows.items[*(const uint32_t *)right];
    enum diff_measure ranked = comparison->ranked_by;
    int order = COMPARE(standing(comparison, b), standing(comparison, a));
    order = order ? order : compare_sizes(&a->measures[ranked], &b->measures[ranked]);
    order = order ? order : compare_sizes(&a->measures[!ranked], &b->measures[!ranked]);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(a, b);
}

static bool has_weight(const struct change *change)
{
    return change->sides[DIFF_BEFORE].value != 0 || change->sides[DIFF_AFTER].value != 0;
}

/* The whole comes first. People are spared the rows that have nothing to show. */
static row_list rank_rows(const struct comparison *comparison, bool wants_data)
{
    row_list ranked = {0};
    vector_push(&ranked, COMPARISON_WHOLE);
    for (uint32_t i = 1; i < comparison->rows.count; i++) {
        const struct comparison_row *row = &comparison->rows.items[i];
        const struct change *measures = row->measures;
        if (wants_data ? has_weight(&measures[DIFF_SELF]) || has_weight(&measures[DIFF_TOTAL])
                       : measures[comparison->ranked_by].verdict != VERDICT_SAME ||
                             standing(comparison, row) > 0)
            vector_push(&ranked, i);
    }
    qsort_r(ranked.items + 1, ranked.count - 1, sizeof(uint32_t), compare_rows, (void *)comparison);
    return ranked;
}

/* Scaled counts have fractions, but those of a nanosecond or a byte mean nothing. */
static void add_value(struct table *table, const struct comparison *comparison, double value)
{
    const char *unit = unit_of(comparison);
    bool is_fine = strcmp(unit, "ns") == 0 || strcmp(unit, "bytes") == 0;
    double rounded = printable(is_fine ? round(value) : round(value * 1e6) / 1e6);
    if (rounded == floor(rounded))
        table_integer(table, (int64_t)rounded);
    else
        table_real(table, rounded);
}

static void add_sizes(struct table *table, const struct comparison *comparison,
                      const struct change *change)
{
    add_value(table, comparison, change->sides[DIFF_BEFORE].value);
    add_value(table, comparison, change->sides[DIFF_AFTER].value);
    add_value(table, comparison, change_size(change));
}

static void add_data_columns(struct table *table)
{
    static const char *const names[] = {"metric",
                                        "unit",
                                        "normalized",
                                        "by",
                                        "name",
                                        "library",
                                        "self_before",
                                        "self_after",
                                        "self_change",
                                        "self_change_percent",
                                        "self_low",
                                        "self_high",
                                        "self_verdict",
                                        "total_before",
                                        "total_after",
                                        "total_change",
                                        "total_change_percent",
                                        "total_low",
                                        "total_high",
                                        "total_verdict"};
    table_add_named_columns(table, names, COUNT_OF(names));
}

static void add_data_row(struct table *table, const struct comparison *comparison, uint32_t index)
{
    const struct comparison_row *row = &comparison->rows.items[index];
    AUTO_FREE char *path = index == COMPARISON_WHOLE ? NULL : comparison_path(comparison, index);
    table_text(table, comparison->gauges[DIFF_BEFORE].metric);
    table_text(table, unit_of(comparison));
    table_text(table, comparison->normalized);
    table_text(table, path ? comparison->by : "total");
    table_text(table, path);
    table_text(table, row->library);
    for (const struct change *change = row->measures; change < row->measures + DIFF_MEASURES;
         change++) {
        add_sizes(table, comparison, change);
        table_finite(table, percent_changed(change));
        add_value(table, comparison, change->low);
        add_value(table, comparison, change->high);
        table_text(table, verdict_name(change->verdict));
    }
}

static void add_text_columns(struct table *table)
{
    static const struct column columns[] = {
        {"heading", COLUMN_HEADING, NULL},
        {"before", COLUMN_MEASURE, NULL},
        {"after", COLUMN_MEASURE, NULL},
        {"change", COLUMN_CHANGE, NULL},
        {"unit", COLUMN_DATA, NULL},
        {"percent", COLUMN_CHANGE, ""},
        {"percent_unit", COLUMN_DATA, NULL},
        {"verdict", COLUMN_PLAIN, ""},
        {"total", COLUMN_CHANGE, "total change"},
        {"self", COLUMN_CHANGE, "self change"},
        {"other_unit", COLUMN_DATA, NULL},
        {"name", COLUMN_NAME, NULL},
        {"library", COLUMN_NAME, NULL},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

/* The measure that the rows are not ranked by, where it adds something. */
static void add_other_change(struct table *table, const struct comparison *comparison,
                             const struct comparison_row *row, enum diff_measure measure)
{
    const struct change *change = &row->measures[measure];
    if (measure != comparison->ranked_by && change_is_shown(change) &&
        change_size(change) != change_size(&row->measures[!measure]))
        add_value(table, comparison, change_size(change));
    else
        table_null(table);
}

static void add_text_row(struct table *table, const struct comparison *comparison, uint32_t index)
{
    const struct comparison_row *row = &comparison->rows.items[index];
    const struct change *change = &row->measures[comparison->ranked_by];
    AUTO_FREE char *path = comparison_path(comparison, index);
    AUTO_FREE char *heading =
        mem_printf("%s: %s by %s", comparison->gauges[DIFF_BEFORE].metric,
                   comparison->ranked_by == DIFF_SELF ? "self" : "total", comparison->by);
    bool is_blank = index != COMPARISON_WHOLE && !has_weight(change);
    table_text(table, heading);
    if (is_blank) {
        for (int i = 0; i < DIFF_SIDES + 1; i++)
            table_null(table);
    } else {
        add_sizes(table, comparison, change);
    }
    table_text(table, unit_of(comparison));
    table_finite(table, percent_changed(change));
    table_text(table, "percent");
    table_text(table, is_blank ? NULL : verdict_name(change->verdict));
    add_other_change(table, comparison, row, DIFF_TOTAL);
    add_other_change(table, comparison, row, DIFF_SELF);
    table_text(table, unit_of(comparison));
    AUTO_FREE char *brief = strcmp(comparison->by, "kernel") == 0 ? kernel_brief_name(path) : NULL;
    table_text(table, brief ? brief : path);
    table_text(table, row->library);
}

static void add_findings(const struct diff *diff, struct report *report)
{
    int64_t counts[VERDICT_LESS + 1] = {0};
    double drift = 0;
    VECTOR_EACH (comparison, &diff->comparisons) {
        drift = fmax(drift, comparison->drift_percent);
        VECTOR_EACH (row, &comparison->rows) {
            enum diff_measure measure = comparison->ranked_by;
            counts[row->measures[change_is_shown(&row->measures[measure]) ? measure : !measure]
                       .verdict]++;
        }
    }
    if (counts[VERDICT_MORE] + counts[VERDICT_LESS] == 0)
        report_fact(report, "Result", "no change is past the noise");
    if (counts[VERDICT_NOISE] == 0)
        return;
    AUTO_FREE char *drifting = drift > 0
                                   ? mem_printf(", or a drift of the machine by up to %g%%,", drift)
                                   : mem_strdup("");
    report_remark(report, REMARK_FOOTNOTE,
                  "noise: chance%s could explain it. Longer runs tell smaller changes.", drifting);
}

void diff_add_rows(const struct diff *diff, int64_t limit, bool wants_data, struct report *report)
{
    if (limit < 0 && !wants_data)
        limit = diff->comparisons.count > 1 ? USUAL_LIMIT_AMONG_SEVERAL : USUAL_LIMIT;
    (wants_data ? add_data_columns : add_text_columns)(&report->table);
    int64_t left_out = 0;
    VECTOR_EACH (comparison, &diff->comparisons) {
        AUTO_VECTOR row_list ranked = rank_rows(comparison, wants_data);
        size_t count = limit > 0 ? LEAST(ranked.count, (size_t)limit + 1) : ranked.count;
        left_out += (int64_t)(ranked.count - count);
        for (size_t i = 0; i < count; i++)
            (wants_data ? add_data_row : add_text_row)(&report->table, comparison, ranked.items[i]);
    }
    add_findings(diff, report);
    if (left_out > 0)
        report_remark(report, REMARK_OMISSION, "%s more left out; --limit 0 shows all.",
                      format_count(left_out).text);
}
