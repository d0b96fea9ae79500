#include "base/cursor.h"
#include "base/escape.h"
#include "base/index.h"
#include "base/intern.h"
#include "base/pack.h"
#include "base/sparse.h"
#include "base/text.h"
#include "unit.h"

static void map_agrees_with_an_array(void **state)
{
    uint64_t seed = 1;
    uint64_t model[300] = {0};
    struct map map = {0};
    for (int step = 0; step < 50000; step++) {
        uint64_t key = random_below(&seed, COUNT_OF(model));
        model[key] = random_below(&seed, 3);
        if (model[key])
            map_put_number(&map, key << 40, model[key]);
        else
            map_remove(&map, key << 40);
        key = random_below(&seed, COUNT_OF(model));
        assert_int_equal(map_get(&map, key << 40).number, model[key]);
    }
    size_t visited = 0;
    map_for_each (entry, &map) {
        assert_int_equal(entry->value.number, model[entry->key >> 40]);
        visited++;
    }
    assert_int_equal(visited, map.count);
    map_free(&map);
}

static void sparse_table_agrees_with_an_array(void **state)
{
    uint64_t seed = 1;
    const uint64_t first = UINT64_MAX - 299;
    void *model[300] = {0};
    struct sparse table = {0};
    for (int step = 0; step < 50000; step++) {
        uint64_t at = random_below(&seed, COUNT_OF(model));
        void *item = random_below(&seed, 20) ? NULL : &model[at];
        assert_ptr_equal(sparse_put(&table, first + at, item), model[at]);
        model[at] = item;
        at = random_below(&seed, COUNT_OF(model));
        assert_ptr_equal(sparse_get(&table, first + at), model[at]);
    }
    assert_true(table.pages.count);
    sparse_for_each (item, &table) {
        assert_ptr_equal(*(void **)*item, *item);
        *(void **)*item = NULL;
    }
    for (size_t at = 0; at < COUNT_OF(model); at++) {
        assert_null(model[at]);
        sparse_put(&table, first + at, NULL);
    }
    assert_int_equal(table.pages.count, 0);
    sparse_free(&table);
}

static void an_arena_keeps_all_that_it_was_given(void **state)
{
    uint64_t seed = 1;
    struct arena arena = {0};
    VEC(struct bytes) all = {0};
    size_t total = 0;
    while (total < 48 * MIB) {
        size_t size = 1 + random_below(&seed, BIT(random_below(&seed, 14)));
        uint8_t *memory = arena_alloc(&arena, size);
        assert_int_equal(memory[0] | memory[size - 1] | (uintptr_t)memory % 8, 0);
        vec_push(&all, (struct bytes){memset(memory, (uint8_t)size | 1, size), size});
        total += size;
    }
    vec_for_each (each, &all) {
        assert_int_equal(each->data[0], (uint8_t)each->size | 1);
        assert_int_equal(each->data[each->size - 1], each->data[0]);
    }
    assert_in_range(arena.size, total, total + total / 8);
    vec_free(&all);
    arena_free(&arena);
}

static bool is_number(const void *wanted, uint32_t number)
{
    return *(const uint32_t *)wanted == number;
}

static void an_index_tells_apart_items_of_one_hash(void **state)
{
    struct index index = {0};
    for (uint32_t number = 1; number <= 3000; number++) {
        assert_int_equal(index_find(&index, hash_u64(number / 4), is_number, &number), 0);
        index_add(&index, hash_u64(number / 4), number);
    }
    for (uint32_t number = 1; number <= 3000; number++)
        assert_int_equal(index_find(&index, hash_u64(number / 4), is_number, &number), number);
    index_free(&index);
}

static void equal_strings_share_an_id(void **state)
{
    struct interner names = {0};
    assert_int_equal(intern_text_id(&names, "main"), 0);
    assert_int_equal(intern_text_id(&names, ""), 1);
    assert_int_equal(intern(&names, "main\0", 5), 2);
    assert_int_equal(intern(&names, "mainly", 4), 0);
    assert_string_equal(interned(&names, 0), "main");
    interner_free(&names);
}

static void cursor_reads_what_was_packed_and_no_more(void **state)
{
    byte_vec bytes = {0};
    pack_varint(&bytes, UINT64_MAX);
    pack_text(&bytes, "name");
    pack_u32(&bytes, 0x01020304);
    struct cursor cursor = cursor_over(bytes.items, bytes.count);
    assert_int_equal(cursor_varint(&cursor), UINT64_MAX);
    assert_string_equal(cursor_text(&cursor), "name");
    cursor.swapped = true;
    assert_int_equal(cursor_u32(&cursor), 0x04030201);
    assert_false(cursor.failed);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
    vec_free(&bytes);
}

static void assert_escaped(const char *text, enum escape_style style, const char *expected)
{
    struct output out = output_to_memory();
    put_escaped(&out, text, style);
    assert_string_equal(output_text(&out), expected);
    vec_free(&out.buffer);
}

static void names_stay_text(void **state)
{
    assert_escaped("größe\033[2J\n", ESCAPE_TERMINAL, "größe\\x1b[2J\\x0a");
    assert_escaped("\xc2\x9b\xff\xc0\xaf\xe2", ESCAPE_TERMINAL, "\\xc2\\x9b\\xff\\xc0\\xaf\\xe2");
    assert_escaped("a;b c", ESCAPE_FOLDED, "a:b c");
    assert_escaped("<a b='&'>", ESCAPE_XML, "&lt;a b=&#39;&amp;&#39;&gt;");
    assert_escaped("\"\\\n\xff", ESCAPE_JSON, "\\\"\\\\\\u000a\\\\xff");
    assert_int_equal(name_width("ö\n"), 5);
}

static void numbers_are_taken_whole_or_refused(void **state)
{
    uint64_t value;
    assert_true(parse_u64("010", &value) && value == 10);
    assert_true(parse_u64("0x10", &value) && value == 16);
    assert_true(parse_size("3m", &value) && value == 3 * MIB);
    assert_true(parse_size("2KiB", &value) && value == 2 * KIB);
    assert_true(parse_seconds("138.000000025", &value) && value == 138000000025);
    static const char *const wrong[] = {"", "-1", "1x", "1 2", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_u64(wrong[i], &value) || parse_size(wrong[i], &value));
    assert_false(parse_size("20000000000T", &value));
}

static void the_nearest_name_is_suggested(void **state)
{
    struct suggestion suggestion = {.typed = "reprot"};
    suggestion_offer(&suggestion, "script");
    assert_null(suggestion.best);
    suggestion_offer(&suggestion, "report");
    suggestion_offer(&suggestion, "record");
    assert_string_equal(suggestion.best, "report");
}

UNIT_TESTS(cmocka_unit_test(map_agrees_with_an_array),
           cmocka_unit_test(sparse_table_agrees_with_an_array),
           cmocka_unit_test(an_arena_keeps_all_that_it_was_given),
           cmocka_unit_test(an_index_tells_apart_items_of_one_hash),
           cmocka_unit_test(equal_strings_share_an_id),
           cmocka_unit_test(cursor_reads_what_was_packed_and_no_more),
           cmocka_unit_test(names_stay_text), cmocka_unit_test(numbers_are_taken_whole_or_refused),
           cmocka_unit_test(the_nearest_name_is_suggested))
