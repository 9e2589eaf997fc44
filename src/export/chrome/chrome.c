/* Chrome's trace event JSON. It has no tracks but threads, so other tiers get made-up ones. */
#include "analysis/call_tree.h"
#include "base/text.h"
#include "codec/json_writer.h"
#include "export/trace/samples.h"
#include "export/trace/spans.h"

#include <inttypes.h>

struct chrome {
    struct trace_scope scope;
    struct json_writer json;
    struct map tid_by_tier;
    struct interner counter_names; /* each with its pid */
    struct map is_twin_by_lane;
    struct call_tree tree;
    bool has_spans;
};

static void chrome_free(struct chrome *chrome)
{
    trace_scope_free(&chrome->scope);
    map_free(&chrome->tid_by_tier);
    interner_free(&chrome->counter_names);
    map_free(&chrome->is_twin_by_lane);
    call_tree_free(&chrome->tree);
}

/* In microseconds, without passing through a double. */
static void put_time(struct json_writer *json, const char *key, int64_t ns)
{
    uint64_t magnitude = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    char text[32];
    snprintf(text, sizeof text, "%s%" PRIu64 ".%03u", ns < 0 ? "-" : "", magnitude / 1000,
             (unsigned)(magnitude % 1000));
    json_put_raw(json, key, text);
}

static void put_pointer(struct json_writer *json, const char *key, uint64_t address)
{
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    json_put_string(json, key, text);
}

static void put_value(void *json, const char *key, struct value value)
{
    if (value.text)
        json_put_string(json, key, value.text);
    else if (value.is_real)
        json_put_real(json, key, value.real);
    else if (value.flavor == FLAVOR_BOOL)
        json_put_raw(json, key, value.number ? "true" : "false");
    else if (value.flavor == FLAVOR_UNSIGNED)
        json_put_unsigned(json, key, (uint64_t)value.number);
    else if (value.flavor == FLAVOR_POINTER)
        put_pointer(json, key, (uint64_t)value.number);
    else
        json_put_integer(json, key, value.number);
}

/* The import puts the same before the keys of "args". */
static void put_label(void *json, const char *key, struct value value)
{
    put_value(json, text_without(key, "args."), value);
}

struct task {
    int64_t pid, tid;
};

static void begin_event(struct json_writer *json, const char *phase, const char *name,
                        struct task task)
{
    json_begin_object(json, NULL);
    json_put_string(json, "ph", phase);
    json_put_string(json, "name", name ? name : "");
    json_put_integer(json, "pid", task.pid);
    json_put_integer(json, "tid", task.tid);
}

static void put_name(struct json_writer *json, const char *kind, struct task task, const char *name)
{
    begin_event(json, "M", kind, task);
    json_begin_object(json, "args");
    json_put_string(json, "name", name);
    json_end_object(json);
    json_end_object(json);
}

static struct task task_of_thread(const struct trace_scope *scope, uint32_t id)
{
    const struct trace_thread *thread = &scope->threads.items[id];
    return (struct task){scope->processes.items[thread->process].pid, thread->tid};
}

static void put_names(struct chrome *chrome)
{
    const struct trace_scope *scope = &chrome->scope;
    bool has_any = false;
    VECTOR_EACH (process, &scope->processes) {
        if (!process->passes || !process->name)
            continue;
        put_name(&chrome->json, "process_name", (struct task){process->pid, process->pid},
                 process->name);
        has_any = true;
    }
    /* speedscope refuses a file without events, whatever samples it has. */
    if (!has_any)
        put_name(&chrome->json, "process_name", (struct task){0, 0}, "[unknown]");
    for (uint32_t i = 0; i < scope->threads.count; i++) {
        const struct trace_thread *thread = &scope->threads.items[i];
        if (thread->passes && thread->name)
            put_name(&chrome->json, "thread_name", task_of_thread(scope, i), thread->name);
    }
}

/* "worker 1234: OS calls (2)" */
static char *name_of_tier(const struct trace_scope *scope, const struct trace_span *span)
{
    const struct trace_lane *lane = &scope->lanes.items[span->lane];
    char number[16] = "";
    if (span->tier > 0)
        snprintf(number, sizeof number, " (%u)", span->tier + 1);
    const char *name = lane->name ? lane->name : "spans";
    if (lane->thread == ID_NONE)
        return mem_printf("%s%s", name, number);
    const struct trace_thread *thread = &scope->threads.items[lane->thread];
    return mem_printf("%s %" PRId64 ": %s%s", thread->name ? thread->name : "thread", thread->tid,
                      name, number);
}

static struct task task_of_span(struct chrome *chrome, const struct trace_span *span)
{
    struct trace_scope *scope = &chrome->scope;
    const struct trace_lane *lane = &scope->lanes.items[span->lane];
    if (span->tier == 0 && lane->thread != ID_NONE &&
        scope->threads.items[lane->thread].main_lane == span->lane)
        return task_of_thread(scope, lane->thread);
    bool is_new;
    union map_value *tid =
        map_insert(&chrome->tid_by_tier, map_pair(span->lane, span->tier), &is_new);
    if (is_new)
        tid->number = trace_spare_id(scope);
    struct task task = {scope->processes.items[lane->process].pid, tid->number};
    if (is_new) {
        AUTO_FREE char *name = name_of_tier(scope, span);
        put_name(&chrome->json, "thread_name", task, name);
    }
    return task;
}

static void put_flow(struct json_writer *json, bool is_end, uint64_t id, struct task task,
                     int64_t ts)
{
    begin_event(json, is_end ? "f" : "s", "flow", task);
    put_time(json, "ts", ts);
    json_put_string(json, "cat", "flow");
    json_put_unsigned(json, "id", id);
    /* Binds it to the span around it, and not to the next. */
    if (is_end)
        json_put_string(json, "bp", "e");
    json_end_object(json);
}

static struct error *put_span(void *context, const struct trace_span *span)
{
    struct chrome *chrome = context;
    struct json_writer *json = &chrome->json;
    struct task task = task_of_span(chrome, span);
    chrome->has_spans = true;
    /* Each state ends as the next begins. A viewer that adds `dur` to `ts` would round past it. */
    bool has_own_end = span->dur > 0 && chrome->scope.lanes.items[span->lane].is_state;
    bool is_complete = span->dur >= 0 && !has_own_end;
    begin_event(json, is_complete ? "X" : "B", span->name.text, task);
    put_time(json, "ts", span->ts);
    if (is_complete)
        put_time(json, "dur", span->dur);
    if (span->category.text)
        json_put_string(json, "cat", span->category.text);
    if (span->label_set_id != NO_NUMBER) {
        json_begin_object(json, "args");
        TRY(trace_visit_labels(&chrome->scope, span->label_set_id, put_label, json));
        json_end_object(json);
    }
    json_end_object(json);
    for (size_t i = 0; i < span->flow_out_count; i++)
        put_flow(json, false, span->flows_out[i], task, span->ts);
    for (size_t i = 0; i < span->flow_in_count; i++)
        put_flow(json, true, span->flows_in[i], task, span->ts);
    if (has_own_end) {
        begin_event(json, "E", span->name.text, task);
        put_time(json, "ts", span->ts + span->dur);
        json_end_object(json);
    }
    return NULL;
}

/* Whether an earlier counter of the process has its name. */
static bool is_twin(struct chrome *chrome, uint32_t id)
{
    const struct trace_lane *lane = &chrome->scope.lanes.items[id];
    bool is_new;
    union map_value *known = map_insert(&chrome->is_twin_by_lane, id, &is_new);
    if (is_new) {
        AUTO_FREE char *key = mem_printf("%u %s", lane->process, lane->name ? lane->name : "");
        intern_text(&chrome->counter_names, key, &is_new);
        known->number = !is_new;
    }
    return known->number;
}

static void put_reading(void *context, uint32_t id, int64_t ts, struct value value)
{
    struct chrome *chrome = context;
    struct json_writer *json = &chrome->json;
    const struct trace_lane *lane = &chrome->scope.lanes.items[id];
    int64_t pid = chrome->scope.processes.items[lane->process].pid;
    bool has_thread = lane->thread != ID_NONE;
    begin_event(json, "C", lane->name,
                has_thread ? task_of_thread(&chrome->scope, lane->thread)
                           : (struct task){pid, pid});
    put_time(json, "ts", ts);
    if (is_twin(chrome, id))
        json_put_integer(json, "id", id);
    json_begin_object(json, "args");
    put_value(json, lane->unit && *lane->unit ? lane->unit : "value", value);
    json_end_object(json);
    json_end_object(json);
}

static struct error *put_sample(void *context, const struct trace_sample *sample)
{
    struct chrome *chrome = context;
    struct json_writer *json = &chrome->json;
    struct task task = task_of_thread(&chrome->scope, sample->thread);
    size_t no_stack = callsites_count(&chrome->scope.job->snapshot->callsites) - 1;
    json_begin_object(json, NULL);
    json_put_integer(json, "pid", task.pid);
    json_put_integer(json, "tid", task.tid);
    put_time(json, "ts", sample->ts);
    if (sample->cpu != NO_NUMBER)
        json_put_integer(json, "cpu", sample->cpu);
    json_put_integer(json, "sf", chrome->tree.leaves[LEAST((size_t)sample->callsite, no_stack)]);
    json_put_integer(json, "weight", sample->weight);
    json_end_object(json);
    return NULL;
}

static void put_stack_frames(struct chrome *chrome, const struct code *code)
{
    struct json_writer *json = &chrome->json;
    const struct call_tree *tree = &chrome->tree;
    json_begin_object(json, "stackFrames");
    for (uint32_t node = 0; node < call_tree_count(tree); node++) {
        char id[16];
        snprintf(id, sizeof id, "%u", node);
        json_begin_object(json, id);
        json_put_string(json, "name", code_function_name(code, tree->functions.items[node]));
        json_put_string(json, "category", code_library_name(code, tree->functions.items[node]));
        if (tree->parents.items[node] != ID_NONE)
            json_put_integer(json, "parent", tree->parents.items[node]);
        json_end_object(json);
    }
    json_end_object(json);
}

static struct error *put_samples(struct chrome *chrome, const struct metric *metric)
{
    struct snapshot *snapshot = chrome->scope.job->snapshot;
    TRY(snapshot_need_callsites(snapshot));
    size_t count = callsites_count(&snapshot->callsites);
    AUTO_FREE int64_t *weights = mem_alloc(count, sizeof *weights);
    for (size_t i = 0; i < count; i++)
        weights[i] = 1;
    TRY(call_tree_build(&snapshot->callsites, weights, NULL, &chrome->tree));
    put_stack_frames(chrome, &snapshot->callsites.code);
    json_begin_array(&chrome->json, "samples");
    TRY(trace_visit_samples(&chrome->scope, metric, put_sample, chrome));
    json_end_array(&chrome->json);
    return NULL;
}

static struct error *write_chrome(const struct export_job *job)
{
    AUTO(chrome_free) struct chrome chrome = {.json = {.out = job->out, .lined_depth = 2}};
    AUTO_VECTOR trace_metrics metrics = {0};
    TRY(trace_scope_load(job, &chrome.scope));
    TRY(trace_choose_metrics(&chrome.scope, true, &metrics));
    json_begin_object(&chrome.json, NULL);
    json_begin_array(&chrome.json, "traceEvents");
    put_names(&chrome);
    TRY(trace_visit_spans(&chrome.scope, &(struct trace_span_visitor){.begin = put_span}, &chrome));
    TRY(trace_visit_readings(&chrome.scope, put_reading, &chrome));
    json_end_array(&chrome.json);
    /* Where there are samples, speedscope shows nothing else. */
    if (metrics.count > 0 && (!chrome.has_spans || job->filter->metric))
        TRY(put_samples(&chrome, metrics.items[0]));
    json_put_string(&chrome.json, "displayTimeUnit", "ns");
    export_put_warnings(job, &chrome.json);
    json_end_object(&chrome.json);
    fputc('\n', job->out);
    return NULL;
}

const struct exporter chrome_exporter = {
    .name = "chrome",
    .summary = "the timeline as Chrome's trace event JSON",
    .is_trace = true,
    .write = write_chrome,
};
