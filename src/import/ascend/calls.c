/* The host's side: the framework's calls, the runtime's, marks and OS calls. */
#include "base/text.h"
#include "import/ascend/kept.h"

#include <ctype.h>
#include <inttypes.h>

enum { TYPE_QUEUE = 50002, TYPE_PYTHON, TYPE_MARK };
enum { NO_DOMAIN = 65535, DEEPEST_CHAIN = 4096 };

struct listed_frame {
    int64_t depth, string_id;
};

struct framework {
    struct ascend_file *file;
    struct rows rows, connections, frames;
    VECTOR(struct listed_frame) chain;
};

static void framework_close(struct framework *framework)
{
    rows_close(&framework->rows);
    rows_close(&framework->connections);
    rows_close(&framework->frames);
    vector_free(&framework->chain);
}

/* Also keeps the row. */
static struct host_call begin_call(struct ascend_file *file, const struct kept_table *table,
                                   const struct rows *rows, enum call_role role)
{
    struct host_call call =
        host_call_new(ascend_thread(file, rows_number(rows, CALL_THREAD)), role);
    call.ts = rows_number(rows, START);
    call.dur = kept_duration(rows);
    call.name = ascend_text(file, rows_number(rows, CALL_NAME));
    kept_add_with_span(file, table, rows, call.ts);
    return call;
}

static int compare_outermost_first(const void *left, const void *right)
{
    const struct listed_frame *a = left, *b = right;
    return COMPARE(b->depth, a->depth);
}

static int64_t read_chain(struct framework *framework, int64_t id)
{
    struct rows *frames = &framework->frames;
    framework->chain.count = 0;
    for (bool has_row = id != NO_NUMBER && rows_seek(frames, id);
         has_row && framework->chain.count < DEEPEST_CHAIN; has_row = rows_next(frames))
        vector_push(&framework->chain,
                    {rows_number(frames, FRAME_DEPTH), rows_number(frames, FRAME_TEXT)});
    vector_sort(&framework->chain, compare_outermost_first);
    int64_t chain = NO_NUMBER;
    VECTOR_EACH (frame, &framework->chain)
        chain = trace_call_chain(framework->file->trace, chain,
                                 ascend_string(framework->file, frame->string_id));
    return chain;
}

static bool has_letter(const char *text)
{
    while (*text && !isalpha((unsigned char)*text))
        text++;
    return *text;
}

/* Some releases write the shapes in the column of the types, and the other way round. */
static void read_inputs(struct ascend_file *file, const struct rows *rows, struct host_call *call)
{
    int64_t types = rows_number(rows, OPERATOR_TYPES), shapes = rows_number(rows, OPERATOR_SHAPES);
    bool is_swapped =
        has_letter(ascend_string(file, shapes)) && !has_letter(ascend_string(file, types));
    call->input_types = ascend_tidy_text(file, is_swapped ? shapes : types);
    call->input_shapes = ascend_tidy_text(file, is_swapped ? types : shapes);
}

/* A connection does not say what it joins, nor which way, but the earlier end is the start. */
static void add_links(struct framework *framework, enum call_role role)
{
    struct device_trace *trace = framework->file->trace;
    struct rows *connections = &framework->connections;
    int64_t id = rows_number(&framework->rows, OPERATOR_CONNECTIONS);
    bool may_have_gradient = rows_number(&framework->rows, OPERATOR_SEQUENCE) != -1;
    for (bool has_row = id != NO_NUMBER && rows_seek(connections, id); has_row;
         has_row = rows_next(connections)) {
        int64_t key = ascend_known(rows_number(connections, CONNECTION_ID));
        if (key == NO_NUMBER)
            continue;
        if (role == ROLE_QUEUE) {
            trace_link(trace, LINK_QUEUE, LINK_THROUGH, (uint64_t)key);
            continue;
        }
        trace_link(trace, LINK_OPERATOR, LINK_FROM, (uint64_t)key);
        if (may_have_gradient)
            trace_link(trace, LINK_BACKWARD, LINK_THROUGH, (uint64_t)key);
    }
}

static enum call_role role_of(struct ascend_file *file, const struct rows *rows)
{
    switch (rows_number(rows, OPERATOR_TYPE)) {
    case TYPE_QUEUE:
        return ROLE_QUEUE;
    case TYPE_PYTHON:
        return ROLE_PYTHON;
    case TYPE_MARK:
        return ROLE_ANNOTATION;
    default:
        if (starts_with(ascend_string(file, rows_number(rows, CALL_NAME)), TRACE_STEP_PREFIX))
            return ROLE_ANNOTATION;
        return ROLE_OPERATOR;
    }
}

static void read_framework(struct ascend_file *file)
{
    AUTO(framework_close)
    struct framework framework = {.file = file,
                                  .rows = kept_open(file, &kept_operators),
                                  .connections =
                                      kept_open_keyed(file, &kept_connections, CONNECTION_ID),
                                  .frames = kept_open_keyed(file, &kept_frames, FRAME_DEPTH)};
    const struct rows *rows = &framework.rows;
    while (rows_next(&framework.rows)) {
        enum call_role role = role_of(file, rows);
        struct host_call call = begin_call(file, &kept_operators, rows, role);
        call.sequence_number = ascend_known(rows_number(rows, OPERATOR_SEQUENCE));
        call.forward_thread = rows_number(rows, OPERATOR_FORWARD_THREAD);
        call.call_chain = read_chain(&framework, rows_number(rows, OPERATOR_CHAIN));
        read_inputs(file, rows, &call);
        add_links(&framework, role);
        trace_add_call(file->trace, &call);
    }
}

static int64_t runtime_lane_name(struct ascend_file *file, int64_t type)
{
    const char *name = enum_name(file, ENUM_API_TYPE, type);
    if (name || type == NO_NUMBER)
        return trace_text(file->trace, name);
    AUTO_FREE char *numbered = mem_printf("type %" PRId64, type);
    return trace_text(file->trace, numbered);
}

static void read_runtime(struct ascend_file *file)
{
    AUTO(rows_close) struct rows rows = kept_open(file, &kept_runtime_calls);
    while (rows_next(&rows)) {
        struct host_call call = begin_call(file, &kept_runtime_calls, &rows, ROLE_RUNTIME);
        call.lane_name = call.category = runtime_lane_name(file, rows_number(&rows, RUNTIME_TYPE));
        call.correlation = ascend_known(rows_number(&rows, RUNTIME_CONNECTION));
        if (call.correlation != NO_NUMBER)
            trace_link(file->trace, LINK_OPERATOR, LINK_TO, (uint64_t)call.correlation);
        trace_add_call(file->trace, &call);
    }
}

static int64_t domain_name(struct ascend_file *file, int64_t domain)
{
    if (ascend_known(domain) == NO_NUMBER || domain == NO_DOMAIN)
        return NO_NUMBER;
    int64_t name = ascend_text(file, domain);
    if (name != NO_NUMBER)
        return name;
    AUTO_FREE char *numbered = mem_printf("domain %" PRId64, domain);
    return trace_text(file->trace, numbered);
}

static void read_marks(struct ascend_file *file)
{
    enum { TYPE_INSTANT = 0, TYPE_STREAM_INSTANT = 3 };
    AUTO(rows_close) struct rows rows = kept_open(file, &kept_marks);
    while (rows_next(&rows)) {
        struct host_call call = begin_call(file, &kept_marks, &rows, ROLE_MARKER);
        int64_t type = rows_number(&rows, MARK_TYPE);
        if (call.dur < 0 && (type == TYPE_INSTANT || type == TYPE_STREAM_INSTANT))
            call.dur = 0;
        call.lane_name = domain_name(file, rows_number(&rows, MARK_DOMAIN));
        int64_t connection = ascend_known(rows_number(&rows, MARK_CONNECTION));
        if (connection != NO_NUMBER)
            trace_link(file->trace, LINK_MARKER, LINK_FROM, (uint64_t)connection);
        trace_add_call(file->trace, &call);
    }
}

static void read_os_calls(struct ascend_file *file)
{
    AUTO(rows_close) struct rows rows = kept_open(file, &kept_os_calls);
    while (rows_next(&rows)) {
        struct host_call call = begin_call(file, &kept_os_calls, &rows, ROLE_OS_CALL);
        trace_add_call(file->trace, &call);
    }
}

void calls_read(struct ascend_file *file)
{
    read_framework(file);
    read_runtime(file);
    read_marks(file);
    read_os_calls(file);
}
