#include "fuzz/fuzz_importer.h"

extern const struct importer jemalloc_importer, gperftools_heap_importer, gperftools_cpu_importer;
extern const struct importer go_text_importer;

static int fuzz_cpu_profile(const uint8_t *data, size_t size)
{
    const uint32_t header[] = {0, 3, 0, 10000, 0};
    AUTO_FREE uint8_t *content = mem_alloc(sizeof header + size, 1);
    memcpy(content, header, sizeof header);
    memcpy(content + sizeof header, data, size);
    return fuzz_importer(&gperftools_cpu_importer, "", content, sizeof header + size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const struct importer *importer;
        const char *start;
    } texts[] = {
        {&gperftools_heap_importer, ""},
        {&jemalloc_importer, "heap_v2/9\n@ 0x1 0x2\n t*: 1: 2 [3: 4]\n"},
        {&gperftools_heap_importer, "heap profile: 1: 2 [3: 4] @ heapprofile\n1: 2 [3: 4] @ 0x2\n"},
        {&jemalloc_importer, "1: 2 [3: 4] @ 0x2\nMAPPED_LIBRARIES:\n"},
        {&go_text_importer,
         "heap profile: 1: 2 [3: 4] @ heap/8\n1: 2 [3: 4] @ 0x2\n#\t0x1\tf+0x1\t"},
        {&go_text_importer, "--- mutex:\ncycles/second=3\n1 2 @ 0x2\n"},
        {&go_text_importer, "goroutine profile: total 1\n1 @ 0x2\n# labels: {\"a\":"},
    };
    size_t kind = size % (COUNT_OF(texts) + 1);
    if (kind == COUNT_OF(texts))
        return fuzz_cpu_profile(data, size);
    return fuzz_importer(texts[kind].importer, texts[kind].start, data, size);
}
