/* Gives different functions of one name different display names, by adding as little as will do:
 * parameters, then the binary, the file, the line, and at last a number. */
#pragma once

#include "base/output.h"
#include "symbols/identity.h"

struct qualified {
    const struct namesake *function;
    const char *name, *signature; /* the latter may be NULL */

    bool shows_signature, shows_binary, shows_line;
    unsigned path_depth, number;
};

/* Where a view shows each function's binary anyway. */
enum binary_column {
    BINARY_NOT_SHOWN,
    BINARY_SHOWN,
    BINARY_SHOWN_BUT_RENAMED, /* so a function may be listed under two */
};

/* Decides what each shows, and changes their order. */
void qualify_all(struct qualified *functions, size_t count, enum binary_column column);
void put_qualified(struct output *out, const struct qualified *function);

/* Whether a name that a user gave can mean this function: its short name, the one with parameters,
 * either with its file as above, or that of a function that it was folded with. */
bool function_is_called(const struct source_frame *function, const char *name);
