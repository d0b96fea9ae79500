/* The parts of the reader of Python's frames that the real interpreters reach too seldom. */
#include "runtimes/merge.h"
#include "runtimes/prefetcher.h"
#include "runtimes/python/lines.h"
#include "runtimes/python/objects.h"
#include "runtimes/python/scopes.h"

#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

#define SOURCE(n) (INTERPRETED_BASE + (n))

static void expect_name(const char *source, const char *name, uint32_t line, const char *expected)
{
    char *found =
        python_qualify(&(struct interpreted_function){.name = name, .first_line = line}, source);
    assert_string_equal(found ?: "none", expected);
    free(found);
}

static void test_a_name_is_qualified_by_its_source(void **state)
{
    const char *source = "\xef\xbb\xbf"
                         "class A(B,\r\n"
                         "C):\r\n"
                         "\ttext = '''\\'''\r\n"
                         "class Not:'''\r\n"
                         "# class Nor:\r\n"
                         "\r\n"
                         "\t@wraps(lambda: '(')\r\n"
                         "\tasync  def f(self):\r\n"
                         "\t\tx = 1 + \\\r\n"
                         "2\r\n"
                         "\t\tdef g(): return [\r\n"
                         "  y for y in x]\r\n"
                         "def h(): pass";
    expect_name(source, "A", 1, "A");
    expect_name(source, "<lambda>", 7, "A.<lambda>");
    expect_name(source, "f", 7, "A.f");
    expect_name(source, "g", 11, "A.f.<locals>.g");
    expect_name(source, "h", 13, "h");
    expect_name(source, "moved", 11, "none");
    expect_name(source, "h", 14, "none");
}

static void expect_lines(unsigned minor, struct bytes table, const uint32_t *expected)
{
    line_range_vec ranges = python_lines_decode(minor, table, 10);
    for (size_t i = 0; expected[i]; i++)
        assert_int_equal(python_line_at(&ranges, i), expected[i]);
    vec_free(&ranges);
}

/* Each has a step of 200 lines, one backward, and where there is such a thing, no line. */
static void test_each_format_of_lines(void **state)
{
    static const uint8_t first[] = {2, 127, 0, 73, 4, 0xfd};
    static const uint8_t second[] = {2, 0, 0, 127, 2, 73, 2, 0x80, 2, 0xfd};
    static const uint8_t third[] = {0x80, 0, 0xf0, 0x50, 6, 0, 1, 1, 0xf8, 0xe8, 7};
    const uint32_t expected[] = {10, 210, 210, 207, 0};
    expect_lines(9, (struct bytes){first, sizeof first}, expected);
    expect_lines(10, (struct bytes){second, sizeof second}, expected);
    expect_lines(11, (struct bytes){third, sizeof third}, expected);
}

static void test_a_file_name_keeps_the_bytes_that_are_no_utf_8(void **state)
{
    const uint16_t characters[] = {0xe9, 0xdce9, 0, 0xd800, 0x65e5};
    char *text = python_string_text((struct python_string){
        .data = {(const uint8_t *)characters, sizeof characters}, .width = 2});
    assert_string_equal(text, "\xc3\xa9\xe9??\xe6\x97\xa5");
    free(text);
}

/* Native frames are 1 to 6, of which 2 and 5 are the loop, and 3 and 4 a library's. */
static void expect_chain(struct interpreted_frame *frames, size_t count, bool is_whole,
                         const uint64_t *expected)
{
    static const uint8_t roles[] = {NATIVE_INTERPRETER, NATIVE_LOOP, NATIVE_OTHER,
                                    NATIVE_OTHER,       NATIVE_LOOP, NATIVE_OTHER};
    struct native_frame native[COUNT_OF(roles)];
    for (size_t i = 0; i < COUNT_OF(native); i++)
        native[i] = (struct native_frame){.pc = i + 1, .sp = 100 * (i + 1)};
    u64_vec chain = {0};
    merge_frames(
        &(struct native_stack){
            .frames = native, .roles = roles, .count = COUNT_OF(native), .is_whole = is_whole},
        &(struct interpreted_stack){.frames = {.items = frames, .count = count}}, &chain);
    assert_int_equal(chain.count, COUNT_OF(native) + count);
    assert_memory_equal(chain.items, expected, chain.count * sizeof *expected);
    vec_free(&chain);
}

static void test_frames_go_outside_the_loop_that_runs_them(void **state)
{
    struct interpreted_frame frames[] = {
        {.address = SOURCE(0)},
        {.address = SOURCE(1), .is_entry = true, .stack_address = 250},
        {.address = SOURCE(2), .is_entry = true, .stack_address = 550},
        {.address = SOURCE(3), .is_entry = true, .stack_address = 950}};
    expect_chain(frames, 3, true, (uint64_t[]){1, 2, SOURCE(1), SOURCE(2), 3, 4, 5, SOURCE(3), 6});
    /* The inner loop has no frame yet. */
    expect_chain(frames + 2, 1, true, (uint64_t[]){1, 2, 3, 4, 5, SOURCE(3), 6});
    /* The native stack is truncated. */
    expect_chain(frames + 2, 2, false, (uint64_t[]){1, 2, 3, 4, 5, SOURCE(3), 6, SOURCE(4)});

    frames[1].stack_address = frames[2].stack_address = 0;
    expect_chain(frames + 1, 2, true, (uint64_t[]){1, 2, SOURCE(2), 3, 4, 5, SOURCE(3), 6});
    expect_chain(frames + 2, 1, true, (uint64_t[]){1, 2, 3, 4, 5, SOURCE(3), 6});
}

/* More pages than it remembers, of which one comes and goes. */
static void test_prefetched_memory_is_never_stale(void **state)
{
    const size_t page = (size_t)getpagesize();
    const size_t size = 3 * MIB;
    uint8_t *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct prefetcher prefetcher = {0};
    for (uint8_t walk = 1; walk < 12; walk++) {
        mprotect(area, page, PROT_READ | PROT_WRITE);
        for (size_t i = 0; i < size; i += sizeof(uint64_t))
            memcpy(area + i, &(uint64_t){i * 31 + walk}, sizeof(uint64_t));
        mprotect(area, page, walk % 3 ? PROT_READ : PROT_NONE);
        struct memory memory = prefetcher_begin(&prefetcher, getpid(), (struct memory_span){0});
        uint64_t seed = walk / 4;
        for (size_t i = 0; i < 150 * (size_t)walk; i++) {
            uint8_t copy[6000];
            size_t length = 1 + random_below(&seed, i % 50 ? 300 : sizeof copy);
            size_t start = random_below(&seed, i % 7 ? size - length : 2 * page);
            bool is_read = memory_read(memory, (uintptr_t)area + start, copy, length);
            assert_int_equal(is_read, walk % 3 || start >= page);
            if (is_read)
                assert_memory_equal(copy, area + start, length);
        }
        prefetcher_end(&prefetcher);
    }
    prefetcher_free(&prefetcher);
    munmap(area, size);
}

static void test_a_copy_is_confirmed_only_while_it_is_true(void **state)
{
    static uint8_t live[6000];
    static const uint8_t copy[sizeof live];
    struct prefetcher prefetcher = {0};
    for (uint8_t walk = 0; walk < 4; walk++) {
        live[2000] = walk & 1;
        prefetcher_begin(
            &prefetcher, getpid(),
            (struct memory_span){.address = (uintptr_t)live, .bytes = {copy, sizeof copy}});
        assert_true(prefetcher_confirms(&prefetcher, 2000));
        assert_int_equal(prefetcher_confirms(&prefetcher, 2001), !live[2000]);
        prefetcher_end(&prefetcher);
    }
    prefetcher_free(&prefetcher);
}

UNIT_TESTS(cmocka_unit_test(test_a_name_is_qualified_by_its_source),
           cmocka_unit_test(test_each_format_of_lines),
           cmocka_unit_test(test_a_file_name_keeps_the_bytes_that_are_no_utf_8),
           cmocka_unit_test(test_frames_go_outside_the_loop_that_runs_them),
           cmocka_unit_test(test_prefetched_memory_is_never_stale),
           cmocka_unit_test(test_a_copy_is_confirmed_only_while_it_is_true))
