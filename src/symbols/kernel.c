#include "symbols/kernel.h"

#include "base/io.h"
#include "base/shortage.h"
#include "base/text.h"
#include "binaries/search.h"
#include "elf/symbols.h"

#include <fcntl.h>
#include <sys/stat.h>

/* kallsyms has no sizes. Past this, an address is in code that it does not list. */
#define LONGEST_FUNCTION (256 * KIB)
/* Room that is never used costs nothing, while growing copies. */
#define USUAL_KALLSYMS_SIZE (16 * MIB)

static bool load_kallsyms(struct kernel_symbols *kernel, const char *path)
{
    int fd = shortage_watch(open(path, O_RDONLY | O_CLOEXEC));
    kernel->kallsyms.count = 0;
    struct stat status;
    bool is_copy = fstat(fd, &status) == 0 && status.st_size; /* the kernel's claims to be empty */
    size_t size = is_copy ? MIN((size_t)status.st_size, USUAL_KALLSYMS_SIZE) : USUAL_KALLSYMS_SIZE;
    vec_reserve(&kernel->kallsyms, size);
    vec_reserve(&kernel->table.symbols, size / 40);
    bool read = fd >= 0 && read_to_end(fd, &kernel->kallsyms);
    close_fd(&fd);

    struct kallsyms_line line;
    for (char *rest = (char *)kernel->kallsyms.items; read && kallsyms_next(&rest, &line);) {
        if (!line.address || !strchr("tTwWdDbB", line.type) || *line.name == '$')
            continue;
        uint64_t end = line.address + MIN(LONGEST_FUNCTION, ~line.address);
        /* Of several names for one address, perf shows the last. */
        vec_push(&kernel->table.symbols,
                 (struct symbol){line.address, end, line.name,
                                 (uint32_t)kernel->table.symbols.count, .is_open = true});
        if (text_equal(line.name, "_text"))
            kernel->text = line.address;
        else if (text_equal(line.name, "_stext"))
            kernel->stext = line.address;
    }
    symbol_table_seal(&kernel->table);
    return read;
}

static bool open_vmlinux(struct kernel_symbols *kernel, const char *path, struct error *error)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    kernel->vmlinux = elf_file_open(fd);
    close_fd(&fd);
    if (!kernel->vmlinux || !elf_add_symbols(kernel->vmlinux, SHT_SYMTAB, &kernel->vmlinux_table))
        return fail(error,
                    "%s is not an ELF file with symbols: --vmlinux needs the uncompressed "
                    "kernel from its debug package",
                    path);
    symbol_table_seal(&kernel->vmlinux_table);
    return true;
}

bool kernel_symbols_open(struct kernel_symbols *kernel, const char *kallsyms, const char *vmlinux,
                         struct error *error)
{
    kernel->sought = kallsyms;
    if (kallsyms && !load_kallsyms(kernel, kallsyms))
        return fail_errno(error, "cannot read %s", kallsyms);
    if (kallsyms && !kernel->table.symbols.count)
        return fail(error, "%s has no symbols with addresses: copy /proc/kallsyms as root",
                    kallsyms);
    return !vmlinux || open_vmlinux(kernel, vmlinux, error);
}

static void *load_running(void *context)
{
    struct kernel_symbols *kernel = context;
    load_kallsyms(kernel, "/proc/kallsyms");
    kernel_modules(&(struct host){0}, &kernel->running_modules, &kernel->table.arena);
    kernel->is_running = kernel->table.symbols.count;
    kernel->problem = BINARY_HIDDEN;
    return NULL;
}

void kernel_symbols_expect(struct kernel_symbols *kernel, const struct binaries *binaries)
{
    if (!kernel->sought && !kernel->is_loading && !kernel->vmlinux &&
        binaries_from_this_kernel(binaries))
        kernel->is_loading = pthread_create(&kernel->loader, NULL, load_running, kernel) == 0;
}

static bool await_loader(struct kernel_symbols *kernel)
{
    bool was_loading = kernel->is_loading;
    if (was_loading)
        pthread_join(kernel->loader, NULL);
    kernel->is_loading = false;
    return was_loading;
}

static void seek_kallsyms(struct kernel_symbols *kernel, const struct binaries *binaries)
{
    kernel->sought = true;
    if (!await_loader(kernel)) {
        kernel->problem = BINARY_MISSING;
        if (binaries_from_this_kernel(binaries))
            load_running(kernel);
    }
    vec_for_each (binary, &binaries->all) {
        if ((*binary)->key.kind != BINARY_KERNEL || kernel->table.symbols.count)
            continue;
        struct build_id id = binary_build_id(binaries, *binary);
        char *path = build_id_cache_path(&id, "kallsyms");
        if (id.size)
            load_kallsyms(kernel, path);
        free(path);
    }
}

static struct kernel_shift shift_between(uint64_t recorded, uint64_t now)
{
    return (struct kernel_shift){recorded && now ? now - recorded : 0, true, true};
}

static struct kernel_shift give_up(struct binary *binary, enum binary_problem problem)
{
    binary->problem = problem;
    return (struct kernel_shift){.sought = true};
}

static struct kernel_shift find_shift(struct kernel_symbols *kernel,
                                      const struct binaries *binaries, struct binary *binary)
{
    bool is_core = binary->key.kind == BINARY_KERNEL;
    const char *landmark = ends_with(binary->key.path, "_stext") ? "_stext" : "_text";
    if (is_core && kernel->vmlinux) {
        struct build_id id = binary_build_id(binaries, binary);
        if (!id.size || !kernel->vmlinux->build_id.size ||
            build_id_equal(&id, &kernel->vmlinux->build_id))
            return shift_between(binary->key.base, elf_symbol_address(kernel->vmlinux, landmark));
        return give_up(binary, BINARY_CHANGED);
    }

    if (!kernel->sought)
        seek_kallsyms(kernel, binaries);
    if (!kernel->table.symbols.count)
        return give_up(binary, kernel->problem);
    if (is_core)
        return shift_between(binary->key.base,
                             text_equal(landmark, "_text") ? kernel->text : kernel->stext);
    vec_for_each (module, &kernel->running_modules)
        if (text_equal(module->name, binary->name))
            return shift_between(binary->key.base, module->start);
    return kernel->is_running ? give_up(binary, BINARY_MISSING) : shift_between(0, 0);
}

const struct symbol *kernel_symbols_find(struct kernel_symbols *kernel, struct binaries *binaries,
                                         struct binary *binary, uint64_t *address)
{
    struct kernel_name name;
    if (!binaries->sources.metadata && kernel_look_up(&kernel->lookup, *address, &name)) {
        kernel->last_looked_up =
            (struct symbol){name.start, name.end, intern_text(&kernel->names_looked_up, name.text)};
        return &kernel->last_looked_up;
    }
    if (kernel->lookup.works)
        return NULL;

    struct kernel_shift *shift = vec_slot(&kernel->shifts, binary->id);
    if (!shift->sought)
        *shift = find_shift(kernel, binaries, binary);
    *address = shift->known ? *address + shift->distance : 0;
    bool in_vmlinux = kernel->vmlinux && binary->key.kind == BINARY_KERNEL;
    return symbol_table_find(in_vmlinux ? &kernel->vmlinux_table : &kernel->table, *address);
}

void kernel_symbols_close(struct kernel_symbols *kernel)
{
    await_loader(kernel);
    kernel_lookup_close(&kernel->lookup);
    interner_free(&kernel->names_looked_up);
    elf_file_close(kernel->vmlinux);
    symbol_table_free(&kernel->vmlinux_table);
    symbol_table_free(&kernel->table);
    vec_free(&kernel->kallsyms);
    vec_free(&kernel->running_modules);
    vec_free(&kernel->shifts);
}
