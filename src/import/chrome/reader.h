/* Reading one Chrome JSON trace. Internal to this folder.
 *
 * document.c takes the events from the file, and dispatch.c gives each to the file that knows it.
 */
#pragma once

#include "base/sorter.h"
#include "import/chrome/event.h"
#include "import/devices/trace.h"

/* What Ascend's profiler says by the name of a process. */
enum process_kind {
    PROCESS_UNNAMED,
    PROCESS_OTHER,
    PROCESS_CANN,
    PROCESS_HARDWARE,
    PROCESS_COMMUNICATION,
    PROCESS_OVERLAP,
};

struct process {
    enum process_kind kind;
    int64_t device; /* where its label names one */
};

/* A pid and a tid. */
struct place {
    int64_t pid, tid;
    struct process *process;
    int64_t thread; /* its track as a thread */
    const char *name;
};

/* Events that are put aside as they were written, until the rest is read. */
enum pile {
    PILE_UNCLASSIFIED, /* in the file's order */
    PILE_BY_TIME,
    PILE_COUNT,
};

struct chrome_reader {
    struct device_trace *trace;
    struct error *error;
    struct vocabulary vocabulary;
    json_text text, key, label_bytes;
    struct map memo, indexed_keys;

    bool is_bare_array, is_kineto, is_ascend, has_correlations;
    bool has_all_names; /* the file was read to its end */
    int64_t framework_pid, cann_pid;
    struct sorter *piles[PILE_COUNT];

    /* places.c */
    struct arena arena;
    struct map processes, places, made_up_ids;
    struct place *last_place;

    /* Each of these is private to one file, and NULL until it is needed. */
    struct pairs *pairs;
    struct nccl *nccl;
    struct hccl *hccl;
    struct stack_frames *stack_frames;
};

/* reader.c */

/* It lasts until the next call. */
static inline char *reader_string(struct chrome_reader *reader, const struct json_node *node)
{
    return json_node_text(node, &reader->text);
}

/* As trace_text(). */
int64_t reader_text(struct chrome_reader *reader, const struct json_node *node);

enum memo_purpose { MEMO_TEXT, MEMO_LIST, MEMO_CHAIN, MEMO_KERNEL, MEMO_COUNTER };

/* Where to keep what is worked out from the node's text, which tends to come again. */
int64_t *reader_memo(struct chrome_reader *reader, enum memo_purpose purpose,
                     const struct json_node *node, bool *is_new);
int64_t *reader_memo_of_hash(struct chrome_reader *reader, uint64_t hash, bool *is_new);
void reader_skip(struct chrome_reader *reader, const struct event *event, const char *reason);
void reader_put_aside(struct chrome_reader *reader, enum pile pile, const struct event *event);
/* The event lasts until the next call. */
bool reader_take_back(struct chrome_reader *reader, enum pile pile, struct event *event);

/* places.c */

struct place *event_place(struct chrome_reader *reader, const struct event *event);
void places_add_metadata(struct chrome_reader *reader, const struct event *event);

/* labels.c: of the next span, from the arguments that were not taken. */

/* Keys are those of Perfetto: "args.a.b[0]". */
void labels_add_all(struct chrome_reader *reader, const struct event *event);
/* Leaves out noise and empty texts, and keeps a list as one JSON text. */
void labels_add_useful(struct chrome_reader *reader, struct event *event);
/* A number, or one in quotes; else a text, which lasts as reader_string()'s does. */
struct value labels_reading(struct chrome_reader *reader, const struct json_node *node);

/* generic.c: events of no known vendor. */

void generic_add_span(struct chrome_reader *reader, const struct event *event, int64_t track);
void generic_add_instant(struct chrome_reader *reader, struct event *event);
void generic_add_counter(struct chrome_reader *reader, const struct event *event);
void generic_add_flow(struct chrome_reader *reader, const struct event *event, int64_t track,
                      enum link_kind kind);

/* pairs.c: spans that are written as two events, which must come in order of time. */

/* `track` is NO_NUMBER for a span of a thread. */
typedef void pair_handler(struct chrome_reader *reader, struct event *event, int64_t track);
void pairs_add(struct chrome_reader *reader, struct event *event, pair_handler *handler);
/* Hands on those that never ended. */
void pairs_finish(struct chrome_reader *reader, pair_handler *handler);
void pairs_free(struct pairs *pairs);

/* framework.c: PyTorch on the host, under either profiler. */

void framework_add_call(struct chrome_reader *reader, struct event *event, enum call_role role);
void framework_add_allocation(struct chrome_reader *reader, struct event *event);

/* kineto.c: on the device. */

int64_t kineto_stream_track(struct chrome_reader *reader, struct event *event);
void kineto_add_work(struct chrome_reader *reader, struct event *event);
void kineto_add_device_annotation(struct chrome_reader *reader, struct event *event);

/* nccl.c */

/* Keeps what an operator or annotation says of the collective that it launches. */
void nccl_note_call(struct chrome_reader *reader, struct event *event);
/* Makes the kernel a collective, if it is one. */
void nccl_describe(struct chrome_reader *reader, struct event *event, struct device_work *work);
void nccl_free(struct nccl *nccl);

/* ascend.c */

/* Whether names that are yet to come may change what it is. */
bool ascend_must_wait(struct chrome_reader *reader, const struct event *event);
/* False if it is not the profiler's own. */
bool ascend_add_span(struct chrome_reader *reader, struct event *event);
void ascend_add_counter(struct chrome_reader *reader, const struct event *event);
void ascend_add_flow(struct chrome_reader *reader, const struct event *event);
/* A step of a collective, once all collectives are known. */
void ascend_add_transfer(struct chrome_reader *reader, struct event *event);

/* hccl.c */

void hccl_add_collective(struct chrome_reader *reader, struct event *event, int64_t track);
void hccl_add_transfer(struct chrome_reader *reader, struct event *event, int64_t track);
void hccl_free(struct hccl *hccl);

/* samples.c */

/* The value of the key "stackFrames". */
void samples_read_frames(struct chrome_reader *reader, struct json_reader *json);
/* Once the frames are known. */
void samples_add(struct chrome_reader *reader, const struct event *event);
void samples_free(struct stack_frames *frames);

/* dispatch.c */

void dispatch_event(struct chrome_reader *reader, struct event *event);
/* Of the piles. */
void dispatch_rest(struct chrome_reader *reader);
