#include "import/source.h"

#include "base/text.h"
#include "derive/causal.h"
#include "derive/overlap.h"
#include "derive/ranks.h"
#include "derive/replay/forecast.h"
#include "import/database/vendors.h"
#include "import/devices/trace.h"
#include "import/import.h"
#include "import/nsys/report.h"
#include "import/ranks.h"
#include "store/graph.h"
#include "store/writer.h"

#include <stdarg.h>

enum { BATCH_ROWS = 50000, BATCH_GRAPHS = 10, BATCH_BYTES = 8 << 20 };

/* Each is defined in the folder of its family. The first that recognizes an input reads it. */
extern const struct importer coz_importer, coz_jsonl_importer, rocprofsys_importer, hprof_importer;
extern const struct importer perfetto_importer, chrome_importer;
extern const struct importer perf_data_importer, perf_script_importer;
extern const struct importer pprof_importer, speedscope_importer, jemalloc_importer,
    folded_importer;
extern const struct importer gperftools_cpu_importer, gperftools_heap_importer, go_text_importer;

const struct importer *const importers[] = {
    &vendor_database_importer,
    &coz_importer,
    &coz_jsonl_importer,
    &rocprofsys_importer,
    &hprof_importer,
    &perf_data_importer,
    &pprof_importer,
    &speedscope_importer,
    &chrome_importer,
    &jemalloc_importer,
    &go_text_importer, /* its heaps start as those of gperftools do */
    &gperftools_heap_importer,
    &gperftools_cpu_importer,
    &perfetto_importer,
    &perf_script_importer,
    &folded_importer, /* last, as it has no sign of its own */
    NULL,
};

bool input_is_sqlite(struct input *input)
{
    size_t size = input_fill(input, IMPORT_SIGN_SIZE);
    return database_has_sign(input->at, size);
}

/* Most of its lines end in a number, so it would pass for folded stacks. It starts with its
 * versions, and then the program. */
static bool is_of_heaptrack(struct input *input)
{
    input_fill(input, IMPORT_SIGN_SIZE);
    if (input->at == input->end || !starts_with(input->at, "v "))
        return false;
    const char *rest = input->at + strspn(input->at, "v 0123456789abcdef");
    return starts_with(rest, "\nX ") || starts_with(rest, "\nx ");
}

const struct importer *importer_find(struct input *input)
{
    size_t size = input_fill(input, IMPORT_SIGN_SIZE);
    if (database_is_profile(input) || is_of_heaptrack(input) ||
        (nsys_is_report(input) && !input_is_sqlite(input)))
        return NULL;
    const struct importer *const *each = importers;
    while (*each && !(*each)->recognizes(input->at, size))
        each++;
    return *each;
}

char *importer_names(void)
{
    char *names = mem_strdup(importers[0]->name);
    for (const struct importer *const *each = importers + 1; *each; each++) {
        AUTO_FREE char *before = names;
        names = mem_printf("%s, %s", before, (*each)->name);
    }
    return names;
}

struct error *importer_for(struct input *input, const struct importer **importer)
{
    const struct importer *found = importer_find(input);
    TRY(TAKE(input->error));
    if (found) {
        *importer = found;
        return NULL;
    }
    if (input_is_sqlite(input))
        return error_new("%s is a profile, which can join others only as a file", input->name);
    if (nsys_is_report(input)) {
        AUTO_FREE char *advice = nsys_report_advice(input->name);
        return error_new("cannot read %s: %s", input->name, advice);
    }
    if (is_of_heaptrack(input))
        return error_new("cannot read %s: it is a file of heaptrack; tare reads the stacks that "
                         "heaptrack_print --print-flamegraph FILE writes from it",
                         input->name);
    if (input->at == input->end)
        return error_new("%s is not a tare profile: it is %s", input->name,
                         input->is_cut_short ? "cut short" : "empty");
    AUTO_FREE char *names = importer_names();
    return error_new("%s is not a tare profile, nor in a format that tare imports (%s)",
                     input->name, names);
}

static struct error *commit_last(struct import_job *job)
{
    struct batch *batch = catalog_take_batch(job->catalog, NO_NUMBER, true);
    struct error *error = writer_commit(job->writer, batch);
    batch_free(batch);
    return error;
}

struct error *import_make_room(struct import_job *job)
{
    const struct batch *batch = catalog_batch(job->catalog);
    const struct timeline_rows *timeline = &batch->timeline;
    size_t rows = batch->others.count + batch->samples.count + batch->callsites.count +
                  batch->heap_changes.count + timeline->spans.count + timeline->links.count +
                  timeline->readings.count + timeline->labels.count + timeline->bulk_count;
    VECTOR_EACH (graph, &batch->graphs)
        rows += BATCH_ROWS / BATCH_GRAPHS + (*graph)->objects.count + (*graph)->references.count;
    if (rows < BATCH_ROWS && batch->arena.total < BATCH_BYTES)
        return NULL;
    if (job->submit)
        job->submit(job->context, job->catalog);
    if (!job->writer)
        return NULL;
    /* Graphs are too large to hold two of. */
    bool has_graphs = batch->graphs.count > 0;
    TRY(writer_submit(job->writer, catalog_take_batch(job->catalog, NO_NUMBER, false)));
    return has_graphs ? writer_wait(job->writer) : NULL;
}

void import_cover(struct import_job *job, int64_t ts)
{
    if (ts == NO_NUMBER)
        return;
    job->start_ts = job->has_times ? LEAST(job->start_ts, ts) : ts;
    job->end_ts = job->has_times ? GREATEST(job->end_ts, ts) : ts;
    job->has_times = true;
}

void import_skip(struct import_job *job, const char *format, ...)
{
    catalog_count(job->catalog, STAT_SKIPPED_RECORDS, 1);
    if (catalog_stat(job->catalog, STAT_SKIPPED_RECORDS) > 1)
        return;
    char reason[200];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    catalog_note(job->catalog, "skipped", "The first record skipped in %s is at %s.",
                 job->input->name, reason);
}

static void job_free(struct import_job *job)
{
    error_free(writer_wait(job->writer));
    catalog_free(job->catalog);
}

struct error *importer_gather(const struct importer *importer, struct input *input,
                              struct device_trace *trace)
{
    struct error *error = importer->gather(input, trace);
    TRY(error_first(TAKE(input->error), error));
    struct trace_facts *facts = trace_facts(trace);
    if (facts->rank == NO_NUMBER)
        facts->rank = rank_of_path(input->name);
    return NULL;
}

struct error *importer_read(const struct importer *importer, struct import_job *job)
{
    if (!importer->gather) {
        struct error *error = importer->read(job);
        return error_first(TAKE(job->input->error), error);
    }
    AUTO(cleanup_trace) struct device_trace *trace = trace_new(TRACE_USUAL_MEMORY);
    TRY(importer_gather(importer, job->input, trace));
    return trace_write(trace, job);
}

struct error *import_source(struct input *input, sqlite3 *db)
{
    const struct importer *importer = importers[0];
    TRY(importer_for(input, &importer));
    AUTO(cleanup_writer) struct writer *writer = NULL;
    TRY(writer_open(db, &writer));
    return import_source_with(importer, input, NULL, db, writer);
}

struct error *import_source_with(const struct importer *importer, struct input *input,
                                 struct device_trace *gathered, sqlite3 *db, struct writer *writer)
{
    struct source_row source = {.format = importer->name, .rank = NO_NUMBER, .start_ts = NO_NUMBER};
    AUTO(job_free)
    struct import_job job = {.input = input, .catalog = catalog_new(&source), .writer = writer};
    TRY(catalog_continue(job.catalog, db));
    writer_next_source(writer);
    catalog_text(job.catalog, "version", TARE_VERSION);
    catalog_text(job.catalog, "input", input->name);

    TRY(gathered ? trace_write(gathered, &job) : importer_read(importer, &job));
    if (job.has_times)
        catalog_add_row(job.catalog, "UPDATE source SET start_ts = ?, end_ts = ? WHERE id = ?",
                        VALUES(number_value(job.start_ts), number_value(job.end_ts),
                               id_value(catalog_source_id(job.catalog))));
    if (job.is_cut_short || input->is_cut_short) {
        if (catalog_stat(job.catalog, STAT_SKIPPED_RECORDS) == 0)
            catalog_count(job.catalog, STAT_SKIPPED_RECORDS, 1);
        catalog_note(job.catalog, "cut", "%s is cut short; the records that are whole were read.",
                     input->name);
    }
    return commit_last(&job);
}

struct error *import_note(sqlite3 *db, const char *topic, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    AUTO_FINALIZE sqlite3_stmt *insert = NULL;
    TRY(sql_prepare(db, "REPLACE INTO note (source_id, topic, text) VALUES (0, ?, ?)", &insert));
    sqlite3_bind_text(insert, 1, topic, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 2, text, -1, SQLITE_STATIC);
    return sql_finish(insert);
}

struct error *import_finish(sqlite3 *db)
{
    TRY(overlap_derive(db));
    TRY(ranks_derive(db));
    TRY(forecast_derive(db));
    int64_t causal_runs;
    TRY(sql_integer(db, "SELECT count(*) FROM causal_run", &causal_runs));
    return causal_runs > 0 ? causal_predict(db) : NULL;
}
