#include "disassembly/capstone.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>

#define TEXT_OF(number) #number
/* Its structs change with each major version, so only the one of the header will do. */
#define LIBRARY_NAME(major) "libcapstone.so." TEXT_OF(major)

const char capstone_remedy[] = "Install Capstone (" LIBRARY_NAME(CS_API_MAJOR) ") or objdump";

struct capstone {
    __typeof__(cs_open) *cs_open;
    __typeof__(cs_option) *cs_option;
    __typeof__(cs_malloc) *cs_malloc;
    __typeof__(cs_disasm_iter) *cs_disasm_iter;
    __typeof__(cs_free) *cs_free;
    __typeof__(cs_close) *cs_close;
    csh handle;
};

static bool load(struct capstone *capstone)
{
    void *library = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY);
#define FIND(function) (capstone->function = dlsym(library, #function))
    return library && FIND(cs_open) && FIND(cs_option) && FIND(cs_malloc) && FIND(cs_disasm_iter) &&
           FIND(cs_free) && FIND(cs_close);
}

static bool start(struct capstone *capstone, const struct machine_code *code)
{
    if (code->machine == EM_AARCH64)
        return capstone->cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone->handle) == CS_ERR_OK;
    cs_mode mode = code->machine == EM_386 ? CS_MODE_32 : CS_MODE_64;
    if ((code->machine != EM_386 && code->machine != EM_X86_64) ||
        capstone->cs_open(CS_ARCH_X86, mode, &capstone->handle) != CS_ERR_OK)
        return false;
    if (!code->intel_syntax)
        capstone->cs_option(capstone->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    return true;
}

bool capstone_disassemble(const struct machine_code *code, instruction_vec *instructions,
                          struct arena *arena)
{
    struct capstone capstone;
    if (!load(&capstone) || !start(&capstone, code))
        return false;
    cs_insn *decoded = capstone.cs_malloc(capstone.handle);
    struct bytes rest = code->bytes;
    bool knew_all = true;
    for (uint64_t address = code->address; decoded && rest.size;) {
        if (capstone.cs_disasm_iter(capstone.handle, &rest.data, &rest.size, &address, decoded)) {
            vec_push(instructions,
                     (struct instruction){decoded->address, arena_strdup(arena, decoded->mnemonic),
                                          arena_strdup(arena, decoded->op_str)});
            continue;
        }
        vec_push(instructions, (struct instruction){address, "(unknown)", ""});
        size_t step = MIN(rest.size, code->machine == EM_AARCH64 ? 4U : 1U);
        rest = (struct bytes){rest.data + step, rest.size - step};
        address += step;
        knew_all = false;
    }
    if (decoded)
        capstone.cs_free(decoded, 1);
    capstone.cs_close(&capstone.handle);
    return knew_all && instructions->count;
}
