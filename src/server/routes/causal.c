/* causal: each progress point's candidates in order, with their curves.
 * causal/source: the lines at a candidate. */
#include "analysis/causal/advice.h"
#include "analysis/source_file.h"
#include "server/report_json.h"
#include "server/routes.h"

enum { LINES_BEFORE = 6, LINES_AFTER = 30, WISHED_SOURCES = 10 };

static void put_percent(struct json_writer *json, const char *key, double share)
{
    json_put_real(json, key, 100 * share);
}

static void put_gain(struct json_writer *json, const char *key, struct gain gain,
                     const char *method)
{
    json_begin_object(json, key);
    json_put_integer(json, "virtual_speedup", gain.speedup);
    put_percent(json, "program_speedup", gain.value);
    put_percent(json, "low", gain.low);
    put_percent(json, "high", gain.high);
    json_put_integer(json, "experiments", gain.experiments);
    if (method)
        json_put_string(json, "method", method);
    json_end_object(json);
}

static void put_finding(struct json_writer *json, const struct study *study,
                        const struct finding *finding)
{
    const struct study_candidate *candidate = finding->candidate;
    json_begin_object(json, NULL);
    json_put_integer(json, "id", candidate - study->candidates.items);
    json_put_string(json, "selection", candidate->name);
    json_put_string(json, "label", candidate_label(candidate));
    json_put_string(json, "selection_kind", selection_kind_names[candidate->kind]);
    json_put_boolean(json, "with_callees", candidate->with_callees);
    if (candidate->file) {
        json_put_string(json, "file", candidate->file);
        json_put_integer(json, "line", candidate->line);
    }
    put_percent(json, "cpu_percent", candidate->cpu_share);
    put_percent(json, "presence_percent", candidate->presence);
    json_put_string(json, "verdict", finding_verdict_name(finding));
    json_put_integer(json, "levels_off_by", finding->levels_off_by);
    json_put_boolean(json, "contention", finding->loss.speedup > 0);
    put_gain(json, "headline", finding->headline, NULL);
    json_begin_array(json, "curve");
    for (const struct prediction *row = finding->rows; row < finding->rows + finding->row_count;
         row++) {
        struct gain gain = {row->speedup, row->experiments, row->gain, row->low, row->high};
        put_gain(json, NULL, gain, causal_method_names[row->method]);
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_point(struct json_writer *json, const struct ranking *ranking,
                      const struct finding *findings, size_t count)
{
    const struct study_point *point = &ranking->study.points.items[findings->point];
    AUTO(report_free) struct report advice = {0};
    advise_on_point(ranking, findings, count, &advice);
    json_begin_object(json, NULL);
    json_put_string(json, "name", point->name);
    json_put_string(json, "kind", progress_kind_names[point->kind]);
    json_put_real(json, "baseline_ns", findings->rows->baseline_cost);
    json_put_remarks(json, &advice);
    json_begin_array(json, "candidates");
    for (size_t i = 0; i < count; i++)
        put_finding(json, &ranking->study, &findings[i]);
    json_end_array(json);
    json_end_object(json);
}

static struct error *answer(struct call *call)
{
    AUTO(request_free) struct request request = request_new();
    AUTO(report_free) struct report report = {0};
    AUTO(ranking_free) struct ranking ranking = {0};
    request.limit = 0;
    TRY(analysis_run(analysis_find("causal"), call->snapshot, &request, &report));
    TRY(ranking_load(call->snapshot->db, &ranking));
    json_put_remarks(&call->json, &report);
    json_put_integer(&call->json, "speedup", ranking.speedup);
    json_begin_array(&call->json, "points");
    for (size_t first = 0, count; first < ranking.findings.count; first += count) {
        count = ranking_count_of_point(&ranking, first);
        put_point(&call->json, &ranking, &ranking.findings.items[first], count);
    }
    json_end_array(&call->json);
    return NULL;
}

static struct error *wish(struct call *call, wish_list *wishes)
{
    AUTO(ranking_free) struct ranking ranking = {0};
    int64_t has_runs;
    TRY(sql_integer(call->snapshot->db, "SELECT EXISTS (SELECT * FROM causal_run)", &has_runs));
    if (!has_runs)
        return NULL;
    wish_add(wishes, "causal");
    TRY(ranking_load(call->snapshot->db, &ranking));
    for (size_t i = 0; i < ranking.findings.count && i < WISHED_SOURCES; i++) {
        const struct study_candidate *candidate = ranking.findings.items[i].candidate;
        if (candidate->file)
            wish_add(wishes, "causal/source?candidate=%td",
                     candidate - ranking.study.candidates.items);
    }
    return NULL;
}

static void put_lines(struct json_writer *json, const struct source_file *file, int64_t line)
{
    int64_t first = GREATEST(line - LINES_BEFORE, (int64_t)1);
    int64_t last = LEAST(line + LINES_AFTER, (int64_t)file->lines.count);
    json_put_integer(json, "first_line", first);
    json_begin_array(json, "lines");
    for (int64_t at = first; at <= last; at++)
        json_put_string(json, NULL, file->lines.items[at - 1]);
    json_end_array(json);
}

static struct error *answer_with_source(struct call *call)
{
    AUTO(study_free) struct study study = {0};
    AUTO(source_file_free) struct source_file file = {0};
    const char *folder;
    int64_t id = -1;
    TRY(study_load(call->snapshot->db, &study));
    TRY(call_integer(call, "candidate", 0, INT32_MAX, &id));
    if (id < 0 || (size_t)id >= study.candidates.count || !study.candidates.items[id].file)
        return error_usage("'candidate' takes the id of one that has a file");
    const struct study_candidate *candidate = &study.candidates.items[id];
    TRY(snapshot_metadata(call->snapshot, "cwd", &folder));
    TRY(source_file_read(candidate->file, &call->site->source_maps, &call->site->source_roots,
                         folder, &file));
    put_lines(&call->json, &file, candidate->line);
    return NULL;
}

const struct route causal_route = {
    .path = "causal",
    .answer = answer,
    .wish = wish,
    .wished = "causal curves and sources",
};

const struct route causal_source_route = {
    .path = "causal/source",
    .parameters = {"candidate"},
    .answer = answer_with_source,
};
