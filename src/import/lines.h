/* A text as lines of UTF-8, however it was saved. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

struct lines {
    byte_vec text;       /* each line ends with a NUL */
    size_t damaged_line; /* that held a NUL itself, and before which the text now ends; or 0 */
    bool lacks_last_break;
};

/* Takes over the text, even if it fails. */
bool lines_split(struct lines *lines, byte_vec text, const char *name, struct error *error);

static inline void lines_free(struct lines *lines)
{
    vec_free(&lines->text);
}

struct line_cursor {
    const char *text; /* NULL at the end */
    size_t length;    /* without the blanks at its end */
    size_t number;
    const char *next, *end;
};

struct line_cursor lines_start(const struct lines *lines);
void line_advance(struct line_cursor *line);

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}
