/* The compiler's own unwind tables are the oracle for rules that are read from code. */
#include "arch/x86_decode.h"
#include "base/io.h"
#include "elf/symbols.h"
#include "unwind/epilogue.h"
#include "unwind/frame_size.h"

#include "unit.h"

#include <stdio.h>

struct comparison {
    struct elf_file *file;
    struct frame_table *tables;
    const struct arch *arch;
    size_t all, right, wrong;
    size_t sizes_sought, sizes_found;
};

static bool keeps_abi(void *context, uint64_t address)
{
    return true;
}

static void compare_frame_size(struct comparison *comparison, const struct symbol *function,
                               uint64_t address, const struct cfi_rule *told)
{
    struct bytes code = {elf_file_bytes(comparison->file, function->start).data,
                         function->end - function->start};
    if (told->cfa_register != comparison->arch->sp || comparison->arch != &arch_x86_64)
        return;
    uint32_t size = frame_size_at(comparison->arch, code, address - function->start);
    if (size && size != (uint32_t)told->cfa.offset)
        fail_msg("%s+%d has a frame of %d bytes, not %u", function->name,
                 (int)(address - function->start), told->cfa.offset, size);
    comparison->sizes_sought++;
    comparison->sizes_found += size != 0;
}

static void compare_at(struct comparison *comparison, const struct symbol *function,
                       uint64_t address)
{
    struct interner kept = {0};
    const struct arch *arch = comparison->arch;
    const struct cfi_rule *told = cfi_row_at(comparison->tables, address, arch, &kept).rule;
    if (told && !told->is_outermost && !told->cfa.expression) {
        compare_frame_size(comparison, function, address, told);
        const struct cfi_rule *read = epilogue_rule(
            &(struct epilogue_search){comparison->file, arch, keeps_abi}, address, false, &kept);
        bool is_found = read && read->origin == RULE_FROM_CODE;
        /* With a frame pointer there are two true answers. */
        if (!is_found || (!read->cfa.expression && read->cfa_register == told->cfa_register)) {
            comparison->all++;
            comparison->right += is_found && read->cfa.offset == told->cfa.offset;
            comparison->wrong += is_found && read->cfa.offset != told->cfa.offset;
        }
    }
    interner_free(&kept);
}

/* Decoding must end exactly where the function does. */
static bool walk_function(struct comparison *comparison, const struct symbol *function,
                          uint64_t *seed)
{
    uint64_t address = function->start;
    struct x86_instruction instruction;
    while (address < function->end && x86_decode(elf_file_bytes(comparison->file, address),
                                                 comparison->arch->word_size == 8, &instruction)) {
        bool is_padding = instruction.opcode == 0x90 || instruction.opcode == X86_ESCAPED + 0x1f ||
                          (instruction.opcode == 0x8d && instruction.reg == instruction.base);
        if (!is_padding && random_below(seed, 8) == 0)
            compare_at(comparison, function, address);
        address += instruction.size;
    }
    return address == function->end;
}

static void compare_with_tables(const char *path, const struct arch *arch)
{
    int fd = open_regular_file(path);
    if (fd < 0) {
        print_message("%s is not installed\n", path);
        skip();
    }
    struct comparison comparison = {elf_file_open(fd), .arch = arch};
    close_fd(&fd);
    comparison.tables = frame_table_for_exceptions(comparison.file);
    struct symbol_table table = {0};
    elf_add_symbols(comparison.file, SHT_DYNSYM, UINT64_MAX, &table);
    symbol_table_seal(&table);

    uint64_t seed = 1;
    vec_for_each (symbol, &table.symbols)
        if (!symbol->is_open && cfi_covers(comparison.tables, symbol->start) &&
            !walk_function(&comparison, symbol, &seed))
            fail_msg("%s is decoded wrongly", symbol->name);
    printf("%zu places: %zu right, %zu wrong\n", comparison.all, comparison.right,
           comparison.wrong);
    printf("%zu of %zu frame sizes found\n", comparison.sizes_found, comparison.sizes_sought);
    assert_true(comparison.sizes_found >= comparison.sizes_sought * 9 / 10);
    assert_true(comparison.all > 5000);
    assert_true(comparison.right > comparison.all * 9 / 10);
    /* These lie before calls that never return. The unwinder checks where each rule leads. */
    assert_true(comparison.wrong < comparison.all / 50);

    symbol_table_free(&table);
    frame_table_close(comparison.tables);
    elf_file_close(comparison.file);
}

static void rules_from_64_bit_code_agree_with_its_tables(void **state)
{
    compare_with_tables("/usr/lib/x86_64-linux-gnu/libc.so.6", &arch_x86_64);
}

static void rules_from_32_bit_code_agree_with_its_tables(void **state)
{
    compare_with_tables("/usr/lib32/libc.so.6", &arch_i386);
}

static void any_bytes_are_decoded_within_their_bounds(void **state)
{
    uint64_t seed = 2;
    for (int i = 0; i < 100000; i++) {
        size_t size = 1 + random_below(&seed, 16);
        uint8_t *code = xmemdup((uint64_t[]){random_u64(&seed), random_u64(&seed)}, size);
        struct x86_instruction instruction;
        if (x86_decode((struct bytes){code, size}, i % 2, &instruction))
            assert_in_range(instruction.size, 1, MIN(size, 15));
        free(code);
    }
}

static void a_frame_has_a_size_only_if_every_path_agrees(void **state)
{
    /* push %rbp; mov %rsp, %rbp; sub $32, %rsp; je 1f; (4 bytes); 1: syscall; leave; ret */
    uint8_t code[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\x74\x04....\x0f\x05\xc9\xc3";
    static const struct {
        const char *skipped;
        uint32_t size;
    } cases[] = {
        {"\x48\x83\xc0\x10", 48}, /* add $16, %rax */
        {"\x48\x83\xec\x10", 0},  /* sub $16, %rsp */
        {"\x48\x29\xc4\x90", 0},  /* sub %rax, %rsp */
        {"\x48\x83\xe4\xe0", 0},  /* and $-32, %rsp */
        {"\xff\xe0\x50\x50", 0},  /* jmp *%rax; and a case that pushes twice */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memcpy(code + 10, cases[i].skipped, 4);
        struct bytes function = {code, sizeof code - 1};
        assert_int_equal(frame_size_at(&arch_x86_64, function, 16), cases[i].size);
        assert_int_equal(frame_size_at(&arch_x86_64, function, 17), 8);
    }
}

static void arm64_calls_are_recognised(void **state)
{
    int64_t distance;
    assert_true(
        arch_arm64.ends_with_call((struct bytes){(const void *)"\xfe\xff\xff\x97", 4}, &distance));
    assert_int_equal(distance, -12); /* bl .-8 */
    assert_true(
        arch_arm64.ends_with_call((struct bytes){(const void *)"\x60\x00\x3f\xd6", 4}, &distance));
    assert_int_equal(distance, 0); /* blr x3 */
    assert_false(
        arch_arm64.ends_with_call((struct bytes){(const void *)"\x60\x00\x1f\xd6", 4}, &distance));
}

UNIT_TESTS(cmocka_unit_test(rules_from_64_bit_code_agree_with_its_tables),
           cmocka_unit_test(rules_from_32_bit_code_agree_with_its_tables),
           cmocka_unit_test(any_bytes_are_decoded_within_their_bounds),
           cmocka_unit_test(a_frame_has_a_size_only_if_every_path_agrees),
           cmocka_unit_test(arm64_calls_are_recognised))
