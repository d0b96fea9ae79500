#include "probes/function.h"

#include "base/io.h"
#include "base/text.h"
#include "disassembly/disassemble.h"
#include "elf/file.h"
#include "host/maps.h"
#include "symbols/demangle.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct code_symbol {
    const char *name;
    uint64_t start, size;
    bool is_resolver;
};

struct mapped_file {
    int fd;
    struct elf_file *elf;
    const struct mmap_record *mapping;
    VEC(struct code_symbol) symbols;
};

static void read_symbols(struct mapped_file *file)
{
    for (struct section section = {0}; elf_file_next_section(file->elf, &section);) {
        bool has_symbols =
            section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM;
        Elf_Data *entries = has_symbols ? elf_getdata(section.handle, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 0; entries && gelf_getsym(entries, i, &symbol); i++) {
            unsigned type = GELF_ST_TYPE(symbol.st_info);
            const char *name = elf_strptr(file->elf->elf, section.header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
                vec_push(&file->symbols, (struct code_symbol){name, symbol.st_value, symbol.st_size,
                                                              type == STT_GNU_IFUNC});
        }
    }
}

/* A compiler's specialised copies count as the function; the parts that it splits off do not. */
static bool is_called(const char *symbol, const char *name)
{
    if (strstr(symbol, ".cold") || strstr(symbol, ".part"))
        return text_equal(symbol, name);
    if (starts_with(symbol, name)) {
        const char *rest = symbol + strlen(name);
        if (!*rest || starts_with(rest, ".constprop") || starts_with(rest, ".isra") ||
            starts_with(rest, ".lto_priv") || starts_with(rest, ".llvm"))
            return true;
    }
    char *readable = demangle(symbol);
    bool matches = readable && text_equal(readable, name);
    free(readable);
    return matches;
}

/* Its `data` is NULL if the file does not hold all of it. */
static struct bytes code_of(const struct mapped_file *file, const struct code_symbol *symbol,
                            uint64_t *offset)
{
    size_t size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(file->elf->elf, &size);
    vec_for_each (segment, &file->elf->segments) {
        *offset = segment->offset + (symbol->start - segment->address);
        if (image && symbol->start - segment->address < segment->size && *offset < size &&
            symbol->size <= size - *offset)
            return (struct bytes){image + *offset, symbol->size};
    }
    return (struct bytes){0};
}

static bool is_return(const struct instruction *instruction)
{
    const char *after_prefixes = strrchr(instruction->mnemonic, ' ');
    return starts_with(after_prefixes ? after_prefixes + 1 : instruction->mnemonic, "ret");
}

static bool leaves_by_jump(const struct instruction *instruction, uint16_t machine,
                           const struct code_symbol parts[2])
{
    struct direct_branch branch = instruction_branch(instruction, machine);
    if (branch.kind == BRANCH_JUMP)
        return branch.target - parts[0].start >= parts[0].size &&
               branch.target - parts[1].start >= parts[1].size;
    /* Other indirect jumps are mostly those of a switch. */
    return strstr(instruction->mnemonic, "jmp") && strstr(instruction->operands, "(%rip)");
}

static void find_exits(struct found_function *function, const struct mapped_file *file,
                       const struct code_symbol *symbol)
{
    struct code_symbol parts[2] = {*symbol};
    vec_for_each (other, &file->symbols)
        if (starts_with(other->name, symbol->name) &&
            starts_with(other->name + strlen(symbol->name), ".cold"))
            parts[1] = *other;

    struct arena arena = {0};
    for (const struct code_symbol *part = parts; part < parts + 2 && part->size; part++) {
        uint64_t offset = 0;
        struct machine_code code = {.machine = file->elf->header.e_machine,
                                    .address = part->start,
                                    .bytes = code_of(file, part, &offset)};
        instruction_vec instructions = {0};
        struct error error;
        if (!disassemble(&code, &instructions, &arena, &error))
            function->unknown_exits = "finding its exits takes Capstone or objdump";
        vec_for_each (instruction, &instructions) {
            if (is_return(instruction))
                vec_push(&function->exits, offset + (instruction->address - part->start));
            else if (leaves_by_jump(instruction, code.machine, parts))
                function->unknown_exits =
                    "it ends in a tail call (-fno-optimize-sibling-calls prevents that)";
            else if (*instruction->mnemonic == '(')
                function->unknown_exits = "it holds unknown instructions";
        }
        vec_free(&instructions);
    }
    if (!function->exits.count && !function->unknown_exits)
        function->unknown_exits = "it has no return instruction";
    arena_free(&arena);
}

static void add_function(struct function_search *search, const struct mapped_file *file,
                         const struct code_symbol *symbol, const char *name)
{
    uint16_t machine = file->elf->header.e_machine;
    struct found_function function = {.name = name,
                                      .load_bias = file->mapping->start - file->mapping->offset,
                                      .return_pops = machine == EM_X86_64 ? 8
                                                     : machine == EM_386  ? 4
                                                                          : 0,
                                      .walks_its_stack =
                                          elf_file_section(file->elf, ".gcc_except_table").handle ||
                                          elf_file_section(file->elf, ".gopclntab").handle};
    if (!code_of(file, symbol, &function.entry).data ||
        function.entry - file->mapping->offset >= file->mapping->size)
        return;
    vec_for_each (known, &search->found)
        if (known->name == name &&
            known->load_bias + known->entry == function.load_bias + function.entry)
            return;
    function.file = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    find_exits(&function, file, symbol);
    vec_push(&search->found, function);
}

static bool is_found(const struct function_search *search, const char *name)
{
    vec_for_each (function, &search->found)
        if (text_equal(function->name, name))
            return true;
    return false;
}

static bool search_file(struct function_search *search, struct mapped_file *file,
                        struct error *error)
{
    read_symbols(file);
    vec_for_each (name, search->names) {
        if (is_found(search, *name))
            continue;
        vec_for_each (symbol, &file->symbols) {
            if (!is_called(symbol->name, *name))
                continue;
            if (symbol->is_resolver)
                return fail(error,
                            "%s only chooses among several versions of itself, so its calls "
                            "cannot be followed: name a function that calls it",
                            *name);
            add_function(search, file, symbol, *name);
        }
    }
    return true;
}

static bool search_mapping(struct function_search *search, const struct mmap_record *mapping,
                           struct error *error)
{
    if (!(mapping->protection & PROT_EXEC) || *mapping->path != '/' ||
        is_interned(&search->searched, &mapping->start, sizeof mapping->start))
        return true;
    intern(&search->searched, &mapping->start, sizeof mapping->start);
    char *path = xasprintf("/proc/%d/root%s", search->pid, mapping->path);
    struct mapped_file file = {.fd = open_regular_file(path), .mapping = mapping};
    file.elf = file.fd < 0 ? NULL : elf_file_open(file.fd);
    bool ok = !file.elf || search_file(search, &file, error);
    vec_free(&file.symbols);
    elf_file_close(file.elf);
    close_fd(&file.fd);
    free(path);
    return ok;
}

bool functions_search(struct function_search *search, struct error *error)
{
    char *maps = host_read(search->host, "/proc/%d/maps", search->pid);
    bool ok = maps || fail_errno(error, "cannot read the maps of process %d", search->pid);
    struct mmap_record mapping;
    for (char *rest = maps; ok && functions_missing(search) && maps_next(&rest, &mapping);)
        ok = search_mapping(search, &mapping, error);
    free(maps);
    return ok;
}

const char *functions_missing(const struct function_search *search)
{
    vec_for_each (name, search->names)
        if (!is_found(search, *name))
            return *name;
    return NULL;
}

void function_search_free(struct function_search *search)
{
    vec_for_each (function, &search->found) {
        close_fd(&function->file);
        vec_free(&function->exits);
    }
    vec_free(&search->found);
    interner_free(&search->searched);
}
