/* The layouts are those of Go's runtime/symtab.go. */
#include "elf/go_module.h"

#include "base/cursor.h"

/* Words of the table's header, and of `moduledata`. */
enum { HEADER_TEXT = 2, HEADER_NAMES = 3 };
enum {
    MODULE_NAMES = 1,
    MODULE_TEXT = 22,
    MODULE_FUNCTION_DATA_1_18 = 38,
    MODULE_FUNCTION_DATA_1_20 = 40,
    MODULE_WORDS = 48,
};

#define HEADER_PREFIX_SIZE 8 /* the magic number, padding, and two sizes */
#define CANDIDATE_LIMIT 16

/* A table that may be the program's own: it could also be part of a file that Go has embedded. */
struct candidate {
    const struct elf_file *file;
    size_t word_size;
    uint64_t address;
    struct bytes table;
    uint64_t module[MODULE_WORDS];
};

static uint64_t word_at(const struct candidate *candidate, struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    cursor_take(&cursor, offset);
    return candidate->word_size == 8 ? cursor_u64(&cursor) : cursor_u32(&cursor);
}

static uint64_t header_word(const struct candidate *candidate, size_t index)
{
    return word_at(candidate, candidate->table, HEADER_PREFIX_SIZE + index * candidate->word_size);
}

static uint32_t magic_of(const struct candidate *candidate)
{
    return (uint32_t)word_at(candidate, candidate->table, 0);
}

static bool has_header(const struct candidate *candidate)
{
    uint32_t magic = magic_of(candidate);
    return (magic == GO_MAGIC_1_18 || magic == GO_MAGIC_1_20) &&
           candidate->table.size > HEADER_PREFIX_SIZE &&
           candidate->table.data[HEADER_PREFIX_SIZE - 1] == candidate->word_size;
}

/* In a position-independent file, some linkers leave a pointer's value only in its relocation. */
static Elf_Data *relocations_of(const struct elf_file *file)
{
    struct section section = elf_file_section(file, ".rela.dyn");
    return section.handle ? elf_getdata(section.handle, NULL) : NULL;
}

static bool read_module(struct candidate *candidate, uint64_t address)
{
    struct bytes stored = elf_file_bytes(candidate->file, address);
    for (size_t i = 0; i < MODULE_WORDS; i++)
        candidate->module[i] = word_at(candidate, stored, i * candidate->word_size);
    Elf_Data *relocations = relocations_of(candidate->file);
    GElf_Rela each;
    for (int i = 0; gelf_getrela(relocations, i, &each); i++) {
        uint64_t index = (each.r_offset - address) / candidate->word_size;
        if (index < MODULE_WORDS && !GELF_R_SYM(each.r_info))
            candidate->module[index] = (uint64_t)each.r_addend;
    }
    return candidate->module[MODULE_NAMES] ==
           candidate->address + header_word(candidate, HEADER_NAMES);
}

/* It starts with the addresses of the table and of the names in that. */
static bool find_module(struct candidate *candidate)
{
    const struct elf_file *file = candidate->file;
    int tries = 0;
    Elf_Data *relocations = relocations_of(file);
    GElf_Rela each;
    for (int i = 0; tries < CANDIDATE_LIMIT && gelf_getrela(relocations, i, &each); i++) {
        if ((uint64_t)each.r_addend != candidate->address)
            continue;
        if (read_module(candidate, each.r_offset))
            return true;
        tries++;
    }
    vec_for_each (segment, &file->segments) {
        struct bytes data =
            segment->is_writable ? elf_file_bytes(file, segment->address) : (struct bytes){0};
        for (size_t at = -segment->address % candidate->word_size;
             tries < CANDIDATE_LIMIT && at < data.size; at += candidate->word_size) {
            if (word_at(candidate, data, at) != candidate->address)
                continue;
            if (read_module(candidate, segment->address + at))
                return true;
            tries++;
        }
    }
    memset(candidate->module, 0, sizeof candidate->module);
    return false;
}

static bool search_segments(struct candidate *candidate)
{
    static const uint8_t after_first_byte[] = {0xff, 0xff, 0xff, 0, 0};
    int tries = 0;
    vec_for_each (segment, &candidate->file->segments) {
        struct bytes data = elf_file_bytes(candidate->file, segment->address);
        for (size_t at = 0; at + 1 < data.size && tries < CANDIDATE_LIMIT; at++) {
            const uint8_t *found = memmem(data.data + at + 1, data.size - at - 1, after_first_byte,
                                          sizeof after_first_byte);
            if (!found)
                break;
            at = (size_t)(found - 1 - data.data);
            candidate->address = segment->address + at;
            candidate->table = (struct bytes){.data = data.data + at, .size = data.size - at};
            if (!has_header(candidate))
                continue;
            if (find_module(candidate))
                return true;
            tries++;
        }
    }
    return false;
}

static bool may_be_go(const struct elf_file *file)
{
    return !file->header.e_shnum || elf_file_section(file, ".go.buildinfo").handle ||
           elf_file_section(file, ".note.go.buildid").handle;
}

/* From Go 1.26 they end the table's section, and the next word says where that ends. This finds
 * them even if fields are added before. */
static uint64_t function_data_of(const struct candidate *candidate)
{
    const uint64_t *module = candidate->module;
    for (size_t i = MODULE_FUNCTION_DATA_1_20; i + 1 < MODULE_WORDS; i++)
        if (module[i] - candidate->address < candidate->table.size &&
            module[i + 1] == candidate->address + candidate->table.size)
            return module[i];
    return module[magic_of(candidate) == GO_MAGIC_1_18 ? MODULE_FUNCTION_DATA_1_18
                                                       : MODULE_FUNCTION_DATA_1_20];
}

struct go_module go_module_find(const struct elf_file *file)
{
    struct section section = elf_file_section(file, ".gopclntab");
    if (!section.handle)
        section = elf_file_section(file, ".data.rel.ro.gopclntab");
    struct candidate found = {.file = file,
                              .word_size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
                              .address = section.header.sh_addr,
                              .table = section_bytes(&section)};
    if (has_header(&found))
        find_module(&found);
    else if (!may_be_go(file) || !search_segments(&found))
        return (struct go_module){0};
    uint64_t function_data = function_data_of(&found);
    return (struct go_module){.table = found.table,
                              .text = found.module[MODULE_TEXT] ?: header_word(&found, HEADER_TEXT),
                              .function_data = function_data ? elf_file_bytes(file, function_data)
                                                             : (struct bytes){0}};
}
