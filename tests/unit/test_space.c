/* An address space against a table with an entry for each address. */
#include "tasks/space.h"
#include "unit.h"

#define ADDRESS_LIMIT 1000

struct model {
    struct binary *binary[ADDRESS_LIMIT];
    uint64_t offset[ADDRESS_LIMIT];
};

static void assert_alike(const struct address_space *space, const struct model *model)
{
    for (uint64_t address = 0; address < ADDRESS_LIMIT; address++) {
        const struct mapping *mapping = space_find(space, address);
        assert_ptr_equal(mapping ? mapping->binary : NULL, model->binary[address]);
        if (mapping)
            assert_int_equal(mapping_offset(mapping, address), model->offset[address]);
    }
    uint64_t end = 0;
    space_for_each (mapping, space) {
        assert_true(end <= mapping->start && mapping->start < mapping->end);
        end = mapping->end;
    }
}

static void maps_unmaps_and_forks_match_the_model(void **state)
{
    static struct binary binaries[4];
    struct address_space spaces[2] = {0};
    struct model models[2] = {0};
    uint64_t seed = 3;
    size_t most_runs = 0;
    for (int step = 0; step < 5000; step++) {
        size_t own = random_below(&seed, 2);
        if (!random_below(&seed, 50)) {
            space_copy(&spaces[own], &spaces[!own]);
            models[own] = models[!own];
        }
        struct mapping mapping = {.start = random_below(&seed, ADDRESS_LIMIT)};
        uint64_t size = random_below(&seed, step % 500 ? 8 : ADDRESS_LIMIT);
        mapping.end = MIN(mapping.start + size, ADDRESS_LIMIT);
        mapping.offset = random_u64(&seed);
        mapping.binary = step % 7 ? &binaries[step % 4] : NULL;

        space_map(&spaces[own], mapping);
        for (uint64_t address = mapping.start; address < mapping.end; address++) {
            models[own].binary[address] = mapping.binary;
            models[own].offset[address] = mapping.offset + address - mapping.start;
        }
        assert_alike(&spaces[0], &models[0]);
        assert_alike(&spaces[1], &models[1]);
        most_runs = MAX(most_runs, spaces[own].runs.count);
    }
    assert_true(most_runs > 5);
    space_clear(&spaces[0]);
    space_clear(&spaces[1]);
}

static void a_copy_shares_what_it_has_not_changed(void **state)
{
    static struct binary binary;
    struct address_space parent = {0};
    struct address_space child = {0};
    for (uint64_t address = 0; address < ADDRESS_LIMIT; address++)
        space_map(&parent, (struct mapping){address, address + 1, 0, &binary});
    space_copy(&child, &parent);
    space_map(&child, (struct mapping){500, 501});

    size_t shared = 0;
    for (uint64_t address = 0; address < ADDRESS_LIMIT; address++)
        shared += space_find(&child, address) == space_find(&parent, address);
    assert_in_range(shared, ADDRESS_LIMIT - 32, ADDRESS_LIMIT - 1);
    space_clear(&parent);
    space_clear(&child);
}

UNIT_TESTS(cmocka_unit_test(maps_unmaps_and_forks_match_the_model),
           cmocka_unit_test(a_copy_shares_what_it_has_not_changed))
