#include "runtimes/python/detect.h"

#include "base/cursor.h"
#include "base/text.h"
#include "elf/symbols.h"

#include <fnmatch.h>

#define LOOP_NAME "_PyEval_EvalFrameDefault"
#define RELEASE_CANDIDATE 0xc

struct version {
    unsigned major, minor; /* the second is 0 for any before 3.9 */
    bool is_settled;       /* its structures no longer change */
};

static uint64_t address_of(const struct elf_file *file, const char *name)
{
    return elf_export_address(file, name) ?: elf_symbol_address(file, name);
}

/* Before 3.11 only the functions that each version has added tell. */
static struct version find_version(const struct elf_file *file)
{
    uint64_t address = address_of(file, "Py_Version");
    if (!address)
        return (struct version){.major = 3,
                                .minor = address_of(file, "PyIter_Send")       ? 10
                                         : address_of(file, "PyFrame_GetBack") ? 9
                                                                               : 0,
                                .is_settled = true};
    struct bytes bytes = elf_file_bytes(file, address);
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    uint32_t hex = cursor_u32(&cursor);
    return (struct version){.major = hex >> 24,
                            .minor = hex >> 16 & 0xff,
                            .is_settled = (hex >> 4 & 15) >= RELEASE_CANDIDATE};
}

/* Returns a refusal, or NULL. */
static char *find_details(const struct elf_file *file, struct python_details *details)
{
    struct version version = find_version(file);
    const struct python_layout *layout =
        version.major == 3 ? python_layout(version.minor, address_of(file, "_Py_DecRefShared"))
                           : NULL;
    if (!layout && !version.minor)
        return xasprintf("it is older than 3.%d", OLDEST_PYTHON);
    if (!layout)
        return xasprintf("it is version %u.%u, and this uncork knows 3.%d to 3.%d", version.major,
                         version.minor, OLDEST_PYTHON, NEWEST_PYTHON);
    if (!version.is_settled)
        return xasprintf("it is an alpha or a beta of 3.%u", version.minor);
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return xstrdup("it is not a 64-bit, little-endian build");
    /* Up to 3.12 that gives every object a longer header. */
    if (version.minor <= 12 && address_of(file, "_Py_PrintReferences"))
        return xstrdup("it is built with --with-trace-refs");
    *details =
        (struct python_details){.layout = *layout, .runtime = address_of(file, "_PyRuntime")};
    if (!details->runtime ||
        !python_layout_adjust(&details->layout, elf_file_bytes(file, details->runtime)))
        return xasprintf("its _PyRuntime is not like that of 3.%u", version.minor);
    return NULL;
}

static bool is_pythons_name(const char *name)
{
    return starts_with(name, "Py") || starts_with(name, "_Py");
}

/* The linker keeps a library's objects together. So Python's code is each run of its symbols that
 * no other global one interrupts, with the local and the nameless functions between them. */
static void find_own_code(const struct symbol_table *table, code_range_vec *own_code)
{
    bool is_in_run = false;
    vec_for_each (symbol, &table->symbols) {
        if (!is_pythons_name(symbol->name))
            is_in_run &= symbol->is_local;
        else if (is_in_run)
            vec_last(own_code).end = MAX(vec_last(own_code).end, symbol->end);
        else
            vec_push(own_code, (struct code_range){.start = symbol->start, .end = symbol->end});
        is_in_run |= is_pythons_name(symbol->name);
    }
}

static void find_code(const struct elf_file *file, const char *path,
                      struct interpreter_binary *binary)
{
    struct symbol_table table = {0};
    if (!elf_add_symbols(file, SHT_SYMTAB, UINT64_MAX, &table))
        elf_add_symbols(file, SHT_DYNSYM, UINT64_MAX, &table);
    /* The compiler moves its rare paths into a function of their own. */
    vec_for_each (symbol, &table.symbols)
        if (starts_with(symbol->name, LOOP_NAME))
            vec_push(&binary->loop,
                     (struct code_range){.start = symbol->start, .end = symbol->end});
    if (fnmatch("?(lib|platform-)python*([0-9.dmt])?(.so*| *)", base_name(path), FNM_EXTMATCH) ==
        0) {
        vec_push(&binary->own_code, (struct code_range){.end = UINT64_MAX});
    } else {
        symbol_table_seal(&table);
        find_own_code(&table, &binary->own_code);
    }
    symbol_table_free(&table);
}

bool python_detect(const struct elf_file *file, const char *path, struct interpreter_binary *binary)
{
    /* From 3.10, the section gives away one that is linked in without exports. */
    if (!elf_export_address(file, "PyEval_EvalFrameEx") &&
        !elf_file_section(file, ".PyRuntime").handle)
        return false;
    struct python_details details;
    binary->refusal = address_of(file, "PyEval_EvalFrameEx") || address_of(file, LOOP_NAME)
                          ? find_details(file, &details)
                          : xstrdup("it is linked in without its symbols");
    if (!binary->refusal) {
        binary->details = xmemdup(&details, sizeof details);
        find_code(file, path, binary);
    }
    return true;
}
