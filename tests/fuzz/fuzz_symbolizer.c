/* ELF, DWARF and Go's table. Seed it with small binaries. */
#include "fuzz/fuzz_file.h"
#include "symbols/go_table.h"
#include "symbols/section.h"
#include "symbols/survey.h"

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

static bool wants_file(void *context, const char *path)
{
    (void)context;
    return path[0] != '\0';
}

static void visit_row(void *context, const struct line_row *row)
{
    if (!wants_file(context, row->file))
        abort();
}

static bool visit_copy(void *symbolizer, uint64_t address)
{
    struct symbol_info info;
    if (symbolizer_lookup(symbolizer, address, &info))
        for (size_t i = 0; i < info.function_count; i++)
            symbolizer_origin(symbolizer, i);
    return true;
}

static void visit_symbol(void *symbolizer, const struct listed_symbol *symbol)
{
    visit_copy(symbolizer, symbol->address);
}

static void survey_code(struct symbolizer *symbolizer)
{
    symbolizer_each_symbol(symbolizer, visit_symbol, symbolizer);
    symbolizer_survey(symbolizer, &(struct survey){.context = symbolizer,
                                                   .wants_file = wants_file,
                                                   .visit_row = visit_row,
                                                   .visit_copy = visit_copy});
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
    if (symbolizer) {
        look_up_code(&binary, symbolizer);
        survey_code(symbolizer);
    }
    symbolizer_close(symbolizer);
    return 0;
}
