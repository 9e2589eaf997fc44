/* The third pass: writes work on devices with what caused it, and its samples. */
#include "base/quantity.h"
#include "import/devices/assembly.h"
#include "import/devices/steps.h"
#include "import/resources.h"
#include "import/weights.h"

/* A record starts with this, or with the kind of a link. */
enum { THE_WORK_ITSELF = -1 };

static const struct bulk_table work_rows = {import_add_device_work_sql, "knnnnnsnttttnnnnnnn"};

struct caused_work {
    int64_t span_id;
    struct device_work work;
    struct link_party causes[LINK_MARKER + 1]; /* by kind; all NO_NUMBER where there is none */
};

struct work_pass {
    struct assembly *assembly;
    struct map last_ends; /* by device */
    struct import_metric metric;
    int64_t early_tasks; /* that start before their launches */
    double longest_lead_ns;
};

void work_add(struct assembly *assembly, int64_t span_id, const struct device_work *work)
{
    put_number(&assembly->record, THE_WORK_ITSELF);
    put_numbers(&assembly->record, work, sizeof *work);
    sort_record(assembly, assembly->work, span_id);
}

void work_add_cause(struct assembly *assembly, int64_t span_id, enum link_kind kind,
                    const struct link_party *cause)
{
    put_number(&assembly->record, kind);
    put_numbers(&assembly->record, cause, sizeof *cause);
    sort_record(assembly, assembly->work, span_id);
}

static int64_t gap_before(struct work_pass *pass, uint32_t device_id,
                          const struct device_work *work)
{
    if (work->form != FORM_KERNEL && work->form != FORM_COLLECTIVE)
        return NO_NUMBER;
    bool is_first;
    int64_t *last_end = &map_insert(&pass->last_ends, device_id, &is_first)->number, gap = 0;
    if (!is_first && work->ts > *last_end && __builtin_sub_overflow(work->ts, *last_end, &gap))
        gap = INT64_MAX;
    *last_end = work->ts + GREATEST(work->dur, 0);
    return gap;
}

/* Other work lies over or under these, and would count their time twice. */
static bool is_weighed(const struct device_work *work)
{
    return work->dur > 0 && (work->form <= FORM_FILL || work->form == FORM_COLLECTIVE);
}

static struct error *add_sample(struct work_pass *pass, const struct device_work *work,
                                const struct link_party *origin)
{
    struct assembly *assembly = pass->assembly;
    if (!pass->metric.name) {
        pass->metric = weights_add_metric(assembly->job, "device", "ns");
        if (!assembly->trace->facts.is_live)
            weights_prefer(assembly->job, &pass->metric);
    }
    uint32_t launch_stack = (uint32_t)number_or(origin->callsite_id, NO_ID);
    struct sample_row sample =
        weights_sample(stack_of_work(assembly, launch_stack, work->name), work->dur);
    sample.ts = work->ts;
    sample.thread_id = (uint32_t)number_or(origin->thread_id, CATALOG_NOBODY);
    return weights_add(assembly->job, &pass->metric, sample);
}

static void check_clocks(struct work_pass *pass, const struct device_work *work,
                         const struct link_party *launch)
{
    if (launch->span_id == NO_NUMBER || launch->ts <= work->ts)
        return;
    pass->early_tasks++;
    double lead_ns = (double)((uint64_t)launch->ts - (uint64_t)work->ts);
    pass->longest_lead_ns = GREATEST(pass->longest_lead_ns, lead_ns);
}

static void note_early_tasks(const struct work_pass *pass)
{
    if (pass->early_tasks > 0)
        catalog_note(pass->assembly->catalog, "early tasks",
                     "%s %s by up to %s: the device's clock is off from the host's, and so is the "
                     "time from launch to task.",
                     format_count(pass->early_tasks).text,
                     pass->early_tasks == 1 ? "task seems to start before its launch,"
                                            : "tasks seem to start before their launches,",
                     format_duration(pass->longest_lead_ns).text);
}

static struct error *write_work(struct work_pass *pass, struct caused_work *caused)
{
    struct assembly *assembly = pass->assembly;
    struct device_work *work = &caused->work;
    for (enum link_kind kind = LINK_LAUNCH; kind <= LINK_MARKER; kind++) {
        if (caused->causes[kind].span_id != NO_NUMBER)
            links_write(assembly, kind, caused->causes[kind].span_id, caused->span_id);
    }
    const struct link_party *launch = &caused->causes[LINK_LAUNCH];
    const struct link_party *direct = &caused->causes[LINK_OPERATOR];
    /* A framework that launches from a queue does so later, and on another thread. */
    bool is_direct = direct->operator_id != NO_NUMBER || launch->span_id == NO_NUMBER;
    const struct link_party *origin = is_direct ? direct : launch;
    if (work->is_kernel_if_launched && origin->span_id != NO_NUMBER) {
        work->form = FORM_KERNEL;
        work->kind = WORK_COMPUTE;
    }
    check_clocks(pass, work, launch);
    const struct track_key *track = &assembly->trace->tracks.items[work->track].key;
    uint32_t device_id = place_device(assembly, track->device);
    write_row(assembly, &work_rows,
              (int64_t[]){caused->span_id, device_id, track->number, work->form, work->kind,
                          work->is_bookkeeping, work->correlation, work->graph, work->task_type,
                          work->op_type, work->input_shapes, work->input_types, work->bytes,
                          gap_before(pass, device_id, work), launch->span_id, origin->operator_id,
                          number_or(caused->causes[LINK_MARKER].span_id, origin->marker_id),
                          origin->callsite_id,
                          steps_find(assembly->trace, number_or(origin->ts, work->ts))});
    if (is_weighed(work))
        TRY(add_sample(pass, work, origin));
    return assembly_check(assembly);
}

static void pass_free(struct work_pass *pass)
{
    map_free(&pass->last_ends);
}

struct error *work_write(struct assembly *assembly)
{
    AUTO(pass_free) struct work_pass pass = {.assembly = assembly};
    struct caused_work caused = {.span_id = NO_NUMBER};
    int64_t span_id;
    struct cursor record;
    struct error *error = NULL;
    while (sorter_next(assembly->work, &span_id, &record, &error)) {
        int64_t kind = take_number(&record);
        if (kind != THE_WORK_ITSELF) {
            take_numbers(&record, &caused.causes[kind], sizeof *caused.causes);
            continue;
        }
        if (caused.span_id != NO_NUMBER)
            TRY(write_work(&pass, &caused));
        caused.span_id = span_id;
        take_numbers(&record, &caused.work, sizeof caused.work);
        clear_numbers(caused.causes, sizeof caused.causes);
    }
    TRY(error);
    if (caused.span_id != NO_NUMBER)
        TRY(write_work(&pass, &caused));
    note_early_tasks(&pass);
    return NULL;
}
