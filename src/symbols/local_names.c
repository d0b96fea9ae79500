#include "symbols/local_names.h"

#include "base/text.h"
#include "base/workers.h"
#include "binaries/search.h"
#include "symbols/demangle.h"
#include "symbols/file_names.h"
#include "symbols/stem.h"

#include <pthread.h>

/* Each that is being read has its tables in memory. */
#define FILES_AT_ONCE 4
/* About how much longer an address takes in debug information than among symbols. */
#define COST_OF_SOURCE 100

struct local_binary {
    struct binary *binary;
    u64_vec wanted;          /* offsets */
    struct file_names *file; /* once it has been found */
};

/* What is known of a place. It can be used for one after the other. */
struct finding {
    bool skips_source;
    uint64_t address;     /* in the symbol's terms */
    struct symbol symbol; /* has no name if there is none */
    const char *folded_with;
    source_frame_vec frames;
    struct definition definition; /* of the last frame */
};

bool local_names_open(struct local_names *local, struct binaries *binaries,
                      const struct symbol_options *options, struct error *error)
{
    *local = (struct local_names){.binaries = binaries, .options = *options};
    local->latest = arena_alloc(&local->arena, sizeof *local->latest);
    return kernel_symbols_open(&local->kernel, options->kallsyms, options->vmlinux, error);
}

static struct local_binary *entry_for(struct local_names *local, struct binary *binary)
{
    struct local_binary *own = vec_slot(&local->by_binary, binary->id);
    own->binary = binary;
    return own;
}

static bool open_file(struct local_names *local, struct local_binary *own)
{
    if (!binary_file(local->binaries, own->binary))
        return false;
    if (!own->file) {
        own->file = arena_alloc(&local->arena, sizeof *own->file);
        *own->file =
            file_names_open(local->binaries, own->binary, options_want_source(&local->options));
    }
    return true;
}

static void start_finding(struct finding *found, uint64_t offset)
{
    *found = (struct finding){.address = offset, .frames = found->frames};
    found->frames.count = 0;
}

static void find_in_file(struct local_binary *own, bool with_lines, struct finding *found)
{
    struct file_names *file = own->file;
    if (!elf_file_address(file->file, found->address, &found->address))
        return;
    if (file_names_symbol(file, found->address, &found->symbol))
        found->folded_with = file_names_folded_with(file, &found->symbol);
    if (!found->skips_source)
        file_names_source(file, found->address, with_lines, &found->frames);
    own->binary->missing_debug_part = file->missing_part;
}

static void find_in_kernel(struct local_names *local, struct binary *binary, struct finding *found)
{
    kernel_symbols_find(&local->kernel, local->binaries, binary, &found->address, &found->symbol);
    const struct elf_file *vmlinux = local->kernel.vmlinux;
    if (!vmlinux || binary->key.kind != BINARY_KERNEL || !options_want_source(&local->options) ||
        found->skips_source)
        return;
    local->kernel_source = local->kernel_source ?: source_index_open(vmlinux, NULL);
    if (local->kernel_source)
        source_index_find(local->kernel_source, found->address, local->options.lines,
                          &found->frames);
}

static void find_in_any(struct local_names *local, struct binary *binary, struct finding *found)
{
    if (binary->key.kind == BINARY_KERNEL_JIT) {
        found->symbol = (struct symbol){.start = binary->key.base, .name = binary->path};
    } else if (binary_is_kernel(binary)) {
        find_in_kernel(local, binary, found);
    } else if (binary->key.kind == BINARY_JIT) {
        found->symbol = generated_find(&local->generated, local->binaries, binary, found->address);
    } else {
        struct local_binary *own = entry_for(local, binary);
        if (open_file(local, own))
            find_in_file(own, local->options.lines, found);
    }
}

static bool may_be_static(const char *name)
{
    return !may_be_mangled(name) || starts_with(name, "_ZL") || strstr(name, "_GLOBAL__N_");
}

/* For a function that debug information does not describe. */
static struct definition definition_of(const struct symbol *symbol)
{
    /* A clone is local, and has an address of its own, whatever the function that it came from.
     * Each file that uses a template may have one. */
    if (is_clone(symbol->name))
        return (struct definition){.linkage = LINKAGE_UNKNOWN,
                                   .file = may_be_static(symbol->name) ? symbol->file : NULL};
    /* Only a hash tells such functions apart, and their files are named by another. */
    if (rust_hash(symbol->name))
        return (struct definition){.linkage = LINKAGE_LOCAL_SYMBOL};
    return (struct definition){.linkage = symbol->is_local ? LINKAGE_LOCAL_SYMBOL : LINKAGE_GLOBAL,
                               .file = symbol->file};
}

/* The result points into the finding. */
static struct names names_in(struct finding *found)
{
    if (!found->frames.count)
        vec_extend(&found->frames, 1);
    struct names names = {.count = (uint32_t)found->frames.count, .frames = found->frames.items};
    if (!found->symbol.name)
        return names;
    struct source_frame *outer = &vec_last(&found->frames);
    bool is_described = outer->definition && outer->definition->linkage != LINKAGE_UNKNOWN;
    found->definition = is_described ? *outer->definition : definition_of(&found->symbol);
    found->definition.folded_with = found->folded_with;
    outer->definition = &found->definition;
    /* The symbol is what other tools show, and it tells a function's clones apart. */
    outer->function = found->symbol.name;
    names.distance = found->address - found->symbol.start;
    return names;
}

struct names local_names_find(struct local_names *local, struct binary *binary, uint64_t offset)
{
    start_finding(local->latest, offset);
    find_in_any(local, binary, local->latest);
    return names_in(local->latest);
}

struct function_extent local_names_extent(struct local_names *local, struct binary *binary,
                                          uint64_t offset)
{
    struct finding found = {.address = offset, .skips_source = true};
    find_in_any(local, binary, &found);
    if (!found.symbol.name)
        return (struct function_extent){0};
    return (struct function_extent){
        .file = binary->key.kind == BINARY_KERNEL ? local->kernel.vmlinux : binary->file,
        .start = found.symbol.start,
        .end = found.symbol.end,
        .place = found.address};
}

/* A process may have many later generations of code, for which its names are read only once. */
void local_names_want(struct local_names *local, struct binary *binary, uint64_t offset)
{
    if (binary->key.kind != BINARY_FILE && !binary_is_kernel(binary) &&
        (binary->key.kind != BINARY_JIT || binary->key.file.generation))
        return;
    struct local_binary *own = entry_for(local, binary);
    vec_push(&own->wanted, offset);
}

struct batch {
    struct local_names *local;
    VEC(struct local_binary *) files;
    pthread_mutex_t lock; /* for the cache */
    struct name_cache *cache;
};

static void keep(struct batch *batch, const struct binary *binary, uint64_t offset,
                 struct names found)
{
    pthread_mutex_lock(&batch->lock);
    name_cache_put(batch->cache, &batch->local->options, batch->local->binaries, binary, offset,
                   found);
    pthread_mutex_unlock(&batch->lock);
}

static void find_wanted_in_file(struct batch *batch, struct local_binary *own)
{
    struct finding found = {0};
    file_names_expect(own->file, &own->wanted);
    vec_for_each (offset, &own->wanted) {
        start_finding(&found, *offset);
        find_in_file(own, batch->local->options.lines, &found);
        keep(batch, own->binary, *offset, names_in(&found));
    }
    vec_free(&found.frames);
    file_names_unload(own->file);
}

/* How far the wanted addresses lie from the kernel's base; UINT64_MAX if any is in a module. */
static uint64_t reach_into_kernel(const struct local_names *local)
{
    uint64_t reach = 0;
    vec_for_each (own, &local->by_binary) {
        vec_for_each (address, &own->wanted) {
            const struct binary_key *key = &own->binary->key;
            if (key->kind == BINARY_MODULE)
                return UINT64_MAX;
            if (key->kind != BINARY_KERNEL)
                break;
            reach = MAX(reach, *address - key->base);
        }
    }
    return reach;
}

static void find_wanted_in_kernel(struct batch *batch)
{
    struct local_names *local = batch->local;
    vec_for_each (own, &local->by_binary)
        if (own->binary && binary_is_kernel(own->binary))
            vec_for_each (offset, &own->wanted)
                keep(batch, own->binary, *offset, local_names_find(local, own->binary, *offset));
    kernel_symbols_unload(&local->kernel);
}

static void find_wanted_in_generated(struct batch *batch, struct local_binary *own)
{
    struct local_names *local = batch->local;
    vec_sort(&own->wanted, compare_u64);
    struct jit_table table =
        generated_read(&local->generated, local->binaries, own->binary, &own->wanted);
    vec_for_each (address, &own->wanted) {
        start_finding(local->latest, *address);
        local->latest->symbol = generated_symbol(&table, *address);
        keep(batch, own->binary, *address, names_in(local->latest));
    }
    jit_table_free(&table);
}

/* The kernel comes first, so that its long list makes room for the files' tables. */
static void run_job(void *context, size_t index)
{
    struct batch *batch = context;
    if (index)
        find_wanted_in_file(batch, batch->files.items[index - 1]);
    else
        find_wanted_in_kernel(batch);
}

static size_t cost_of(const struct local_binary *own)
{
    return own->wanted.count * (own->file->with_source ? COST_OF_SOURCE : 1);
}

static int compare_dearest_first(const void *left, const void *right)
{
    return COMPARE(cost_of(*(struct local_binary *const *)right),
                   cost_of(*(struct local_binary *const *)left));
}

void local_names_find_wanted(struct local_names *local, struct name_cache *cache)
{
    struct batch batch = {.local = local, .lock = PTHREAD_MUTEX_INITIALIZER, .cache = cache};
    kernel_symbols_confine(&local->kernel, reach_into_kernel(local));
    vec_for_each (own, &local->by_binary) {
        if (!own->wanted.count)
            continue;
        own->binary->is_needed = true;
        if (own->binary->key.kind == BINARY_JIT)
            find_wanted_in_generated(&batch, own);
        else if (!binary_is_kernel(own->binary) && open_file(local, own))
            vec_push(&batch.files, own);
    }
    vec_sort(&batch.files, compare_dearest_first);
    run_in_parallel(worker_count(MIN(usable_cpu_count(), FILES_AT_ONCE)), 1 + batch.files.count,
                    run_job, &batch);
    vec_free(&batch.files);
    vec_for_each (own, &local->by_binary)
        vec_free(&own->wanted);
}

void local_names_close(struct local_names *local)
{
    vec_for_each (own, &local->by_binary)
        if (own->file)
            file_names_unload(own->file);
    vec_free(&local->by_binary);
    generated_free(&local->generated);
    source_index_close(local->kernel_source);
    kernel_symbols_close(&local->kernel);
    vec_free(&local->latest->frames);
    arena_free(&local->arena);
}
