/* The input is call frame information, its index, the stack and the code, all at once. */
#include "fuzz/fuzz.h"

#include "unwind/cfi.h"
#include "unwind/walk.h"

enum { FUNCTIONS = 8, FRAMES = 32, STACK_ADDRESS = 0x1000 };

static bool find_place(void *table, uint64_t address, struct unwind_place *place)
{
    static struct cfi_scratch scratch;
    static struct unwind_rule rule;
    bool has_rule = cfi_compile(table, address, &scratch, &rule) == CFI_FOUND;
    *place = (struct unwind_place){.rule = has_rule ? &rule : NULL};
    return address < UINT64_C(1) << 48;
}

static void walk_from(struct cfi_table *table, uint64_t pc)
{
    struct unwind_target target = {find_place,          NULL,          table,
                                   table->frames.bytes, STACK_ADDRESS, table->frames.size};
    struct unwind_registers registers = {.pc = pc};
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
        unwind_set_register(&registers, i, STACK_ADDRESS + 8 * i);
    struct unwind_frame frames[FRAMES];
    unwind_walk(&target, &registers, frames, FRAMES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct cfi_table table = {.frames = {data + 1, size - 1, 0}, .is_debug_frame = data[0] & 1};
    struct cfi_index_entry index[FUNCTIONS];
    for (uint64_t offset = 0; table.index_count < FUNCTIONS &&
                              cfi_next_function(&table, &offset, &index[table.index_count]);)
        table.index_count++;
    table.index = index;
    for (size_t i = 0; i < table.index_count; i++)
        walk_from(&table, index[i].start + data[0]);

    table.index = NULL;
    table.header = table.frames;
    walk_from(&table, STACK_ADDRESS + data[0]);
    return 0;
}
