/* The running kernel's own code: its build, its modules, its symbols and its vDSO. */
#pragma once

#include "base/build_id.h"
#include "host/host.h"

struct build_id kernel_build_id(const struct host *host);

struct kernel_module {
    const char *name; /* in brackets */
    uint64_t start, size;
    struct build_id build_id;
};

typedef VEC(struct kernel_module) kernel_module_vec;

/* Fills an empty list with those whose address this user may see, in that order. None overlaps. */
void kernel_modules(const struct host *host, kernel_module_vec *modules, struct arena *arena);

struct kallsyms_line {
    uint64_t address;
    char type;
    const char *name;
    size_t name_size; /* with its NUL */
};

/* Takes the next sound line of a kallsyms text, which it cuts up in place. */
bool kallsyms_next(char **text, struct kallsyms_line *line);
/* Where the kernel's code starts, and the symbol there. The address is 0 if it is hidden. */
uint64_t kernel_text_start(const struct host *host, const char **symbol);

/* The vDSO that this process was given; empty if there is none. */
struct bytes own_vdso(void);
