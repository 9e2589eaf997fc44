#include "import/chrome/event.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PLAIN_WORD = 1 << 8 };

struct word {
    const char *text;
    int meaning;
};

static const struct word categories[] = {
    {"python_function", CATEGORY_PYTHON},
    {"user_annotation", CATEGORY_ANNOTATION},
    {"cpu_op", CATEGORY_OPERATOR},
    {"cuda_runtime", CATEGORY_RUNTIME},
    {"cuda_driver", CATEGORY_RUNTIME},
    {"xpu_runtime", CATEGORY_RUNTIME},
    {"mtia_runtime", CATEGORY_RUNTIME},
    {"privateuse1_runtime", CATEGORY_RUNTIME},
    {"privateuse1_driver", CATEGORY_RUNTIME},
    {"kernel", CATEGORY_KERNEL},
    {"gpu_memcpy", CATEGORY_COPY},
    {"gpu_memset", CATEGORY_FILL},
    {"cuda_sync", CATEGORY_WAIT},
    {"gpu_user_annotation", CATEGORY_DEVICE_ANNOTATION},
    {"ac2g", CATEGORY_GPU_LAUNCH},
    {"async_gpu", CATEGORY_GPU_LAUNCH},
    {"async_cpu_to_gpu", CATEGORY_GPU_LAUNCH},
    {"fwdbwd", CATEGORY_BACKWARD},
    {"forward_backward", CATEGORY_BACKWARD},
    /* Kineto until 2022. */
    {"Operator", CATEGORY_OPERATOR | PLAIN_WORD},
    {"Runtime", CATEGORY_RUNTIME | PLAIN_WORD},
    {"Kernel", CATEGORY_KERNEL | PLAIN_WORD},
    {"Memcpy", CATEGORY_COPY | PLAIN_WORD},
    {"Memset", CATEGORY_FILL | PLAIN_WORD},
    {"async", CATEGORY_GPU_LAUNCH | PLAIN_WORD},
    /* Ascend. */
    {"enqueue", CATEGORY_QUEUE | PLAIN_WORD},
    {"dequeue", CATEGORY_QUEUE | PLAIN_WORD},
    {"mstx", CATEGORY_MARKER},
    {"async_task_queue", CATEGORY_QUEUE_FLOW},
    {"HostToDevice", CATEGORY_NPU_LAUNCH},
    {"async_npu", CATEGORY_NPU_OPERATOR},
};

static const struct word args[] = {
    {"env", ARG_SECRET},
    {"envp", ARG_SECRET},
    {"environ", ARG_SECRET},
    {"environment", ARG_SECRET},
    {"env_vars", ARG_SECRET},
    {"environment_variables", ARG_SECRET},
    {"Env", ARG_SECRET},
    {"Environment", ARG_SECRET},
    {"ENV", ARG_SECRET},
    /* Kineto. */
    {"Ev Idx", ARG_NOISE},
    {"Profiler Event Index", ARG_NOISE},
    {"Record function id", ARG_NOISE},
    {"Python id", ARG_NOISE},
    {"Python parent id", ARG_NOISE},
    {"Trace name", ARG_NOISE},
    {"Trace iteration", ARG_NOISE},
    {"Device", ARG_NOISE},
    {"external ts", ARG_NOISE},
    {"cbid", ARG_NOISE},
    {"cid", ARG_NOISE},
    {"queued", ARG_NOISE},
    {"kernel", ARG_NOISE},
    {"src", ARG_NOISE},
    {"dst", ARG_NOISE},
    {"memory bandwidth (GB/s)", ARG_NOISE},
    {"wait_on_cuda_event_id", ARG_NOISE},
    {"External id", ARG_EXTERNAL_ID},
    {"external id", ARG_EXTERNAL_ID},
    {"correlation", ARG_CORRELATION},
    {"Sequence number", ARG_SEQUENCE_NUMBER},
    {"Fwd thread id", ARG_FORWARD_THREAD},
    {"Input Dims", ARG_SHAPES},
    {"Input dims", ARG_SHAPES},
    {"Input type", ARG_TYPES},
    {"Call stack", ARG_CALL_STACK},
    {"device", ARG_DEVICE},
    {"stream", ARG_STREAM},
    {"bytes", ARG_BYTES},
    {"graph id", ARG_GRAPH},
    {"cuda_sync_kind", ARG_SYNC_KIND},
    {"wait_on_stream", ARG_AWAITED_STREAM},
    {"wait_on_cuda_event_record_corr_id", ARG_RECORD_CORRELATION},
    {"Device Type", ARG_DEVICE_TYPE},
    {"Device Id", ARG_DEVICE},
    {"Addr", ARG_ADDRESS},
    {"Bytes", ARG_BYTES},
    {"Total Allocated", ARG_IN_USE},
    {"Total Reserved", ARG_RESERVED},
    {"Collective name", ARG_COLLECTIVE},
    {"Process Group Name", ARG_GROUP},
    {"Group size", ARG_GROUP_SIZE},
    {"Process Group Ranks", ARG_GROUP_RANKS},
    {"In msg nelems", ARG_INPUT_COUNT},
    {"Out msg nelems", ARG_OUTPUT_COUNT},
    {"dtype", ARG_DATA_TYPE},
    {"Src Rank", ARG_FROM_RANK},
    {"Dst Rank", ARG_TO_RANK},
    /* Ascend. */
    {"correlation_id", ARG_NOISE},
    {"Thread Id", ARG_NOISE},
    {"id", ARG_NOISE},
    {"Stream Id", ARG_NOISE},
    {"Batch Id", ARG_NOISE},
    {"notify_id", ARG_NOISE},
    {"duration estimated(us)", ARG_NOISE},
    {"bandwidth(GB/s)", ARG_NOISE},
    {"connection_id", ARG_CORRELATION},
    {"Model Id", ARG_GRAPH},
    {"model id", ARG_GRAPH},
    {"Task Type", ARG_TASK_TYPE},
    {"task type", ARG_TASK_TYPE},
    {"Task Id", ARG_TASK_ID},
    {"task id", ARG_TASK_ID},
    {"Subtask Id", ARG_SUBTASK_ID},
    {"context id", ARG_SUBTASK_ID},
    {"count", ARG_INPUT_COUNT},
    {"data_type", ARG_DATA_TYPE},
    {"alg_type", ARG_ALGORITHM},
    {"size(Byte)", ARG_BYTES},
    {"src rank", ARG_FROM_RANK},
    {"dst rank", ARG_TO_RANK},
    {"transport type", ARG_TRANSPORT},
    {"link type", ARG_LINK},
};

static void add_words(struct map *map, const struct word *words, size_t count)
{
    for (const struct word *word = words; word < words + count; word++)
        map_insert(map, XXH3_64bits(word->text, strlen(word->text)), NULL)->number = word->meaning;
}

static inline int meaning_of(const struct map *map, const char *text, size_t size, int otherwise)
{
    const union map_value *meaning = map_find(map, XXH3_64bits(text, size));
    return meaning ? (int)meaning->number : otherwise;
}

void vocabulary_fill(struct vocabulary *vocabulary)
{
    add_words(&vocabulary->categories, categories, COUNT_OF(categories));
    add_words(&vocabulary->args, args, COUNT_OF(args));
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    map_free(&vocabulary->categories);
    map_free(&vocabulary->args);
}

enum arg vocabulary_arg(const struct vocabulary *vocabulary, const struct json_node *node)
{
    return (enum arg)meaning_of(&vocabulary->args, node->key, node->key_size, ARG_OTHER);
}

uint64_t node_hash(const struct json_node *node, uint64_t seed)
{
    return node ? XXH3_64bits_withSeed(node->text, node->size, seed) : seed;
}

static inline void read_field(struct event *event, struct json_node *node)
{
    enum { MICROSECONDS = 3 };
    if (json_node_key_is(node, "ph") && node->size == 1) {
        event->phase = node->text[0];
    } else if (json_node_key_is(node, "ts")) {
        json_node_integer(node, MICROSECONDS, &event->ts);
        event->has_quoted_time = node->type == JSON_STRING;
    } else if (json_node_key_is(node, "dur")) {
        json_node_integer(node, MICROSECONDS, &event->dur);
    } else if (json_node_key_is(node, "pid")) {
        event->pid = node;
    } else if (json_node_key_is(node, "tid")) {
        event->tid = node;
    } else if (json_node_key_is(node, "name")) {
        event->name = node;
    } else if (json_node_key_is(node, "cat") && node->type == JSON_STRING && node->size > 0) {
        event->category_text = node;
    } else if (json_node_key_is(node, "args") && node->type == JSON_OBJECT) {
        event->args = node;
    } else if (json_node_key_is(node, "id")) {
        event->id = node;
    } else if (json_node_key_is(node, "bp")) {
        event->binding = node;
    } else if (json_node_key_is(node, "bind_id")) {
        event->has_bind_id = true;
    }
}

void event_read(struct event *event, const struct vocabulary *vocabulary)
{
    memset(&event->phase, 0, offsetof(struct event, arg_nodes) - offsetof(struct event, phase));
    event->ts = event->dur = NO_NUMBER;
    struct json_node *root = event->tree.nodes.items;
    JSON_EACH (node, root)
        read_field(event, node);
    if (event->category_text) {
        const struct json_node *text = event->category_text;
        int meaning = meaning_of(&vocabulary->categories, text->text, text->size, CATEGORY_OTHER);
        event->category = (enum category)(meaning & ~PLAIN_WORD);
        event->has_plain_category = meaning & PLAIN_WORD;
    }
    if (!event->args)
        return;
    JSON_EACH (node, event->args) {
        node->mark = (uint8_t)vocabulary_arg(vocabulary, node);
        event->known_args |= UINT64_C(1) << node->mark;
        event->arg_nodes[node->mark] = node;
    }
}
