/* tare's compiled rules against libdw's reading of the same tables. */
#include "unit/unit.h"

#include "stacks/rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>

enum { PROBES = 20000 };

static const struct unwind_recovery *recovery_of(const struct unwind_rule *rule, int number)
{
    for (unsigned i = 0; i < rule->count; i++) {
        if (rule->recoveries[i].number == number)
            return &rule->recoveries[i];
    }
    return NULL;
}

static void compare_cfa(Dwarf_Frame *frame, const struct unwind_rule *rule)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return;
    bool is_register = count == 1 && operations->atom == DW_OP_bregx;
    assert_int_equal(rule->cfa.how, is_register ? UNWIND_IS_OFFSET : UNWIND_IS_EXPRESSION);
    if (is_register) {
        assert_int_equal(rule->cfa.number, operations->number);
        assert_int_equal((int64_t)rule->cfa.operand, operations->number2);
    }
}

/* libdw gives "saved at CFA + N" as DW_OP_call_frame_cfa, then DW_OP_plus_uconst unless N is 0. */
static void compare_register(Dwarf_Frame *frame, const struct unwind_rule *rule, int number)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    assert_int_equal(dwarf_frame_register(frame, number, room, &operations, &count), 0);
    bool is_at_offset = count > 0 && operations == room && room[0].atom == DW_OP_call_frame_cfa &&
                        room[count - 1].atom != DW_OP_stack_value;
    const struct unwind_recovery *ours = recovery_of(rule, number);
    assert_int_equal(ours && ours->how == UNWIND_AT_OFFSET, is_at_offset);
    if (ours && is_at_offset)
        assert_int_equal((int64_t)ours->operand, count == 2 ? room[1].number : 0);
}

static size_t compare_segment(Dwarf_CFI *theirs, struct rules *ours,
                              const struct binary_segment *segment)
{
    uint64_t seed = 7;
    size_t compared = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        uint64_t address = segment->address + next_random(&seed) % segment->file_size;
        AUTO_FREE Dwarf_Frame *frame = NULL;
        struct unwind_rule rule;
        enum cfi_result result = rules_compile(ours, address, &rule);
        if (dwarf_cfi_addrframe(theirs, address, &frame) != 0) {
            /* Only the entry code gets a rule that is in no table. */
            assert_true(result == CFI_NOT_COVERED || rule.flags == UNWIND_OUTERMOST);
            continue;
        }
        assert_int_equal(result, CFI_FOUND);
        bool is_signal_frame;
        if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != UNWIND_RA)
            continue;
        assert_int_equal(is_signal_frame, (rule.flags & UNWIND_SIGNAL_FRAME) != 0);
        compare_cfa(frame, &rule);
        for (int number = 0; number <= UNWIND_RA; number++)
            compare_register(frame, &rule, number);
        compared++;
    }
    return compared;
}

static int compare_object(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    AUTO_CLOSE int fd = open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", O_RDONLY);
    if (fd < 0)
        return 0;
    AUTO(binary_close) struct binary binary = {0};
    assert_ok(binary_open(fd, object->dlpi_name, &binary));
    struct rules *ours = rules_open(&binary);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *theirs = dwarf_getcfi_elf(elf);
    VECTOR_EACH (segment, &binary.segments) {
        if (theirs && segment->flags & PF_X)
            *(size_t *)total += compare_segment(theirs, ours, segment);
    }
    dwarf_cfi_end(theirs);
    elf_end(elf);
    rules_free(ours);
    return 0;
}

static void rules_equal_those_of_libdw_in_every_loaded_object(void **state)
{
    (void)state;
    elf_version(EV_CURRENT);
    size_t total = 0;
    dl_iterate_phdr(compare_object, &total);
    assert_true(total > 3 * PROBES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_equal_those_of_libdw_in_every_loaded_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
