#include "derive/runtime_calls.h"

#include "base/memory.h"
#include "base/text.h"

/* The first row counts whose name starts with `prefix` and holds the two parts. */
static const struct {
    const char *prefix, *part, *other_part;
    struct runtime_call call;
} known_calls[] = {
    /* CUDA, HIP and Ascend's ACL share these words. */
    {"", "Synchronize", "", {BLOCKS_TO_SYNCHRONISE, 0}},
    {"clEnqueueSVMM", "", "", {BLOCKS_TO_COPY, CALL_BLOCKS_IF_SLOW}}, /* also its Memcpy */
    {"", "Memcpy", "Async", {BLOCKS_TO_COPY, CALL_BLOCKS_IF_SLOW}},
    {"", "Memcpy", "", {BLOCKS_TO_COPY, 0}},
    {"", "EventRecord", "", {BLOCKS_NEVER, CALL_RECORDS_AT_START}},
    {"", "Free", "Async", {BLOCKS_NEVER, 0}},
    {"cudaFree", "", "", {BLOCKS_TO_FREE, 0}},
    {"hipFree", "", "", {BLOCKS_TO_FREE, 0}},

    {"clFinish", "", "", {BLOCKS_TO_SYNCHRONISE, 0}},
    {"clWaitForEvents", "", "", {BLOCKS_TO_SYNCHRONISE, 0}},
    {"clEnqueueRead", "", "", {BLOCKS_TO_COPY, CALL_BLOCKS_IF_SLOW}},
    {"clEnqueueWrite", "", "", {BLOCKS_TO_COPY, CALL_BLOCKS_IF_SLOW}},
    {"clEnqueueMap", "", "", {BLOCKS_TO_COPY, CALL_BLOCKS_IF_SLOW}},

    {"vk", "Wait", "", {BLOCKS_TO_SYNCHRONISE, 0}},
    {"vkQueuePresent", "", "", {BLOCKS_TO_SYNCHRONISE, CALL_BLOCKS_IF_SLOW}},
    {"vkQueueSubmit", "", "", {BLOCKS_NEVER, CALL_RECORDS_AT_END}},

    {"MPI_Init", "", "", {BLOCKS_NEVER, CALL_STARTS_RUNTIME}},
    {"MPI_Finalize", "", "", {BLOCKS_NEVER, CALL_STOPS_RUNTIME}},
    {"MPI_Ssend", "", "", {BLOCKS_NEVER, CALL_AWAITS_RECEIVER}},
    {"MPI_Issend", "", "", {BLOCKS_NEVER, CALL_AWAITS_RECEIVER}},
};

struct runtime_call runtime_call_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known_calls); i++) {
        if (starts_with(name, known_calls[i].prefix) && strstr(name, known_calls[i].part) &&
            strstr(name, known_calls[i].other_part))
            return known_calls[i].call;
    }
    return (struct runtime_call){0};
}
