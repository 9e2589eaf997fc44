#include "import/source.h"

#include "derive/causal.h"
#include "derive/overlap.h"
#include "derive/ranks.h"
#include "derive/replay/forecast.h"
#include "import/devices/trace.h"
#include "import/ranks.h"
#include "store/writer.h"

static struct error *commit_last(struct import_job *job)
{
    struct batch *batch = catalog_take_batch(job->catalog, NO_NUMBER, true);
    struct error *error = writer_commit(job->writer, batch);
    batch_free(batch);
    return error;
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

struct error *import_finish(sqlite3 *db, enum import_use use)
{
    TRY(overlap_derive(db));
    TRY(ranks_derive(db));
    if (use == IMPORT_FOR_SQL)
        TRY(forecast_derive(db));
    int64_t causal_runs;
    TRY(sql_integer(db, "SELECT count(*) FROM causal_run", &causal_runs));
    return causal_runs > 0 ? causal_predict(db) : NULL;
}
