#include "session/quality.h"

#include "session/tally.h"

static struct binary_quality *entry_for(struct quality *quality, struct binary *binary)
{
    size_t index = binary ? binary->id + 1 : 0;
    struct binary_quality *entry = vec_slot(&quality->by_binary, index);
    entry->binary = binary;
    return entry;
}

void quality_add(struct quality *quality, const struct frame *leaf, struct truncation truncation,
                 uint64_t count)
{
    quality->samples += count;
    if (leaf->kind != FRAME_LABEL)
        entry_for(quality, leaf->binary)->samples += count;
    if (truncation.end != STACK_WHOLE)
        entry_for(quality, truncation.binary)->truncated[truncation.end] += count;
    vec_push(&quality->unchecked, (struct sampled_place){*leaf, count});
}

void quality_check_names(struct quality *quality, const struct symbols *symbols)
{
    vec_for_each (place, &quality->unchecked) {
        const struct frame *leaf = &place->leaf;
        const struct names *names =
            leaf->names ?: symbols_peek(symbols, leaf->binary, leaf->offset);
        if (names && !names_outer(names)->function)
            entry_for(quality, leaf->binary)->unnamed += place->samples;
    }
    quality->unchecked.count = 0;
}

uint64_t binary_quality_truncated(const struct binary_quality *entry)
{
    uint64_t count = 0;
    for (size_t end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++)
        count += entry->truncated[end];
    return count;
}

static uint64_t flawed_in(const struct binary_quality *entry)
{
    return binary_quality_truncated(entry) + entry->unnamed;
}

static int compare_entries(const void *left, const void *right)
{
    const struct binary_quality *a = left;
    const struct binary_quality *b = right;
    return COMPARE(flawed_in(b), flawed_in(a))
               ?: COMPARE(b->samples, a->samples)
               ?: strcmp(a->binary ? a->binary->path : "", b->binary ? b->binary->path : "");
}

static bool has_later_generations(const struct quality *quality)
{
    vec_for_each (entry, &quality->by_binary)
        if (entry->binary && entry->binary->key.kind == BINARY_JIT &&
            entry->binary->key.file.generation)
            return true;
    return false;
}

/* Generated code that was replaced makes several binaries, which are one to the reader. */
static void join_generations(struct quality *quality)
{
    struct interner paths = {0};
    VEC(struct binary_quality *) firsts = {0};
    vec_for_each (entry, &quality->by_binary) {
        if (!entry->binary || entry->binary->key.kind != BINARY_JIT)
            continue;
        uint32_t id = intern_text_id(&paths, entry->binary->path);
        struct binary_quality **first = vec_slot(&firsts, id);
        if (!*first) {
            *first = entry;
            continue;
        }
        (*first)->samples += entry->samples;
        (*first)->unnamed += entry->unnamed;
        for (size_t end = 0; end < STACK_END_COUNT; end++)
            (*first)->truncated[end] += entry->truncated[end];
        *entry = (struct binary_quality){0};
    }
    vec_free(&firsts);
    interner_free(&paths);
}

void quality_judge(struct quality *quality, const struct symbols *symbols)
{
    quality_check_names(quality, symbols);
    if (has_later_generations(quality))
        join_generations(quality);
}

void quality_sort(struct quality *quality)
{
    vec_sort(&quality->by_binary, compare_entries);
}

void quality_note(struct quality *quality, const struct symbols *symbols, const struct notes *notes)
{
    uint64_t unnamed = 0;
    quality_judge(quality, symbols);
    const struct binary_quality *worst = quality->by_binary.items;
    vec_for_each (entry, &quality->by_binary) {
        unnamed += entry->unnamed;
        worst = entry->unnamed > worst->unnamed ? entry : worst;
    }
    if (worst && is_notable_share(unnamed, quality->samples))
        note(notes,
             "warning: %.1f%% of the samples have no function name, most of all in %s. "
             "'uncork report --quality' says why, and what to do.",
             100.0 * (double)unnamed / (double)quality->samples,
             worst->binary ? worst->binary->name : "unknown code");
}

void quality_free(struct quality *quality)
{
    vec_free(&quality->unchecked);
    vec_free(&quality->by_binary);
    *quality = (struct quality){0};
}

const char *missing_name_explanation(const struct binary *binary)
{
    if (!binary || binary->key.kind == BINARY_MEMORY)
        return "the addresses lie in no known code, as happens during exec, or when records "
               "were lost";
    if (binary_is_kernel(binary))
        return "the kernel's symbols were hidden or are another kernel's; record as root, or give "
               "them with --kallsyms or --vmlinux";
    if (binary->key.kind == BINARY_JIT)
        return "generated code that uncork did not read from its runtime, and that no perf map or "
               "jitdump file names; start Node with --perf-basic-prof, a JVM with "
               "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, Python with -X perf";
    if (binary->key.kind == BINARY_VDSO)
        return "the kernel strips its vDSO; the caller shows which function it was";
    if (binary->problem == BINARY_MISSING)
        return "the file was not found or not readable; give a copy with --symfs FOLDER";
    if (binary->problem == BINARY_CHANGED)
        return "the file has changed since it ran; record again, or give the old build with "
               "--symfs FOLDER";
    return "the file is stripped; install its debug package (-dbgsym, -debuginfo), set "
           "DEBUGINFOD_URLS, or build it without -s";
}
