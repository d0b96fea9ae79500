/* Reading parts of a compressed debug section, against the bytes that went into it. */
#include "base/pack.h"
#include "dwarf/abbreviations.h"
#include "unit.h"

#include <zlib.h>

/* The bytes are the caller's to free. */
static struct debug_section compressed(const byte_vec *content)
{
    uLongf size = compressBound(content->count);
    uint8_t *bytes = xmalloc(size);
    assert_int_equal(compress2(bytes, &size, content->items, content->count, 1), Z_OK);
    return (struct debug_section){{bytes, size}, content->count, .is_packed = true};
}

static const size_t sizes[] = {100 * KIB, 2 * MIB};

static byte_vec some_content(size_t size, uint64_t *seed)
{
    byte_vec content = {0};
    while (content.count < size)
        vec_push(&content, (uint8_t)random_below(seed, 8));
    return content;
}

static void a_pass_gives_any_parts_in_order(void **state)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        byte_vec content = some_content(sizes[i], &seed);
        struct debug_section section = compressed(&content);
        struct section_pass *pass = section_pass_start(&section);
        uint8_t *part = xmalloc(content.count);
        for (size_t at = 0, size; at < content.count; at += size) {
            size_t gap = random_below(&seed, BIT(random_below(&seed, 18)));
            size = 1 + random_below(&seed, BIT(random_below(&seed, 18)));
            at = MIN(at + gap, content.count - 1);
            size = MIN(size, content.count - at);
            assert_true(section_pass_read(pass, at, part, size));
            assert_memory_equal(part, content.items + at, size);
            assert_false(section_pass_read(pass, at, part, size));
        }
        assert_false(section_pass_read(pass, content.count, part, 1));
        section_pass_end(pass);
        free(part);
        free((void *)section.bytes.data);
        vec_free(&content);
    }
}

static void a_pass_fails_where_its_stream_is_cut(void **state)
{
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        byte_vec content = some_content(sizes[i], &seed);
        struct debug_section section = compressed(&content);
        section.bytes.size /= 2;
        struct section_pass *pass = section_pass_start(&section);
        uint8_t byte;
        assert_true(section_pass_read(pass, content.count / 4, &byte, 1));
        assert_int_equal(byte, content.items[content.count / 4]);
        assert_false(section_pass_read(pass, content.count - 1, &byte, 1));
        section_pass_end(pass);
        free((void *)section.bytes.data);
        vec_free(&content);
    }
}

/* Each abbreviation ends in three zeros, as the table does. */
static void pack_table(byte_vec *out, uint64_t first_code, uint64_t count)
{
    for (uint64_t code = first_code; code < first_code + count; code++) {
        pack_varint(out, code);
        pack_varint(out, code + 7); /* as the tag */
        pack_bytes(out, (uint8_t[]){0, DW_AT_call_line, DW_FORM_implicit_const, 0, 0, 0}, 6);
    }
    pack_varint(out, 0);
}

static void tables_are_taken_whole_and_alone(void **state)
{
    uint64_t seed = 3;
    byte_vec content = {0};
    uint64_t starts[201] = {0};
    for (size_t i = 1; i < COUNT_OF(starts); i++) {
        pack_table(&content, 1, random_below(&seed, BIT(random_below(&seed, 13))));
        starts[i] = content.count;
    }
    struct debug_section section = compressed(&content);
    struct abbreviations_pass pass = abbreviations_pass_start(&section);
    for (size_t i = 0; i + 1 < COUNT_OF(starts); i += 1 + random_below(&seed, 3)) {
        struct bytes table = abbreviations_pass_read(&pass, starts[i]);
        assert_int_equal(table.size, starts[i + 1] - starts[i]);
        assert_memory_equal(table.data, content.items + starts[i], table.size);
    }
    assert_int_equal(abbreviations_pass_read(&pass, 0).size, 0);
    assert_int_equal(abbreviations_pass_read(&pass, content.count).size, 0);
    abbreviations_pass_end(&pass);
    free((void *)section.bytes.data);
    vec_free(&content);
}

static void codes_may_come_in_any_order(void **state)
{
    static const uint64_t codes[] = {3, 1, 1000000, 2, 4};
    byte_vec table = {0};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        table.count -= i > 0;
        pack_table(&table, codes[i], 1);
    }
    struct abbreviations abbreviations = {cursor_over(table.items, table.count)};
    for (size_t i = COUNT_OF(codes); i--;) {
        struct cursor abbreviation = abbreviations_find(&abbreviations, codes[i]);
        assert_int_equal(cursor_varint(&abbreviation), codes[i] + 7);
    }
    assert_true(abbreviations_find(&abbreviations, 0).failed);
    assert_true(abbreviations_find(&abbreviations, 5).failed);
    abbreviations_free(&abbreviations);
    vec_free(&table);
}

UNIT_TESTS(cmocka_unit_test(a_pass_gives_any_parts_in_order),
           cmocka_unit_test(a_pass_fails_where_its_stream_is_cut),
           cmocka_unit_test(tables_are_taken_whole_and_alone),
           cmocka_unit_test(codes_may_come_in_any_order))
