/* V8 describes itself for debuggers in its v8dbg_ symbols. But those leave some fields out, and
 * rename others with every change of type, so the rest comes from a table of versions. */
#include "runtimes/v8/layout.h"

#include "base/cursor.h"
#include "base/text.h"
#include "elf/symbols.h"

#include <fnmatch.h>

#define MAJOR_SYMBOL "_ZN2v88internal7Version6major_E"
#define MINOR_SYMBOL "_ZN2v88internal7Version6minor_E"
#define SIZES_SYMBOL "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define REMEDY "; start it with --perf-basic-prof --interpreted-frames-native-stack"

struct version {
    int node, major, minor;
    int bytecode_positions;
    int code_data, code_start, code_flags, code_size;
    int position_flag_bits;
};

/* clang-format off */
static const struct version versions[] = {
    /* Node  V8      bytecode  code              flag bits */
    {20,     11, 3,  32,       16, 40, 48, 56,   0},
    {21,     11, 8,  32,        8, 32, 40, 44,   0},
    {22,     12, 4,  24,        8, 40, 48, 52,   0},
    {23,     12, 9,  24,        8, 40, 48, 52,   0},
    {24,     13, 6,  24,        8, 40, 52, 56,   0},
    {25,     14, 1,  24,        8, 40, 52, 56,   2},
    {26,     14, 6,  24,        8, 40, 52, 56,   2},
};
/* clang-format on */

#define CONSTANT(field, symbol)                                              \
    {                                                                        \
        .offset = offsetof(struct v8_layout, field), .name = "v8dbg_" symbol \
    }

static const struct {
    size_t offset;
    const char *name;
} constants[] = {
    CONSTANT(type.shared, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
    CONSTANT(type.script, "type_Script__SCRIPT_TYPE"),
    CONSTANT(type.scope_info, "type_ScopeInfo__SCOPE_INFO_TYPE"),
    CONSTANT(type.debug_info, "type_DebugInfo__DEBUG_INFO_TYPE"),
    CONSTANT(type.code, "type_Code__CODE_TYPE"),
    CONSTANT(type.instructions, "type_InstructionStream__INSTRUCTION_STREAM_TYPE"),
    CONSTANT(type.bytecode, "type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
    CONSTANT(type.interpreter_data, "type_InterpreterData__INTERPRETER_DATA_TYPE"),
    CONSTANT(type.first_context, "FirstContextType"),
    CONSTANT(type.last_context, "LastContextType"),
    CONSTANT(function.shared, "class_JSFunction__shared__SharedFunctionInfo"),
    CONSTANT(shared.flags, "class_SharedFunctionInfo__flags__int"),
    CONSTANT(scope_info.first_variable, "scopeinfo_idx_first_vars"),
    CONSTANT(bytecode.data, "class_BytecodeArray__data__uintptr_t"),
    CONSTANT(bytecode.array_register, "InterpreterBytecodeArrayRegister"),
    CONSTANT(bytecode.offset_register, "InterpreterBytecodeOffsetRegister"),
    CONSTANT(code.header_size, "class_InstructionStream__instruction_start__uintptr_t"),
    CONSTANT(code.baseline_kind, "CodeKindBaseline"),
    CONSTANT(deoptimization.literals, "DeoptimizationDataLiteralArrayIndex"),
    CONSTANT(deoptimization.inlinings, "DeoptimizationDataInliningPositionsIndex"),
};

/* The builtins that only carry out the language: bytecodes, calls, and the caches of properties.
 * The others are its library, and keep frames of their own. */
#define MACHINERY                                                                                   \
    "Builtins_@(*Handler|*Interpreter*|*Baseline*|*IC*|Call*|Construct*|*ConstructStub*|JS*Entry*|" \
    "JSRunMicrotasks*|CEntry*|Adaptor*|Maglev*|RecordWrite*|Resume*Trampoline|*_WithFeedback)"
#define LOOP "Builtins_Interpreter@(EntryTrampoline|EnterAt)*"

static uint64_t address_of(const struct elf_file *file, const char *name)
{
    return elf_export_address(file, name) ?: elf_symbol_address(file, name);
}

/* Returns -1 if there is none. All are small, and a 0 has no bytes in the file. */
static int read_constant(const struct elf_file *file, const char *name)
{
    uint64_t address = address_of(file, name);
    struct bytes bytes = elf_file_bytes(file, address);
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    return address ? cursor_u16(&cursor) : -1;
}

/* It has a row for each scale of operands, which starts with four prefixes of one byte. */
static void find_bytecode_sizes(const struct elf_file *file, struct v8_layout *layout)
{
    uint64_t address = address_of(file, SIZES_SYMBOL);
    struct bytes table = address ? elf_file_bytes(file, address) : (struct bytes){0};
    size_t count = elf_symbol_size(file, SIZES_SYMBOL) / V8_OPERAND_SCALES;
    for (size_t i = 0; i < V8_OPERAND_SCALES; i++)
        if (table.data && count <= V8_BYTECODE_COUNT && count * V8_OPERAND_SCALES <= table.size)
            memcpy(layout->bytecode_sizes[i], table.data + i * count, count);
}

/* Returns a refusal, or NULL. */
static char *find_layout(const struct elf_file *file, struct v8_layout *layout)
{
    int major = read_constant(file, MAJOR_SYMBOL);
    int minor = read_constant(file, MINOR_SYMBOL);
    if (major < 0 || read_constant(file, "v8dbg_SmiTag") < 0)
        return xstrdup("it lacks the symbols that describe V8" REMEDY);
    const struct version *version = NULL;
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (versions[i].major == major && versions[i].minor == minor)
            version = &versions[i];
    if (!version)
        return xasprintf("it has V8 %d.%d, and this uncork knows those of Node %d to %d" REMEDY,
                         major, minor, versions->node, versions[COUNT_OF(versions) - 1].node);
    if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
        return xstrdup("it is built for neither x86-64 nor arm64" REMEDY);
    if (read_constant(file, "v8dbg_TaggedSize") != sizeof(uint64_t))
        return xstrdup("it is built with compressed pointers" REMEDY);

    *layout = (struct v8_layout){.bytecode.positions = version->bytecode_positions,
                                 .code = {.data = version->code_data,
                                          .positions = version->code_data + 8,
                                          .start = version->code_start,
                                          .flags = version->code_flags,
                                          .size = version->code_size},
                                 .position_flag_bits = version->position_flag_bits,
                                 .reads_safepoints = version->node == 24,
                                 .text.start = UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        int value = read_constant(file, constants[i].name);
        if (value < 0)
            return xasprintf("it lacks the symbol %s" REMEDY, constants[i].name);
        memcpy((char *)layout + constants[i].offset, &value, sizeof value);
    }
    find_bytecode_sizes(file, layout);
    vec_for_each (segment, &file->segments)
        if (segment->is_executable)
            layout->text =
                (struct code_range){.start = MIN(layout->text.start, segment->address),
                                    .end = MAX(layout->text.end, segment->address + segment->size)};
    return NULL;
}

static void find_machinery(const struct elf_file *file, struct interpreter_binary *binary)
{
    struct symbol_table all = {0};
    struct symbol_table builtins = {0};
    elf_add_symbols(file, SHT_SYMTAB, UINT64_MAX, &all);
    vec_for_each (symbol, &all.symbols)
        if (starts_with(symbol->name, "Builtins_"))
            vec_push(&builtins.symbols, *symbol);
    symbol_table_seal(&builtins);
    bool is_in_run = false;
    vec_for_each (symbol, &builtins.symbols) {
        struct code_range range = {.start = symbol->start, .end = symbol->end};
        bool is_machinery = fnmatch(MACHINERY, symbol->name, FNM_EXTMATCH) == 0;
        if (is_machinery && is_in_run)
            vec_last(&binary->own_code).end = range.end;
        else if (is_machinery)
            vec_push(&binary->own_code, range);
        if (is_machinery && fnmatch(LOOP, symbol->name, FNM_EXTMATCH) == 0)
            vec_push(&binary->loop, range);
        is_in_run = is_machinery;
    }
    symbol_table_free(&builtins);
    symbol_table_free(&all);
}

bool v8_detect(const struct elf_file *file, const char *path, struct interpreter_binary *binary)
{
    /* Add-ons link against Node's V8, so every build of it exports this. */
    if (!elf_export_address(file, "_ZN2v82V810GetVersionEv"))
        return false;
    struct v8_layout layout;
    binary->refusal = find_layout(file, &layout);
    if (!binary->refusal) {
        binary->details = xmemdup(&layout, sizeof layout);
        find_machinery(file, binary);
    }
    return true;
}
