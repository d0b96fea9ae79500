#include "elf/plt.h"

#include "arch/x86_decode.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/text.h"

#define STUB_SIZE 16
/* A lazy x86 stub pushes a number once its jump, of this size, has fallen through. */
#define X86_JUMP_SIZE 6
#define ARM64_BTI_C 0xd503245f
#define ARM64_BR_X17 0xd61f0220

struct stub {
    uint64_t start, end;
    uint64_t slot;     /* that it jumps through */
    bool is_from_base; /* so `slot` counts from where a 32-bit x86 program keeps ebx */
};

typedef VEC(struct stub) stub_vec;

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
    *relocation = (GElf_Rela){
        .r_offset = plain.r_offset, .r_info = plain.r_info, .r_addend = cursor_u32(&addend)};
    return true;
}

/* Fills in the names of the slots that are in `wanted`. */
static void name_slots(const struct elf_file *file, const struct symbol_table *table,
                       const struct map *wanted, struct map *names_by_slot)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (section.header.sh_type != SHT_RELA && section.header.sh_type != SHT_REL)
            continue;
        Elf_Data *data = elf_getdata(section.handle, NULL);
        GElf_Rela relocation;
        for (int i = 0; get_relocation(file, &section, data, i, &relocation); i++) {
            const char *name = map_get(wanted, relocation.r_offset).number
                                   ? target_of(file, &section, &relocation, table)
                                   : NULL;
            if (name)
                map_put_pointer(names_by_slot, relocation.r_offset, name);
        }
    }
}

/* A stub jumps through its slot, or loads it for a retpoline. One that first pushes from memory
 * calls the loader. */
static bool find_x86_slot(struct stub *stub, struct cursor code, bool is_64_bit)
{
    uint64_t next = stub->start;
    for (struct x86_instruction each;
         x86_decode((struct bytes){code.next, code.left}, is_64_bit, &each);) {
        cursor_take(&code, each.size);
        next += each.size;
        bool jumps = each.opcode == 0xff && each.variant == 4;
        if (each.is_memory && (jumps || each.opcode == 0x8b)) {
            stub->is_from_base = !is_64_bit && each.base != X86_NO_BASE;
            stub->slot = (is_64_bit ? next : 0) + (uint64_t)each.displacement;
            return true;
        }
        if (each.opcode == 0xff || x86_is_call(&each) || x86_never_falls_through(&each))
            break;
    }
    return false;
}

/* A stub with a retpoline takes up two places. */
static void find_x86_stubs(const struct elf_file *file, const struct section *section,
                           stub_vec *stubs)
{
    struct bytes code = section_bytes(section);
    bool is_short =
        section->header.sh_entsize == 8 || (code.size > 7 && code.data[X86_JUMP_SIZE] == 0x66);
    size_t size = is_short ? 8 : STUB_SIZE;
    size_t earlier = stubs->count;
    for (size_t at = 0; at + size <= code.size; at += size) {
        struct stub stub = {.start = section->header.sh_addr + at,
                            .end = section->header.sh_addr + at + size};
        if (find_x86_slot(&stub, cursor_over(code.data + at, size),
                          file->header.e_machine == EM_X86_64))
            vec_push(stubs, stub);
        else if (stubs->count > earlier)
            vec_last(stubs).end = stub.end;
    }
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

/* With branch protection, a stub has a landing pad before that, or authenticates after it. */
static void find_arm64_stubs(const struct section *section, stub_vec *stubs)
{
    struct bytes bytes = section_bytes(section);
    struct cursor code = cursor_over(bytes.data, bytes.size);
    struct stub stub = {0};
    for (uint64_t address = section->header.sh_addr, landing = 0; code.left >= 4; address += 4) {
        uint64_t slot = arm64_slot(code, address);
        uint32_t instruction = cursor_u32(&code);
        if (slot)
            stub = (struct stub){.start = landing ?: address, .slot = slot};
        landing = instruction == ARM64_BTI_C ? address : 0;
        if (instruction == ARM64_BR_X17 && stub.slot) {
            stub.end = address + 4;
            vec_push(stubs, stub);
            stub.slot = 0;
        }
    }
}

/* Returns the stubs whose slots have names, for one guess at what ebx holds. */
static struct symbol_table name_stubs(const struct elf_file *file,
                                      const struct symbol_table *symbols, const stub_vec *stubs,
                                      uint64_t base)
{
    struct map slots = {0};
    struct map names_by_slot = {0};
    vec_for_each (stub, stubs)
        map_put_number(&slots, stub->slot + (stub->is_from_base ? base : 0), true);
    if (stubs->count)
        name_slots(file, symbols, &slots, &names_by_slot);
    struct symbol_table named = {0};
    vec_for_each (stub, stubs) {
        const char *name =
            map_get(&names_by_slot, stub->slot + (stub->is_from_base ? base : 0)).pointer;
        if (name)
            vec_push(&named.symbols,
                     (struct symbol){.start = stub->start,
                                     .end = stub->end,
                                     .name = arena_printf(&named.arena, "%.*s@plt",
                                                          (int)strcspn(name, "@"), name)});
    }
    symbol_table_seal(&named);
    map_free(&names_by_slot);
    map_free(&slots);
    return named;
}

struct plt plt_read(const struct elf_file *file, const struct symbol_table *symbols)
{
    struct plt plt = {0};
    uint16_t machine = file->header.e_machine;
    if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
        return plt;
    stub_vec stubs = {0};
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (!is_plt(&section))
            continue;
        const GElf_Shdr *header = &section.header;
        vec_push(&plt.sections, (struct symbol){.start = header->sh_addr,
                                                .end = header->sh_addr + header->sh_size,
                                                .name = section.name});
        if (machine == EM_AARCH64)
            find_arm64_stubs(&section, &stubs);
        else
            find_x86_stubs(file, &section, &stubs);
    }
    /* Linkers disagree about which of two tables ebx points to. */
    plt.stubs =
        name_stubs(file, symbols, &stubs, elf_file_section(file, ".got.plt").header.sh_addr);
    if (machine == EM_386) {
        struct symbol_table other =
            name_stubs(file, symbols, &stubs, elf_file_section(file, ".got").header.sh_addr);
        bool is_better = other.symbols.count > plt.stubs.symbols.count;
        symbol_table_free(is_better ? &plt.stubs : &other);
        plt.stubs = is_better ? other : plt.stubs;
    }
    vec_free(&stubs);
    return plt;
}

const struct symbol *plt_find(const struct plt *plt, uint64_t address)
{
    vec_for_each (section, &plt->sections)
        if (address >= section->start && address < section->end)
            return symbol_table_find(&plt->stubs, address) ?: section;
    return NULL;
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
