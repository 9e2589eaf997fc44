/* NVTX's extension for structured payloads. These are not read, but NCCL, for one, pushes a range
 * in the plain way and pops it with a payload. */
#include "probes/markers/ranges.h"

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtPayload.h>
#endif

#ifdef NVTX3EXT_CBID_nvtxRangePopPayload

PLUGIN_EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);

static void mark(const struct domain *domain)
{
    ranges_mark(&(struct marker){.domain = domain});
}

static int push(const struct domain *domain)
{
    return ranges_push(&(struct marker){.domain = domain});
}

static uint64_t start(const struct domain *domain)
{
    uint64_t id = plugin_correlation();
    ranges_start(&(struct marker){.domain = domain}, id);
    return id;
}

static void end(const struct domain *domain, uint64_t id)
{
    (void)domain;
    ranges_end(id);
}

static uint8_t is_enabled(void)
{
    return 1;
}

int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    /* Each leaves out its last parameters, which are the payloads. */
    const intptr_t functions[] = {
        [NVTX3EXT_CBID_nvtxMarkPayload] = (intptr_t)mark,
        [NVTX3EXT_CBID_nvtxRangePushPayload] = (intptr_t)push,
        [NVTX3EXT_CBID_nvtxRangePopPayload] = (intptr_t)ranges_pop,
        [NVTX3EXT_CBID_nvtxRangeStartPayload] = (intptr_t)start,
        [NVTX3EXT_CBID_nvtxRangeEndPayload] = (intptr_t)end,
        [NVTX3EXT_CBID_nvtxDomainIsEnabled] = (intptr_t)is_enabled,
    };
    /* Older copies of NVTX wait for ever after a failure, so what is not known is left as it is. */
    if (module->moduleId != NVTX_EXT_PAYLOAD_MODULEID ||
        module->compatId != NVTX_EXT_PAYLOAD_COMPATID || module->segmentsCount == 0 ||
        !plugin_subscribes(WIRE_MARKERS))
        return 1;
    const nvtxExtModuleSegment_t *segment = &module->segments[0];
    for (size_t i = 0; i < COUNT_OF(functions) && i < segment->slotCount; i++) {
        if (functions[i])
            segment->functionSlots[i] = functions[i];
    }
    return 1;
}

#endif
