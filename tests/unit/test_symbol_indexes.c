/* The indexes of address ranges, against a search through all of them; and the byte cursor. */
#include "unit/unit.h"

#include "base/cursor.h"
#include "symbols/jit/code_index.h"
#include "symbols/range_index.h"

enum { RANGES = 200, SPACE = 1 << 18 };

static uint64_t random_size(uint64_t *seed)
{
    uint64_t limit = UINT64_C(1) << next_random(seed) % 17;
    return 1 + next_random(seed) % limit;
}

/* Ends are where mistakes hide. */
static uint64_t random_address(uint64_t *seed, const struct address_range *ranges, size_t count)
{
    const struct address_range *range = &ranges[next_random(seed) % count];
    uint64_t end = next_random(seed) % 2 ? range->low : range->high;
    return end + next_random(seed) % 3 - 1;
}

static void the_greatest_value_is_found(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct address_range ranges[RANGES];
    AUTO(range_index_free) struct range_index index = {0};
    for (size_t count = 1; count <= RANGES; count++) {
        struct address_range *added = &ranges[count - 1];
        added->low = count > 1 ? random_address(&seed, ranges, count - 1) : SPACE;
        added->high = added->low + random_size(&seed);
        added->value = 1 + next_random(&seed) % 20;
        range_index_add(&index, added->low, added->high, added->value);
        for (int round = 0; round < 200 && count % 7 < 2; round++) {
            uint64_t address = random_address(&seed, ranges, count);
            uint64_t expected = 0;
            for (size_t i = 0; i < count; i++)
                if (address >= ranges[i].low && address < ranges[i].high &&
                    ranges[i].value > expected)
                    expected = ranges[i].value;
            uint64_t value = 0;
            assert_int_equal(range_index_find(&index, address, &value), expected != 0);
            assert_int_equal(value, expected);
        }
    }
}

static void the_code_of_its_time_is_found(void **state)
{
    (void)state;
    uint64_t seed = 2;
    struct address_range ranges[RANGES];
    AUTO(code_index_free) struct code_index index = {0};
    for (size_t i = 0; i < RANGES; i++) {
        struct jit_code code = {.start = next_random(&seed) % SPACE, .time = (int64_t)i};
        code.size = random_size(&seed);
        ranges[i] = (struct address_range){code.start, code.start + code.size, 0};
        code_index_add(&index, &code);
    }
    for (int round = 0; round < 20000; round++) {
        uint64_t address = random_address(&seed, ranges, RANGES);
        size_t time = next_random(&seed) % RANGES;
        size_t expected = 0;
        for (size_t i = 0; i < RANGES; i++)
            if (address >= ranges[i].low && address < ranges[i].high && (i <= time || !expected))
                expected = i + 1;
        assert_int_equal(code_index_find(&index, address, (int64_t)time), expected);
    }
}

static void a_cursor_reads_to_its_end_and_no_further(void **state)
{
    (void)state;
    /* The LEB128 numbers are examples from the DWARF standard. */
    const uint8_t bytes[] = {0xb9, 0x64, 0xff, 0x7e, 'a', 0, 1, 2, 1, 2, 3, 9};
    struct cursor cursor = cursor_over(bytes, sizeof bytes);
    assert_int_equal(cursor_uleb(&cursor), 12857);
    assert_int_equal(cursor_sleb(&cursor), -129);
    assert_string_equal(cursor_string(&cursor), "a");
    assert_int_equal(cursor_u16(&cursor), 0x0201);
    cursor.big_endian = true;
    assert_int_equal(cursor_uint(&cursor, 3), 0x010203);
    assert_false(cursor.failed);
    assert_int_equal(cursor_u16(&cursor), 0);
    assert_true(cursor.failed);
    cursor_seek(&cursor, 0);
    assert_int_equal(cursor_u8(&cursor), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_greatest_value_is_found),
        cmocka_unit_test(the_code_of_its_time_is_found),
        cmocka_unit_test(a_cursor_reads_to_its_end_and_no_further),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
