/* The text that Go writes for a profile with debug=1: a line of counts and addresses for each
 * stack, and then its labels and frames in lines that start with "#". */
#include "base/clock.h"
#include "base/text.h"
#include "import/dumps/heap_text.h"
#include "import/dumps/words.h"
#include "import/frames.h"
#include "import/weights.h"
#include "store/timeline.h"

#include <math.h>

enum kind { KIND_UNKNOWN, KIND_HEAP, KIND_CONTENTION, KIND_COUNT };
enum { CONTENTIONS, DELAY };
enum { MOST_LABELS = 256 };

struct reader {
    struct import_job *job;
    struct import_frames frames;
    enum kind kind;
    char *counted; /* what a profile of the last kind counts */
    uint64_t interval, cycles_per_second;
    VECTOR(struct import_metric) metrics;
    struct heap_snapshot heap;

    /* Of the stack at hand. */
    bool has_stack;
    long double values[HEAP_SNAPSHOT_VALUES]; /* by metric */
    frame_stack stack;
    uint32_t label_set_id;
};

static void reader_free(struct reader *reader)
{
    frames_free(&reader->frames);
    free(reader->counted);
    vector_free(&reader->metrics);
    vector_free(&reader->stack);
}

/* "heap profile: 1: 2 [3: 4] @ heap/5", "--- mutex:" or "goroutine profile: total 6". */
static enum kind kind_of(const char *header, uint64_t *interval)
{
    const char *at = header;
    struct heap_counts totals;
    if (take_word(&at, "heap profile:") && heap_counts_take(&at, &totals) && take_word(&at, "@") &&
        take_word(&at, "heap/") && take_number(&at, 10, interval)) {
        /* Go writes twice the interval, and at 1 counts every block. */
        *interval = *interval > 2 ? *interval / 2 : 0;
        return KIND_HEAP;
    }
    if (starts_with(header, "--- mutex:") || starts_with(header, "--- contention:"))
        return KIND_CONTENTION;
    at = header + strcspn(header, " \r\n");
    return at > header && starts_with(at, " profile: total ") ? KIND_COUNT : KIND_UNKNOWN;
}

static bool recognizes(const char *start, size_t size)
{
    (void)size;
    uint64_t interval;
    return kind_of(after_comments(start), &interval) != KIND_UNKNOWN;
}

static void add_metric(struct reader *reader, const char *name, const char *unit)
{
    vector_push(&reader->metrics, weights_add_metric(reader->job, name, unit));
}

static void read_header(struct reader *reader, const char *header)
{
    struct catalog *catalog = reader->job->catalog;
    reader->kind = kind_of(header, &reader->interval);
    if (reader->kind == KIND_HEAP) {
        for (int value = 0; value < HEAP_SNAPSHOT_VALUES; value++)
            add_metric(reader, heap_snapshot_types[value], heap_snapshot_units[value]);
        reader->heap = heap_snapshot_start(catalog, CATALOG_NOBODY);
    } else if (reader->kind == KIND_CONTENTION) {
        add_metric(reader, "contentions", "count");
        add_metric(reader, "delay", "ns");
    } else {
        reader->counted = mem_printf("%.*s", (int)strcspn(header, " "), header);
        add_metric(reader, reader->counted, "count");
    }
    weights_prefer(reader->job, &vector_last(&reader->metrics));
    weights_are_uncounted(reader->job);
}

static bool take_values(struct reader *reader, const char *at)
{
    uint64_t count, cycles;
    struct heap_counts counts;
    if (reader->kind == KIND_HEAP && heap_counts_take(&at, &counts)) {
        for (int value = 0; value < HEAP_SNAPSHOT_VALUES; value++)
            reader->values[value] = heap_counts_estimate(&counts, value, reader->interval);
    } else if (reader->kind == KIND_CONTENTION && reader->cycles_per_second > 0 &&
               take_number(&at, 10, &cycles) && take_number(&at, 10, &count)) {
        reader->values[CONTENTIONS] = count;
        reader->values[DELAY] = (long double)cycles * SECOND / reader->cycles_per_second;
    } else if (reader->kind == KIND_COUNT && take_number(&at, 10, &count)) {
        reader->values[0] = count;
    } else {
        return false;
    }
    return take_word(&at, "@");
}

/* "0x4a1 main.work+0x21 /src/main.go:12", set apart by tabs. The address may stand alone. */
static bool read_frame(struct reader *reader, char *line)
{
    const char *address = strtok_r(line, "\t", &line);
    char *name = strtok_r(NULL, "\t", &line), *file = strtok_r(NULL, "\t", &line);
    struct symbol_row symbol = {name, file, 0};
    struct named_frame frame = {.mapping_id = frames_library(&reader->frames, "", 0)};
    if (!address || !take_number(&address, 16, &frame.rel_pc))
        return false;
    if (name) {
        char *offset = strrchr(name, '+'), *number = file ? strrchr(file, ':') : NULL;
        if (!offset || !number)
            return false;
        *offset = *number = '\0';
        symbol.line = (uint32_t)LEAST(strtoull(number + 1, NULL, 10), (uint64_t)INT32_MAX);
        frame = (struct named_frame){frame.mapping_id, frame.rel_pc,       name,
                                     strlen(name),     .symbols = &symbol, .symbol_count = 1};
    }
    vector_push(&reader->stack, frames_intern(&reader->frames, &frame));
    return true;
}

/* The next text in quotes, which is ended in place; NULL if there is none. Go's escapes of what
 * cannot be printed stay as they are. */
static const char *take_quoted(char **at)
{
    char *text = strchr(*at, '"');
    if (!text)
        return NULL;
    char *from = text + 1, *to = text;
    for (; *from != '"'; *to++ = *from++) {
        from += from[0] == '\\' && (from[1] == '"' || from[1] == '\\');
        if (!*from)
            return NULL;
    }
    *to = '\0';
    *at = from + 1;
    return text;
}

/* {"key":"value", "other":"value"} */
static bool read_labels(struct reader *reader, char *at)
{
    struct label labels[MOST_LABELS];
    size_t count = 0;
    for (const char *key; (key = take_quoted(&at));) {
        const char *value = take_quoted(&at);
        if (!value || count == MOST_LABELS)
            return false;
        for (size_t i = 0; i < count; i++) {
            if (strcmp(labels[i].key, key) == 0)
                return false;
        }
        labels[count++] = (struct label){key, text_value(value)};
    }
    if (count > 0)
        reader->label_set_id = timeline_add_labels(reader->job->catalog, labels, count);
    return true;
}

static struct error *end_stack(struct reader *reader)
{
    if (!reader->has_stack)
        return NULL;
    uint32_t callsite = frames_callsite(&reader->frames, reader->stack.items, reader->stack.count,
                                        STACK_LEAF_FIRST);
    int64_t weights[HEAP_SNAPSHOT_VALUES] = {0};
    for (size_t i = 0; i < reader->metrics.count; i++) {
        weights[i] =
            count_scale_weight(&(struct count_scale){.factor = 1}, truncl(reader->values[i]));
        struct sample_row sample = weights_sample(callsite, weights[i]);
        sample.label_set_id = reader->label_set_id;
        sample.has_labels = sample.label_set_id != NO_ID;
        TRY(weights_add(reader->job, &reader->metrics.items[i], sample));
    }
    if (reader->kind == KIND_HEAP)
        heap_snapshot_add(&reader->heap, callsite, weights);
    return import_make_room(reader->job);
}

/* A line that does not start a stack. */
static bool read_detail(struct reader *reader, char *line)
{
    const char *at = line;
    if (take_word(&at, "cycles/second="))
        return take_number(&at, 10, &reader->cycles_per_second);
    if (reader->has_stack && starts_with(line, "#\t"))
        return read_frame(reader, line + 1);
    if (reader->has_stack && starts_with(line, "# labels:"))
        return read_labels(reader, line);
    /* Go has scaled a mutex's counts by the period since version 1.20. */
    return is_blank_or_comment(line) || starts_with(line, "sampling period=");
}

static struct error *read_go_text(struct import_job *job)
{
    AUTO(reader_free) struct reader reader = {.job = job, .frames.catalog = job->catalog};
    struct input_line line;
    bool is_in_stack = false; /* a blank line ends each */
    for (size_t number = 1; input_read_line(job->input, &line); number++) {
        AUTO_FREE char *text = line_copy(&line);
        bool is_whole = true;
        is_in_stack &= *text != '\0';
        if (reader.metrics.count == 0) {
            if (!is_blank_or_comment(text))
                read_header(&reader, after_blanks(text));
        } else if (isdigit((unsigned char)*text)) {
            TRY(end_stack(&reader));
            is_in_stack = true;
            is_whole = reader.has_stack = take_values(&reader, text);
            reader.stack.count = 0;
            reader.label_set_id = NO_ID;
        } else {
            is_whole = read_detail(&reader, text);
        }
        if (!is_whole)
            import_skip(job, "line %zu, which is malformed or out of place", number);
        if (reader.stack.count > FRAMES_MOST_DEPTH)
            return error_new("%s: the stack at line %zu is over the limit of %d frames",
                             job->input->name, number, FRAMES_MOST_DEPTH);
    }
    /* The stack is kept, as it may lack only that line, which editors and shells drop. */
    job->is_cut_short = is_in_stack;
    return end_stack(&reader);
}

const struct importer go_text_importer = {
    .name = "go-text",
    .summary = "the heap, goroutine, mutex and block profiles that Go writes with debug=1",
    .recognizes = recognizes,
    .read = read_go_text,
};
