#include "import/devices/assembly.h"

#include "import/devices/steps.h"
#include "import/resources.h"

static void assembly_free(struct assembly *assembly)
{
    error_free(assembly->error);
    vector_free(&assembly->record);
    map_free(&assembly->span_names);
    places_free(assembly);
    frames_free(&assembly->frames);
    map_free(&assembly->frame_ids);
    vector_free(&assembly->chain_callsites);
    sorter_free(assembly->link_ends);
    sorter_free(assembly->work);
}

static void write_facts(const struct device_trace *trace, struct import_job *job)
{
    struct catalog *catalog = job->catalog;
    const struct trace_facts *facts = &trace->facts;
    if (!facts->is_live)
        catalog_describe_source(catalog, text_of(trace, facts->format), text_of(trace, facts->host),
                                facts->rank);
    if (facts->unix_offset != NO_NUMBER)
        vector_push(&catalog_batch(catalog)->clocks, {0, facts->unix_offset});
    VECTOR_EACH (fact, &trace->metadata) {
        if (fact->value.text)
            catalog_text(catalog, text_of(trace, fact->name), fact->value.text);
        else if (!fact->value.is_real)
            catalog_number(catalog, text_of(trace, fact->name), fact->value.number);
    }
    VECTOR_EACH (note, &trace->notes)
        catalog_note(catalog, text_of(trace, note->name), "%s", note->value.text);
    if (trace->skipped > 0) {
        import_skip(job, "%s", trace->first_skip);
        catalog_count(catalog, STAT_SKIPPED_RECORDS, trace->skipped - 1);
    }
    job->is_cut_short |= facts->is_cut_short;
}

struct error *trace_write(struct device_trace *trace, struct import_job *job)
{
    TRY(TAKE(trace->error));
    int64_t shift = trace->facts.time_shift;
    if (shift < -TRACE_LATEST_TIME - trace->earliest || shift > TRACE_LATEST_TIME - trace->latest)
        return error_new("%s: the time that its events count from is out of range",
                         job->input->name);
    write_facts(trace, job);
    VECTOR_EACH (step, &trace->steps)
        step->ts += shift;

    const struct timeline_ids *ids = catalog_timeline_ids(job->catalog);
    int64_t first_span_id = ids->spans;
    AUTO(assembly_free)
    struct assembly assembly = {.trace = trace,
                                .job = job,
                                .catalog = job->catalog,
                                .first_label_set = ids->label_sets,
                                .frames = {.catalog = job->catalog},
                                .link_ends = sorter_new(trace->memory / 2),
                                .work = sorter_new(trace->memory / 2)};
    places_begin(&assembly);
    stacks_begin(&assembly);
    dialect_write_strings(&assembly);
    TRY(moments_replay(&assembly));
    sorter_free(TAKE(trace->events));
    steps_write(trace, job->catalog);
    TRY(links_join(&assembly));
    TRY(work_write(&assembly));
    if (assembly.has_os_calls)
        catalog_add_row(
            job->catalog, import_add_call_totals_sql,
            VALUES(id_value(catalog_source_id(job->catalog)), number_value(first_span_id)));
    return NULL;
}
