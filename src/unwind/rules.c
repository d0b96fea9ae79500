#include "unwind/rules.h"

#include "binaries/search.h"
#include "elf/plt.h"

/* The dynamic loader's first instructions have no tables. This much of it calls out. */
#define ENTRY_CODE_SIZE 80

static const struct cfi_rule no_rule;
static const struct cfi_rule outermost_rule = {.is_outermost = true};

/* At a function's first instruction, or in a stub that only jumps. */
static const struct cfi_rule *make_entry_rule(const struct arch *arch, struct arena *arena)
{
    struct cfi_rule *rule = arena_alloc(arena, sizeof *rule + sizeof *rule->steps);
    rule->cfa_register = arch->sp;
    rule->return_register = arch->return_address;
    if (arch->return_address == arch->pc) {
        rule->cfa.offset = arch->word_size;
        rule->steps[rule->step_count++] =
            (struct cfi_step){{.offset = -arch->word_size}, arch->pc, .is_address = true};
    }
    return rule;
}

/* With start-up files linked in, what follows the entry point is ordinary functions. */
static bool is_entry_code(const struct elf_file *file, uint64_t address)
{
    return file->header.e_entry && address - file->header.e_entry < ENTRY_CODE_SIZE &&
           !elf_file_section(file, ".init").handle;
}

static Dwarf_CFI *debug_frames(struct rule_cache *cache, struct binary *binary,
                               struct binary_rules *rules)
{
    if (!rules->sought_debug_frames) {
        rules->sought_debug_frames = true;
        const struct elf_file *file = binary->file;
        if (!elf_has_debug_section(file, "frame"))
            file = binary_debug_file(cache->binaries, binary);
        if (file && elf_has_debug_section(file, "frame"))
            rules->debug_frames = dwarf_file_open(file);
    }
    return dwarf_getcfi(rules->debug_frames.dwarf);
}

static const struct cfi_rule *work_out(struct rule_cache *cache, struct binary *binary,
                                       uint64_t offset, const struct arch *arch)
{
    struct binary_rules *rules = &cache->by_binary.items[binary->id];
    const struct elf_file *file = binary_file(cache->binaries, binary);
    uint64_t address;
    if (!file || file->header.e_machine != arch->elf_machine ||
        !elf_file_address(file, offset, &address))
        return NULL;
    if (!rules->opened)
        rules->exception_frames = dwarf_getcfi_elf(file->elf);
    rules->opened = true;

    const struct cfi_rule *rule =
        cfi_rule_at(rules->exception_frames, address, arch, &cache->arena)
            ?: cfi_rule_at(debug_frames(cache, binary, rules), address, arch, &cache->arena);
    if (rule)
        return rule;
    if (elf_is_at_plt_jump(file, address))
        return make_entry_rule(arch, &cache->arena);
    return is_entry_code(file, address) ? &outermost_rule : NULL;
}

const struct cfi_rule *rule_cache_get(struct rule_cache *cache, struct binary *binary,
                                      uint64_t offset, const struct arch *arch)
{
    struct map *rules = &vec_slot(&cache->by_binary, binary->id)->by_offset;
    const struct cfi_rule *rule = map_get(rules, offset).pointer;
    if (!rule) {
        rule = work_out(cache, binary, offset, arch) ?: &no_rule;
        map_put_pointer(rules, offset, rule);
    }
    return rule == &no_rule ? NULL : rule;
}

void rule_cache_free(struct rule_cache *cache)
{
    vec_for_each (rules, &cache->by_binary) {
        map_free(&rules->by_offset);
        if (rules->exception_frames)
            dwarf_cfi_end(rules->exception_frames);
        dwarf_file_close(&rules->debug_frames);
    }
    vec_free(&cache->by_binary);
    arena_free(&cache->arena);
}
