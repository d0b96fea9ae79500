#include "profile/stack_table.h"
#include "unit.h"

static uint32_t find_slowly(const struct stack_table *table, uint32_t parent, uint32_t item)
{
    uint32_t stack = 1;
    while (stack < table->nodes.count &&
           (table->nodes.items[stack].parent != parent || table->nodes.items[stack].item != item))
        stack++;
    return stack;
}

static void a_stack_has_one_number(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 12; round++) {
        struct stack_table table = {0};
        for (uint32_t step = 0, stack = 0; step < 3000; step++) {
            uint32_t parent = random_below(&seed, 4) ? stack : 0;
            uint32_t item = (uint32_t)random_below(&seed, BIT(round));
            uint32_t expected = find_slowly(&table, parent, item);
            stack = stack_table_push(&table, parent, item);
            assert_int_equal(stack, expected);
        }
        stack_table_free(&table);
    }
}

UNIT_TESTS(cmocka_unit_test(a_stack_has_one_number))
