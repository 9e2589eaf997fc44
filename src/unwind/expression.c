/* The DWARF expressions that call frame information may hold (DWARF 5, section 2.5). */
#include "unwind/reader.h"
#include "unwind/step.h"

enum operation {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* then unsigned and signed by turns, in 1, 2, 4 and 8 bytes */
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_ROT = 0x17,
    OP_ABS = 0x19,
    OP_AND = 0x1a,
    OP_DIV = 0x1b,
    OP_MINUS = 0x1c,
    OP_MOD = 0x1d,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_SHRA = 0x26,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_DEREF_SIZE = 0x94,
    OP_NOP = 0x96,
};

enum { STACK_DEPTH = 16, MOST_OPERATIONS = 256 };

struct evaluation {
    const struct walker *walker;
    const uint8_t *start;
    struct reader code;
    uint64_t stack[STACK_DEPTH];
    unsigned depth;
    bool memory_failed;
};

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth == STACK_DEPTH)
        reader_fail(&evaluation->code);
    else
        evaluation->stack[evaluation->depth++] = value;
}

static uint64_t peek(struct evaluation *evaluation, uint64_t from_top)
{
    if (from_top >= evaluation->depth)
        return reader_fail(&evaluation->code);
    return evaluation->stack[evaluation->depth - 1 - from_top];
}

static uint64_t pop(struct evaluation *evaluation)
{
    uint64_t value = peek(evaluation, 0);
    evaluation->depth -= evaluation->depth > 0;
    return value;
}

/* Moves the top value down under the next `places`. */
static void sink(struct evaluation *evaluation, unsigned places)
{
    peek(evaluation, places);
    if (evaluation->code.failed)
        return;
    uint64_t *top = &evaluation->stack[evaluation->depth - 1];
    for (; places > 0; places--, top--) {
        uint64_t value = top[0];
        top[0] = top[-1];
        top[-1] = value;
    }
}

static uint64_t load(struct evaluation *evaluation, uint64_t size)
{
    uint64_t word = 0;
    if (!walker_read(evaluation->walker, pop(evaluation), &word)) {
        evaluation->memory_failed = true;
        reader_fail(&evaluation->code);
    }
    return size < sizeof word ? word & ((UINT64_C(1) << 8 * size) - 1) : word;
}

static uint64_t register_plus_offset(struct evaluation *evaluation, uint64_t number)
{
    uint64_t value;
    if (!walker_register(evaluation->walker, number, &value))
        return reader_fail(&evaluation->code);
    return value + read_sleb(&evaluation->code);
}

static void branch(struct evaluation *evaluation, bool taken)
{
    struct reader *code = &evaluation->code;
    uint64_t distance = read_signed(code, 2);
    if (!taken || code->failed)
        return;
    uint64_t destination = (uint64_t)(code->at - evaluation->start) + distance;
    code->at = evaluation->start;
    reader_skip(code, destination);
}

static uint64_t binary_operation(struct evaluation *evaluation, unsigned operation)
{
    uint64_t right = pop(evaluation), left = pop(evaluation);
    int64_t signed_left = (int64_t)left, signed_right = (int64_t)right;
    switch (operation) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_DIV:
        if (right == 0)
            break;
        return signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
    case OP_MOD:
        if (right == 0)
            break;
        return left % right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_SHRA:
        return (uint64_t)(signed_left >> (right < 64 ? right : 63));
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return signed_left >= signed_right;
    case OP_GT:
        return signed_left > signed_right;
    case OP_LE:
        return signed_left <= signed_right;
    case OP_LT:
        return signed_left < signed_right;
    }
    return reader_fail(&evaluation->code);
}

/* The value that an operation leaves on the stack. */
static uint64_t compute(struct evaluation *evaluation, unsigned operation)
{
    struct reader *code = &evaluation->code;
    if (operation >= OP_LIT0 && operation <= OP_LIT31)
        return operation - OP_LIT0;
    if (operation >= OP_BREG0 && operation <= OP_BREG31)
        return register_plus_offset(evaluation, operation - OP_BREG0);
    if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
        unsigned size = 1u << (operation - OP_CONST1U) / 2;
        return operation % 2 ? read_signed(code, size) : read_unsigned(code, size);
    }
    switch (operation) {
    case OP_CONSTU:
    case OP_CONSTS:
        return read_leb(code, operation == OP_CONSTS);
    case OP_BREGX:
        return register_plus_offset(evaluation, read_uleb(code));
    case OP_DEREF:
        return load(evaluation, sizeof(uint64_t));
    case OP_DEREF_SIZE:
        return load(evaluation, read_unsigned(code, 1));
    case OP_DUP:
        return peek(evaluation, 0);
    case OP_OVER:
        return peek(evaluation, 1);
    case OP_PICK:
        return peek(evaluation, read_unsigned(code, 1));
    case OP_ABS:
        return (int64_t)peek(evaluation, 0) < 0 ? -pop(evaluation) : pop(evaluation);
    case OP_NEG:
        return -pop(evaluation);
    case OP_NOT:
        return ~pop(evaluation);
    case OP_PLUS_UCONST:
        return pop(evaluation) + read_uleb(code);
    default:
        return binary_operation(evaluation, operation);
    }
}

static void run_operation(struct evaluation *evaluation, unsigned operation)
{
    switch (operation) {
    case OP_NOP:
        break;
    case OP_DROP:
        pop(evaluation);
        break;
    case OP_SWAP:
        sink(evaluation, 1);
        break;
    case OP_ROT:
        sink(evaluation, 2);
        break;
    case OP_SKIP:
        branch(evaluation, true);
        break;
    case OP_BRA:
        branch(evaluation, pop(evaluation) != 0);
        break;
    default:
        push(evaluation, compute(evaluation, operation));
    }
}

enum unwind_end evaluate_expression(const struct walker *walker, const struct unwind_rule *rule,
                                    const struct unwind_recovery *recovery, const uint64_t *cfa,
                                    uint64_t *result)
{
    const uint8_t *start = rule->section + recovery->operand;
    struct evaluation evaluation = {
        .walker = walker, .start = start, .code = {start, start + recovery->length, false}};
    if (cfa)
        push(&evaluation, *cfa);
    for (unsigned done = 0; reader_left(&evaluation.code) > 0; done++) {
        if (done == MOST_OPERATIONS)
            return UNWIND_UNSUPPORTED;
        run_operation(&evaluation, (unsigned)read_unsigned(&evaluation.code, 1));
    }
    *result = pop(&evaluation);
    if (evaluation.code.failed)
        return evaluation.memory_failed ? UNWIND_NO_MEMORY : UNWIND_UNSUPPORTED;
    return UNWIND_GOES_ON;
}
