/* Asks the running kernel for the name of one address, through a tiny BPF program that is attached
 * to nothing. Reading all of /proc/kallsyms instead takes it a tenth of a second, which is 1% of a
 * ten-second recording. This takes privileges and Linux 5.14. A zeroed one is ready. */
#pragma once

#include "base/common.h"

#define KERNEL_NAME_SIZE 640

struct kernel_lookup {
    bool was_tried, works;
    int program, exchange;
};

struct kernel_name {
    uint64_t start, end;
    char text[KERNEL_NAME_SIZE];
};

bool kernel_lookup_works(struct kernel_lookup *lookup);
/* Gives the first of an address's names. Fails if it has none, or if `works` is then false. */
bool kernel_look_up(struct kernel_lookup *lookup, uint64_t address, struct kernel_name *name);
void kernel_lookup_close(struct kernel_lookup *lookup);
