/* Writes untrusted names so that they stay text wherever they go.
 *
 * Valid UTF-8 passes through. Control characters, bidirectional overrides and stray bytes become
 * visible as \xNN in every style, and each style adds what its own syntax needs. */
#pragma once

#include "base/output.h"

enum escape_style {
    ESCAPE_TERMINAL,
    ESCAPE_MESSAGE, /* as for a terminal, but keeps line breaks */
    ESCAPE_FOLDED,  /* ';' becomes ':' */
    ESCAPE_XML,     /* for text and for quoted attributes */
    ESCAPE_JSON,    /* the inside of a string; control characters become \u00NN */
};

void put_escaped(struct output *out, const char *text, enum escape_style style);

/* Escapes for a terminal and pads to `width` columns: on the right if it is negative. */
void put_name(struct output *out, const char *text, int width);
/* The columns that put_name() needs. */
int name_width(const char *text);
