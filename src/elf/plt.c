#include "elf/plt.h"

#include "arch/x86_decode.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/text.h"

#define STUB_SIZE 16
/* A lazy x86 stub pushes a number once its jump, of this size, has fallen through. */
#define X86_JUMP_SIZE 6

static bool is_plt(const struct section *section)
{
    return starts_with(section->name, ".plt") || text_equal(section->name, ".iplt");
}

static const char *target_of(const struct elf_file *file, const struct section *relocations,
                             const GElf_Rela *relocation, const struct symbol_table *table)
{
    if (!GELF_R_SYM(relocation->r_info)) {
        /* A function that is chosen at load time goes by the name of its chooser. */
        const struct symbol *chooser = symbol_table_find(table, (uint64_t)relocation->r_addend);
        return chooser ? chooser->name : NULL;
    }
    Elf_Scn *symbols = elf_getscn(file->elf, relocations->header.sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

/* 32-bit x86 keeps the addend in the slot itself. */
static bool get_relocation(const struct elf_file *file, const struct section *section,
                           Elf_Data *data, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (section->header.sh_type == SHT_RELA)
        return gelf_getrela(data, index, relocation);
    if (!gelf_getrel(data, index, &plain))
        return false;
    struct bytes slot = elf_file_bytes(file, plain.r_offset);
    struct cursor addend = cursor_over(slot.data, slot.size);
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, cursor_u32(&addend)};
    return true;
}

/* Fills in the names of the slots that stubs jump through. */
static void name_slots(const struct elf_file *file, const struct symbol_table *table,
                       const struct map *stubs_by_slot, struct map *names_by_slot)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (section.header.sh_type != SHT_RELA && section.header.sh_type != SHT_REL)
            continue;
        Elf_Data *data = elf_getdata(section.handle, NULL);
        GElf_Rela relocation;
        for (int i = 0; get_relocation(file, &section, data, i, &relocation); i++) {
            const char *name = map_get(stubs_by_slot, relocation.r_offset).number
                                   ? target_of(file, &section, &relocation, table)
                                   : NULL;
            if (name)
                map_put_pointer(names_by_slot, relocation.r_offset, name);
        }
    }
}

/* The stub's first jump goes through its slot. 32-bit code finds that from the table in ebx. */
static uint64_t x86_slot(const struct elf_file *file, struct cursor code, uint64_t address)
{
    bool is_64_bit = file->header.e_machine == EM_X86_64;
    struct x86_instruction jump;
    do {
        if (!x86_decode((struct bytes){code.next, code.left}, is_64_bit, &jump) ||
            (jump.opcode == 0xff && jump.variant != 4))
            return 0;
        cursor_take(&code, jump.size);
        address += jump.size;
    } while (jump.opcode != 0xff);
    if (is_64_bit || jump.base == X86_NO_BASE)
        return is_64_bit ? address + (uint64_t)jump.displacement : (uint32_t)jump.displacement;
    struct section table = elf_file_section(file, ".got.plt");
    return (table.handle ? table : elf_file_section(file, ".got")).header.sh_addr +
           (uint64_t)jump.displacement;
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t arm64_slot(struct cursor code, uint64_t address)
{
    uint32_t adrp = cursor_u32(&code);
    uint32_t load = cursor_u32(&code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = (int32_t)((adrp >> 5 & 0x7ffff) << 13 | (adrp >> 29 & 3) << 11) / 2048;
    return (address & ~(uint64_t)0xfff) + (uint64_t)(pages * 4096) + (load >> 10 & 0xfff) * 8;
}

/* Adds a nameless symbol for each stub, and maps its slot to its number plus one. */
static void find_stubs(const struct elf_file *file, const struct section *section,
                       struct symbol_table *stubs, struct map *stubs_by_slot)
{
    bool is_x86 = file->header.e_machine != EM_AARCH64;
    struct bytes code = section_bytes(section);
    size_t size =
        section->header.sh_entsize == 8 || (is_x86 && code.size > 7 && code.data[6] == 0x66)
            ? 8
            : STUB_SIZE;
    for (size_t at = 0; at + size <= code.size; at += is_x86 ? size : 4) {
        uint64_t address = section->header.sh_addr + at;
        struct cursor stub = cursor_over(code.data + at, size);
        uint64_t slot = is_x86 ? x86_slot(file, stub, address) : arm64_slot(stub, address);
        if (slot) {
            vec_push(&stubs->symbols, (struct symbol){address, address + size});
            map_put_number(stubs_by_slot, slot, stubs->symbols.count);
        }
    }
}

struct plt plt_read(const struct elf_file *file, const struct symbol_table *symbols)
{
    struct plt plt = {0};
    uint16_t machine = file->header.e_machine;
    if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
        return plt;
    struct symbol_table stubs = {0};
    struct map stubs_by_slot = {0};
    struct map names_by_slot = {0};
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (!is_plt(&section))
            continue;
        const GElf_Shdr *header = &section.header;
        vec_push(&plt.sections,
                 (struct elf_segment){header->sh_offset, header->sh_size, header->sh_addr});
        find_stubs(file, &section, &stubs, &stubs_by_slot);
    }
    if (stubs.symbols.count) {
        name_slots(file, symbols, &stubs_by_slot, &names_by_slot);
        map_for_each (entry, &names_by_slot) {
            struct symbol stub =
                stubs.symbols.items[map_get(&stubs_by_slot, entry->key).number - 1];
            const char *name = entry->value.pointer;
            stub.name = arena_printf(&plt.stubs.arena, "%.*s@plt", (int)strcspn(name, "@"), name);
            vec_push(&plt.stubs.symbols, stub);
        }
    }
    symbol_table_seal(&plt.stubs);
    map_free(&names_by_slot);
    map_free(&stubs_by_slot);
    symbol_table_free(&stubs);
    return plt;
}

bool plt_holds(const struct plt *plt, uint64_t address)
{
    vec_for_each (section, &plt->sections)
        if (address - section->address < section->size)
            return true;
    return false;
}

void plt_free(struct plt *plt)
{
    symbol_table_free(&plt->stubs);
    vec_free(&plt->sections);
}

bool elf_is_at_plt_jump(const struct elf_file *file, uint64_t address)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        uint64_t at = address - section.header.sh_addr;
        if (!is_plt(&section) || at >= section.header.sh_size)
            continue;
        /* The first entries of .plt itself call the loader. */
        bool is_lazy = text_equal(section.name, ".plt");
        if (file->header.e_machine == EM_AARCH64)
            return !is_lazy || at >= 2 * STUB_SIZE;
        return !is_lazy || (at >= STUB_SIZE && at % STUB_SIZE <= X86_JUMP_SIZE);
    }
    return false;
}
