/* Folded stacks: "root;...;leaf COUNT", or two counts in a differential file. */
#include "base/text.h"
#include "import/frames.h"
#include "import/weights.h"

#include <ctype.h>

enum {
    MOST_COLUMNS = 2,
    SURVEY_SIZE = 1 << 20, /* of the text that decides how many counts a line has */
};

struct text {
    const char *start, *end;
};

struct stack_sum {
    long double counts[MOST_COLUMNS]; /* from the end of the line */
    uint32_t callsite;
};

struct reader {
    struct import_job *job;
    struct import_frames frames;
    uint32_t no_library, kernel, jit; /* mappings; NO_ID until they are needed */
    size_t columns;
    frame_stack stack;
    struct map place_by_callsite;
    VECTOR(struct stack_sum) sums;
};

static void reader_free(struct reader *reader)
{
    frames_free(&reader->frames);
    vector_free(&reader->stack);
    map_free(&reader->place_by_callsite);
    vector_free(&reader->sums);
}

static size_t size_of(struct text text)
{
    return (size_t)(text.end - text.start);
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static struct text trimmed(struct text text)
{
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Ruby has frames such as "#<Class:Set>". */
static bool says_nothing(struct text line)
{
    line = trimmed(line);
    size_t size = size_of(line);
    return size == 0 || (line.start[0] == '#' && (size == 1 || line.start[1] != '<')) ||
           (size >= 2 && memcmp(line.start, "//", 2) == 0);
}

/* Takes the number that follows the last blank off the line. */
static bool take_count(struct text *line, long double *count)
{
    struct text word = {.end = trimmed(*line).end};
    for (word.start = word.end; word.start > line->start && !is_blank(word.start[-1]);)
        word.start--;
    if (word.start == line->start || !count_parse(word.start, size_of(word), count))
        return false;
    line->end = word.start;
    return true;
}

/* What the first lines look like. */
struct survey {
    size_t stacks, deep_stacks, double_stacks, others;
    struct text rest; /* that no line ending closes */
};

static void survey_line(struct survey *survey, struct text line)
{
    long double count;
    if (says_nothing(line))
        return;
    bool is_deep = memchr(line.start, ';', size_of(line)), is_stack = take_count(&line, &count);
    struct text names = trimmed(line);
    /* As in "size: 5" */
    bool is_setting = !is_deep && size_of(names) > 0 && strchr(":=,", names.end[-1]);
    if (!is_stack || is_setting) {
        survey->others++;
        return;
    }
    survey->stacks++;
    survey->deep_stacks += is_deep;
    survey->double_stacks += take_count(&line, &count);
}

static struct survey survey_text(const char *start, size_t size, bool is_all)
{
    struct survey survey = {.rest = {start, start + size}};
    for (const char *at = start; at < survey.rest.end; at++) {
        if (*at != '\n' && *at != '\r')
            continue;
        survey_line(&survey, (struct text){survey.rest.start, at});
        survey.rest.start = at + 1;
    }
    if (is_all)
        survey_line(&survey, survey.rest);
    return survey;
}

static bool is_folded(const char *start, size_t size)
{
    enum { JUNK_FOR_EACH_DEEP_STACK = 8 };
    if (memchr(start, '\0', LEAST(size, (size_t)IMPORT_SIGN_SIZE)))
        return false;
    bool is_all = size < IMPORT_SIGN_SIZE;
    struct survey survey = survey_text(start, size, is_all);
    if (survey.stacks > 0)
        return survey.stacks > survey.others ||
               survey.deep_stacks * JUNK_FOR_EACH_DEEP_STACK >= survey.others;
    bool is_json = *start == '{' || starts_with(start, "[{");
    /* Long comments or a very long stack may fill all that is at hand. */
    return !is_all && survey.others == 0 &&
           (survey.rest.start > start || memchr(start, ';', size)) && !is_json;
}

static uint32_t library(struct reader *reader, uint32_t *mapping, const char *path)
{
    if (*mapping == NO_ID)
        *mapping = frames_library(&reader->frames, path, strlen(path));
    return *mapping;
}

/* Takes an ending such as "_[k]" off the name, and gives the mapping that it stands for. */
static uint32_t take_ending(struct reader *reader, struct text *name, uint32_t of_caller)
{
    const size_t size = strlen("_[k]");
    bool has_ending = size_of(*name) > size && name->end[-1] == ']' &&
                      memcmp(name->end - size, "_[", 2) == 0 && name->end[-2] &&
                      strchr("kjiw01", name->end[-2]);
    if (!has_ending)
        return library(reader, &reader->no_library, "");
    char kind = name->end[-2];
    name->end -= size;
    if (kind == 'k')
        return library(reader, &reader->kernel, "[kernel]");
    if (kind == 'j' || isdigit(kind))
        return library(reader, &reader->jit, "[jit]");
    return kind == 'i' && of_caller != NO_ID ? of_caller : library(reader, &reader->no_library, "");
}

/* False if the stack is too deep. */
static bool read_stack(struct reader *reader, struct text names, uint32_t *callsite)
{
    uint32_t mapping = NO_ID;
    reader->stack.count = 0;
    while (names.start < names.end) {
        const char *end = memchr(names.start, ';', size_of(names));
        struct text name = trimmed((struct text){names.start, end ? end : names.end});
        names.start = end ? end + 1 : names.end;
        if (size_of(name) == 0)
            continue;
        if (reader->stack.count == FRAMES_MOST_DEPTH)
            return false;
        mapping = take_ending(reader, &name, mapping);
        struct named_frame frame = {mapping, .name = name.start, .name_size = size_of(name)};
        vector_push(&reader->stack, frames_intern(&reader->frames, &frame));
    }
    *callsite = frames_callsite(&reader->frames, reader->stack.items, reader->stack.count,
                                STACK_ROOT_FIRST);
    return true;
}

static void add_to_sum(struct reader *reader, const struct stack_sum *line)
{
    bool is_new;
    union map_value *place = map_insert(&reader->place_by_callsite, line->callsite, &is_new);
    if (is_new) {
        place->number = (int64_t)reader->sums.count;
        vector_push(&reader->sums, {.callsite = line->callsite});
    }
    for (size_t i = 0; i < reader->columns; i++)
        reader->sums.items[place->number].counts[i] += line->counts[i];
}

static struct error *read_lines(struct reader *reader)
{
    struct import_job *job = reader->job;
    struct input_line line;
    for (size_t number = 1; input_read_line(job->input, &line); number++) {
        struct text text = {line.text, line.text + line.size};
        if (says_nothing(text))
            continue;
        struct stack_sum sum = {0};
        size_t taken = 0;
        while (taken < reader->columns && take_count(&text, &sum.counts[taken]))
            taken++;
        if (!line.has_ending && job->input->is_cut_short)
            break;
        if (taken < reader->columns) {
            job->is_cut_short = !line.has_ending && memchr(text.start, ';', size_of(text));
            import_skip(job, "line %zu, which does not end in %s", number,
                        reader->columns == 1 ? "a count" : "two counts");
            continue;
        }
        if (!read_stack(reader, text, &sum.callsite))
            return error_new("%s: the stack at line %zu is over the limit of %d frames",
                             job->input->name, number, FRAMES_MOST_DEPTH);
        add_to_sum(reader, &sum);
        TRY(import_make_room(job));
    }
    return NULL;
}

static struct error *add_metric(struct reader *reader, size_t column, const char *name)
{
    struct count_scale scale = {0};
    VECTOR_EACH (sum, &reader->sums)
        count_scale_see(&scale, sum->counts[column]);
    const char *unit = count_scale_unit(&scale, reader->job);
    struct import_metric metric = weights_add_metric(reader->job, name, unit);
    if (column == 0)
        weights_prefer(reader->job, &metric);
    VECTOR_EACH (sum, &reader->sums) {
        struct sample_row sample =
            weights_sample(sum->callsite, count_scale_weight(&scale, sum->counts[column]));
        sample.is_tally = strcmp(unit, "samples") == 0;
        TRY(weights_add(reader->job, &metric, sample));
    }
    return NULL;
}

static struct error *read_folded(struct import_job *job)
{
    AUTO(reader_free)
    struct reader reader = {job, {.catalog = job->catalog}, NO_ID, NO_ID, NO_ID, .columns = 1};
    size_t size = input_fill(job->input, SURVEY_SIZE);
    bool is_all = size < SURVEY_SIZE && !job->input->is_cut_short;
    struct survey survey = survey_text(job->input->at, size, is_all);
    if (survey.stacks > 0 && survey.double_stacks == survey.stacks)
        reader.columns = 2;
    TRY(read_lines(&reader));
    if (reader.sums.count == 0)
        return error_new("%s starts like folded stacks, but no line is a stack with a count",
                         job->input->name);

    catalog_text(job->catalog, "sample_counts", "assumed");
    TRY(add_metric(&reader, 0, "cpu"));
    if (reader.columns == 1)
        return NULL;
    catalog_note(job->catalog, "differential",
                 "%s has two counts on each line. Reports use the second, and with --metric before "
                 "the first.",
                 job->input->name);
    return add_metric(&reader, 1, "before");
}

const struct importer folded_importer = {
    .name = "folded",
    .summary = "a line for each stack, as flame graph tools write them",
    .recognizes = is_folded,
    .read = read_folded,
};
