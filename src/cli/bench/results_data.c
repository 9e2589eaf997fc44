/* Results for programs. hyperfine's keys and columns come first, and mean the same. */
#include "base/text.h"
#include "cli/bench/ladders.h"
#include "cli/bench/results.h"
#include "cli/print/printer.h"
#include "cli/words.h"
#include "codec/json_writer.h"

#include <math.h>

static const struct bench_parameter *parameters_of(const struct bench_entry *entry)
{
    static const struct bench_parameter none;
    return entry->parameters ? entry->parameters : &none;
}

static const char *const time_keys[] = {"mean", "stddev", "median", "user", "system", "min", "max"};

static double time_figure(const struct result *result, size_t key)
{
    const struct bench_summary *wall = &result->metrics[BENCH_WALL_TIME];
    const double figures[COUNT_OF(time_keys)] = {
        wall->mean,  wall->deviation, wall->median, result->user_seconds, result->system_seconds,
        wall->least, wall->most,
    };
    return figures[key];
}

static void put_text(struct json_writer *json, const char *key, const char *text)
{
    if (text)
        json_put_string(json, key, text);
    else
        json_put_raw(json, key, "null");
}

static void put_values(struct json_writer *json, const char *key, const struct result *result,
                       enum bench_metric metric)
{
    json_begin_array(json, key);
    VECTOR_EACH (run, &result->entry->series.runs)
        json_put_real(json, NULL, run->metrics[metric]);
    json_end_array(json);
}

static void put_runs(struct json_writer *json, const struct result *result)
{
    const struct bench_series *series = &result->entry->series;
    put_values(json, "times", result, BENCH_WALL_TIME);
    json_begin_array(json, "memory_usage_byte");
    VECTOR_EACH (run, &series->runs)
        json_put_integer(json, NULL, llround(run->metrics[BENCH_PEAK_RSS] * BENCH_MEGABYTE));
    json_end_array(json);
    json_begin_array(json, "exit_codes");
    VECTOR_EACH (run, &series->runs)
        json_put_integer(json, NULL, run->exit_code);
    json_end_array(json);
    json_begin_array(json, "rounds");
    VECTOR_EACH (run, &series->runs)
        json_put_integer(json, NULL, run->round);
    json_end_array(json);
}

static void put_metrics(struct json_writer *json, const struct result *result)
{
    json_begin_object(json, "metrics");
    for (enum bench_metric metric = 0; metric < BENCH_METRIC_COUNT; metric++) {
        const struct bench_summary *summary = &result->metrics[metric];
        json_begin_object(json, bench_metric_names[metric].name);
        json_put_string(json, "unit", bench_metric_names[metric].unit);
        json_put_real(json, "mean", summary->mean);
        json_put_real(json, "stddev", summary->deviation);
        json_put_real(json, "median", summary->median);
        json_put_real(json, "min", summary->least);
        json_put_real(json, "max", summary->most);
        put_values(json, "values", result, metric);
        json_end_object(json);
    }
    json_end_object(json);
}

static void put_warnings(struct json_writer *json, const struct results *results,
                         const struct result *result)
{
    json_begin_array(json, "warnings");
    VECTOR_EACH (warning, &results->warnings) {
        if (warning->entry && warning->entry != result->entry)
            continue;
        json_begin_object(json, NULL);
        json_put_string(json, "kind", warning->kind);
        json_put_string(json, "text", warning->text);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_result(struct json_writer *json, const struct results *results,
                       const struct result *result)
{
    static const char *const stops[] = {
        [BENCH_STOP_PLANNED] = "planned",
        [BENCH_STOP_LIMIT] = "limit",
        [BENCH_STOP_EARLY] = "early",
    };
    const struct bench_entry *entry = result->entry;
    json_begin_object(json, NULL);
    json_put_string(json, "command", bench_entry_name(entry));
    for (size_t key = 0; key < COUNT_OF(time_keys); key++)
        json_put_real(json, time_keys[key], time_figure(result, key));
    put_runs(json, result);
    if (parameters_of(entry)->name) {
        json_begin_object(json, "parameters");
        for (const struct bench_parameter *each = parameters_of(entry); each->name; each++)
            json_put_string(json, each->name, each->value);
        json_end_object(json);
    }
    json_put_unsigned(json, "runs", entry->series.runs.count);
    json_put_string(json, "stop", stops[entry->stop]);
    put_text(json, "reference",
             result->reference ? bench_entry_name(result->reference->entry) : NULL);
    json_put_real(json, "ratio", result->ratio.value);
    json_put_real(json, "ratio_low", isinf(result->ratio.high) ? NAN : result->ratio.low);
    json_put_real(json, "ratio_high", result->ratio.high);
    put_text(json, "verdict", result_verdict(result));
    ladder_put_rung(json, entry);
    put_metrics(json, result);
    put_warnings(json, results, result);
    json_end_object(json);
}

static void put_results(struct json_writer *json, const char *key, const struct results *results)
{
    json_begin_array(json, key);
    VECTOR_EACH (result, &results->list)
        put_result(json, results, result);
    json_end_array(json);
}

void results_write_json_rows(const struct results *results, FILE *out)
{
    put_results(&(struct json_writer){.out = out, .lined_depth = 2}, NULL, results);
    fputc('\n', out);
}

void results_write_json(const struct results *results, FILE *out)
{
    struct json_writer json = {.out = out, .lined_depth = 3};
    json_begin_object(&json, NULL);
    put_results(&json, "results", results);
    json_put_unsigned(&json, "seed", results->plan->seed);
    json_end_object(&json);
    fputc('\n', out);
}

static void list_parameters(const struct results *results, word_list *names)
{
    AUTO(interner_free) struct interner seen = {0};
    VECTOR_EACH (result, &results->list) {
        for (const struct bench_parameter *each = parameters_of(result->entry); each->name;
             each++) {
            bool is_new;
            intern_text(&seen, each->name, &is_new);
            if (is_new)
                vector_push(names, each->name);
        }
    }
    vector_sort(names, compare_strings);
}

static const char *parameter_value(const struct bench_entry *entry, const char *name)
{
    for (const struct bench_parameter *each = parameters_of(entry); each->name; each++) {
        if (strcmp(each->name, name) == 0)
            return each->value;
    }
    return NULL;
}

static void add_column(struct table *table, const char *prefix, const char *name)
{
    AUTO_FREE char *whole = mem_printf("%s%s", prefix, name);
    table_add_columns(table, &(struct column){.name = arena_strdup(&table->arena, whole)}, 1);
}

static void add_columns(struct table *table, const word_list *parameters)
{
    static const char *const own[] = {"runs",      "reference",  "ratio",
                                      "ratio_low", "ratio_high", "verdict"};
    add_column(table, "", "command");
    for (size_t key = 0; key < COUNT_OF(time_keys); key++)
        add_column(table, "", time_keys[key]);
    VECTOR_EACH (name, parameters)
        add_column(table, "parameter_", *name);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        add_column(table, "", own[i]);
    for (enum bench_metric metric = 0; metric < BENCH_METRIC_COUNT; metric++)
        add_column(table, "", bench_metric_names[metric].name);
}

void results_write_csv(const struct results *results, FILE *out)
{
    AUTO(table_free) struct table table = {0};
    AUTO_VECTOR word_list parameters = {0};
    list_parameters(results, &parameters);
    add_columns(&table, &parameters);
    VECTOR_EACH (result, &results->list) {
        table_text(&table, bench_entry_name(result->entry));
        for (size_t key = 0; key < COUNT_OF(time_keys); key++)
            table_finite(&table, time_figure(result, key));
        VECTOR_EACH (name, &parameters)
            table_text(&table, parameter_value(result->entry, *name));
        table_integer(&table, (int64_t)result->entry->series.runs.count);
        table_text(&table, result->reference ? bench_entry_name(result->reference->entry) : NULL);
        table_finite(&table, result->ratio.value);
        table_finite(&table, isinf(result->ratio.high) ? NAN : result->ratio.low);
        table_finite(&table, result->ratio.high);
        table_text(&table, result_verdict(result));
        for (enum bench_metric metric = 0; metric < BENCH_METRIC_COUNT; metric++)
            table_finite(&table, result->metrics[metric].mean);
    }
    print_csv(&(struct printer){.out = out, .format = PRINT_CSV}, &table, false);
}
