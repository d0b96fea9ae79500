#include "inject/jit_object.h"

#include "base/io.h"
#include "base/map.h"
#include "base/pack.h"

#include <elf.h>
#include <xxhash.h>

#define CODE_ALIGNMENT 16

enum { SECTION_NOTE = 1, SECTION_TEXT, SECTION_SYMBOLS, SECTION_NAMES, SECTION_COUNT };

/* All that comes before the code. */
struct object_start {
    Elf64_Ehdr file;
    Elf64_Phdr code, notes;
    Elf64_Nhdr note;
    char owner[4];
    uint8_t build_id[sizeof(XXH128_hash_t)];
    Elf64_Shdr sections[SECTION_COUNT];
};

struct contents {
    byte_vec code, names;
    VEC(Elf64_Sym) symbols;
};

#define CODE_START ALIGN_UP(sizeof(struct object_start), CODE_ALIGNMENT)

static uint32_t add_name(struct contents *contents, const char *name)
{
    size_t offset = contents->names.count;
    pack_text(&contents->names, name);
    return (uint32_t)offset;
}

static uint64_t add_function(struct contents *contents, const struct jit_function *function,
                             int dump)
{
    uint64_t offset = CODE_START + contents->code.count;
    size_t size = function->end - function->start;
    pread_most(dump, vec_extend(&contents->code, size), size, function->code_offset);
    pack_padding(&contents->code, 0, CODE_ALIGNMENT);
    vec_push(&contents->symbols, (Elf64_Sym){.st_name = add_name(contents, function->name),
                                             .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                             .st_shndx = SECTION_TEXT,
                                             .st_value = offset,
                                             .st_size = size});
    return offset;
}

static Elf64_Shdr section(uint32_t name, uint32_t type, uint64_t flags, uint64_t offset,
                          uint64_t size)
{
    return (Elf64_Shdr){.sh_name = name,
                        .sh_type = type,
                        .sh_flags = flags,
                        .sh_addr = flags & SHF_ALLOC ? offset : 0,
                        .sh_offset = offset,
                        .sh_size = size,
                        .sh_addralign = type == SHT_STRTAB ? 1 : 4};
}

static Elf64_Phdr segment(uint32_t type, uint32_t flags, uint64_t offset, uint64_t size)
{
    return (Elf64_Phdr){.p_type = type,
                        .p_flags = flags,
                        .p_offset = offset,
                        .p_vaddr = offset,
                        .p_filesz = size,
                        .p_memsz = size,
                        .p_align = 4};
}

static void describe_sections(struct object_start *start, struct contents *contents)
{
    uint64_t note = offsetof(struct object_start, note);
    uint64_t note_size = sizeof start->note + sizeof start->owner + sizeof start->build_id;
    uint64_t symbols = CODE_START + contents->code.count;
    uint64_t symbols_size = contents->symbols.count * sizeof(Elf64_Sym);
    Elf64_Shdr *sections = start->sections;
    sections[SECTION_NOTE] =
        section(add_name(contents, ".note.gnu.build-id"), SHT_NOTE, SHF_ALLOC, note, note_size);
    sections[SECTION_TEXT] = section(add_name(contents, ".text"), SHT_PROGBITS,
                                     SHF_ALLOC | SHF_EXECINSTR, CODE_START, contents->code.count);
    sections[SECTION_SYMBOLS] =
        section(add_name(contents, ".symtab"), SHT_SYMTAB, 0, symbols, symbols_size);
    sections[SECTION_SYMBOLS].sh_link = SECTION_NAMES;
    sections[SECTION_SYMBOLS].sh_info = 1; /* the first global symbol */
    sections[SECTION_SYMBOLS].sh_entsize = sizeof(Elf64_Sym);
    uint32_t own_name = add_name(contents, ".strtab");
    sections[SECTION_NAMES] =
        section(own_name, SHT_STRTAB, 0, symbols + symbols_size, contents->names.count);
    start->code = segment(PT_LOAD, PF_R | PF_X, 0, symbols);
    start->notes = segment(PT_NOTE, PF_R, note, note_size);
}

static struct build_id write_contents(struct output *out, struct contents *contents,
                                      uint32_t machine)
{
    bool is_little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    struct object_start start = {
        .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                             is_little ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = (uint16_t)machine,
                 .e_version = EV_CURRENT,
                 .e_phoff = offsetof(struct object_start, code),
                 .e_shoff = offsetof(struct object_start, sections),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = 2,
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = SECTION_COUNT,
                 .e_shstrndx = SECTION_NAMES},
        .note = {.n_namesz = sizeof start.owner,
                 .n_descsz = sizeof start.build_id,
                 .n_type = NT_GNU_BUILD_ID},
        .owner = "GNU",
    };
    describe_sections(&start, contents);
    /* The same dump gives the same id, so an earlier result can still use the file. */
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(contents->code.items, contents->code.count,
                              XXH3_64bits(contents->names.items, contents->names.count));
    memcpy(start.build_id, &hash, sizeof hash);
    put_bytes(out, &start, sizeof start);
    put_repeated(out, 0, (int)(CODE_START - sizeof start));
    put_bytes(out, contents->code.items, contents->code.count);
    put_bytes(out, contents->symbols.items, contents->symbols.count * sizeof(Elf64_Sym));
    put_bytes(out, contents->names.items, contents->names.count);
    return build_id_from(start.build_id, sizeof start.build_id);
}

struct jit_object jit_object_write(struct output *out, const struct jit_table *table, int dump)
{
    struct jit_object object = {0};
    struct contents contents = {0};
    struct map offsets = {0}; /* by the place in the dump, which a function keeps when it moves */
    vec_reserve(&contents.code, 1);
    add_name(&contents, "");
    vec_push(&contents.symbols, (Elf64_Sym){0});
    vec_for_each (each, &table->listed) {
        uint64_t offset =
            map_get(&offsets, (*each)->code_offset).number ?: add_function(&contents, *each, dump);
        map_put_number(&offsets, (*each)->code_offset, offset);
        vec_push(&object.offsets, offset);
    }
    object.build_id = write_contents(out, &contents, table->machine);
    map_free(&offsets);
    vec_free(&contents.code);
    vec_free(&contents.names);
    vec_free(&contents.symbols);
    return object;
}
