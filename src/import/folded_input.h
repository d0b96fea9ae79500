/* Reads folded stacks, "main;parse;malloc 12", as other tools write them. */
#pragma once

#include "import/lines.h"

struct folded_frame {
    const char *name;
    bool in_kernel;
};

struct folded_counts {
    long double total;
    int decimals; /* the most that any count has */
};

struct folded_input {
    struct line_cursor next;
    struct folded_counts counts;
    size_t stack_count, double_count; /* of lines, and of those that could have two counts */
    size_t first_wrong_line;          /* of text that is something else, or 0 */
    int power;                        /* of ten, that each count is multiplied by */
    long double scale;                /* the same as a factor, even if that is undone */

    /* The current line, valid until the next. */
    VEC(struct folded_frame) frames; /* outermost first; at least one */
    uint64_t count;
    byte_vec line;
};

enum folded_verdict { FOLDED_SOUND, FOLDED_BROKEN, FOLDED_SOMETHING_ELSE };

/* Checks every line. Sets `error` only for text that starts as folded stacks and is broken. The
 * lines must outlive the input, which needs closing in any case. */
enum folded_verdict folded_open(struct folded_input *input, const struct lines *lines,
                                const char *name, struct error *error);
/* Moves to the next stack with a count above 0. */
bool folded_next(struct folded_input *input);
void folded_close(struct folded_input *input);

/* Chooses the power of ten that makes such counts whole, as far as their total allows. */
void folded_set_scale(struct folded_input *input, struct folded_counts counts);

/* For a reader that divides the counts again: returns by what. */
static inline long double folded_undo_scale(struct folded_input *input)
{
    input->power = 0;
    return input->scale;
}

/* difffolded gives each stack a count before and one after. */
static inline bool folded_has_two_counts(const struct folded_input *input)
{
    return input->double_count == input->stack_count;
}
