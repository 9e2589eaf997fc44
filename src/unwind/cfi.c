/* Runs a function's call frame instructions up to one address (DWARF 5, section 6.4.2). */
#include "unwind/cfi.h"

#include "unwind/entries.h"

enum instruction {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    /* These three carry an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
};

struct machine {
    const struct cfi_table *table;
    const struct cfi_function *function;
    struct cfi_scratch *scratch;
    struct reader code;
    uint64_t location;
    unsigned remembered;
    int32_t cfa_offset; /* outlives an expression: assembly returns to it by naming a register */
};

static int32_t narrow(struct machine *machine, uint64_t operand)
{
    if ((int64_t)operand != (int32_t)operand)
        reader_fail(&machine->code);
    return (int32_t)operand;
}

/* Registers that no stack depends on, such as the vector ones, are not followed. */
static void set_recovery(struct machine *machine, uint64_t number, struct unwind_recovery recovery)
{
    recovery.number = (uint8_t)number;
    if (number < UNWIND_REGISTERS)
        machine->scratch->row.registers[number] = recovery;
}

static void set_offset(struct machine *machine, uint64_t number, enum unwind_how how,
                       uint64_t factored)
{
    int32_t operand = narrow(machine, factored * machine->function->data_alignment);
    set_recovery(machine, number, (struct unwind_recovery){.how = how, .operand = operand});
}

static void restore(struct machine *machine, uint64_t number)
{
    if (number < UNWIND_REGISTERS)
        machine->scratch->row.registers[number] = machine->scratch->initial.registers[number];
}

static struct unwind_recovery read_expression(struct machine *machine, enum unwind_how how)
{
    uint64_t length = read_uleb(&machine->code);
    int32_t offset = narrow(machine, (uint64_t)(machine->code.at - machine->table->frames.bytes));
    if (length > UINT16_MAX)
        reader_fail(&machine->code);
    reader_skip(&machine->code, length);
    return (struct unwind_recovery){.how = how, .operand = offset, .length = (uint16_t)length};
}

static void set_cfa_register(struct machine *machine, uint64_t number)
{
    if (number >= UNWIND_REGISTERS)
        reader_fail(&machine->code);
    machine->scratch->row.cfa = (struct unwind_recovery){
        .how = UNWIND_IS_OFFSET, .number = (uint8_t)number, .operand = machine->cfa_offset};
}

static void set_cfa_offset(struct machine *machine, uint64_t offset)
{
    machine->cfa_offset = narrow(machine, offset);
    if (machine->scratch->row.cfa.how == UNWIND_IS_OFFSET)
        machine->scratch->row.cfa.operand = machine->cfa_offset;
}

static void remember_row(struct machine *machine)
{
    if (machine->remembered == CFI_REMEMBERED_ROWS)
        reader_fail(&machine->code);
    else
        machine->scratch->remembered[machine->remembered++] = machine->scratch->row;
}

static void recall_row(struct machine *machine)
{
    if (machine->remembered == 0) {
        reader_fail(&machine->code);
        return;
    }
    machine->scratch->row = machine->scratch->remembered[--machine->remembered];
    if (machine->scratch->row.cfa.how == UNWIND_IS_OFFSET)
        machine->cfa_offset = machine->scratch->row.cfa.operand;
}

/* The instructions whose first operand is a register that they give a rule for. */
static void run_register_instruction(struct machine *machine, unsigned instruction)
{
    struct reader *code = &machine->code;
    uint64_t number = read_uleb(code);
    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_offset(machine, number, UNWIND_AT_OFFSET,
                   read_leb(code, instruction == CFA_OFFSET_EXTENDED_SF));
        break;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        set_offset(machine, number, UNWIND_AT_OFFSET, -read_uleb(code));
        break;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_offset(machine, number, UNWIND_IS_OFFSET,
                   read_leb(code, instruction == CFA_VAL_OFFSET_SF));
        break;
    case CFA_RESTORE_EXTENDED:
        restore(machine, number);
        break;
    case CFA_UNDEFINED:
        set_recovery(machine, number, (struct unwind_recovery){.how = UNWIND_UNDEFINED});
        break;
    case CFA_SAME_VALUE:
        set_recovery(machine, number, (struct unwind_recovery){.how = UNWIND_UNCHANGED});
        break;
    case CFA_REGISTER:
        set_recovery(machine, number,
                     (struct unwind_recovery){.how = UNWIND_IN_REGISTER,
                                              .operand = narrow(machine, read_uleb(code))});
        break;
    case CFA_EXPRESSION:
        set_recovery(machine, number, read_expression(machine, UNWIND_AT_EXPRESSION));
        break;
    case CFA_VAL_EXPRESSION:
        set_recovery(machine, number, read_expression(machine, UNWIND_IS_EXPRESSION));
        break;
    default:
        reader_fail(code);
    }
}

static void run_long_instruction(struct machine *machine, unsigned instruction)
{
    struct reader *code = &machine->code;
    const struct cfi_function *function = machine->function;
    switch (instruction) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: /* the walker strips signatures from every return address */
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_SET_LOC:
        machine->location =
            cfi_read_pointer(code, &machine->table->frames, function->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location +=
            read_unsigned(code, 1u << (instruction - CFA_ADVANCE_LOC1)) * function->code_alignment;
        break;
    case CFA_REMEMBER_STATE:
        remember_row(machine);
        break;
    case CFA_RESTORE_STATE:
        recall_row(machine);
        break;
    case CFA_DEF_CFA:
        set_cfa_register(machine, read_uleb(code));
        set_cfa_offset(machine, read_uleb(code));
        break;
    case CFA_DEF_CFA_SF:
        set_cfa_register(machine, read_uleb(code));
        set_cfa_offset(machine, read_sleb(code) * function->data_alignment);
        break;
    case CFA_DEF_CFA_REGISTER:
        set_cfa_register(machine, read_uleb(code));
        break;
    case CFA_DEF_CFA_OFFSET:
        set_cfa_offset(machine, read_uleb(code));
        break;
    case CFA_DEF_CFA_OFFSET_SF:
        set_cfa_offset(machine, read_sleb(code) * function->data_alignment);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        machine->scratch->row.cfa = read_expression(machine, UNWIND_IS_EXPRESSION);
        break;
    case CFA_GNU_ARGS_SIZE:
        read_uleb(code);
        break;
    default:
        run_register_instruction(machine, instruction);
    }
}

static bool run_until(struct machine *machine, struct reader code, uint64_t address)
{
    machine->code = code;
    while (reader_left(&machine->code) > 0 && machine->location <= address) {
        unsigned instruction = (unsigned)read_unsigned(&machine->code, 1);
        unsigned operand = instruction & CFA_OPERAND_MASK;
        switch (instruction - operand) {
        case CFA_ADVANCE_LOC:
            machine->location += operand * machine->function->code_alignment;
            break;
        case CFA_OFFSET:
            set_offset(machine, operand, UNWIND_AT_OFFSET, read_uleb(&machine->code));
            break;
        case CFA_RESTORE:
            restore(machine, operand);
            break;
        default:
            run_long_instruction(machine, instruction);
        }
    }
    return !machine->code.failed;
}

/* Makes UNWIND_RA stand for the return address where the CIE names another column. */
static void adopt_return_column(struct cfi_row *row, uint64_t column)
{
    struct unwind_recovery recovery = row->registers[column];
    if (recovery.how == UNWIND_UNCHANGED)
        recovery = (struct unwind_recovery){.how = UNWIND_IN_REGISTER, .operand = (int32_t)column};
    recovery.number = UNWIND_RA;
    row->registers[UNWIND_RA] = recovery;
}

static void make_rule(const struct machine *machine, struct unwind_rule *rule)
{
    const struct cfi_row *row = &machine->scratch->row;
    const struct cfi_function *function = machine->function;
    rule->section = machine->table->frames.bytes;
    rule->function_start = function->start;
    rule->function_size = function->size > UINT32_MAX ? UINT32_MAX : (uint32_t)function->size;
    rule->cfa = row->cfa;
    rule->flags = UNWIND_ONLY_OFFSETS;
    if (function->is_signal_frame)
        rule->flags |= UNWIND_SIGNAL_FRAME;
    if (row->registers[UNWIND_RA].how == UNWIND_UNDEFINED)
        rule->flags |= UNWIND_OUTERMOST;
    rule->count = 0;
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++) {
        if (row->registers[number].how == UNWIND_UNCHANGED)
            continue;
        rule->recoveries[rule->count++] = row->registers[number];
        if (row->registers[number].how != UNWIND_AT_OFFSET)
            rule->flags &= (uint8_t)~UNWIND_ONLY_OFFSETS;
    }
}

enum cfi_result cfi_compile(const struct cfi_table *table, uint64_t address,
                            struct cfi_scratch *scratch, struct unwind_rule *rule)
{
    struct cfi_function function;
    enum cfi_result result = cfi_find_function(table, address, &function);
    if (result != CFI_FOUND)
        return result;

    scratch->row.cfa = (struct unwind_recovery){.how = UNWIND_UNDEFINED};
    for (unsigned number = 0; number < UNWIND_REGISTERS; number++)
        scratch->row.registers[number] = (struct unwind_recovery){.how = UNWIND_UNCHANGED};
    scratch->initial = scratch->row;

    struct machine machine = {
        .table = table, .function = &function, .scratch = scratch, .location = function.start};
    if (!run_until(&machine, function.initial_instructions, address))
        return CFI_CORRUPT;
    scratch->initial = scratch->row;
    if (!run_until(&machine, function.instructions, address) ||
        scratch->row.cfa.how == UNWIND_UNDEFINED || function.return_column >= UNWIND_REGISTERS)
        return CFI_CORRUPT;
    if (function.return_column != UNWIND_RA)
        adopt_return_column(&scratch->row, function.return_column);
    make_rule(&machine, rule);
    return CFI_FOUND;
}
