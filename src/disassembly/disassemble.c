#include "disassembly/disassemble.h"

#include "base/text.h"
#include "disassembly/capstone.h"
#include "disassembly/objdump.h"

#include <elf.h>

bool disassemble(const struct machine_code *code, instruction_vec *instructions,
                 struct arena *arena, struct error *error)
{
    instruction_vec second_try = {0};
    if (!capstone_disassemble(code, instructions, arena) &&
        objdump_disassemble(code, &second_try, arena)) {
        vec_free(instructions);
        *instructions = second_try;
    }
    if (instructions->count)
        return true;
    if (code->machine != EM_X86_64 && code->machine != EM_386 && code->machine != EM_AARCH64)
        return fail(error, "uncork disassembles only x86 and arm64");
    return fail(error, "there is no disassembler. %s", capstone_remedy);
}

static enum branch_kind x86_branch_kind(const char *mnemonic)
{
    const char *after_prefixes = strrchr(mnemonic, ' ');
    mnemonic = after_prefixes ? after_prefixes + 1 : mnemonic;
    if (starts_with(mnemonic, "call"))
        return BRANCH_CALL;
    return *mnemonic == 'j' || starts_with(mnemonic, "loop") ? BRANCH_JUMP : BRANCH_NONE;
}

static enum branch_kind arm64_branch_kind(const char *mnemonic)
{
    static const char *const jumps[] = {"b", "cbz", "cbnz", "tbz", "tbnz"};
    for (size_t i = 0; i < COUNT_OF(jumps); i++)
        if (text_equal(mnemonic, jumps[i]) || starts_with(mnemonic, "b."))
            return BRANCH_JUMP;
    return text_equal(mnemonic, "bl") ? BRANCH_CALL : BRANCH_NONE;
}

/* Reads the text, which both disassemblers write alike: a direct target is the last operand, and
 * a bare number. */
struct direct_branch instruction_branch(const struct instruction *instruction, uint16_t machine)
{
    const char *comma = machine == EM_AARCH64 ? strrchr(instruction->operands, ',') : NULL;
    const char *operand = comma ? comma + 1 : instruction->operands;
    struct direct_branch branch = {.kind = machine == EM_AARCH64
                                               ? arm64_branch_kind(instruction->mnemonic)
                                               : x86_branch_kind(instruction->mnemonic)};
    return parse_u64(operand + strspn(operand, " #"), &branch.target) ? branch
                                                                      : (struct direct_branch){0};
}
