#include "base/io.h"
#include "base/text.h"
#include "symbols/kallsyms.h"

#include "unit.h"

#include <stdio.h>
#include <unistd.h>

#define KERNEL 0xffffffff81000000

/* Closes the file. */
static struct kallsyms load_written(FILE *file, uint64_t reach)
{
    struct kallsyms kallsyms = {.reach = reach};
    char *path = xasprintf("/proc/self/fd/%d", fileno(file));
    assert_int_equal(fflush(file), 0);
    assert_true(kallsyms_load(&kallsyms, path));
    free(path);
    assert_int_equal(fclose(file), 0);
    return kallsyms;
}

static const char *name_at(const struct kallsyms *kallsyms, uint64_t address)
{
    struct symbol symbol;
    return kallsyms_find(kallsyms, address, &symbol) ? symbol.name : "";
}

static void a_list_is_read_however_it_was_saved(void **state)
{
    FILE *file = tmpfile();
    fprintf(file, "0000 T hidden\n1000 T _text\r\n\nnonsense\n2000 T __pfx_work\n2010 T work\n"
                  "2010 t alias\n2020 r constant\n");
    fprintf(file, "3000 T %020000d\n", 0);
    fprintf(file, "4000 t play\t[snd]");
    struct kallsyms kallsyms = load_written(file, 0);
    assert_int_equal(kallsyms.text, 0x1000);
    assert_string_equal(name_at(&kallsyms, 0xfff), "");
    assert_string_equal(name_at(&kallsyms, 0x1fff), "_text");
    assert_string_equal(name_at(&kallsyms, 0x200f), "__pfx_work");
    assert_string_equal(name_at(&kallsyms, 0x2020), "alias");
    assert_string_equal(name_at(&kallsyms, 0x4000), "play");
    assert_string_equal(name_at(&kallsyms, 0x4000 + MIB), "");
    kallsyms_free(&kallsyms);
}

/* The kernel's own come in order, and then its modules' in none, also between those. */
static void every_symbol_is_found_in_any_order(void **state)
{
    enum { COUNT = 5000, SIZE = 64, STRIDE = 769 };
    FILE *file = tmpfile();
    for (int pass = 0; pass < 2; pass++)
        for (uint64_t i = 0; i < COUNT; i++) {
            uint64_t number = pass ? i * STRIDE % COUNT : i;
            if ((number > COUNT / 2 && number % 3) == pass)
                fprintf(file, "%lx t __pfx_f%lu\n%lx t f%lu\n", KERNEL + number * SIZE, number,
                        KERNEL + number * SIZE + 16, number);
        }
    struct kallsyms kallsyms = load_written(file, 0);
    for (uint64_t number = 0; number < COUNT; number++) {
        char *padding = xasprintf("__pfx_f%lu", number);
        assert_string_equal(name_at(&kallsyms, KERNEL + number * SIZE + 15), padding);
        assert_string_equal(name_at(&kallsyms, KERNEL + number * SIZE + SIZE - 1), padding + 6);
        free(padding);
    }
    kallsyms_free(&kallsyms);
}

static void a_list_is_read_only_as_far_as_its_last_wanted_alias(void **state)
{
    enum { COUNT = 3000, SIZE = 64 };
    for (uint64_t wanted = 1; wanted < COUNT / 2; wanted += 37) {
        FILE *file = tmpfile();
        fprintf(file, "%lx T _stext\n", KERNEL);
        for (uint64_t i = 1; i < COUNT; i++)
            fprintf(file, "%lx t %0200lu\n%lx t alias\n", KERNEL + i * SIZE, i, KERNEL + i * SIZE);
        struct kallsyms kallsyms = load_written(file, wanted * SIZE);
        struct symbol symbol;
        assert_true(kallsyms_find(&kallsyms, KERNEL + wanted * SIZE, &symbol));
        assert_string_equal(symbol.name, "alias");
        assert_int_equal(symbol.end - symbol.start, SIZE);
        assert_in_range(kallsyms.entries.count, 2 * wanted, 2 * wanted + 100);
        kallsyms_free(&kallsyms);
    }
}

UNIT_TESTS(cmocka_unit_test(a_list_is_read_however_it_was_saved),
           cmocka_unit_test(every_symbol_is_found_in_any_order),
           cmocka_unit_test(a_list_is_read_only_as_far_as_its_last_wanted_alias))
