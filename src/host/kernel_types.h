/* The running kernel's description of its own functions and structs, BTF. It is megabytes, which
 * libbpf would copy and index whole for the few answers that are needed. */
#pragma once

#include "base/cursor.h"

struct kernel_types {
    struct bytes mapped;
    struct cursor types, strings;
};

/* Fails where the kernel has none, or cannot map it, as before Linux 6.16. */
bool kernel_types_open(struct kernel_types *types);
/* Returns the function's id, or 0. */
uint32_t kernel_types_function(const struct kernel_types *types, const char *name);
/* Returns the struct's members, of which there are none if it is unknown. */
struct cursor kernel_types_members(const struct kernel_types *types, const char *name);
/* Fails if there is no such member, or it lies too far in for a BPF instruction. */
bool kernel_types_offset(const struct kernel_types *types, struct cursor members, const char *name,
                         int16_t *offset);
void kernel_types_close(struct kernel_types *types);
