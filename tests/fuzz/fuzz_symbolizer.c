/* ELF, DWARF and Go's table. Seed it with small binaries. */
#include "fuzz/fuzz_file.h"
#include "symbols/binary.h"
#include "symbols/go_table.h"
#include "symbols/symbolizer.h"

#include <elf.h>

enum { LOOKUPS = 64 };

static void look_up_code(const struct binary *binary, struct symbolizer *symbolizer)
{
    struct go_table *go = go_table_open(binary);
    VECTOR_EACH (segment, &binary->segments) {
        if (!(segment->flags & PF_X) || segment - binary->segments.items > 8)
            continue;
        for (uint64_t i = 0; i < LOOKUPS; i++) {
            uint64_t address = segment->address + segment->memory_size / LOOKUPS * i;
            struct symbol_info info;
            struct go_frame frame;
            symbolizer_lookup(symbolizer, address, &info);
            if (go)
                go_table_frame(go, address, &frame);
        }
    }
    go_table_close(go);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = fuzz_file(data, size);
    AUTO(binary_close) struct binary binary;
    error_free(binary_open(fd, "input", &binary));
    struct binary_bytes frames;
    binary_eh_frame(&binary, &frames);
    binary_bytes_free(&frames);
    binary_debug_frame(&binary, &frames);
    binary_bytes_free(&frames);

    struct symbolizer_request request = {.fd = fd, .path = "input", .build_id = "", .root_fd = -1};
    struct symbolizer *symbolizer = NULL;
    error_free(symbolizer_open(&request, &symbolizer));
    if (symbolizer)
        look_up_code(&binary, symbolizer);
    symbolizer_close(symbolizer);
    return 0;
}
