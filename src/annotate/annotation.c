#include "annotate/annotation.h"

#include "annotate/code.h"
#include "annotate/interpreted.h"
#include "annotate/relocate.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <sys/stat.h>

struct builder {
    struct annotation *annotation;
    struct annotator *annotator;
    struct binary *binary;
    struct function_extent extent;
    uint64_t address_to_offset;
    struct machine_code code;
    struct sources sources;
    bool sought_build_folder;
};

#define warn(builder, kind, ...)               \
    vec_push(&(builder)->annotation->warnings, \
             (struct annotation_warning){      \
                 kind, arena_printf(&(builder)->annotation->arena, __VA_ARGS__)})

static const struct names *names_at(const struct builder *builder, uint64_t address)
{
    return symbols_find(builder->annotator->symbols, builder->binary,
                        address + builder->address_to_offset);
}

/* Without the binary, there is no way to tell whether the source on this machine is what was
 * built. */
static const char *source_text(struct builder *builder, const struct source_frame *place)
{
    if (!builder->extent.file || builder->annotator->options.hide_source)
        return "";
    if (*place->file != '/' && !builder->sought_build_folder) {
        builder->sought_build_folder = true;
        builder->sources.build_folder =
            code_build_folder(builder->binary, &builder->extent, &builder->sources.arena);
    }
    return sources_line(&builder->sources, place->file, place->line);
}

static const char *describe_place(struct builder *builder, const struct source_frame *place)
{
    const char *text = source_text(builder, place);
    return arena_printf(&builder->annotation->arena, "%s:%u%s%s", base_name(place->file),
                        place->line, *text ? "  " : "", text);
}

/* Level 0 is the function itself, and 1 a call that was inlined into it. */
static const struct source_frame *at_level(const struct names *names, uint32_t level)
{
    return &names->frames[names->count - 1 - level];
}

static bool is_same_line(const struct source_frame *a, const struct source_frame *b)
{
    return a->file == b->file && a->line == b->line;
}

/* Adds the lines that lead from the place of one instruction to that of the next. */
static void add_way(struct builder *builder, const struct names *from, const struct names *to)
{
    struct annotation *annotation = builder->annotation;
    bool has_left = !from;
    for (uint32_t level = 0; level < to->count; level++) {
        const struct source_frame *place = at_level(to, level);
        has_left =
            has_left || level >= from->count || at_level(from, level)->function != place->function;
        if (has_left && level)
            vec_push(&annotation->lines,
                     (struct annotation_line){
                         LINE_INLINED_CALL, level,
                         arena_printf(&annotation->arena, "%s (inlined)", place->function)});
        has_left = has_left || !is_same_line(at_level(from, level), place) ||
                   (level + 1 == to->count && from->count > to->count);
        if (has_left && place->file)
            vec_push(&annotation->lines,
                     (struct annotation_line){LINE_SOURCE, level, describe_place(builder, place)});
    }
}

static const char *describe_instruction(const struct builder *builder,
                                        const struct instruction *instruction,
                                        struct direct_branch branch)
{
    struct arena *arena = &builder->annotation->arena;
    if (!*instruction->operands)
        return instruction->mnemonic;
    const char *text = arena_printf(arena, "%-7s %s", instruction->mnemonic, instruction->operands);
    const struct names *target = branch.kind ? names_at(builder, branch.target) : NULL;
    if (!target || !names_outer(target)->function)
        return text;
    if (!target->distance)
        return arena_printf(arena, "%s <%s>", text, names_outer(target)->function);
    bool is_near = branch.target - builder->code.address < builder->code.bytes.size;
    return arena_printf(arena, "%s <%s+%#" PRIx64 ">", text,
                        is_near ? "" : names_outer(target)->function, target->distance);
}

/* `line_of` gets the line of each instruction. */
static void add_lines(struct builder *builder, const instruction_vec *instructions,
                      u32_vec *line_of)
{
    annotation_line_vec *lines = &builder->annotation->lines;
    const struct names *last = NULL;
    bool hide_source = builder->annotator->options.hide_source;
    vec_for_each (instruction, instructions) {
        const struct names *names = names_at(builder, instruction->address);
        if (!hide_source)
            add_way(builder, last, names);
        last = names;
        struct direct_branch branch = instruction_branch(instruction, builder->code.machine);
        size_t rank = vec_rank(instructions, address, branch.target);
        vec_push(line_of, (uint32_t)lines->count);
        vec_push(lines, (struct annotation_line){
                            LINE_INSTRUCTION, hide_source ? 0 : names->count - 1,
                            describe_instruction(builder, instruction, branch),
                            .address = instruction->address,
                            .jumps = branch.kind == BRANCH_JUMP && rank &&
                                     instructions->items[rank - 1].address == branch.target,
                            .jumps_to = (uint32_t)rank - 1});
    }
    vec_for_each (line, lines) {
        if (line->jumps && line->jumps_to < line_of->count) {
            line->jumps_to = line_of->items[line->jumps_to];
            lines->items[line->jumps_to].is_jump_target = true;
        }
    }
}

static void add_weights(struct builder *builder, const instruction_vec *instructions,
                        const u32_vec *line_of)
{
    annotation_line_vec *lines = &builder->annotation->lines;
    vec_for_each (hit, &builder->annotation->function->hits) {
        size_t rank = vec_rank(instructions, address, hit->offset - builder->address_to_offset);
        if (rank && rank <= line_of->count)
            weight_add(&lines->items[line_of->items[rank - 1]].weight, hit->weight);
    }
    struct annotation_line *source = NULL;
    vec_for_each (line, lines) {
        if (line->kind != LINE_INSTRUCTION)
            source = line->kind == LINE_SOURCE ? line : NULL;
        else if (source)
            weight_add(&source->weight, line->weight);
    }
}

static void list_code(struct builder *builder)
{
    struct error error;
    instruction_vec instructions = {0};
    u32_vec line_of = {0};
    builder->code.intel_syntax = builder->annotator->options.intel_syntax;
    if (code_read(&builder->code, builder->binary, &builder->extent, &error) &&
        disassemble(&builder->code, &instructions, &builder->annotation->arena, &error)) {
        add_lines(builder, &instructions, &line_of);
        add_weights(builder, &instructions, &line_of);
    } else {
        warn(builder, WARNING_NO_CODE, "no instructions for %s in %s: %s.",
             builder->annotation->function->name, builder->binary->path, error.message);
    }
    vec_free(&instructions);
    vec_free(&line_of);
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct annotation_line *a = left;
    const struct annotation_line *b = right;
    return COMPARE(b->weight.value, a->weight.value) ?: strcmp(a->text, b->text);
}

static void list_hot_lines(struct builder *builder)
{
    struct annotation *annotation = builder->annotation;
    struct interner numbers = {0};
    vec_for_each (hit, &annotation->function->hits) {
        const struct source_frame *place =
            (hit->names ?: symbols_find(builder->annotator->symbols, builder->binary, hit->offset))
                ->frames;
        if (!place->file)
            continue;
        uint64_t key[] = {(uintptr_t)place->file, place->line};
        uint32_t number = intern(&numbers, key, sizeof key);
        if (number == annotation->hot_lines.count)
            vec_push(&annotation->hot_lines,
                     (struct annotation_line){LINE_SOURCE, .text = describe_place(builder, place)});
        weight_add(&annotation->hot_lines.items[number].weight, hit->weight);
    }
    vec_sort(&annotation->hot_lines, compare_heaviest_first);
    interner_free(&numbers);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return (COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec)) > 0;
}

static void check_sources(struct builder *builder)
{
    const struct source_options *options = &builder->annotator->session->options.source;
    const char *path = builder->binary->key.kind == BINARY_KERNEL
                           ? options->symbols.vmlinux
                           : arena_printf(&builder->annotation->arena, "%s%s", options->symfs ?: "",
                                          builder->binary->path);
    /* A source file's generation is the time at which its recording began. */
    bool is_source = binary_is_source(builder->binary);
    struct stat built = {.st_mtim = timespec_from_ns(builder->binary->key.file.generation)};
    bool has_time = is_source || (path && stat(path, &built) == 0);
    bool told_missing = false;
    vec_for_each (file, &builder->sources.files) {
        if (!file->is_found && !told_missing)
            warn(builder, WARNING_NO_SOURCE,
                 "cannot read the source %s. --prefix and --prefix-strip move the path.",
                 file->path);
        else if (file->is_found && has_time && is_later(file->modified, built.st_mtim))
            warn(builder, WARNING_NEWER_SOURCE,
                 "%s is newer than %s, so its lines may not match. The source is %s.",
                 base_name(file->path), is_source ? "the recording" : builder->binary->name,
                 file->path);
        told_missing |= !file->is_found;
    }
    if (builder->annotation->lines.count && !builder->annotation->hot_lines.count)
        warn(builder, WARNING_NO_LINES,
             "no source lines for %s. Build %s with -g, or install its debug file.",
             builder->annotation->function->name, builder->binary->name);
}

static void list_native(struct builder *builder)
{
    struct annotation *annotation = builder->annotation;
    struct annotator *annotator = builder->annotator;
    const struct sampled_function *function = annotation->function;
    /* The recording has the names, so only this annotation needs to report a missing binary. */
    enum binary_problem problem = function->binary->problem;
    const struct sampled_function *placed =
        function->binary->is_several_builds ? NULL
        : function->binary->lacks_offsets
            ? relocate_function(function, &annotator->session->source->binaries, annotator->symbols,
                                &annotation->arena)
            : function;
    annotation->function = placed ?: function;
    uint64_t offset = annotation->function->hits.items->offset;
    if (placed)
        builder->extent = symbols_extent(annotator->symbols, function->binary, offset);
    builder->address_to_offset = offset - builder->extent.place;
    list_code(builder);
    list_hot_lines(builder);
    function->binary->problem = problem;
}

void annotation_build(struct annotation *annotation, struct annotator *annotator,
                      const struct sampled_function *function)
{
    *annotation = (struct annotation){.function = function};
    struct builder builder = {.annotation = annotation,
                              .annotator = annotator,
                              .binary = function->binary,
                              .sources.options = annotator->options.sources};
    struct symbol_options options = annotator->session->options.source.symbols;
    struct error error;
    options.lines = options.inlines = true;
    annotator->symbols =
        annotator->symbols ?: symbols_open(&annotator->session->source->binaries, &options, &error);
    if (!annotator->symbols) {
        warn(&builder, WARNING_NO_CODE, "%s", error.message);
        return;
    }

    if (binary_is_source(function->binary))
        list_interpreted((struct interpreted_listing){
            .function = function,
            .symbols = annotator->symbols,
            .sources = annotator->options.hide_source ? NULL : &builder.sources,
            .lines = &annotation->lines,
            .hot_lines = &annotation->hot_lines,
            .arena = &annotation->arena});
    else
        list_native(&builder);
    check_sources(&builder);
    sources_free(&builder.sources);
}

void annotation_free(struct annotation *annotation)
{
    vec_free(&annotation->lines);
    vec_free(&annotation->hot_lines);
    vec_free(&annotation->warnings);
    arena_free(&annotation->arena);
}

void annotator_close(struct annotator *annotator)
{
    symbols_close(annotator->symbols);
    annotator->symbols = NULL;
}
