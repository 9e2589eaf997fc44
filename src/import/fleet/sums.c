#include "codec/json_tree.h"
#include "import/fleet/fleet.h"
#include "import/frames.h"
#include "import/source.h"
#include "import/weights.h"
#include "store/timeline.h"
#include "store/writer.h"

#include <math.h>

struct summed_metric {
    struct import_metric metric;
    int64_t period_ns;
    double grain;
    long double carry; /* what rounding took from the last weight of another rate */
};

struct sums {
    struct import_job *job;
    struct json_tree tree;
    json_text buffer;
    struct arena row_texts;
    struct import_frames frames;
    struct map frame_ids; /* by hash */
    frame_stack stack;
    struct interner builds, metric_keys, metric_names, processes, threads;
    VECTOR(uint32_t) mapping_ids; /* by build */
    VECTOR(struct summed_metric) metrics;
    size_t notes;
};

static void sums_free(struct sums *sums)
{
    json_tree_free(&sums->tree);
    vector_free(&sums->buffer);
    arena_free(&sums->row_texts);
    frames_free(&sums->frames);
    map_free(&sums->frame_ids);
    vector_free(&sums->stack);
    interner_free(&sums->builds);
    interner_free(&sums->metric_keys);
    interner_free(&sums->metric_names);
    interner_free(&sums->processes);
    interner_free(&sums->threads);
    vector_free(&sums->mapping_ids);
    vector_free(&sums->metrics);
}

/* It lasts until the next row. "" if there is none. */
static const char *text_of(struct sums *sums, const struct json_node *row, const char *key)
{
    const struct json_node *member = json_member(row, key);
    return member ? arena_strdup(&sums->row_texts, json_node_text(member, &sums->buffer)) : "";
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

static int64_t number_of(const struct json_node *row, const char *key)
{
    int64_t number = 0;
    json_node_integer(json_member(row, key), 0, &number);
    return number;
}

static bool is_true(const struct json_node *row, const char *key)
{
    return json_node_is(json_member(row, key), "true");
}

static struct error *read_fact(struct sums *sums, const struct json_node *row)
{
    const char *name = text_of(sums, row, "name");
    const struct json_node *value = json_member(row, "value");
    if (value && value->type == JSON_STRING)
        catalog_text(sums->job->catalog, name, text_of(sums, row, "value"));
    else if (value)
        catalog_number(sums->job->catalog, name, number_of(row, "value"));
    return NULL;
}

static struct error *read_stat(struct sums *sums, const struct json_node *row)
{
    const char *name = text_of(sums, row, "name");
    for (enum stat_id id = 0; id < STAT_COUNT; id++) {
        /* The sum of lost_events has the lost spans in it already. */
        if (strcmp(name, stat_name(id)) == 0 && id != STAT_LOST_SPANS)
            catalog_set_stat(sums->job->catalog, id, number_of(row, "value"));
    }
    return NULL;
}

static struct error *read_note(struct sums *sums, const struct json_node *row)
{
    AUTO_FREE char *topic = mem_printf("fleet %zu", sums->notes++);
    catalog_note(sums->job->catalog, topic, "%s", text_of(sums, row, "text"));
    return NULL;
}

/* Weights add up only in one unit, and only if all or none of them stand for a time. */
static uint32_t metric_of(struct sums *sums, const struct json_node *row)
{
    AUTO_FREE char *key = mem_printf("%d%s\n%s", number_of(row, "period_ns") > 0,
                                     text_of(sums, row, "unit"), text_of(sums, row, "metric"));
    return intern_text(&sums->metric_keys, key, NULL);
}

static const char *name_apart(struct sums *sums, const char *name, const char *unit)
{
    bool is_new;
    uint32_t id = intern_text(&sums->metric_names, name, &is_new);
    while (!is_new) {
        AUTO_FREE char *longer = mem_printf("%s/%s", interned_text(&sums->metric_names, id), unit);
        id = intern_text(&sums->metric_names, longer, &is_new);
        catalog_note(sums->job->catalog, "units",
                     "The sources have %s in different units; --metric %s shows that of others.",
                     name, longer);
    }
    return interned_text(&sums->metric_names, id);
}

static void state_noise(struct sums *sums, const char *metric, const char *what, double value)
{
    AUTO_FREE char *name = mem_printf("noise.%s.%s", what, metric);
    AUTO_FREE char *text = mem_printf("%.17g", value);
    catalog_text(sums->job->catalog, name, text);
}

static struct error *read_metric(struct sums *sums, const struct json_node *row)
{
    const char *name = text_of(sums, row, "metric"), *unit = text_of(sums, row, "unit");
    if (metric_of(sums, row) < sums->metrics.count) {
        catalog_note(sums->job->catalog, "periods",
                     "The sources sampled %s at different rates; all are weighed at the highest.",
                     name);
        return NULL;
    }
    int64_t period = number_of(row, "period_ns");
    double grain = strtod(text_of(sums, row, "grain"), NULL);
    struct metric_row metric = {NO_ID, name_apart(sums, name, unit), unit,
                                period > 0 ? period : NO_NUMBER, NO_NUMBER};
    catalog_put_metric(sums->job->catalog, &metric);
    vector_push(&sums->metrics, {{.id = metric.id, .name = metric.name}, period, .grain = grain});
    state_noise(sums, metric.name, "grain", grain);
    state_noise(sums, metric.name, "level", is_true(row, "is_level"));
    state_noise(sums, metric.name, "sites", is_true(row, "is_of_sites"));
    return NULL;
}

/* A build id tells the binary, wherever it lay. */
static uint32_t mapping_of(struct sums *sums, const struct json_node *row)
{
    struct mapping_row mapping = {.path = text_of(sums, row, "library"),
                                  .build_id = text_of(sums, row, "build_id"),
                                  .file_size = NO_NUMBER,
                                  .file_mtime_ns = NO_NUMBER};
    if (!*mapping.build_id)
        return frames_mapping(&sums->frames, mapping);
    uint32_t build = intern_text(&sums->builds, mapping.build_id, NULL);
    if (build == sums->mapping_ids.count)
        vector_push(&sums->mapping_ids, frames_mapping(&sums->frames, mapping));
    return sums->mapping_ids.items[build];
}

static struct error *read_frame(struct sums *sums, const struct json_node *row)
{
    const struct json_node *calls = json_member(row, "calls");
    if (!calls || calls->type != JSON_ARRAY || calls->count < 2)
        return error_new("a frame has no calls");
    AUTO_FREE struct symbol_row *symbols = mem_alloc(calls->count, sizeof *symbols);
    struct symbol_row *end = symbols + calls->count, *innermost = end;
    JSON_EACH (call, calls)
        *--innermost = (struct symbol_row){or_null(text_of(sums, call, "name")),
                                           or_null(text_of(sums, call, "file")),
                                           (uint32_t)number_of(call, "line")};
    const struct symbol_row *own = end - 1;
    struct named_frame frame = {.mapping_id = mapping_of(sums, row),
                                .rel_pc = (uint64_t)number_of(row, "address"),
                                .name = own->name,
                                .name_size = own->name ? strlen(own->name) : 0,
                                .symbols = innermost};
    if (innermost != own || own->file || own->line)
        frame.symbol_count = (size_t)(end - innermost);
    uint32_t id = frames_intern(&sums->frames, &frame);
    map_insert(&sums->frame_ids, (uint64_t)number_of(row, "frame_id"), NULL)->number = id;
    return import_make_room(sums->job);
}

/* Tasks of one name are one task, with no number. */
static uint32_t thread_of(struct sums *sums, const struct json_node *row)
{
    const char *process = text_of(sums, row, "process"), *thread = text_of(sums, row, "thread");
    if (!*process && !*thread)
        return CATALOG_NOBODY;
    bool is_new;
    uint32_t process_id = CATALOG_NOBODY + 1 + intern_text(&sums->processes, process, &is_new);
    struct process_row process_row = untimed_process(0, or_null(process));
    if (is_new)
        catalog_put_process(sums->job->catalog, &process_row);
    AUTO_FREE char *key = mem_printf("%u %s", process_id, thread);
    uint32_t thread_id = CATALOG_NOBODY + 1 + intern_text(&sums->threads, key, &is_new);
    struct thread_row thread_row = untimed_thread(process_id, 0, or_null(thread));
    if (is_new)
        catalog_put_thread(sums->job->catalog, &thread_row);
    return thread_id;
}

static struct error *read_stack(struct sums *sums, const struct json_node *row, uint32_t *callsite)
{
    const struct json_node *ids = json_member(row, "frame_ids");
    if (!ids)
        return error_new("a sample has no stack");
    sums->stack.count = 0;
    JSON_EACH (id, ids) {
        int64_t hash = 0;
        json_node_integer(id, 0, &hash);
        const union map_value *frame = map_find(&sums->frame_ids, (uint64_t)hash);
        if (!frame)
            return error_new("a stack has a frame that is not in the tables");
        vector_push(&sums->stack, (uint32_t)frame->number);
    }
    *callsite =
        frames_callsite(&sums->frames, sums->stack.items, sums->stack.count, STACK_ROOT_FIRST);
    return NULL;
}

static struct error *read_sample(struct sums *sums, const struct json_node *row)
{
    const double tolerance = 1e-9;
    uint32_t place = metric_of(sums, row), callsite = NO_ID;
    if (place >= sums->metrics.count)
        return error_new("a sample has a metric that no source has");
    TRY(read_stack(sums, row, &callsite));
    struct summed_metric *metric = &sums->metrics.items[place];
    struct sample_row sample = weights_sample(callsite, number_of(row, "weight"));
    double variance = strtod(text_of(sums, row, "variance"), NULL);
    if (metric->period_ns > 0 && number_of(row, "period_ns") != metric->period_ns) {
        long double factor = (long double)number_of(row, "period_ns") / metric->period_ns;
        long double exact = factor * sample.weight + metric->carry;
        sample.weight = llrintl(exact);
        metric->carry = exact - sample.weight;
        variance *= (double)(factor * factor);
    }
    sample.thread_id = thread_of(sums, row);
    sample.count = (uint32_t)LEAST(GREATEST(number_of(row, "samples"), 1), (int64_t)UINT32_MAX);
    double usual = fabs((double)sample.weight) * metric->grain;
    sample.has_labels = fabs(variance - usual) > tolerance * usual;
    if (sample.has_labels)
        sample.label_set_id = timeline_add_labels(
            sums->job->catalog, &(struct label){"variance", real_value(variance)}, 1);
    return weights_add(sums->job, &metric->metric, sample);
}

static struct error *read_row(struct sums *sums, const struct json_node *row)
{
    static const struct {
        const char *table;
        struct error *(*read)(struct sums *sums, const struct json_node *row);
    } readers[] = {
        {"samples", read_sample}, {"frames", read_frame}, {"metrics", read_metric},
        {"facts", read_fact},     {"stats", read_stat},   {"notes", read_note},
    };
    arena_free(&sums->row_texts);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (json_node_is(json_member(row, "table"), readers[i].table))
            return readers[i].read(sums, row);
    }
    return error_new("a row is of no known table");
}

static struct error *read_sums(struct import_job *job)
{
    AUTO(sums_free) struct sums sums = {.job = job, .frames.catalog = job->catalog};
    AUTO(json_reader_free) struct json_reader reader = {.input = job->input};
    while (json_next_document(&reader) && json_take_tree(&reader, &sums.tree)) {
        struct error *error = read_row(&sums, sums.tree.nodes.items);
        if (error)
            return error_wrap(error, "%s", job->input->name);
    }
    TRY(json_fault(&reader));
    return reader.is_cut_short ? error_new("%s: its sums are cut short", job->input->name) : NULL;
}

struct error *fleet_import_sums(struct input *input, sqlite3 *db)
{
    static const struct importer importer = {.name = "fleet", .read = read_sums};
    AUTO(cleanup_writer) struct writer *writer = NULL;
    TRY(writer_open(db, &writer));
    return import_source_with(&importer, input, NULL, db, writer);
}
