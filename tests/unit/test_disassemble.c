/* Branch targets, for each processor, whichever this one is. */
#include "disassembly/disassemble.h"

#include "unit.h"

#include <elf.h>

#define ORIGIN 0x1000

static void check(uint16_t machine, struct bytes bytes, const struct direct_branch *expected,
                  size_t count)
{
    for (int intel_syntax = false; intel_syntax <= true; intel_syntax++) {
        struct machine_code code = {machine, ORIGIN, bytes, intel_syntax};
        instruction_vec instructions = {0};
        struct arena arena = {0};
        struct error error;
        assert_true(disassemble(&code, &instructions, &arena, &error));
        assert_int_equal(instructions.count, count);
        for (size_t i = 0; i < count; i++) {
            struct direct_branch branch = instruction_branch(&instructions.items[i], machine);
            assert_int_equal(branch.kind, expected[i].kind);
            if (branch.kind)
                assert_int_equal(branch.target, expected[i].target);
        }
        vec_free(&instructions);
        arena_free(&arena);
    }
}

static void x86_branches(void **state)
{
    static const char code[] = "\x6a\x10"             /* push $16 */
                               "\x75\xfc"             /* jne */
                               "\xe8\x07\x00\x00\x00" /* call */
                               "\xff\xe0"             /* jmp through a register */
                               "\xff\x50\x10"         /* call through memory */
                               "\xe2\xf2";            /* loop */
    static const struct direct_branch expected[] = {
        {0}, {BRANCH_JUMP, ORIGIN},    {BRANCH_CALL, ORIGIN + 16}, {0},
        {0}, {BRANCH_JUMP, ORIGIN + 2}};
    struct bytes bytes = {(const uint8_t *)code, sizeof code - 1};
    check(EM_X86_64, bytes, expected, COUNT_OF(expected));
    check(EM_386, bytes, expected, COUNT_OF(expected));
}

static void arm64_branches(void **state)
{
    static const char code[] = "\x00\x04\x00\xf1"  /* subs x0, x0, #1 */
                               "\xe1\xff\xff\x54"  /* b.ne */
                               "\x04\x00\x00\x94"  /* bl */
                               "\x40\x00\x18\x36"  /* tbz w0, #3 */
                               "\x20\x00\x3f\xd6"  /* blr x1 */
                               "\x20\x00\x20\xd4"; /* brk #1 */
    static const struct direct_branch expected[] = {
        {0}, {BRANCH_JUMP, ORIGIN}, {BRANCH_CALL, ORIGIN + 24}, {BRANCH_JUMP, ORIGIN + 20}, {0},
        {0}};
    check(EM_AARCH64, (struct bytes){(const uint8_t *)code, sizeof code - 1}, expected,
          COUNT_OF(expected));
}

UNIT_TESTS(cmocka_unit_test(x86_branches), cmocka_unit_test(arm64_branches))
