/* HPROF, the heap dumps of the JVM and of Android: the header and the records. */
#include "base/clock.h"
#include "base/file.h"
#include "derive/graph.h"
#include "import/hprof/dump.h"

#include <inttypes.h>

enum record_tag {
    STRING = 0x01,
    LOAD_CLASS = 0x02,
    FRAME = 0x04,
    TRACE = 0x05,
    HEAP_DUMP = 0x0c,
    LAST_OLD_TAG = 0x0e,
    HEAP_DUMP_SEGMENT = 0x1c,
    HEAP_DUMP_END = 0x2c,
};

enum { RECORD_HEADER_SIZE = 9, LONGEST_SMALL_RECORD = 16 << 20 };

static const char sign[] = "JAVA PROFILE 1.0";

struct reader {
    struct import_job *job;
    struct hprof_stream stream;
    struct hprof_names names;
    bool is_android;
    uint32_t process_id;
    int64_t start_ts;
    struct map times; /* of the dumps so far, each with the next that may be free */

    struct hprof_dump dump; /* there is one if it has a graph */
    bool is_in_dump;        /* otherwise it only waits for names */
};

static void dump_free(struct hprof_dump *dump)
{
    graph_free(dump->graph);
    vector_free(&dump->forms);
    cleanup_stream(&dump->bodies);
    VECTOR_EACH (class, &dump->classes)
        hprof_class_free(class);
    vector_free(&dump->classes);
    map_free(&dump->class_by_id);
    vector_free(&dump->roots);
    vector_free(&dump->described);
    *dump = (struct hprof_dump){0};
}

static void reader_free(struct reader *reader)
{
    dump_free(&reader->dump);
    hprof_names_free(&reader->names);
    map_free(&reader->times);
}

static struct error *finish_dump(struct reader *reader)
{
    struct hprof_dump *dump = &reader->dump;
    if (!dump->graph)
        return NULL;
    dump->graph->is_cut_short |= reader->is_in_dump;
    reader->job->is_cut_short |= reader->is_in_dump;
    reader->is_in_dump = false;
    TRY(hprof_link_classes(dump));
    TRY(hprof_link_objects(dump));
    hprof_set_sizes(dump);
    struct heap_graph *graph = TAKE(dump->graph);
    dump_free(dump);
    graph_submit(reader->job->catalog, graph);
    return import_make_room(reader->job);
}

/* The next dump may give the same ids to other classes, so this one waits only if it must. */
static struct error *end_dump(struct reader *reader)
{
    if (!reader->is_in_dump)
        return NULL;
    reader->is_in_dump = false;
    VECTOR_EACH (class, &reader->dump.classes) {
        if (!hprof_knows_class(&reader->names, class->id))
            return NULL;
    }
    return finish_dump(reader);
}

/* Writers leave the times of records at 0, but a process's graphs must differ in theirs. */
static int64_t unused_time(struct reader *reader, int64_t wanted)
{
    const union map_value *next = map_find(&reader->times, (uint64_t)wanted);
    int64_t ts = next ? next->number : wanted;
    while (map_find(&reader->times, (uint64_t)ts))
        ts++;
    map_insert(&reader->times, (uint64_t)ts, NULL)->number = ts + 1;
    map_find(&reader->times, (uint64_t)wanted)->number = ts + 1;
    return ts;
}

static struct error *start_dump(struct reader *reader, uint32_t microseconds)
{
    TRY(finish_dump(reader));
    int64_t ts = unused_time(reader, reader->start_ts + microseconds * MICROSECOND);
    reader->dump = (struct hprof_dump){.job = reader->job,
                                       .names = &reader->names,
                                       .id_size = reader->stream.id_size,
                                       .is_android = reader->is_android,
                                       .graph = graph_new(reader->process_id, ts)};
    reader->is_in_dump = true;
    return file_open_temporary(&reader->dump.bodies);
}

static struct error *read_header(struct reader *reader)
{
    enum { LONGEST_VERSION = 32 };
    struct hprof_stream *stream = &reader->stream;
    struct input *input = stream->input;
    TRY(finish_dump(reader));
    hprof_names_free(&reader->names);
    size_t at_hand = input_fill(input, LONGEST_VERSION);
    size_t length = strnlen(input->at, LEAST(at_hand, (size_t)LONGEST_VERSION));
    AUTO_FREE char *version = mem_printf("%.*s", (int)length, input->at);
    stream->left = UINT64_MAX;
    hprof_pass(stream, length + 1, NULL);
    stream->id_size = hprof_u32(stream);
    uint64_t milliseconds = hprof_number(stream, 8);
    if (stream->has_ended)
        return NULL;
    if (stream->id_size != 4 && stream->id_size != 8)
        return error_new("%s: its header gives ids %zu bytes, and not 4 or 8", input->name,
                         stream->id_size);
    bool is_a_date = milliseconds < (uint64_t)(INT64_MAX / 2 / MILLISECOND);
    reader->start_ts = is_a_date ? (int64_t)milliseconds * MILLISECOND : 0;
    reader->is_android = strcmp(version, "JAVA PROFILE 1.0.3") == 0;
    catalog_text(reader->job->catalog, "hprof_version", version);
    catalog_number(reader->job->catalog, "id_size", (int64_t)stream->id_size);
    return NULL;
}

static struct error *read_body(struct reader *reader, uint8_t tag, uint32_t microseconds)
{
    struct hprof_stream *stream = &reader->stream;
    switch (tag) {
    case STRING:
        hprof_read_string(&reader->names, stream);
        return NULL;
    case LOAD_CLASS:
        hprof_read_class_name(&reader->names, stream);
        return NULL;
    case FRAME:
        hprof_read_frame(&reader->names, stream);
        return NULL;
    case TRACE:
        hprof_read_trace(&reader->names, stream);
        return NULL;
    case HEAP_DUMP:
        TRY(start_dump(reader, microseconds));
        TRY(hprof_read_heap(&reader->dump, stream));
        return stream->has_ended ? NULL : end_dump(reader);
    case HEAP_DUMP_SEGMENT:
        if (!reader->is_in_dump)
            TRY(start_dump(reader, microseconds));
        return hprof_read_heap(&reader->dump, stream);
    case HEAP_DUMP_END:
        return end_dump(reader);
    default:
        if (tag == 0 || tag > LAST_OLD_TAG)
            import_skip(reader->job, "byte %" PRIu64 ": its tag 0x%02x is unknown",
                        input_offset(stream->input) - RECORD_HEADER_SIZE, tag);
        return NULL;
    }
}

static struct error *read_record(struct reader *reader)
{
    struct hprof_stream *stream = &reader->stream;
    uint64_t start = input_offset(stream->input);
    stream->left = RECORD_HEADER_SIZE;
    uint8_t tag = (uint8_t)hprof_number(stream, 1);
    uint32_t microseconds = hprof_u32(stream), length = hprof_u32(stream);
    if (stream->has_ended)
        return NULL;
    stream->left = length;
    bool is_too_long = length > LONGEST_SMALL_RECORD && (tag <= FRAME || tag == HEAP_DUMP_END);
    if (!is_too_long)
        TRY(read_body(reader, tag, microseconds));
    if (is_too_long || stream->has_overrun)
        return error_new("%s: the record 0x%02x at byte %" PRIu64 " cannot be %u bytes long",
                         stream->input->name, tag, start, length);
    hprof_pass(stream, stream->left, NULL);
    return NULL;
}

static bool recognizes(const char *start, size_t size)
{
    return size >= strlen(sign) && memcmp(start, sign, strlen(sign)) == 0;
}

static struct error *read_file(struct import_job *job)
{
    struct input *input = job->input;
    struct process_row process = untimed_process(0, path_basename(input->name));
    catalog_put_process(job->catalog, &process);
    AUTO(reader_free)
    struct reader reader = {.job = job, .stream = {.input = input}, .process_id = process.id};
    /* Files that were joined end to end have a header each. */
    for (size_t size; !reader.stream.has_ended && (size = input_fill(input, strlen(sign)));)
        TRY(recognizes(input->at, size) ? read_header(&reader) : read_record(&reader));
    job->is_cut_short |= reader.stream.has_ended;
    if (reader.times.count == 0)
        return error_new("%s %s", input->name,
                         job->is_cut_short || input->is_cut_short
                             ? "is cut short before its heap dump starts"
                             : "holds no heap dump");
    return finish_dump(&reader);
}

const struct importer hprof_importer = {
    .name = "hprof",
    .summary = "heap dumps of the JVM and of Android",
    .recognizes = recognizes,
    .read = read_file,
};
