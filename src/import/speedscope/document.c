#include "import/speedscope/document.h"

#include "codec/json_reader.h"
#include "import/frames.h"
#include "import/weights.h"

#include <math.h>

enum { MOST_PROFILES = 1 << 18, MOST_FRAMES = 1 << 22, MOST_SAMPLES = 1 << 25 };

struct parser {
    struct import_job *job;
    struct speedscope_document *document;
    struct json_reader json;
    size_t samples, weights; /* of all the profiles */
    struct error *error;     /* a limit was passed */
};

/* Not every writer puts "$schema" first. */
bool speedscope_recognizes(const char *start, size_t size)
{
    struct input input = input_of_text("", start, size);
    AUTO(json_reader_free) struct json_reader json = {.input = &input};
    json_pass_comments(&json);
    if (!json_next_document(&json) || json_peek(&json) != JSON_OBJECT || !json_enter_object(&json))
        return false;
    while (json_next_key(&json)) {
        const char *schema = json_key_is(&json, "$schema") ? json_string(&json) : NULL;
        if (schema)
            return strstr(schema, "speedscope") != NULL;
        if (json_key_is(&json, "shared"))
            return json_enter_object(&json) && json_find_key(&json, "frames", NULL);
        if (json_key_is(&json, "profiles"))
            return json_enter_array(&json) && json_next_item(&json) && json_enter_object(&json) &&
                   json_find_key(&json, "samples", "events");
    }
    return false;
}

static bool is_within(struct parser *parser, size_t count, int most, const char *things)
{
    if (count >= (size_t)most && !parser->error)
        parser->error =
            error_new("%s is over the limit of %d %s at byte %llu", parser->job->input->name, most,
                      things, (unsigned long long)input_offset(parser->job->input));
    return !parser->error;
}

static bool next_key(struct parser *parser)
{
    return !parser->error && json_next_key(&parser->json);
}

static bool next_item(struct parser *parser)
{
    return !parser->error && json_next_item(&parser->json);
}

static const char *take_text(struct parser *parser)
{
    return arena_strdup(&parser->document->arena, json_string(&parser->json));
}

/* NaN if it is no number. */
static long double take_number(struct parser *parser)
{
    const char *text = json_scalar(&parser->json);
    long double number;
    /* Digits may be missing from one that the input ends in. */
    bool is_whole = text && input_fill(parser->job->input, 1) > 0;
    return is_whole && count_parse(text, strlen(text), &number) ? number : NAN;
}

/* NO_ID if it is none. */
static uint32_t take_index(struct parser *parser)
{
    int64_t index = -1;
    json_integer(&parser->json, 0, &index);
    return index >= 0 && index <= INT32_MAX ? (uint32_t)index : NO_ID;
}

static void read_frames(struct parser *parser)
{
    struct json_reader *json = &parser->json;
    struct speedscope_document *document = parser->document;
    while (next_item(parser) && is_within(parser, document->frames.count, MOST_FRAMES, "frames")) {
        struct speedscope_frame frame = {.line = NO_ID};
        for (bool is_object = json_enter_object(json); is_object && next_key(parser);) {
            if (json_key_is(json, "name"))
                frame.name = take_text(parser);
            else if (json_key_is(json, "file"))
                frame.file = take_text(parser);
            else if (json_key_is(json, "line"))
                frame.line = take_index(parser);
        }
        frame.line = frame.line == NO_ID ? 0 : frame.line;
        if (json_is_whole(json))
            vector_push(&document->frames, frame);
    }
}

static uint32_t child_of(struct parser *parser, uint32_t parent, uint32_t frame)
{
    struct speedscope_document *document = parser->document;
    if (parent == SPEEDSCOPE_BAD_STACK || frame == NO_ID)
        return SPEEDSCOPE_BAD_STACK;
    bool is_new;
    union map_value *node = map_insert(&document->node_by_step, map_pair(parent, frame), &is_new);
    if (is_new) {
        uint32_t depth = parent == NO_ID ? 0 : document->nodes.items[parent].depth + 1;
        is_within(parser, depth, FRAMES_MOST_DEPTH, "frames in a stack");
        node->number = (int64_t)document->nodes.count;
        vector_push(&document->nodes, {parent, frame, depth});
    }
    return (uint32_t)node->number;
}

static void read_samples(struct parser *parser, struct speedscope_profile *profile)
{
    while (next_item(parser) && is_within(parser, parser->samples++, MOST_SAMPLES, "samples")) {
        bool is_array = json_enter_array(&parser->json);
        uint32_t node = is_array ? NO_ID : SPEEDSCOPE_BAD_STACK;
        while (is_array && next_item(parser))
            node = child_of(parser, node, take_index(parser));
        if (json_is_whole(&parser->json))
            vector_push(&profile->stacks, node);
    }
}

static void read_weights(struct parser *parser, struct speedscope_profile *profile)
{
    while (next_item(parser) && is_within(parser, parser->weights++, MOST_SAMPLES, "weights"))
        vector_push(&profile->values, take_number(parser));
}

struct event {
    char type;
    uint32_t frame;
    long double at;
};

static struct event take_event(struct parser *parser)
{
    struct json_reader *json = &parser->json;
    struct event event = {.frame = NO_ID, .at = NAN};
    for (bool is_object = json_enter_object(json); is_object && next_key(parser);) {
        const char *type = json_key_is(json, "type") ? json_string(json) : NULL;
        if (type)
            event.type = type[0];
        else if (json_key_is(json, "frame"))
            event.frame = take_index(parser);
        else if (json_key_is(json, "at"))
            event.at = take_number(parser);
    }
    return event;
}

/* The stack after the event. Only the innermost frame can be closed. */
static uint32_t apply_event(struct parser *parser, uint32_t node, const struct event *event)
{
    const struct speedscope_node *nodes = parser->document->nodes.items;
    if (event->type == 'O')
        return child_of(parser, node, event->frame);
    if (event->type == 'C' && node != NO_ID && nodes[node].frame == event->frame)
        return nodes[node].parent;
    return SPEEDSCOPE_BAD_STACK;
}

static void read_events(struct parser *parser, struct speedscope_profile *profile)
{
    uint32_t node = NO_ID;
    long double now = -INFINITY;
    profile->is_evented = true;
    profile->stacks.count = profile->values.count = 0;
    while (next_item(parser) && is_within(parser, parser->samples++, MOST_SAMPLES, "events")) {
        struct event event = take_event(parser);
        if (!json_is_whole(&parser->json))
            return;
        uint32_t next = isnan(event.at) ? SPEEDSCOPE_BAD_STACK : apply_event(parser, node, &event);
        if (next == SPEEDSCOPE_BAD_STACK) {
            import_skip(parser->job, "byte %llu: the event is malformed, or closes an outer frame",
                        (unsigned long long)input_offset(parser->job->input));
            continue;
        }
        /* Writers that round may step back a little. */
        now = fmaxl(now, event.at);
        node = next;
        vector_push(&profile->stacks, node);
        vector_push(&profile->values, now);
    }
}

static void read_profile(struct parser *parser, struct speedscope_profile *profile)
{
    struct json_reader *json = &parser->json;
    bool has_stacks = false;
    while (next_key(parser)) {
        if (json_key_is(json, "name")) {
            profile->name = take_text(parser);
        } else if (json_key_is(json, "unit")) {
            profile->unit = take_text(parser);
        } else if (json_key_is(json, "endValue")) {
            profile->end = take_number(parser);
        } else if (json_key_is(json, "samples") && !has_stacks && json_enter_array(json)) {
            read_samples(parser, profile);
        } else if (json_key_is(json, "events") && !has_stacks && json_enter_array(json)) {
            read_events(parser, profile);
        } else if (json_key_is(json, "weights") && !profile->is_evented && json_enter_array(json)) {
            read_weights(parser, profile);
        }
        has_stacks = profile->stacks.count > 0;
        profile->is_evented &= has_stacks;
    }
    profile->is_whole = json_is_whole(json);
}

static void read_profiles(struct parser *parser)
{
    struct speedscope_document *document = parser->document;
    while (next_item(parser) &&
           is_within(parser, document->profiles.count, MOST_PROFILES, "profiles")) {
        vector_push(&document->profiles, {.end = NAN});
        if (json_enter_object(&parser->json))
            read_profile(parser, &vector_last(&document->profiles));
    }
}

static void read_shared(struct parser *parser)
{
    while (next_key(parser)) {
        if (json_key_is(&parser->json, "frames") && json_enter_array(&parser->json))
            read_frames(parser);
    }
}

static void parser_free(struct parser *parser)
{
    json_reader_free(&parser->json);
}

struct error *speedscope_read(struct import_job *job, struct speedscope_document *document)
{
    AUTO(parser_free) struct parser parser = {job, document, .json.input = job->input};
    struct json_reader *json = &parser.json;
    json_pass_comments(json);
    bool is_object = json_next_document(json) && json_enter_object(json);
    while (is_object && next_key(&parser)) {
        if (json_key_is(json, "name"))
            document->name = take_text(&parser);
        else if (json_key_is(json, "exporter"))
            document->exporter = take_text(&parser);
        else if (json_key_is(json, "activeProfileIndex"))
            document->active_profile = take_index(&parser);
        else if (json_key_is(json, "shared") && json_enter_object(json))
            read_shared(&parser);
        else if (json_key_is(json, "profiles") && json_enter_array(json))
            read_profiles(&parser);
    }
    TRY(parser.error);
    TRY(json_fault(json));
    if (json_is_whole(json) && json_next_document(json))
        import_skip(job, "byte %llu, where more follows the document",
                    (unsigned long long)input_offset(job->input));
    job->is_cut_short = json->is_cut_short;
    return NULL;
}

void speedscope_free(struct speedscope_document *document)
{
    VECTOR_EACH (profile, &document->profiles) {
        vector_free(&profile->stacks);
        vector_free(&profile->values);
    }
    vector_free(&document->frames);
    vector_free(&document->nodes);
    vector_free(&document->profiles);
    map_free(&document->node_by_step);
    arena_free(&document->arena);
}
