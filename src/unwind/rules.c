#include "unwind/rules.h"

#include "binaries/debug_files.h"
#include "binaries/search.h"
#include "elf/plt.h"
#include "elf/symbols.h"
#include "unwind/diagnosis.h"
#include "unwind/epilogue.h"
#include "unwind/frame_size.h"
#include "unwind/go.h"

/* The dynamic loader's first instructions have no tables. This much of it calls out. */
#define ENTRY_CODE_SIZE 80

static const struct cfi_rule missing_rule = {.origin = RULE_MISSING};
static const struct cfi_rule outermost_rule = {.is_outermost = true};
static const struct cfi_rule planted_rule = {.is_outermost = true, .is_planted = true};
static const struct cfi_rule doubtful_planted_rule = {
    .is_outermost = true, .is_planted = true, .origin = RULE_MISSING};

/* A binary that is open, and all that its rules come from. */
struct rule_source {
    struct rule_cache *cache;
    struct binary *binary;
    struct binary_rules *rules;
    const struct elf_file *file;
    const struct arch *arch;
};

static bool open_source(struct rule_source *source, uint64_t offset, uint64_t *address)
{
    source->rules = vec_slot(&source->cache->by_binary, source->binary->id);
    source->binary->is_needed = true;
    source->file = binary_file(source->cache->binaries, source->binary);
    if (!source->file || source->file->header.e_machine != source->arch->elf_machine)
        return false;
    if (!source->rules->opened) {
        source->rules->opened = true;
        source->rules->exception_frames = frame_table_for_exceptions(source->file);
        source->rules->go = go_table_open(source->file);
        source->rules->greenlet_root = find_greenlet_root(source->file);
    }
    return elf_file_address(source->file, offset, address);
}

static struct frame_table *debug_frames(const struct rule_source *source)
{
    struct binary_rules *rules = source->rules;
    if (!rules->sought_debug_frames) {
        rules->sought_debug_frames = true;
        const struct elf_file *file = source->file;
        if (!elf_has_debug_section(file, "frame"))
            file = binary_debug_file(source->cache->binaries, source->binary);
        rules->debug_frames = file ? frame_table_for_debuggers(file) : NULL;
    }
    return rules->debug_frames;
}

static struct cfi_row from_tables(const struct rule_source *source, uint64_t address)
{
    struct interner *kept = &source->cache->kept;
    struct cfi_row row = {.rule =
                              go_rule(source->rules->go, source->file, source->arch, address, kept),
                          .start = address};
    if (!row.rule)
        row = cfi_row_at(source->rules->exception_frames, address, source->arch, kept);
    return row.rule ? row : cfi_row_at(debug_frames(source), address, source->arch, kept);
}

static bool has_tables(const struct rule_source *source, uint64_t address)
{
    return cfi_covers(source->rules->exception_frames, address) ||
           cfi_covers(debug_frames(source), address);
}

static bool keeps_abi(void *context, uint64_t address)
{
    const struct rule_source *source = context;
    return has_tables(source, address) || elf_is_at_plt_jump(source->file, address);
}

/* Some C libraries, and arm64's vDSO, have no tables for the code that a handler returns to. */
static const struct cfi_rule *from_signal_return(const struct rule_source *source, uint64_t address)
{
    const struct signal_frame *frame = source->arch->signal_frame;
    struct bytes code = elf_file_bytes(source->file, address);
    if (!frame || !frame->is_return(code))
        return NULL;
    struct cfi_step steps[REGISTER_LIMIT];
    for (uint8_t i = 0; i < frame->register_count; i++)
        steps[i] =
            (struct cfi_step){.value = {.offset = frame->offset + i * source->arch->word_size},
                              .target = frame->registers ? frame->registers[i] : i,
                              .is_address = true};
    return cfi_rule_keep(&(struct cfi_rule){.cfa_register = source->arch->sp,
                                            .return_register = source->arch->pc,
                                            .is_signal_frame = true,
                                            .step_count = frame->register_count},
                         steps, &source->cache->kept);
}

static const struct cfi_rule *from_code(struct rule_source *source, uint64_t address,
                                        bool is_in_call)
{
    const struct elf_file *file = source->file;
    bool near_entry = file->header.e_entry && address - file->header.e_entry < ENTRY_CODE_SIZE;
    /* With start-up files linked in, what follows the entry point is ordinary functions. */
    if (near_entry && !elf_file_section(file, ".init").handle)
        return &outermost_rule;
    if (!arch_is_x86(source->arch))
        return elf_is_at_plt_jump(file, address)
                   ? plain_frame_rule(source->arch, 0, &source->cache->kept)
                   : NULL;
    return epilogue_rule(
               &(struct epilogue_search){
                   .file = file, .arch = source->arch, .keeps_abi = keeps_abi, .context = source},
               address + is_in_call, is_in_call, &source->cache->kept)
               ?: near_entry ? &outermost_rule
                             : NULL;
}

/* Whoever sets up a coroutine's stack plants a return address there that no call precedes. */
static bool is_planted(const struct rule_source *source, uint64_t return_address)
{
    uint64_t target;
    if (source->rules->go ||
        elf_file_call_before(source->file, source->arch, return_address, &target))
        return false;
    return cfi_row_starts_at(source->rules->exception_frames, return_address) ||
           !has_tables(source, return_address);
}

/* Amid a function with a frame, a return address is a plain one. The code need not be paged in. */
static bool is_settled_by(const struct cfi_row *row, uint64_t at, bool is_in_call,
                          const struct arch *arch)
{
    return !is_in_call || row->rule->is_signal_frame ||
           (at + 1 - row->start < row->size && row->rule->cfa.offset > arch->word_size);
}

/* `rule` is what the tables say, if anything. */
static const struct cfi_rule *look_closer(struct rule_source *source, const struct cfi_rule *rule,
                                          uint64_t address, bool is_in_call)
{
    const struct cfi_rule *signal_rule = from_signal_return(source, address + is_in_call);
    if (signal_rule)
        return signal_rule;
    if (is_in_call && is_call_from_root(source->file, source->arch, address + 1))
        return &outermost_rule;
    if (!is_in_call || !is_planted(source, address + 1))
        return rule ?: from_code(source, address, is_in_call);
    /* The kernel plants one too, and its tables need not cover the byte before. */
    rule = from_tables(source, address + 1).rule;
    if (rule && rule->is_signal_frame)
        return rule;
    bool is_sure = (rule && rule->is_outermost) || elf_exports(source->file, "makecontext");
    return is_sure ? &planted_rule : &doubtful_planted_rule;
}

/* Unless it has a size, the row is good only for that place. Its start is an offset. */
static struct cfi_row work_out(struct rule_source *source, uint64_t offset, bool is_in_call)
{
    uint64_t address;
    if (!open_source(source, offset, &address))
        return (struct cfi_row){0};
    if (address - source->rules->greenlet_root.address < source->rules->greenlet_root.size)
        return (struct cfi_row){.rule = &outermost_rule};
    struct cfi_row row = from_tables(source, address);
    if (!row.rule || !is_settled_by(&row, address, is_in_call, source->arch))
        return (struct cfi_row){.rule = look_closer(source, row.rule, address, is_in_call)};
    row.start += offset - address;
    return row;
}

const struct cfi_rule *rule_cache_get(struct rule_cache *cache, struct binary *binary,
                                      uint64_t offset, bool is_in_call, const struct arch *arch)
{
    struct binary_rules *rules = vec_slot(&cache->by_binary, binary->id);
    const struct cfi_row *known = row_set_find(&rules->rows, offset);
    if (known && is_settled_by(known, offset, is_in_call, arch))
        return known->rule;
    uint64_t place = offset * 2 + is_in_call;
    const struct cfi_rule *rule = map_get(&rules->by_place, place).pointer;
    if (rule)
        return rule;

    struct cfi_row row = work_out(
        &(struct rule_source){.cache = cache, .binary = binary, .arch = arch}, offset, is_in_call);
    rule = row.rule ?: &missing_rule;
    if (row.size)
        row_set_add(&rules->rows, offset, row);
    else
        map_put_pointer(&rules->by_place, place, rule);
    return rule;
}

static enum return_site look_before(struct rule_source *source, uint64_t offset)
{
    uint64_t address;
    uint64_t target;
    if (!open_source(source, offset - 1, &address) ||
        !elf_file_call_before(source->file, source->arch, address + 1, &target))
        return AFTER_NO_CALL;
    if (!target || !has_tables(source, target) || elf_is_at_plt_jump(source->file, target))
        return AFTER_CALL;
    struct epilogue_search search = {
        .file = source->file, .arch = source->arch, .keeps_abi = keeps_abi, .context = source};
    return arch_is_x86(source->arch) && epilogue_has_computed_jump(&search, target)
               ? AFTER_CALL
               : AFTER_CALL_WITH_TABLES;
}

enum return_site rule_cache_return_site(struct rule_cache *cache, struct binary *binary,
                                        uint64_t offset, const struct arch *arch)
{
    struct map *sites = &vec_slot(&cache->by_binary, binary->id)->return_sites;
    enum return_site source = (enum return_site)map_get(sites, offset).number;
    if (!source) {
        source = look_before(&(struct rule_source){.cache = cache, .binary = binary, .arch = arch},
                             offset);
        map_put_number(sites, offset, source);
    }
    return source;
}

static uint32_t measure_frame(struct rule_source *source, uint64_t offset)
{
    const struct arch *arch = source->arch;
    uint64_t address;
    struct frame_description function;
    if (arch != &arch_x86_64 || !open_source(source, offset, &address) ||
        (!frame_table_find(source->rules->exception_frames, address, &function) &&
         !frame_table_find(debug_frames(source), address, &function)))
        return 0;
    /* The cold part of a function is entered with a frame. */
    const struct cfi_rule *entry = from_tables(source, function.start).rule;
    struct bytes code = elf_file_bytes(source->file, function.start);
    if (!entry || entry->cfa.expression || entry->cfa_register != arch->sp ||
        entry->cfa.offset != arch->word_size || code.size < function.end - function.start)
        return 0;
    code.size = function.end - function.start;
    return frame_size_at(arch, code, address - function.start);
}

uint32_t rule_cache_frame_size(struct rule_cache *cache, struct binary *binary, uint64_t offset,
                               const struct arch *arch)
{
    struct map *sizes = &vec_slot(&cache->by_binary, binary->id)->frame_sizes;
    if (!map_get(sizes, offset).number) {
        struct rule_source source = {.cache = cache, .binary = binary, .arch = arch};
        map_put_number(sizes, offset, UINT64_C(1) + measure_frame(&source, offset));
    }
    return (uint32_t)(map_get(sizes, offset).number - 1);
}

bool rule_cache_is_python(struct rule_cache *cache, struct binary *binary)
{
    struct binary_rules *rules = vec_slot(&cache->by_binary, binary->id);
    if (!rules->sought_python) {
        const struct elf_file *file = binary_file(cache->binaries, binary);
        rules->sought_python = true;
        rules->is_python = file && elf_exports(file, "PyUnstable_WritePerfMapEntry");
    }
    return rules->is_python;
}

bool rule_cache_is_go(struct rule_cache *cache, const struct binary *binary, uint64_t offset)
{
    const struct go_table *table = vec_slot(&cache->by_binary, binary->id)->go;
    uint64_t address;
    return table && elf_file_address(binary->file, offset, &address) &&
           go_table_function(table, address, &(struct go_function){0});
}

enum stack_end rule_cache_diagnose(struct rule_cache *cache, const struct binary *binary)
{
    struct binary_rules *rules = vec_slot(&cache->by_binary, binary->id);
    if (!rules->diagnosis)
        rules->diagnosis = diagnose_missing_rule(binary->file);
    return rules->diagnosis;
}

void rule_cache_free(struct rule_cache *cache)
{
    vec_for_each (rules, &cache->by_binary) {
        row_set_free(&rules->rows);
        map_free(&rules->by_place);
        map_free(&rules->return_sites);
        map_free(&rules->frame_sizes);
        frame_table_close(rules->exception_frames);
        frame_table_close(rules->debug_frames);
        free(rules->go);
    }
    vec_free(&cache->by_binary);
    interner_free(&cache->kept);
}
