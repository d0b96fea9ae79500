#include "base/io.h"
#include "base/pack.h"
#include "symbols/jit.h"

#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char *name_at(const struct jit_table *table, uint64_t address, uint64_t time)
{
    const struct jit_function *function = jit_find(table, address, time);
    return function ? function->name : "";
}

static void append(int fd, const char *text)
{
    assert_true(write_all(fd, text, strlen(text)));
}

static void a_map_is_read_however_it_was_saved(void **state)
{
    struct jit_table table = {0};
    int fd = open_temporary_file();
    append(fd,
           "\xef\xbb\xbf"
           "1000 10 one two\r\n\nnonsense\n0x2000 0x1000 wide\n"
           "ffffffffffffffff 10 wraps\n10000000000001010 4 too far\n \t1008 4 later\n4000 8 la");
    jit_read_map(&table, fd, false);
    assert_string_equal(name_at(&table, 0x1000, 0), "one two");
    assert_string_equal(name_at(&table, 0x1008, 0), "later");
    assert_string_equal(name_at(&table, 0x1010, 0), "");
    assert_string_equal(name_at(&table, 0x2fff, 0), "wide");
    assert_string_equal(name_at(&table, 0x4000, 0), "");
    append(fd, "st");
    jit_read_map(&table, fd, true);
    assert_string_equal(name_at(&table, 0x4000, 0), "last");
    assert_int_equal(table.count, 4);
    close(fd);
    jit_table_free(&table);
}

static void a_rewritten_map_is_read_anew(void **state)
{
    struct jit_table table = {0};
    int fd = open_temporary_file();
    append(fd, "1000 10 old\n");
    jit_read_map(&table, fd, false);
    lseek(fd, 0, SEEK_SET);
    append(fd, "1000 10 new\n2000 10 more\n");
    jit_read_map(&table, fd, false);
    assert_string_equal(name_at(&table, 0x1000, 0), "new");
    close(fd);
    jit_table_free(&table);
}

static void a_choice_of_addresses_gets_the_same_names(void **state)
{
    uint64_t seed = 1;
    int fd = open_temporary_file();
    for (uint64_t i = 0, start = 0, size; i < 5000; i++) {
        size = 1 + random_below(&seed, 64);
        dprintf(fd, "%" PRIx64 " %" PRIx64 " f%" PRIu64 "\n", start, size, i);
        start = random_below(&seed, 10) ? start + size : random_below(&seed, 100000);
    }
    uint64_t chosen[500] = {0};
    for (size_t i = 1; i < COUNT_OF(chosen); i++)
        chosen[i] = chosen[i - 1] + random_below(&seed, 400);
    struct jit_table whole = {0};
    struct jit_table part = {.only = &(u64_vec){.items = chosen, .count = COUNT_OF(chosen)}};
    jit_read_map(&whole, fd, true);
    jit_read_map(&part, fd, true);
    assert_in_range(part.count, 100, whole.count / 4);
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        assert_string_equal(name_at(&part, chosen[i], 0), name_at(&whole, chosen[i], 0));
    close(fd);
    jit_table_free(&whole);
    jit_table_free(&part);
}

static void pack_load(byte_vec *dump, uint64_t time, uint64_t start, uint64_t size,
                      const char name[8])
{
    uint64_t words[] = {UINT64_C(64) << 32, time, 0, start, start, size, 0};
    pack_bytes(dump, words, sizeof words);
    pack_bytes(dump, name, 8);
}

static byte_vec make_dump(void)
{
    byte_vec dump = {0};
    pack_bytes(&dump, (uint32_t[10]){0x4a695444, 1, 40}, 40);
    pack_load(&dump, 100, 0x1000, 16, "earlier");
    pack_load(&dump, 200, 0x1000, 16, "another");
    return dump;
}

static void a_dump_is_read_as_it_grows_and_knows_times(void **state)
{
    struct jit_table table = {0};
    byte_vec dump = make_dump();
    int fd = open_temporary_file();
    vec_for_each (byte, &dump) {
        assert_true(write_all(fd, byte, 1));
        jit_read_dump(&table, fd);
    }
    assert_int_equal(table.count, 2);
    assert_string_equal(name_at(&table, 0x1000, 99), "earlier");
    assert_string_equal(name_at(&table, 0x1000, 199), "earlier");
    assert_string_equal(name_at(&table, 0x1000, 200), "another");
    close(fd);
    vec_free(&dump);
    jit_table_free(&table);
}

static void a_damaged_dump_yields_no_more_than_it_holds(void **state)
{
    uint64_t seed = 3;
    int fd = open_temporary_file();
    for (int i = 0; i < 2000; i++) {
        struct jit_table table = {0};
        byte_vec dump = make_dump();
        for (int damage = 0; damage < 3; damage++)
            dump.items[random_below(&seed, dump.count)] = (uint8_t)random_u64(&seed);
        assert_true(pwrite_all(fd, dump.items, dump.count, 0));
        jit_read_dump(&table, fd);
        assert_in_range(table.count, 0, 2);
        vec_free(&dump);
        jit_table_free(&table);
    }
    close(fd);
}

static void functions_of_any_size_replace_one_another(void **state)
{
    uint64_t seed = 1;
    byte_vec dump = make_dump();
    struct jit_function all[300];
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        uint64_t start = MIB + random_below(&seed, BIT(random_below(&seed, 27)));
        uint64_t size = 1 + random_below(&seed, BIT(random_below(&seed, 27)));
        all[i] = (struct jit_function){start, start + size, 1000 + i};
        pack_load(&dump, all[i].time, start, size, "another");
    }
    struct jit_table table = {0};
    int fd = open_temporary_file();
    assert_true(write_all(fd, dump.items, dump.count));
    jit_read_dump(&table, fd);
    for (int i = 0; i < 10000; i++) {
        uint64_t address = MIB + random_below(&seed, BIT(random_below(&seed, 28)));
        uint64_t time = 990 + random_below(&seed, COUNT_OF(all) + 20);
        uint64_t expected = 0;
        for (const struct jit_function *one = all; one < all + COUNT_OF(all); one++)
            if (one->start <= address && address < one->end && (!expected || one->time <= time))
                expected = one->time;
        const struct jit_function *found = jit_find(&table, address, time);
        assert_int_equal(found ? found->time : 0, expected);
    }
    close(fd);
    vec_free(&dump);
    jit_table_free(&table);
}

UNIT_TESTS(cmocka_unit_test(a_map_is_read_however_it_was_saved),
           cmocka_unit_test(a_rewritten_map_is_read_anew),
           cmocka_unit_test(a_choice_of_addresses_gets_the_same_names),
           cmocka_unit_test(a_dump_is_read_as_it_grows_and_knows_times),
           cmocka_unit_test(functions_of_any_size_replace_one_another),
           cmocka_unit_test(a_damaged_dump_yields_no_more_than_it_holds))
