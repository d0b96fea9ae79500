#include "symbols/kernel.h"

#include "base/io.h"
#include "base/text.h"
#include "binaries/search.h"
#include "elf/symbols.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

static bool open_vmlinux(struct kernel_symbols *kernel, const char *path, struct error *error)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    kernel->vmlinux = elf_file_open(fd);
    close_fd(&fd);
    if (!kernel->vmlinux ||
        !elf_add_symbols(kernel->vmlinux, SHT_SYMTAB, UINT64_MAX, &kernel->vmlinux_table))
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
    if (kallsyms && !kallsyms_load(&kernel->kallsyms, kallsyms))
        return fail_errno(error, "cannot read %s", kallsyms);
    if (kallsyms && !kernel->kallsyms.entries.count)
        return fail(error, "%s has no symbols with addresses: copy /proc/kallsyms as root",
                    kallsyms);
    return !vmlinux || open_vmlinux(kernel, vmlinux, error);
}

static void *load_running(void *context)
{
    struct kernel_symbols *kernel = context;
    kallsyms_load(&kernel->kallsyms, RUNNING_KALLSYMS);
    kernel_modules(&(struct host){0}, &kernel->running_modules, &kernel->module_names);
    kernel->is_running = kernel->kallsyms.entries.count;
    kernel->problem = BINARY_HIDDEN;
    return NULL;
}

void kernel_symbols_expect(struct kernel_symbols *kernel, const struct binaries *binaries)
{
    if (!kernel->sought && !kernel->is_loading && !kernel->vmlinux &&
        binaries_from_this_kernel(binaries))
        kernel->is_loading = pthread_create(&kernel->loader, NULL, load_running, kernel) == 0;
}

void kernel_symbols_confine(struct kernel_symbols *kernel, uint64_t reach)
{
    if (kernel->is_loading)
        kernel->kallsyms.reach = reach;
}

static bool await_loader(struct kernel_symbols *kernel)
{
    bool was_loading = kernel->is_loading;
    if (was_loading)
        pthread_join(kernel->loader, NULL);
    kernel->is_loading = false;
    kernel->kallsyms.reach = 0;
    return was_loading;
}

void kernel_symbols_unload(struct kernel_symbols *kernel)
{
    if (!kernel->sought || !kernel->is_running)
        return;
    kallsyms_free(&kernel->kallsyms);
    kernel->is_unloaded = true;
}

static void seek_kallsyms(struct kernel_symbols *kernel, const struct binaries *binaries)
{
    if (kernel->sought)
        return;
    kernel->sought = true;
    if (!await_loader(kernel)) {
        kernel->problem = BINARY_MISSING;
        if (binaries_from_this_kernel(binaries))
            load_running(kernel);
    }
    vec_for_each (binary, &binaries->all) {
        if ((*binary)->key.kind != BINARY_KERNEL || kernel->kallsyms.entries.count)
            continue;
        struct build_id id = binary_build_id(binaries, *binary);
        char *path = build_id_cache_path(&id, "kallsyms");
        if (id.size)
            kallsyms_load(&kernel->kallsyms, path);
        free(path);
    }
}

static struct kernel_shift shift_between(uint64_t recorded, uint64_t now)
{
    return (struct kernel_shift){
        .distance = recorded && now ? now - recorded : 0, .sought = true, .known = true};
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

    seek_kallsyms(kernel, binaries);
    if (!kernel->kallsyms.entries.count)
        return give_up(binary, kernel->problem);
    if (is_core)
        return shift_between(binary->key.base, text_equal(landmark, "_text")
                                                   ? kernel->kallsyms.text
                                                   : kernel->kallsyms.stext);
    vec_for_each (module, &kernel->running_modules)
        if (text_equal(module->name, binary->name))
            return shift_between(binary->key.base, module->start);
    return kernel->is_running ? give_up(binary, BINARY_MISSING) : shift_between(0, 0);
}

static void reload(struct kernel_symbols *kernel)
{
    if (kernel->is_unloaded)
        kallsyms_load(&kernel->kallsyms, RUNNING_KALLSYMS);
    kernel->is_unloaded = false;
}

bool kernel_symbols_find(struct kernel_symbols *kernel, struct binaries *binaries,
                         struct binary *binary, uint64_t *address, struct symbol *symbol)
{
    reload(kernel);
    struct kernel_shift *shift = vec_slot(&kernel->shifts, binary->id);
    if (!shift->sought)
        *shift = find_shift(kernel, binaries, binary);
    *address = shift->known ? *address + shift->distance : 0;
    return binary->key.kind == BINARY_KERNEL && kernel->vmlinux
               ? symbol_table_get(&kernel->vmlinux_table, *address, symbol)
               : kallsyms_find(&kernel->kallsyms, *address, symbol);
}

void kernel_symbols_close(struct kernel_symbols *kernel)
{
    await_loader(kernel);
    elf_file_close(kernel->vmlinux);
    symbol_table_free(&kernel->vmlinux_table);
    kallsyms_free(&kernel->kallsyms);
    arena_free(&kernel->module_names);
    vec_free(&kernel->running_modules);
    vec_free(&kernel->shifts);
}
