/* What making each candidate faster would gain. People get a row for each candidate, and programs
 * one for each prediction. */
#include "analysis/causal/advice.h"
#include "analysis/resources.h"
#include "analysis/views/registry.h"
#include "base/quantity.h"

#include <math.h>

enum { USUAL_LIMIT = 10, UNCLEAR_SHOWN = 3, CURVE_CELLS = 10 };

struct overview {
    bool has_runs;
    bool notes_tell_why; /* there is no experiment: tare causal got to its end, and left them */
};

static struct error *add_overview(struct snapshot *snapshot, struct report *report,
                                  struct overview *overview)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool has_row;
    const char *command, *status;
    TRY(snapshot_metadata(snapshot, "command", &command));
    TRY(snapshot_metadata(snapshot, "exit_status", &status));
    TRY(sql_prepare(snapshot->db, analysis_causal_overview_sql, &row));
    TRY(sql_step(row, &has_row));
    int64_t runs = sqlite3_column_int64(row, 0);
    *overview =
        (struct overview){runs > 0, sql_column_text(row, 2) && sqlite3_column_int64(row, 3) == 0};
    if (runs == 0)
        return NULL;
    if (command)
        report_fact(report, "Command", "%s", command);
    if (status && strcmp(status, "0") != 0)
        report_fact(report, "Exit status", "%s", status);

    double time = sqlite3_column_double(row, 1);
    bool dilates = sqlite3_column_int64(row, 4), delays = sqlite3_column_int64(row, 5);
    report_fact(report, "Experiments", "%s%s%s%s%s in %s run%s%s%s",
                format_count(sqlite3_column_int64(row, 3)).text, dilates || delays ? " by " : "",
                dilates ? "dilation" : "", dilates && delays ? " and " : "", delays ? "delays" : "",
                format_count(runs).text, runs == 1 ? "" : "s", time > 0 ? ", over " : "",
                time > 0 ? format_duration(time).text : "");
    if (sql_column_text(row, 2))
        report_fact(report, "Stopped", "%s", sql_column_text(row, 2));
    return NULL;
}

static void add_data_columns(struct table *table)
{
    static const char *const names[] = {
        "progress_point",  "kind",    "rank",          "selection",
        "selection_kind",  "method",  "experiments",   "virtual_speedup",
        "program_speedup", "low",     "high",          "cpu_percent",
        "wait_percent",    "verdict", "levels_off_by", "contention",
    };
    table_add_named_columns(table, names, COUNT_OF(names));
}

static void add_data_rows(const struct study_point *point, const struct finding *finding,
                          size_t rank, struct table *table)
{
    for (size_t i = 0; i < finding->row_count; i++) {
        const struct prediction *row = &finding->rows[i];
        table_text(table, point->name);
        table_text(table, progress_kind_names[point->kind]);
        table_integer(table, (int64_t)rank);
        table_text(table, finding->candidate->name);
        table_text(table, selection_kind_names[finding->candidate->kind]);
        table_text(table, causal_method_names[row->method]);
        table_integer(table, row->experiments);
        table_integer(table, row->speedup);
        table_percent(table, row->gain);
        table_percent(table, row->low);
        table_percent(table, row->high);
        table_percent(table, finding->candidate->cpu_share);
        table_percent(table, finding->candidate->wait_share);
        table_text(table, finding_verdict_name(finding));
        table_positive(table, (uint32_t)finding->levels_off_by);
        table_integer(table, finding->loss.speedup > 0);
    }
}

static void add_text_columns(struct table *table, int speedup)
{
    AUTO_FREE char *title = mem_printf(" gain at %d%%", speedup);
    const struct column columns[] = {
        {"point", COLUMN_HEADING, NULL},
        {"gain", COLUMN_PLAIN, arena_strdup(&table->arena, title)},
        {"interval", COLUMN_PLAIN, "  95% interval"},
        {"cpu", COLUMN_PERCENT, "CPU"},
        {"curve", COLUMN_PLAIN, "0 ... 100%"},
        {"most", COLUMN_PLAIN, "most seen"},
        {"candidate", COLUMN_NAME, NULL},
        {"note", COLUMN_PLAIN, ""},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

/* With no minus sign on what rounds to 0. */
static double shown_percent(double share)
{
    return round(share * 1000) / 10 + 0.0;
}

/* A bar for each tenth of the speedups, as far as they were measured. */
static void add_curve(struct table *table, const struct finding *finding, double tallest)
{
    static const char *const bars[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const int levels = COUNT_OF(bars) - 1;
    char text[CURVE_CELLS * sizeof "█"] = "", *end = text;
    for (int cell = 0; cell < CURVE_CELLS; cell++) {
        double gain = finding_gain_at(finding, (100 * cell + 50) / CURVE_CELLS);
        if (isnan(gain))
            break;
        double height = fmin(fmax(round(levels * gain / tallest), 0), levels);
        end = stpcpy(end, finding->loss.speedup && gain < -LEAST_GAIN ? "v" : bars[(int)height]);
    }
    table_text(table, text);
}

static struct gain peak_of(const struct finding *finding)
{
    struct gain peak = {0};
    VECTOR_EACH (gain, &finding->shape) {
        if (gain->low > 0 && gain->value >= LEAST_GAIN && gain->value > peak.value)
            peak = *gain;
    }
    return peak;
}

static char *note_on(const struct finding *finding)
{
    if (finding->loss.speedup)
        return mem_strdup("faster makes it SLOWER");
    if (!verdict_is_firm(finding->verdict))
        return mem_strdup("not enough data");
    if (finding->levels_off_by)
        return mem_printf("levels off by %d%%", finding->levels_off_by);
    if (finding->candidate->presence < 0.9)
        return mem_printf("runs in %.0f%% of the time", 100 * finding->candidate->presence);
    if (finding->candidate->kind == SELECTION_WAIT)
        return mem_strdup("a wait");
    return NULL;
}

/* A run with --only takes in callees, and may be appended to one without. */
static bool has_namesake_without_callees(const struct study *study,
                                         const struct study_candidate *candidate)
{
    VECTOR_EACH (other, &study->candidates) {
        if (candidate->with_callees && !other->with_callees &&
            strcmp(other->name, candidate->name) == 0)
            return true;
    }
    return false;
}

static void add_text_row(struct table *table, const struct ranking *ranking,
                         const struct finding *finding, double tallest)
{
    struct gain gain = finding->headline, peak = peak_of(finding);
    char text[64] = "", at[16] = "";
    if (gain.speedup != ranking->speedup)
        snprintf(at, sizeof at, "(%d%%)", gain.speedup);
    if (!verdict_is_firm(finding->verdict))
        snprintf(text, sizeof text, "%-6s%6s", isnan(gain.low) ? "" : at, "?");
    else
        snprintf(text, sizeof text, "%-6s%5.1f%%", at, shown_percent(gain.value));
    table_text(table, text);
    snprintf(text, sizeof text, "%5.1f to %5.1f", shown_percent(gain.low),
             shown_percent(gain.high));
    table_text(table, gain.speedup && gain.high - gain.low < 1 && gain.low > -1 ? text : NULL);
    table_percent(table, finding->candidate->cpu_share);
    add_curve(table, finding, tallest);
    snprintf(text, sizeof text, "%3.0f%% at %d%%", 100 * peak.value, peak.speedup);
    table_text(table, peak.value > gain.value + LEAST_GAIN && peak.speedup ? text : NULL);
    AUTO_FREE char *label = mem_printf(
        "%s%s", candidate_label(finding->candidate),
        has_namesake_without_callees(&ranking->study, finding->candidate) ? " and its callees"
                                                                          : "");
    table_text(table, label);
    AUTO_FREE char *note = note_on(finding);
    table_text(table, note);
}

static char *heading_of(const struct study_point *point, const struct finding *best)
{
    struct quantity cost = format_duration(best->rows->baseline_cost);
    if (point->kind == PROGRESS_LATENCY)
        return mem_printf("%s: latency, now %s; a gain is the share of it saved", point->name,
                          cost.text);
    return mem_printf("%s: throughput, now one unit in %s; a gain is the share of that saved",
                      point->name, cost.text);
}

/* Returns how many it leaves out. */
static size_t add_text_rows(const struct ranking *ranking, const struct finding *findings,
                            size_t count, int64_t limit, struct table *table)
{
    AUTO_FREE char *heading = heading_of(&ranking->study.points.items[findings->point], findings);
    double tallest = 0.1;
    for (size_t i = 0; i < count; i++)
        tallest = fmax(tallest, peak_of(&findings[i]).value);
    size_t shown = 0, unclear = 0;
    for (size_t i = 0; i < count; i++) {
        unclear += findings[i].verdict == VERDICT_UNCLEAR;
        bool is_wanted = limit == REQUEST_USUAL ? i < USUAL_LIMIT && unclear <= UNCLEAR_SHOWN
                                                : limit == 0 || i < (size_t)limit;
        bool is_warning = limit == REQUEST_USUAL && findings[i].loss.speedup &&
                          shown < USUAL_LIMIT + UNCLEAR_SHOWN;
        if (!is_wanted && !is_warning)
            continue;
        table_text(table, heading);
        add_text_row(table, ranking, &findings[i], tallest);
        shown++;
    }
    return count - shown;
}

static void add_points(const struct ranking *ranking, struct overview overview,
                       const struct request *request, struct report *report)
{
    size_t left_out = 0;
    bool has_answer = false;
    for (size_t first = 0, count; first < ranking->findings.count; first += count) {
        const struct finding *findings = &ranking->findings.items[first];
        count = ranking_count_of_point(ranking, first);
        for (size_t i = 0; request->wants_data && i < count; i++) {
            if (request->limit <= 0 || i < (size_t)request->limit)
                add_data_rows(&ranking->study.points.items[findings->point], &findings[i], i + 1,
                              &report->table);
        }
        if (!request->wants_data)
            left_out += add_text_rows(ranking, findings, count, request->limit, &report->table);
        advise_on_point(ranking, findings, count, report);
        has_answer |= verdict_is_firm(findings->verdict);
    }
    mention_untried(ranking, report);
    if (!has_answer)
        explain_lack_of_data(ranking, overview.notes_tell_why, report);
    if (ranking->outlived)
        report_remark(report, REMARK_OMISSION,
                      "Experiments that outlived their program are left out here (%s), though not "
                      "by Coz or in causal_prediction.",
                      format_count((int64_t)ranking->outlived).text);
    if (left_out)
        report_remark(report, REMARK_OMISSION,
                      "Rows left out: %s; tare report causal -n 0 shows all.",
                      format_count((int64_t)left_out).text);
}

static struct error *run(struct snapshot *snapshot, const struct request *request,
                         struct report *report)
{
    AUTO(ranking_free) struct ranking ranking = {0};
    struct overview overview;
    TRY(add_overview(snapshot, report, &overview));
    TRY(ranking_load(snapshot->db, &ranking));
    if (request->wants_data)
        add_data_columns(&report->table);
    else
        add_text_columns(&report->table, ranking.speedup);
    if (overview.has_runs)
        add_points(&ranking, overview, request, report);
    else
        report_remark(report, REMARK_OMISSION,
                      "The profile has no causal experiments; tare causal -- COMMAND runs some.");
    return NULL;
}

const struct analysis causal_analysis = {
    .name = "causal",
    .summary = "what making each function, line, stage or wait faster would gain",
    .settings = {"limit"},
    .takes_no_filter = true,
    .is_immune_to_overhead = true,
    .run = run,
};
