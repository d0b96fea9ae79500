/* Reads folded stacks, "main;parse;malloc 12", as other tools write them. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct folded_frame {
    const char *name;
    bool in_kernel;
};

struct folded_input {
    byte_vec text;
    size_t next;
    bool has_fractions;

    /* The current line, valid until the next. */
    VEC(struct folded_frame) frames; /* outermost first; at least one */
    uint64_t count;
    byte_vec line;
};

/* Takes over the text. */
static inline struct folded_input folded_input_over(byte_vec text)
{
    return (struct folded_input){.text = text};
}

enum folded_verdict { FOLDED_SOUND, FOLDED_BROKEN, FOLDED_SOMETHING_ELSE };

/* Checks every line. Sets `error` only for text that starts as folded stacks and is broken. */
enum folded_verdict folded_open(struct folded_input *input, const char *name, struct error *error);
/* Moves to the next stack with a count above 0. */
bool folded_next(struct folded_input *input);
void folded_close(struct folded_input *input);
