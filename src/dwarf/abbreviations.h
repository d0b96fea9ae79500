/* A table of abbreviations: which attributes follow each code. */
#pragma once

#include "base/map.h"
#include "dwarf/form.h"
#include "dwarf/section.h"

struct abbreviations {
    struct cursor unread;
    /* These point into the table's bytes. Compilers count codes from 1, but need not. */
    VEC(const uint8_t *) in_sequence;
    struct map others;
};

struct specification {
    uint64_t name, form, constant;
};

static inline bool take_specification(struct cursor *abbreviation, struct specification *next)
{
    next->name = cursor_varint(abbreviation);
    next->form = cursor_varint(abbreviation);
    next->constant =
        next->form == DW_FORM_implicit_const ? (uint64_t)take_signed_varint(abbreviation) : 0;
    return next->form;
}

/* A tag, whether there are children, and specifications. It has failed for an unknown code. */
struct cursor abbreviations_find(struct abbreviations *abbreviations, uint64_t code);
void abbreviations_free(struct abbreviations *abbreviations);

/* Takes single tables from a compressed section. A table's end shows only once it has been read. */
struct abbreviations_pass {
    struct section_pass *pass;
    uint64_t section_size;
    uint64_t start; /* of the window */
    byte_vec window;
};

struct abbreviations_pass abbreviations_pass_start(const struct debug_section *section);
/* Valid until the next call. Empty if the table is damaged, or the pass is beyond it. */
struct bytes abbreviations_pass_read(struct abbreviations_pass *pass, uint64_t offset);
void abbreviations_pass_end(struct abbreviations_pass *pass);
