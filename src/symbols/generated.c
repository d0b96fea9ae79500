#include "symbols/generated.h"

#include "base/guarded_path.h"
#include "base/io.h"

/* Shared by the processes that have left nothing, which may be many. */
static const struct jit_table no_names;

static const struct binary *find_dump(struct generated_names *names,
                                      const struct binaries *binaries, int32_t pid)
{
    while (names->dumps_seen < binaries->all.count) {
        const struct binary *binary = binaries->all.items[names->dumps_seen++];
        int32_t owner = jit_dump_pid(binary->path);
        if (owner)
            map_put_pointer(&names->dumps, (uint32_t)owner, binary);
    }
    return map_get(&names->dumps, (uint32_t)pid).pointer;
}

static void read_files(struct generated_names *names, const struct binaries *binaries,
                       const struct binary *binary, struct jit_table *table)
{
    const struct binary *dump = find_dump(names, binaries, jit_map_pid(binary->path));
    if (dump) /* which can move any function of the map to a chosen address */
        table->only = NULL;
    int fd = open_regular_file_guarded(binary->path);
    if (fd >= 0)
        jit_read_map(table, fd, true);
    close_fd(&fd);
    if (dump && (fd = open_regular_file_guarded(dump->path)) >= 0)
        jit_read_dump(table, fd);
    close_fd(&fd);
}

struct symbol generated_symbol(const struct jit_table *table, uint64_t address)
{
    const struct jit_function *code = jit_find(table, address, UINT64_MAX);
    return code ? (struct symbol){.start = code->start, .end = code->end, .name = code->name}
                : (struct symbol){0};
}

struct symbol generated_find(struct generated_names *names, const struct binaries *binaries,
                             const struct binary *binary, uint64_t address)
{
    uint32_t pid = (uint32_t)jit_map_pid(binary->path);
    const struct jit_table *known = sparse_get(&names->tables, pid);
    if (!known) {
        struct jit_table table = {0};
        read_files(names, binaries, binary, &table);
        known = table.count ? xmemdup(&table, sizeof table) : &no_names;
        sparse_put(&names->tables, pid, known);
    }
    return generated_symbol(known, address);
}

struct jit_table generated_read(struct generated_names *names, const struct binaries *binaries,
                                const struct binary *binary, const u64_vec *addresses)
{
    struct jit_table table = {.only = addresses};
    read_files(names, binaries, binary, &table);
    table.only = NULL;
    return table;
}

void generated_free(struct generated_names *names)
{
    sparse_for_each (table, &names->tables) {
        if (*table == &no_names)
            continue;
        jit_table_free(*table);
        free(*table);
    }
    sparse_free(&names->tables);
    map_free(&names->dumps);
}
