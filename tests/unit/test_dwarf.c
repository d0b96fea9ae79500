/* The readers of unwind rules and of lines, against libdw on this program and its C library. */
#include "base/io.h"
#include "dwarf/cfi.h"
#include "dwarf/source.h"
#include "unit.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <unistd.h>

#define DRAWS 20000

struct subject {
    int fd;
    struct elf_file *file;
    GElf_Shdr code;
    uint64_t seed;
};

static struct subject open_subject(const char *path)
{
    int fd = open_regular_file(path);
    struct elf_file *file = elf_file_open(fd);
    assert_non_null(file);
    return (struct subject){fd, file, elf_file_section(file, ".text").header};
}

static uint64_t draw_address(struct subject *subject)
{
    return subject->code.sh_addr + random_below(&subject->seed, subject->code.sh_size);
}

static void close_subject(struct subject *subject)
{
    elf_file_close(subject->file);
    close(subject->fd);
}

static void check_rule(const struct cfi_rule *rule, Dwarf_Frame *frame)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    assert_int_equal(dwarf_frame_cfa(frame, &operations, &count), 0);
    if (!rule->cfa.expression) {
        assert_int_equal(count, 1);
        assert_int_equal(operations->number, rule->cfa_register);
        assert_int_equal(operations->number2, rule->cfa.offset);
    }
    uint64_t saved = 0;
    for (const struct cfi_step *step = rule->steps; step < rule->steps + rule->step_count; step++) {
        saved |= BIT(step->target);
        if (step->value.expression || !step->is_address)
            continue;
        assert_int_equal(dwarf_frame_register(frame, (int)step->target, room, &operations, &count),
                         0);
        assert_int_equal(count, step->value.offset ? 2 : 1);
        assert_int_equal(step->value.offset ? operations[1].number : 0, step->value.offset);
    }
    for (int other = 0; other <= rule->return_register; other++)
        if (!(saved & BIT(other)) && !dwarf_frame_register(frame, other, room, &operations, &count))
            assert_true(!count || operations[count - 1].atom == DW_OP_stack_value);
}

/* The unwinder takes a row's rule for every address in it. Equal rules are kept once. */
static void check_extent(struct frame_table *table, struct cfi_row row, uint64_t address,
                         struct interner *kept)
{
    uint64_t last = row.start + row.size - 1;
    assert_in_range(address, row.start, last);
    assert_ptr_equal(cfi_row_at(table, row.start, arch_of_host(), kept).rule, row.rule);
    assert_ptr_equal(cfi_row_at(table, last, arch_of_host(), kept).rule, row.rule);
}

static void the_c_librarys_unwind_rules_agree_with_libdw(void **state)
{
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    struct subject subject = open_subject(library.dli_fname);
    struct frame_table *ours = frame_table_for_exceptions(subject.file);
    Dwarf_CFI *theirs = dwarf_getcfi_elf(subject.file->elf);
    struct interner kept = {0};
    size_t checked = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        uint64_t address = draw_address(&subject);
        struct cfi_row row = cfi_row_at(ours, address, arch_of_host(), &kept);
        const struct cfi_rule *rule = row.rule;
        Dwarf_Frame *frame = NULL;
        assert_int_equal(rule != NULL, dwarf_cfi_addrframe(theirs, address, &frame) == 0);
        if (rule) {
            check_rule(rule, frame);
            check_extent(ours, row, address, &kept);
        }
        checked += rule != NULL;
        free(frame);
    }
    assert_true(checked > DRAWS / 2);
    interner_free(&kept);
    dwarf_cfi_end(theirs);
    frame_table_close(ours);
    close_subject(&subject);
}

static bool check_line(struct source_index *ours, Dwarf *theirs, uint64_t address)
{
    Dwarf_Die unit;
    Dwarf_Line *row =
        dwarf_addrdie(theirs, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    int line;
    if (dwarf_lineno(row, &line))
        return false;
    source_frame_vec frames = {0};
    source_index_find(ours, address, true, &frames);
    assert_true(frames.count);
    assert_int_equal(frames.items->line, line);
    assert_string_equal(basename(frames.items->file), basename(dwarf_linesrc(row, NULL, NULL)));
    vec_free(&frames);
    return true;
}

static void this_programs_lines_agree_with_libdw(void **state)
{
    struct subject subject = open_subject(program_invocation_name);
    if (!elf_has_debug_section(subject.file, "aranges")) {
        close_subject(&subject);
        print_message("libdw finds no unit without .debug_aranges, which this build lacks\n");
        skip();
    }
    struct source_index *ours = source_index_open(subject.file, NULL);
    Dwarf *theirs = dwarf_begin(subject.fd, DWARF_C_READ);
    size_t checked = 0;
    for (size_t i = 0; i < DRAWS; i++)
        checked += check_line(ours, theirs, draw_address(&subject));
    assert_true(checked > DRAWS / 50);
    dwarf_end(theirs);
    source_index_close(ours);
    close_subject(&subject);
}

UNIT_TESTS(cmocka_unit_test(the_c_librarys_unwind_rules_agree_with_libdw),
           cmocka_unit_test(this_programs_lines_agree_with_libdw))
