#include "unit/unit.h"

#include "base/interner.h"

static void map_agrees_with_an_array(void **state)
{
    (void)state;
    enum { KEYS = 500 };
    int64_t expected[KEYS] = {0};
    struct map map = {0};
    uint64_t seed = 1;
    for (int64_t step = 1; step < 200000; step++) {
        uint64_t index = next_random(&seed) % KEYS;
        uint64_t key = index << 40;
        union map_value *found = map_find(&map, key);
        assert_int_equal(found ? found->number : 0, expected[index]);
        expected[index] = next_random(&seed) >> 63 ? step : 0;
        if (expected[index])
            map_insert(&map, key, NULL)->number = step;
        else
            map_remove(&map, key);
    }
    size_t present = 0, visited = 0;
    for (size_t i = 0; i < KEYS; i++)
        present += expected[i] != 0;
    MAP_EACH (entry, &map) {
        assert_int_equal(entry->value.number, expected[entry->key >> 40]);
        visited++;
    }
    assert_int_equal(visited, present);
    assert_int_equal(map.count, present);
    map_free(&map);
}

static void interner_numbers_keys_by_first_sight(void **state)
{
    (void)state;
    struct interner interner = {0};
    for (int round = 0; round < 2; round++) {
        for (unsigned i = 0; i < 5000; i++) {
            AUTO_FREE char *text = mem_printf("%*u", (int)(i % 700), i);
            bool added;
            assert_int_equal(intern_text(&interner, text, &added), i);
            assert_int_equal(added, round == 0);
            assert_string_equal(interned_text(&interner, i), text);
        }
    }
    interner_free(&interner);
}

static void vector_keeps_items_and_zeroes_new_ones(void **state)
{
    (void)state;
    AUTO_VECTOR VECTOR(int) numbers = {0};
    for (int i = 1; i <= 100; i++)
        vector_push(&numbers, i);
    vector_resize(&numbers, 10);
    vector_resize(&numbers, 1000);
    int sum = 0;
    VECTOR_EACH (number, &numbers)
        sum += *number;
    assert_int_equal(sum, 55);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(interner_numbers_keys_by_first_sight),
        cmocka_unit_test(vector_keeps_items_and_zeroes_new_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
