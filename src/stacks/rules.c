#include "stacks/rules.h"

#include "symbols/go_table.h"
#include "symbols/section.h"

#include <elf.h>

/* Start-up code that has no rules, as the dynamic linker's has none, is no longer than this. */
enum { ENTRY_CODE_SIZE = 128 };

#if defined(__x86_64__)
enum { HOST_MACHINE = EM_X86_64 };
#else
enum { HOST_MACHINE = EM_AARCH64 };
#endif

struct frame_table {
    struct binary_bytes frames, header;
    VECTOR(struct cfi_index_entry) index;
    struct cfi_table view;
};

struct rules {
    const struct binary *binary;
    bool is_native;
    struct go_table *go;
    struct frame_table eh_frame, debug_frame;
    bool has_read_debug_frame;
};

static struct cfi_section section_of(const struct binary_bytes *bytes)
{
    return (struct cfi_section){bytes->bytes, bytes->size, bytes->address};
}

static int compare_starts(const void *left, const void *right)
{
    const struct cfi_index_entry *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static void index_table(struct frame_table *table)
{
    table->view.frames = section_of(&table->frames);
    table->view.header = section_of(&table->header);
    uint64_t frames_address;
    if (cfi_header_frames_address(&table->view.header, &frames_address))
        return;
    table->view.header = (struct cfi_section){0};
    struct cfi_index_entry entry;
    for (uint64_t offset = 0; cfi_next_function(&table->view, &offset, &entry);)
        vector_push(&table->index, entry);
    vector_sort(&table->index, compare_starts);
    table->view.index = table->index.items;
    table->view.index_count = table->index.count;
}

static void free_table(struct frame_table *table)
{
    binary_bytes_free(&table->frames);
    binary_bytes_free(&table->header);
    vector_free(&table->index);
}

struct rules *rules_open(const struct binary *binary)
{
    struct rules *rules = NEW(struct rules);
    rules->binary = binary;
    rules->is_native =
        binary->is_64_bit && binary->machine == HOST_MACHINE && binary_has_code(binary);
    if (!rules->is_native)
        return rules;
    rules->go = go_table_open(binary);
    binary_eh_frame_header(binary, &rules->eh_frame.header);
    binary_eh_frame(binary, &rules->eh_frame.frames);
    index_table(&rules->eh_frame);
    return rules;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    if (rules->go)
        go_table_close(rules->go);
    free_table(&rules->eh_frame);
    free_table(&rules->debug_frame);
    free(rules);
}

static enum cfi_result compile_from_cfi(struct rules *rules, uint64_t address,
                                        struct unwind_rule *rule)
{
    struct cfi_scratch scratch;
    enum cfi_result result = cfi_compile(&rules->eh_frame.view, address, &scratch, rule);
    if (result != CFI_NOT_COVERED)
        return result;
    if (!rules->has_read_debug_frame) {
        rules->has_read_debug_frame = true;
        rules->debug_frame.view.is_debug_frame = true;
        binary_debug_frame(rules->binary, &rules->debug_frame.frames);
        index_table(&rules->debug_frame);
    }
    return cfi_compile(&rules->debug_frame.view, address, &scratch, rule);
}

static void add_saved(struct unwind_rule *rule, unsigned number, int32_t offset)
{
    rule->recoveries[rule->count++] = (struct unwind_recovery){
        .number = (uint8_t)number, .how = UNWIND_AT_OFFSET, .operand = offset};
}

/* Go's own table, unlike its frame pointers, is right in leaf functions and prologues too. */
static void compile_go_frame(const struct go_frame *frame, struct unwind_rule *rule)
{
    enum { WORD = 8, LARGEST_FRAME = 1 << 30 };
    int32_t size = (int32_t)(frame->sp_delta % LARGEST_FRAME);
    *rule = (struct unwind_rule){.function_start = frame->function_start,
                                 .function_size = (uint32_t)frame->function_size,
                                 .flags = UNWIND_ONLY_OFFSETS,
                                 .cfa = {.number = UNWIND_SP, .how = UNWIND_IS_OFFSET}};
    if (frame->is_top_frame)
        rule->flags |= UNWIND_OUTERMOST;
    else if (frame->writes_sp)
        rule->flags |= UNWIND_SWITCHES_STACK;
#if defined(__x86_64__)
    rule->cfa.operand = size + WORD;
    add_saved(rule, UNWIND_RA, -WORD);
    if (size > 0)
        add_saved(rule, UNWIND_FP, -2 * WORD);
#else
    rule->cfa.operand = size;
    if (size > 0) {
        add_saved(rule, UNWIND_RA, -size);
        add_saved(rule, UNWIND_FP, -size - WORD);
    }
#endif
}

/* Go's runtime switches stacks for work of its own, which is whole as it stands. But under a call
 * to C lies the Go code that made it. */
static bool calls_c(struct rules *rules, uint64_t address)
{
    struct symbol_info info;
    return go_table_lookup(rules->go, address, &info) && info.linkage_name &&
           strcmp(info.linkage_name, "runtime.asmcgocall") == 0;
}

enum cfi_result rules_compile(struct rules *rules, uint64_t address, struct unwind_rule *rule)
{
    if (!rules->is_native)
        return CFI_NOT_COVERED;
    struct go_frame frame;
    if (rules->go && go_table_frame(rules->go, address, &frame)) {
        if (frame.writes_sp && calls_c(rules, address))
            return CFI_NOT_COVERED;
        compile_go_frame(&frame, rule);
        return CFI_FOUND;
    }
    enum cfi_result result = compile_from_cfi(rules, address, rule);
    uint64_t entry = rules->binary->entry;
    if (result == CFI_NOT_COVERED && entry != 0 && address - entry < ENTRY_CODE_SIZE &&
        compile_from_cfi(rules, entry, rule) == CFI_NOT_COVERED) {
        *rule = (struct unwind_rule){.flags = UNWIND_OUTERMOST};
        return CFI_FOUND;
    }
    return result;
}
