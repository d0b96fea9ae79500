#include "elf/symbols.h"

#include "arch/x86_decode.h"
#include "base/cursor.h"
#include "base/text.h"

#define UNSIZED_FUNCTION_LIMIT (64 * KIB)
#define LONGEST_HASH_CHAIN 32

struct symbol_section {
    Elf_Data *entries;
    struct bytes names;
    size_t last_section; /* that a symbol lay in; the next mostly does too */
    GElf_Shdr last_header;
};

static bool open_symbols(const struct elf_file *file, uint32_t type, struct symbol_section *symbols)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (section.header.sh_type != type)
            continue;
        struct section names = {.handle = elf_getscn(file->elf, section.header.sh_link)};
        *symbols = (struct symbol_section){.entries = elf_getdata(section.handle, NULL),
                                           .names = section_bytes(&names)};
        return symbols->entries && symbols->names.size &&
               !symbols->names.data[symbols->names.size - 1];
    }
    return false;
}

bool elf_has_symbols(const struct elf_file *file)
{
    return open_symbols(file, SHT_SYMTAB, &(struct symbol_section){0});
}

static const char *name_of(const struct symbol_section *symbols, const GElf_Sym *symbol)
{
    return symbol->st_name < symbols->names.size
               ? (const char *)symbols->names.data + symbol->st_name
               : "";
}

static const GElf_Shdr *section_of(const struct elf_file *file, struct symbol_section *symbols,
                                   const GElf_Sym *symbol)
{
    size_t index = symbol->st_shndx;
    if (index != symbols->last_section &&
        (index >= SHN_LORESERVE ||
         !gelf_getshdr(elf_getscn(file->elf, index), &symbols->last_header)))
        symbols->last_header = (GElf_Shdr){0};
    symbols->last_section = index;
    return &symbols->last_header;
}

/* Returns the end of the symbol's section, or 0 for a symbol that names no code or data. */
static uint64_t limit_of(const GElf_Shdr *section, const GElf_Sym *symbol, const char *name)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if (!symbol->st_name || symbol->st_shndx == SHN_UNDEF || !(section->sh_flags & SHF_ALLOC))
        return 0;
    /* On ARM, names such as $x mark the kind of what follows. */
    bool is_label = type == STT_NOTYPE && section->sh_flags & SHF_EXECINSTR &&
                    GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN && *name != '$';
    bool wanted = type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT || is_label;
    return wanted ? section->sh_addr + section->sh_size : 0;
}

/* Among exported symbols alone, the next one says nothing about where a function ends: hidden ones
 * lie between. So it ends with the first return or jump that no branch leads past. */
static uint64_t end_of_unsized_export(const struct elf_file *file, uint64_t start)
{
    uint16_t machine = file->header.e_machine;
    uint64_t end = start;
    uint64_t furthest_branch = start;
    struct x86_instruction last;
    while ((machine == EM_X86_64 || machine == EM_386) && end - start < UNSIZED_FUNCTION_LIMIT &&
           x86_decode(elf_file_bytes(file, end), machine == EM_X86_64, &last)) {
        end += last.size;
        if (x86_is_branch(&last))
            furthest_branch = MAX(furthest_branch, end + (uint64_t)last.immediate);
        if (furthest_branch < end && x86_never_falls_through(&last))
            break;
    }
    return MAX(end, start + 1);
}

bool elf_add_symbols(const struct elf_file *file, uint32_t type, uint64_t last,
                     struct symbol_table *table)
{
    struct symbol_section symbols;
    if (!open_symbols(file, type, &symbols))
        return false;
    GElf_Sym symbol;
    const char *source_file = ""; /* whose local symbols follow */
    for (int i = 0; gelf_getsym(symbols.entries, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            source_file = name_of(&symbols, &symbol);
        bool is_thumb =
            file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
        uint64_t start = symbol.st_value & ~(uint64_t)is_thumb;
        if (start > last)
            continue;
        const char *name = name_of(&symbols, &symbol);
        uint64_t limit = limit_of(section_of(file, &symbols, &symbol), &symbol, name);
        if (type == SHT_DYNSYM && !symbol.st_size && start < limit) {
            uint64_t end = end_of_unsized_export(file, start);
            limit = MIN(limit, end);
        }
        if (start >= limit || symbol.st_name >= symbols.names.size)
            continue;
        bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        vec_push(&table->symbols,
                 (struct symbol){.start = start,
                                 .end = symbol.st_size ? start + symbol.st_size : limit,
                                 .name = name,
                                 .file = is_local && *source_file ? source_file : NULL,
                                 .is_open = !symbol.st_size,
                                 .is_local = is_local,
                                 .is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK,
                                 .is_indirect = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC});
    }
    return true;
}

static GElf_Sym find_defined(const struct elf_file *file, uint32_t type, const char *name)
{
    struct symbol_section symbols;
    GElf_Sym symbol;
    if (open_symbols(file, type, &symbols))
        for (int i = 0; gelf_getsym(symbols.entries, i, &symbol); i++)
            if (text_equal(name_of(&symbols, &symbol), name))
                return symbol;
    return (GElf_Sym){0};
}

uint64_t elf_symbol_size(const struct elf_file *file, const char *name)
{
    return find_defined(file, SHT_DYNSYM, name).st_size
               ?: find_defined(file, SHT_SYMTAB, name).st_size;
}

uint64_t elf_symbol_address(const struct elf_file *file, const char *name)
{
    return find_defined(file, SHT_SYMTAB, name).st_value;
}

/* Returns the index of the first symbol that may have that name, or 0. Others like it follow. */
static uint32_t find_hash_bucket(const struct elf_file *file, struct bytes table, const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (uint8_t)*name;
    struct cursor cursor = {
        .next = table.data, .left = table.size, .swapped = elf_file_is_swapped(file)};
    uint32_t buckets = cursor_u32(&cursor);
    cursor_u32(&cursor);
    uint32_t filter_words = cursor_u32(&cursor);
    cursor_u32(&cursor);
    cursor_take_array(&cursor, filter_words, file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
    cursor_take_array(&cursor, hash % MAX(buckets, 1), sizeof(uint32_t));
    return cursor_u32(&cursor);
}

uint64_t elf_export_address(const struct elf_file *file, const char *name)
{
    struct section hashes = elf_file_section(file, ".gnu.hash");
    if (!hashes.handle)
        return find_defined(file, SHT_DYNSYM, name).st_value;
    uint32_t first = find_hash_bucket(file, section_bytes(&hashes), name);
    struct symbol_section symbols;
    GElf_Sym symbol;
    if (first && first < INT32_MAX - LONGEST_HASH_CHAIN && open_symbols(file, SHT_DYNSYM, &symbols))
        for (int i = 0;
             i < LONGEST_HASH_CHAIN && gelf_getsym(symbols.entries, (int)first + i, &symbol); i++)
            if (symbol.st_shndx != SHN_UNDEF && text_equal(name_of(&symbols, &symbol), name))
                return symbol.st_value;
    return 0;
}

bool elf_exports(const struct elf_file *file, const char *name)
{
    return find_defined(file, SHT_DYNSYM, name).st_value;
}
