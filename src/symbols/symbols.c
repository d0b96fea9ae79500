#include "symbols/symbols.h"

#include "binaries/debug_files.h"
#include "symbols/embedded.h"
#include "symbols/local_names.h"

struct symbols {
    struct binaries *binaries;
    struct symbol_options options;
    struct name_cache cache;
    struct embedded_names embedded;
    struct local_names local;
};

struct symbols *symbols_open(struct binaries *binaries, const struct symbol_options *options,
                             struct error *error)
{
    struct symbols *symbols = xmalloc(sizeof *symbols);
    *symbols = (struct symbols){.binaries = binaries, .options = *options};
    if (local_names_open(&symbols->local, binaries, options, error))
        return symbols;
    symbols_close(symbols);
    return NULL;
}

static struct names look_up(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    bool overridden =
        binary_is_kernel(binary) && (symbols->options.kallsyms || symbols->options.vmlinux);
    const struct names *stored =
        overridden ? NULL : embedded_find(&symbols->embedded, symbols->binaries, binary, offset);
    if (!stored) {
        binary->is_needed = true;
        return local_names_find(&symbols->local, binary, offset);
    }
    bool has_name = names_outer(stored)->function;
    if (symbols->embedded.has_lines.items[binary->id] ||
        (has_name && (binary->key.kind != BINARY_FILE || !options_want_source(&symbols->options))))
        return *stored;

    /* Debug files may have been installed since. If not, what is lacking is no news. */
    if (has_name && !binary_debug_file(symbols->binaries, binary))
        return *stored;
    struct names found = local_names_find(&symbols->local, binary, offset);
    return names_outer(&found)->function ? found : *stored;
}

const struct names *symbols_peek(const struct symbols *symbols, const struct binary *binary,
                                 uint64_t offset)
{
    return binary ? name_cache_get(&symbols->cache, binary, offset) : &nameless;
}

const struct names *symbols_find(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    return symbols_peek(symbols, binary, offset)
               ?: name_cache_put(&symbols->cache, &symbols->options, symbols->binaries, binary,
                                 offset, look_up(symbols, binary, offset));
}

void symbols_want(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    if (!symbols_peek(symbols, binary, offset) &&
        !embedded_find(&symbols->embedded, symbols->binaries, binary, offset))
        local_names_want(&symbols->local, binary, offset);
}

void symbols_find_wanted(struct symbols *symbols)
{
    local_names_find_wanted(&symbols->local, &symbols->cache);
}

const struct names *symbols_adopt(struct symbols *symbols, const struct names *names)
{
    return name_cache_adopt(&symbols->cache, names);
}

const struct names *symbols_supply(struct symbols *symbols, const struct binary *binary,
                                   uint64_t offset, struct names names)
{
    return name_cache_put(&symbols->cache, &symbols->options, symbols->binaries, binary, offset,
                          names);
}

bool symbols_are_past_limit(const struct symbols *symbols)
{
    return symbols->embedded.is_past_limit;
}

void symbols_expect_kernel(struct symbols *symbols)
{
    const struct metadata *metadata = symbols->binaries->sources.metadata;
    if (metadata && !metadata->name_tables.count)
        kernel_symbols_expect(&symbols->local.kernel, symbols->binaries);
}

struct function_extent symbols_extent(struct symbols *symbols, struct binary *binary,
                                      uint64_t offset)
{
    return local_names_extent(&symbols->local, binary, offset);
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    local_names_close(&symbols->local);
    embedded_free(&symbols->embedded);
    name_cache_free(&symbols->cache);
    free(symbols);
}
