/* The forms in which DWARF stores a value. */
#pragma once

#include "dwarf/encoding.h"

/* What the size of some forms depends on. */
struct dialect {
    uint8_t version, address_size, offset_size;
};

/* What `number` means depends on the form: it may be an index, or an offset into some section. */
struct value {
    uint64_t form;
    union {
        uint64_t number;
        const char *text; /* for DW_FORM_string */
    };
};

static inline bool is_within_unit(uint64_t form)
{
    return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

/* Blocks are only skipped. An unknown form fails the cursor. */
struct value take_value(struct cursor *cursor, uint64_t form, struct dialect dialect);
