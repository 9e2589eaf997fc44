#include "import/format.h"

#include "store/graph.h"
#include "store/writer.h"

#include <stdarg.h>

enum { BATCH_ROWS = 50000, BATCH_GRAPHS = 10, BATCH_BYTES = 8 << 20 };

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

struct error *import_note(sqlite3 *db, const char *topic, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    AUTO_FINALIZE sqlite3_stmt *insert = NULL;
    TRY(sql_prepare(db, "REPLACE INTO note (source_id, topic, text) VALUES (0, ?, ?)", &insert));
    sqlite3_bind_text(insert, 1, topic, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 2, text, -1, SQLITE_STATIC);
    return sql_finish(insert);
}
