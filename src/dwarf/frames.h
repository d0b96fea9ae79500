/* Finds the description of a function's frame in .eh_frame or .debug_frame. */
#pragma once

#include "dwarf/section.h"

/* What many functions' descriptions have in common: a CIE. */
struct frame_family {
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_register;
    uint8_t address_encoding;
    bool has_extras, is_signal_frame;
    struct cursor instructions;
};

/* An FDE. */
struct frame_description {
    const struct frame_family *family;
    uint64_t start, end;
    struct cursor instructions;
};

/* The file must outlive the table, which is empty if the file has none. */
struct frame_table *frame_table_for_exceptions(const struct elf_file *file);
struct frame_table *frame_table_for_debuggers(const struct elf_file *file);
/* Takes NULL. The description is valid until the next call. */
bool frame_table_find(struct frame_table *table, uint64_t address, struct frame_description *found);
/* Reads an address from among a description's instructions. */
uint64_t frame_table_take_address(const struct frame_table *table, struct cursor *cursor,
                                  uint8_t encoding);
/* From a place among its instructions up to its end. */
struct cursor frame_table_rest(const struct frame_table *table, const uint8_t *from);
void frame_table_close(struct frame_table *table);
