/* The heap dumps of jemalloc and gperftools, with the figures that jeprof and pprof give. */
#include "base/file.h"
#include "import/dumps/heap_text.h"
#include "import/dumps/stacks.h"
#include "import/weights.h"

#include <inttypes.h>
#include <math.h>

struct reader {
    struct import_job *job;
    struct heap_text dump;
    struct dump_stacks stacks;
    struct heap_snapshot heap;
    struct import_metric metrics[HEAP_SNAPSHOT_VALUES];
    struct count_scale scales[HEAP_SNAPSHOT_VALUES];
    int first_value; /* some dumps have only those in use */
    uint32_t process_id;
    struct map thread_ids;
};

static void reader_free(struct reader *reader)
{
    dump_stacks_free(&reader->stacks);
    heap_text_free(&reader->dump);
    map_free(&reader->thread_ids);
}

/* jemalloc numbers threads itself, so their ids in the system are not known. */
static uint32_t thread_of(struct reader *reader, uint64_t number)
{
    bool is_new;
    union map_value *id = map_insert(&reader->thread_ids, number, &is_new);
    if (is_new) {
        AUTO_FREE char *usual = mem_printf("t%" PRIu64, number);
        const char *name = map_pointer(&reader->dump.thread_names, number);
        struct thread_row row = untimed_thread(reader->process_id, 0, name ? name : usual);
        catalog_put_thread(reader->job->catalog, &row);
        id->number = row.id;
    }
    return (uint32_t)id->number;
}

/* Each thread gets the part of the stack's estimate that it has of its samples. */
static struct error *share_out(struct reader *reader, const struct heap_stack *stack, int value,
                               struct sample_row whole)
{
    struct import_metric *metric = &reader->metrics[value];
    long double seen = 0;
    int64_t given = 0;
    for (size_t i = 0; i < stack->share_count && whole.weight > 0; i++) {
        const struct heap_share *share = &reader->dump.shares.items[stack->first_share + i];
        seen += share->counts.of[value];
        struct sample_row part = whole;
        part.thread_id = thread_of(reader, share->thread);
        part.weight = llroundl(whole.weight * fminl(1, seen / stack->counts.of[value])) - given;
        given += part.weight;
        TRY(weights_add(reader->job, metric, part));
    }
    whole.weight -= given;
    return weights_add(reader->job, metric, whole);
}

static struct error *add_stack(struct reader *reader, const struct heap_stack *stack)
{
    uint32_t callsite = dump_callsite(&reader->stacks, reader->dump.addresses.items,
                                      stack->first_address, stack->address_count);
    int64_t values[HEAP_SNAPSHOT_VALUES] = {0};
    for (int value = reader->first_value; value < HEAP_SNAPSHOT_VALUES; value++) {
        long double estimate = heap_counts_estimate(&stack->counts, value, reader->dump.interval);
        values[value] = count_scale_weight(&reader->scales[value], estimate);
        TRY(share_out(reader, stack, value, weights_sample(callsite, values[value])));
    }
    heap_snapshot_add(&reader->heap, callsite, values);
    return import_make_room(reader->job);
}

static void add_metrics(struct reader *reader)
{
    reader->first_value = HEAP_INUSE_OBJECTS;
    VECTOR_EACH (stack, &reader->dump.stacks) {
        if (stack->counts.of[HEAP_ALLOC_OBJECTS] > 0 && !reader->dump.repeats_inuse)
            reader->first_value = HEAP_ALLOC_OBJECTS;
    }
    for (int value = reader->first_value; value < HEAP_SNAPSHOT_VALUES; value++) {
        reader->metrics[value] =
            weights_add_metric(reader->job, heap_snapshot_types[value], heap_snapshot_units[value]);
        reader->scales[value].factor = 1;
    }
    weights_prefer(reader->job, &reader->metrics[HEAP_INUSE_SPACE]);
    weights_are_uncounted(reader->job);
}

static struct error *read_heap_dump(struct import_job *job)
{
    AUTO(reader_free) struct reader reader = {.job = job};
    reader.stacks = (struct dump_stacks){job, &reader.dump.maps, .is_of_heap = true,
                                         .frames.catalog = job->catalog};
    TRY(heap_text_read(job, &reader.dump));
    add_metrics(&reader);
    catalog_number(job->catalog, "period",
                   (int64_t)LEAST(reader.dump.interval, (uint64_t)INT64_MAX));

    struct process_row process = untimed_process(0, path_basename(job->input->name));
    catalog_put_process(job->catalog, &process);
    reader.process_id = process.id;
    reader.heap = heap_snapshot_start(job->catalog, process.id);
    VECTOR_EACH (stack, &reader.dump.stacks) {
        if (stack->is_counted)
            TRY(add_stack(&reader, stack));
    }
    return NULL;
}

const struct importer jemalloc_importer = {
    .name = "jemalloc",
    .summary = "the heap dumps that jeprof reads",
    .recognizes = heap_text_is_jemallocs,
    .read = read_heap_dump,
};

const struct importer gperftools_heap_importer = {
    .name = "gperftools-heap",
    .summary = "the heap profiles and samples of tcmalloc, and of jemalloc before version 4",
    .recognizes = heap_text_is_gperftools,
    .read = read_heap_dump,
};
