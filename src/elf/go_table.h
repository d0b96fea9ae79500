/* The table that Go's runtime keeps of its functions, and that stripping leaves in place: names,
 * lines, inlined calls and frame sizes. For Go 1.18 and later. */
#pragma once

#include "elf/file.h"
#include "elf/source_frame.h"

struct go_function {
    const char *name;
    uint64_t start, end;
    uint32_t frame_size; /* at the address that was asked for, without the return address */
    bool starts_stack;   /* nothing on its stack called it */
    bool moves_stack;    /* it sets the stack pointer, so its frame cannot be found */
};

/* Returns NULL if the file has none. The file must outlive the table, which is freed with free().
 */
struct go_table *go_table_open(const struct elf_file *file);
bool go_table_function(const struct go_table *table, uint64_t address, struct go_function *found);
/* Appends the frames at `address`, innermost first. */
void go_table_find(const struct go_table *table, uint64_t address, source_frame_vec *frames);
