#include "symbols/kernel.h"

#include "base/io.h"
#include "base/text.h"
#include "binaries/search.h"
#include "elf/symbols.h"
#include "host/kernel_aliases.h"
#include "host/privileges.h"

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

static bool list_aliases(struct kernel_symbols *kernel)
{
    /* A filter may kill a process for a system call that it did not expect of a reader. */
    struct privileges privileges = privileges_read(&(struct host){0});
    if (!privileges.perfmon || privileges.seccomp_filter || !kernel_lookup_works(&kernel->lookup))
        return false;
    int fd = kernel_aliases_open();
    /* These few fit into the gaps of the reading. The whole list would come too late that way. */
    if (fd >= 0 && privileges.sys_nice)
        errand_step_back(&kernel->loader);
    return kallsyms_read(&kernel->kallsyms, fd) && kernel->kallsyms.entries.count;
}

static void list_running(struct kernel_symbols *kernel)
{
    kernel->is_abridged = list_aliases(kernel);
    if (!kernel->is_abridged)
        kallsyms_load(&kernel->kallsyms, "/proc/kallsyms");
}

static void *load_running(void *context)
{
    struct kernel_symbols *kernel = context;
    list_running(kernel);
    kernel_modules(&(struct host){0}, &kernel->running_modules, &kernel->module_names);
    kernel->is_running = kernel->kallsyms.entries.count;
    kernel->problem = BINARY_HIDDEN;
    return NULL;
}

void kernel_symbols_expect(struct kernel_symbols *kernel, const struct binaries *binaries)
{
    if (!kernel->sought && !kernel->loader.is_running && !kernel->vmlinux &&
        binaries_from_this_kernel(binaries))
        errand_start(&kernel->loader, load_running, kernel);
}

void kernel_symbols_confine(struct kernel_symbols *kernel, uint64_t reach)
{
    if (kernel->loader.is_running)
        kernel->kallsyms.reach = reach;
}

static bool await_loader(struct kernel_symbols *kernel)
{
    bool was_loading = errand_await(&kernel->loader);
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
        list_running(kernel);
    kernel->is_unloaded = false;
}

static bool ask_kernel(struct kernel_symbols *kernel, uint64_t address, struct symbol *symbol)
{
    struct kernel_name name;
    if (!kernel_look_up(&kernel->lookup, address, &name))
        return false;
    *symbol =
        (struct symbol){name.start, name.end, intern_text(&kernel->names_looked_up, name.text)};
    return true;
}

/* Of several names for one address, the kernel gives the first and perf the last. */
static void take_last_alias(struct kernel_symbols *kernel, struct symbol *symbol)
{
    struct symbol last;
    if (kallsyms_find(&kernel->kallsyms, symbol->start, &last) && last.start == symbol->start)
        symbol->name = intern_text(&kernel->names_looked_up, last.name);
}

/* A list would add to the cost of recording, and is worth it only for a system call without
 * arguments, whose first name can be the one for 32-bit programs. */
static bool find_while_recording(struct kernel_symbols *kernel, const struct binaries *binaries,
                                 uint64_t address, struct symbol *symbol)
{
    if (!ask_kernel(kernel, address, symbol))
        return false;
    if (starts_with(symbol->name, "__ia32_sys_")) {
        reload(kernel);
        seek_kallsyms(kernel, binaries);
        take_last_alias(kernel, symbol);
    }
    return true;
}

/* A question takes microseconds, so each function is asked for once. */
static bool find_by_asking(struct kernel_symbols *kernel, uint64_t address, struct symbol *symbol)
{
    struct symbol_table *asked = &kernel->asked;
    if (symbol_table_get(asked, address, symbol))
        return true;
    if (!ask_kernel(kernel, address, symbol))
        return false;
    take_last_alias(kernel, symbol);
    symbol_table_insert(asked, *symbol);
    return true;
}

static bool find_in_core(struct kernel_symbols *kernel, uint64_t address, struct symbol *symbol)
{
    if (kernel->vmlinux)
        return symbol_table_get(&kernel->vmlinux_table, address, symbol);
    if (kernel->is_abridged && find_by_asking(kernel, address, symbol))
        return true;
    if (kernel->is_abridged && !kernel->lookup.works)
        list_running(kernel);
    return !kernel->is_abridged && kallsyms_find(&kernel->kallsyms, address, symbol);
}

bool kernel_symbols_find(struct kernel_symbols *kernel, struct binaries *binaries,
                         struct binary *binary, uint64_t *address, struct symbol *symbol)
{
    if (!binaries->sources.metadata) {
        bool is_found = find_while_recording(kernel, binaries, *address, symbol);
        if (kernel->lookup.works)
            return is_found;
    }
    reload(kernel);
    struct kernel_shift *shift = vec_slot(&kernel->shifts, binary->id);
    if (!shift->sought)
        *shift = find_shift(kernel, binaries, binary);
    *address = shift->known ? *address + shift->distance : 0;
    return binary->key.kind == BINARY_KERNEL ? find_in_core(kernel, *address, symbol)
                                             : kallsyms_find(&kernel->kallsyms, *address, symbol);
}

void kernel_symbols_close(struct kernel_symbols *kernel)
{
    await_loader(kernel);
    kernel_lookup_close(&kernel->lookup);
    symbol_table_free(&kernel->asked);
    interner_free(&kernel->names_looked_up);
    elf_file_close(kernel->vmlinux);
    symbol_table_free(&kernel->vmlinux_table);
    kallsyms_free(&kernel->kallsyms);
    arena_free(&kernel->module_names);
    vec_free(&kernel->running_modules);
    vec_free(&kernel->shifts);
}
