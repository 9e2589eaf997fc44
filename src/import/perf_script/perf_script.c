/* The text of perf script. A sample is a first line and the frames up to the next such line, so
 * blank lines matter only where there are no first lines. */
#include "base/text.h"
#include "import/perf_script/samples.h"
#include "import/perf_script/stack.h"

#include <inttypes.h>

enum { LINES_TO_RECOGNIZE = 20 };

/* What the samples start with. The first of them decides. */
enum shape {
    SHAPE_UNKNOWN,
    SHAPE_SURE_HEADERS,
    SHAPE_ANY_LINE,
    SHAPE_FRAMES_ALONE,
    SHAPE_ONE_LINE
};

struct script {
    struct import_job *job;
    struct script_samples samples;
    struct script_stack stack;
    uint64_t line_number;
    enum shape shape;
    bool has_call_graphs, has_binaries;

    bool is_in_sample, has_lone_frame;
    struct script_sample sample;
    /* perf prints an empty line after each call graph. */
    bool awaits_empty_line;
    uint64_t last_address;
    struct map root_addresses; /* of the call graphs that had theirs */
    /* A line that starts a sample if frames follow it. */
    VECTOR(char) candidate;
    uint64_t candidate_number;
};

static void script_free(struct script *script)
{
    script_samples_free(&script->samples);
    script_stack_free(&script->stack);
    vector_free(&script->candidate);
    map_free(&script->root_addresses);
}

static bool is_indented(struct script_text line)
{
    return line.size > 0 && (*line.at == ' ' || *line.at == '\t');
}

/* A comm may start with # too. */
static bool is_comment(struct script_text line)
{
    struct script_header header;
    line = script_trim(line);
    return line.size > 0 && *line.at == '#' &&
           (line.size == 1 || line.at[1] == ' ' || !script_read_header(line, &header) ||
            header.time == NO_NUMBER);
}

/* Whether a line that is no sure header still has the frame of a sample without a call graph. The
 * frames of a call graph come after a tab, or the blanks that have taken its place. */
static bool is_one_line_sample(struct script_text line)
{
    struct script_text address = script_find_address(line);
    if (address.size == 0 || *line.at == '\t')
        return false;
    size_t blanks = address.at == script_trim(line).at ? 1 : 2;
    return script_width(line, address) == SCRIPT_ADDRESS_WIDTH + blanks;
}

/* A text that was pasted may have lost its tabs, or all its indentation. */
static bool read_tabless_frame(struct script_text line, bool has_sure_headers,
                               struct script_frame *frame)
{
    struct script_text rest = script_trim(line);
    size_t width = script_width(line, script_take_first(&rest));
    return script_read_frame(line, frame) && (frame->has_binary || width >= SCRIPT_ADDRESS_WIDTH ||
                                              (has_sure_headers && is_indented(line)));
}

static bool recognizes(const char *start, size_t size)
{
    static const char banner[] = "# captured on";
    struct input text = input_of_text("", start, size);
    struct input_line raw;
    bool follows_event = false;
    for (int lines = 0; lines < LINES_TO_RECOGNIZE && input_read_line(&text, &raw);) {
        struct script_text line = {raw.text, raw.size};
        if (starts_with(raw.text, banner))
            return true;
        if (script_trim(line).size == 0 || is_comment(line))
            continue;
        if (memchr(raw.text, '\0', raw.size) || (lines++ == 0 && *raw.text == '{'))
            return false;
        struct script_frame frame = {0};
        struct script_header header;
        if (is_indented(line) && script_read_frame(line, &frame) &&
            (follows_event || frame.has_binary || starts_with(raw.text, "\t ") ||
             starts_with(raw.text, "\tffff")))
            return true;
        if (follows_event && script_read_frame(line, &frame) && frame.has_binary)
            return true;
        follows_event = script_read_header(line, &header);
        bool has_frame = script_read_lone_frame(header.rest, &frame);
        bool has_time = header.time != NO_NUMBER;
        if (has_time && (header.tid != NO_NUMBER || header.cpu != NO_NUMBER || header.event.size))
            return true;
        /* Folded stacks may have their counts in a column. */
        bool is_named = frame.symbol.size > 0 && script_number(frame.symbol) == NO_NUMBER;
        if (has_frame && (follows_event || is_one_line_sample(line)) &&
            (frame.has_binary || has_time || (is_named && is_one_line_sample(line))))
            return true;
    }
    return false;
}

static struct error *end_sample(struct script *script)
{
    if (!script->is_in_sample)
        return NULL;
    script->is_in_sample = false;
    script_stack_take(&script->stack, &script->sample.row);
    return script_samples_add(&script->samples, &script->sample);
}

static struct error *begin_sample(struct script *script, const struct script_header *header)
{
    TRY(end_sample(script));
    TRY(script_samples_begin(&script->samples, header, &script->sample));
    struct script_frame frame;
    script->is_in_sample = true;
    script->has_lone_frame = script_read_lone_frame(header->rest, &frame);
    script->awaits_empty_line = !script->has_lone_frame;
    if (script->has_lone_frame) {
        script->has_binaries |= frame.has_binary;
        script_stack_add(&script->stack, &frame);
    }
    return NULL;
}

static void skip_line(struct script *script, uint64_t number)
{
    import_skip(script->job, "line %" PRIu64 ": it is neither the start of a sample nor a frame",
                number);
}

static void drop_candidate(struct script *script)
{
    if (script->candidate.count > 0)
        skip_line(script, script->candidate_number);
    script->candidate.count = 0;
}

static struct error *read_frame(struct script *script, const struct script_frame *frame)
{
    if (script->candidate.count > 0 ||
        (!script->is_in_sample && script->shape != SHAPE_SURE_HEADERS)) {
        struct script_text line = {script->candidate.count ? script->candidate.items : "",
                                   script->candidate.count};
        struct script_header header;
        script_read_header(line, &header);
        TRY(begin_sample(script, &header));
        script->shape = line.size > 0 ? SHAPE_ANY_LINE : SHAPE_FRAMES_ALONE;
        script->candidate.count = 0;
    }
    if (!script->is_in_sample) {
        skip_line(script, script->line_number);
        return NULL;
    }
    if (script->has_lone_frame)
        script_stack_clear(&script->stack);
    script->has_lone_frame = false;
    script->has_call_graphs = true;
    script->has_binaries |= frame->has_binary;
    if (script->stack.line_count == FRAMES_MOST_DEPTH)
        return error_new("%s: line %" PRIu64 ": the stack is more than %d frames deep",
                         script->job->input->name, script->line_number, FRAMES_MOST_DEPTH);
    script_stack_add(&script->stack, frame);
    script->awaits_empty_line = true;
    script->last_address = frame->address;
    return NULL;
}

/* The lines of --show-lost-events, --show-mmap-events and the like. */
static bool read_sideband(struct script *script, struct script_text line)
{
    static const char sign[] = "PERF_RECORD_", lost[] = "PERF_RECORD_LOST lost ";
    if (!memmem(line.at, line.size, sign, strlen(sign)))
        return false;
    const char *found = memmem(line.at, line.size, lost, strlen(lost));
    if (found)
        catalog_count(script->job->catalog, STAT_LOST_EVENTS,
                      (uint32_t)strtoul(found + strlen(lost), NULL, 10));
    return true;
}

static struct error *read_line(struct script *script, struct script_text line)
{
    if (script_trim(line).size == 0 || script_is_trailer(line))
        return script->shape == SHAPE_FRAMES_ALONE ? end_sample(script) : NULL;
    struct script_frame frame;
    if (*line.at == '\t' && script_read_frame(line, &frame))
        return read_frame(script, &frame);
    if (is_comment(line))
        return NULL;
    if (read_sideband(script, line))
        return end_sample(script);
    struct script_header header;
    bool is_sure = script_read_header(line, &header);
    bool is_frame = read_tabless_frame(line, script->shape == SHAPE_SURE_HEADERS, &frame);
    /* "401136 RegExp: x (/tmp/perf-7.map)" would do as either. */
    if (is_frame && frame.has_binary && script->has_call_graphs && header.time == NO_NUMBER)
        return read_frame(script, &frame);
    bool may_be_one_line = script->shape == SHAPE_UNKNOWN || script->shape == SHAPE_ONE_LINE;
    if (is_sure || (may_be_one_line && is_one_line_sample(line))) {
        drop_candidate(script);
        script->shape = is_sure ? SHAPE_SURE_HEADERS : SHAPE_ONE_LINE;
        return begin_sample(script, &header);
    }
    if (is_frame)
        return read_frame(script, &frame);
    struct script_source source;
    if (is_indented(line) && script_read_source(line, &source) &&
        script_stack_add_source(&script->stack, &source))
        return NULL;

    drop_candidate(script);
    if (script->shape == SHAPE_SURE_HEADERS || script->shape == SHAPE_FRAMES_ALONE) {
        skip_line(script, script->line_number);
        return NULL;
    }
    vector_resize(&script->candidate, line.size);
    memcpy(script->candidate.items, line.at, line.size);
    script->candidate_number = script->line_number;
    return NULL;
}

/* A last line without its ending is whole if it closes a binary, or if none has one. */
static bool is_cut(const struct script *script, struct script_text line)
{
    struct script_text text = script_trim(line);
    struct script_frame frame;
    if (text.size == 0 || is_comment(line))
        return false;
    if (script->has_binaries)
        return text.at[text.size - 1] != ')';
    return script->has_call_graphs && !(is_indented(line) && script_read_frame(line, &frame));
}

static void see_empty_line(struct script *script)
{
    if (script->awaits_empty_line && script->stack.line_count > 0)
        map_insert(&script->root_addresses, script->last_address, NULL);
    script->awaits_empty_line = false;
}

/* An editor may have taken the last empty line away. Then the stack still ends where others do. */
static void note_unended_stack(const struct script *script)
{
    bool is_at_root =
        script->stack.line_count > 0 && map_find(&script->root_addresses, script->last_address);
    if (script->is_in_sample && script->awaits_empty_line && script->root_addresses.count > 0 &&
        !is_at_root)
        catalog_note(script->job->catalog, "cut",
                     "%s seems to be cut short: no empty line ends its last sample, whose outer "
                     "callers may be missing.",
                     script->job->input->name);
}

static struct error *read_perf_script(struct import_job *job)
{
    AUTO(script_free)
    struct script script = {job, script_samples_new(job),
                            .stack = {.frames = {.catalog = job->catalog}}};
    for (struct input_line raw; input_read_line(job->input, &raw);) {
        struct script_text line = {raw.text, raw.size};
        script.line_number++;
        if (raw.has_ending && script_trim(line).size == 0)
            see_empty_line(&script);
        if (raw.has_ending || !is_cut(&script, line)) {
            TRY(read_line(&script, line));
            continue;
        }
        job->is_cut_short = true;
        if (script.has_call_graphs && is_indented(line))
            script.is_in_sample = false;
    }
    drop_candidate(&script);
    note_unended_stack(&script);
    TRY(end_sample(&script));
    if (script.shape == SHAPE_UNKNOWN && catalog_stat(job->catalog, STAT_SKIPPED_RECORDS) > 0)
        return error_new("%s has no samples as perf script prints them; if it is the text of perf "
                         "report, give tare the perf.data instead",
                         job->input->name);
    return script_samples_finish(&script.samples);
}

const struct importer perf_script_importer = {
    .name = "perf-script",
    .summary = "the text that perf script prints",
    .recognizes = recognizes,
    .read = read_perf_script,
};
