/* How `script` prints places in code: a sample's address, its stack and its branches. */
#pragma once

#include "base/output.h"
#include "report/script/script_fields.h"
#include "session/session.h"

struct text_extent {
    size_t size, lines;
};

/* The lines that each frame was printed as, since a million samples have few distinct ones. */
struct frame_texts {
    struct frame_text *by_hash;
    struct output all;

    /* The last stack, which the next one mostly ends like. */
    byte_vec stack;                /* its text is at the end */
    VEC(struct text_extent) tails; /* the text of so many outer frames */
    uint64_t stack_fields;
};

/* What every part of a sample's line is printed with. */
struct script_line {
    struct output *out;
    struct session *session;
    const struct resolved_sample *sample;
    uint64_t fields;
    bool full_paths; /* of source files */
    struct frame_texts *texts;
};

static inline bool line_has(const struct script_line *line, enum script_field field)
{
    return line->fields & BIT(field);
}

void put_sampled_place(const struct script_line *line, const struct frame *location);
/* A line for each frame. Returns how the stack was truncated. */
struct truncation put_stack(const struct script_line *line);
void put_data_address(const struct script_line *line);
void put_branches(const struct script_line *line);
void frame_texts_free(struct frame_texts *texts);
