/* The handlers of the packets about memory, packages and GPUs, and what they ask of each other. */
#pragma once

#include "base/interner.h"
#include "import/perfetto/payload.h"

extern const struct pf_handler pf_heap_profile_handler, pf_heap_graph_handler,
    pf_deobfuscation_handler, pf_smaps_handler, pf_package_handler, pf_vulkan_handler,
    pf_gpu_counter_handler;

enum pf_payload_field {
    PF_PROFILE_PACKET = 37,
    PF_PACKAGES_LIST = 47,
    PF_GPU_COUNTER_EVENT = 52,
    PF_HEAP_GRAPH = 56,
    PF_VULKAN_MEMORY_EVENT = 62,
    PF_DEOBFUSCATION_MAPPING = 64,
    PF_SMAPS_PACKET = 68,
};

/* A copy that lasts as long as the trace, as from pf_text(). */
static inline const char *pf_keep(struct pf_trace *trace, const char *text, size_t size)
{
    const struct proto_field field = {
        .wire = PROTO_BYTES, .bytes = (const uint8_t *)text, .size = size};
    return pf_text(trace, &field);
}

/* pf_expand(), for a text that is used once more. It may be NULL. */
static inline bool pf_repeat(struct pf_trace *trace, const char *text)
{
    return pf_expand(trace, 0) && pf_expand(trace, text ? strlen(text) + 1 : 0);
}

/* The one number that the store would take for NULL becomes 0. */
static inline int64_t pf_storable(int64_t number)
{
    return number == NO_NUMBER ? 0 : number;
}

/* 0 if it is absent. */
static inline struct value pf_number(const struct proto_field *field)
{
    return number_value(pf_storable((int64_t)field->value));
}

/* These give a text of pf_text(), or NULL if the package is not known. */
const char *pf_package_of_process(struct pf_trace *trace, uint32_t pid);
const char *pf_package_of_location(struct pf_trace *trace, const char *location);
