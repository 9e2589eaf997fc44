/* A Chrome JSON file: an array of events, bare or among the keys of an object, or events alone. */
#include "import/ascend/rank.h"
#include "import/chrome/reader.h"

struct document {
    struct chrome_reader reader;
    struct json_reader json;
    struct event event;
    bool has_event_list, has_events;
    bool has_base_time;
    int64_t first_ts;
};

static void document_free(struct document *document)
{
    struct chrome_reader *reader = &document->reader;
    json_reader_free(&document->json);
    json_tree_free(&document->event.tree);
    error_free(reader->error);
    vocabulary_free(&reader->vocabulary);
    vector_free(&reader->text);
    vector_free(&reader->key);
    vector_free(&reader->label_bytes);
    map_free(&reader->memo);
    map_free(&reader->indexed_keys);
    for (size_t i = 0; i < PILE_COUNT; i++)
        sorter_free(reader->piles[i]);
    arena_free(&reader->arena);
    map_free(&reader->processes);
    map_free(&reader->places);
    map_free(&reader->made_up_ids);
    pairs_free(reader->pairs);
    nccl_free(reader->nccl);
    hccl_free(reader->hccl);
    samples_free(reader->stack_frames);
}

static bool key_is_among(const struct json_reader *json, const char *const *keys)
{
    while (*keys && !json_key_is(json, *keys))
        keys++;
    return *keys != NULL;
}

static bool starts_with_event(struct json_reader *json)
{
    enum { MOST_TRIED = 4 };
    for (int i = 0; i < MOST_TRIED && json_next_item(json) && json_enter_object(json); i++) {
        while (json_next_key(json)) {
            if (json_key_is(json, "ph"))
                return true;
        }
    }
    return false;
}

/* As a program appends them to its log, and as jq prints them. */
static bool has_events_alone(const char *start, size_t size)
{
    struct input input = input_of_text("", start, size);
    AUTO(json_reader_free) struct json_reader json = {.input = &input};
    return json_next_document(&json) && json_peek(&json) == JSON_OBJECT &&
           json_enter_object(&json) && json_find_key(&json, "ph", "traceEvents") &&
           json_key_is(&json, "ph");
}

static bool is_chrome(const char *start, size_t size)
{
    static const char *const signs[] = {"traceEvents",
                                        "deviceProperties",
                                        "distributedInfo",
                                        "displayTimeUnit",
                                        "baseTimeNanoseconds",
                                        "stackFrames",
                                        NULL};
    /* These will do where the events start too late to be seen. */
    static const char *const hints[] = {"schemaVersion", "otherData", "systemTraceEvents", NULL};
    struct input input = input_of_text("", start, size);
    AUTO(json_reader_free) struct json_reader json = {.input = &input};
    if (!json_next_document(&json))
        return false;
    if (json_peek(&json) == JSON_ARRAY)
        return json_enter_array(&json) && starts_with_event(&json);
    if (json_peek(&json) != JSON_OBJECT || !json_enter_object(&json))
        return false;
    bool has_hint = false;
    while (json_next_key(&json)) {
        if (key_is_among(&json, signs))
            return true;
        has_hint |= key_is_among(&json, hints);
    }
    return (has_hint && json.is_cut_short && size >= IMPORT_SIGN_SIZE) ||
           has_events_alone(start, size);
}

static bool can_go_on(const struct document *document)
{
    return !document->reader.error && !trace_has_failed(document->reader.trace);
}

/* False for what is no object with members. */
static bool take_event(struct document *document)
{
    struct event *event = &document->event;
    event->offset = input_offset(document->json.input);
    if (!json_take_tree(&document->json, &event->tree))
        return false;
    const struct json_node *root = event->tree.nodes.items;
    if (root->type != JSON_OBJECT || root->count == 1)
        return false;
    event_read(event, &document->reader.vocabulary);
    return true;
}

/* Profilers write names with their quotes unescaped, and one such event must not cost the rest. */
static void skip_fault(struct document *document)
{
    struct error *fault = json_fault(&document->json);
    const char *place = fault->message + strlen(document->json.input->name) + strlen(", ");
    trace_skip(document->reader.trace, "%s", place);
    error_free(fault);
}

static bool find_next_event(struct document *document)
{
    skip_fault(document);
    while (json_find_next_object(&document->json) && json_next_item(&document->json)) {
        if (take_event(document) && document->event.phase)
            return true;
    }
    return false;
}

static void use_event(struct document *document)
{
    document->has_events = true;
    document->first_ts = number_or(document->first_ts, document->event.ts);
    dispatch_event(&document->reader, &document->event);
}

static void read_events(struct document *document)
{
    struct json_reader *json = &document->json;
    if (!json_enter_array(json))
        return;
    document->has_event_list = true;
    while (can_go_on(document)) {
        bool has_item = json_next_item(json), has_event = has_item && take_event(document);
        if (json->fault)
            has_item = has_event = find_next_event(document);
        if (!has_item)
            return;
        if (has_event)
            use_event(document);
    }
}

static void read_events_alone(struct document *document)
{
    struct json_reader *json = &document->json;
    document->has_event_list = document->reader.is_bare_array = true;
    while (can_go_on(document) && json_next_document(json)) {
        if (take_event(document))
            use_event(document);
        if (json->fault) {
            skip_fault(document);
            json_find_next_line(json);
        } else if (input_fill(json->input, 1) && *json->input->at == ',') {
            json->input->at++;
        }
    }
}

static void read_samples(struct document *document)
{
    if (!json_enter_array(&document->json))
        return;
    while (can_go_on(document) && json_next_item(&document->json)) {
        if (take_event(document) && !document->event.phase)
            reader_put_aside(&document->reader, PILE_BY_TIME, &document->event);
    }
}

static void read_devices(struct chrome_reader *reader, const struct json_node *devices)
{
    JSON_EACH (device, devices) {
        int64_t number = node_number(json_member(device, "id"));
        if (number != NO_NUMBER)
            trace_describe_device(reader->trace, number,
                                  reader_string(reader, json_member(device, "name")),
                                  node_number(json_member(device, "totalGlobalMem")));
    }
}

static void keep_text(struct chrome_reader *reader, const char *name, const struct json_node *node)
{
    if (node && (node->type == JSON_STRING || node->type == JSON_LITERAL))
        trace_metadata(reader->trace, name, text_value(reader_string(reader, node)));
}

static void read_job(struct chrome_reader *reader, const struct json_node *job)
{
    int64_t rank = node_number(json_member(job, "rank"));
    int64_t world_size = node_number(json_member(job, "world_size"));
    if (rank >= 0)
        trace_facts(reader->trace)->rank = rank;
    if (world_size > 0)
        trace_metadata(reader->trace, "world_size", number_value(world_size));
    keep_text(reader, "backend", json_member(job, "backend"));
    keep_text(reader, "nccl_version", json_member(job, "nccl_version"));
}

/* Any other key may hold secrets. */
static void read_key(struct document *document)
{
    static const char *const versions[] = {"cuda_runtime_version",
                                           "cuda_driver_version",
                                           "cupti_version",
                                           "hip_runtime_version",
                                           "hip_driver_version",
                                           "roctracer_version",
                                           NULL};
    struct chrome_reader *reader = &document->reader;
    struct json_reader *json = &document->json;
    struct json_tree *tree = &document->event.tree;
    struct trace_facts *facts = trace_facts(reader->trace);
    if (json_key_is(json, "traceEvents")) {
        read_events(document);
    } else if (json_key_is(json, "stackFrames")) {
        samples_read_frames(reader, json);
    } else if (json_key_is(json, "samples")) {
        read_samples(document);
    } else if (json_key_is(json, "baseTimeNanoseconds")) {
        document->has_base_time = json_integer(json, 0, &facts->time_shift);
    } else if (json_key_is(json, "host_name")) {
        facts->host = trace_text(reader->trace, json_string(json));
    } else if (json_key_is(json, "deviceProperties") && json_take_tree(json, tree)) {
        reader->is_kineto = true;
        read_devices(reader, tree->nodes.items);
    } else if (json_key_is(json, "distributedInfo") && json_take_tree(json, tree)) {
        reader->is_kineto = true;
        read_job(reader, tree->nodes.items);
    } else if (key_is_among(json, versions) && json_take_tree(json, tree)) {
        keep_text(reader, json_key(json), tree->nodes.items);
    }
}

static void read_documents(struct document *document)
{
    struct json_reader *json = &document->json;
    while (can_go_on(document) && json_next_document(json)) {
        document->reader.is_bare_array = json_peek(json) == JSON_ARRAY;
        if (document->reader.is_bare_array)
            read_events(document);
        else if (json_enter_object(json))
            while (can_go_on(document) && json_next_key(json))
                read_key(document);
    }
}

static void describe_source(const struct document *document)
{
    const int64_t year_2001 = INT64_C(1000000000000000000);
    const struct chrome_reader *reader = &document->reader;
    struct trace_facts *facts = trace_facts(reader->trace);
    facts->is_cut_short = document->json.is_cut_short;
    if (!reader->is_ascend && !reader->is_kineto)
        return;
    if (reader->is_ascend && facts->rank == NO_NUMBER)
        facts->rank = ascend_rank_near(document->json.input->name);
    facts->format = trace_text(reader->trace, reader->is_ascend ? "ascend-trace-view" : "kineto");
    if (document->has_base_time || document->first_ts >= year_2001)
        facts->unix_offset = 0;
    else if (facts->is_cut_short && document->has_events)
        trace_note(reader->trace, "base time",
                   "%s has no baseTimeNanoseconds, which may have been at its end, so its times "
                   "count from an unknown moment.",
                   document->json.input->name);
}

static struct error *gather_chrome(struct input *input, struct device_trace *trace)
{
    AUTO(document_free)
    struct document document = {
        .reader = {.trace = trace, .framework_pid = NO_NUMBER, .cann_pid = NO_NUMBER},
        .json = {.input = input},
        .first_ts = NO_NUMBER};
    vocabulary_fill(&document.reader.vocabulary);
    size_t size = input_fill(input, IMPORT_SIGN_SIZE);
    if (has_events_alone(input->at, size))
        read_events_alone(&document);
    else
        read_documents(&document);
    struct error *fault = json_fault(&document.json);
    if (fault && !document.has_events)
        return fault;
    if (fault)
        trace_note(trace, "damaged", "%s. What follows it was not read.", fault->message);
    error_free(fault);
    if (!document.has_event_list && !document.reader.stack_frames && json_is_whole(&document.json))
        return error_new("%s has no list of traceEvents", input->name);
    dispatch_rest(&document.reader);
    describe_source(&document);
    return TAKE(document.reader.error);
}

const struct importer chrome_importer = {
    .name = "chrome",
    .summary = "trace event JSON: PyTorch's Kineto, Ascend's trace_view.json, and any other",
    .recognizes = is_chrome,
    .gather = gather_chrome,
};
