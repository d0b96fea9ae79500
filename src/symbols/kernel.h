/* The kernel's symbols: from a given vmlinux or kallsyms file, from the running kernel if it is the
 * recorded build, or from perf's cache. The kernel moves at each boot, and lookups allow for it. */
#pragma once

#include "base/error.h"
#include "binaries/binary.h"
#include "host/kernel.h"
#include "symbols/kallsyms.h"

#include <pthread.h>

/* What to add to a recorded address to get the one in the table. */
struct kernel_shift {
    uint64_t distance;
    bool sought, known;
};

struct kernel_symbols {
    struct elf_file *vmlinux;
    struct symbol_table vmlinux_table;

    struct kallsyms kallsyms;
    bool sought;
    enum binary_problem problem;
    kernel_module_vec running_modules; /* if `kallsyms` is the running kernel's */
    struct arena module_names;
    bool is_running;
    pthread_t loader; /* has the use of all the above while it runs */
    bool is_loading;
    bool is_unloaded;

    VEC(struct kernel_shift) shifts; /* by binary */
};

/* Starts from a zeroed struct. Either path may be NULL. */
bool kernel_symbols_open(struct kernel_symbols *kernel, const char *kallsyms, const char *vmlinux,
                         struct error *error);
/* The kernel takes tens of milliseconds to list its symbols, so this starts on that early. */
void kernel_symbols_expect(struct kernel_symbols *kernel, const struct binaries *binaries);
/* Says that until unloading, every address lies within so many bytes of the kernel's base. */
void kernel_symbols_confine(struct kernel_symbols *kernel, uint64_t reach);
/* Frees the running kernel's list, which can be megabytes. Another lookup reads it again. */
void kernel_symbols_unload(struct kernel_symbols *kernel);
/* Turns `address` into the symbol's terms. Sets the binary's problem if it has no symbols. The
 * symbol's name lasts until unloading. */
bool kernel_symbols_find(struct kernel_symbols *kernel, struct binaries *binaries,
                         struct binary *binary, uint64_t *address, struct symbol *symbol);
void kernel_symbols_close(struct kernel_symbols *kernel);
