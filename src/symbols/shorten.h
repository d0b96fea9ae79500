/* Makes one name fit a width. "..." stands for what is left out: first template arguments, then
 * parameters, folders and outer scopes, and at last the middle. */
#pragma once

#include "base/output.h"

/* The bytes from `start` up to `end`. */
struct name_span {
    uint32_t start, end;
};

/* The word at that byte, for a caller that wants it kept. */
struct name_span word_around(const char *name, size_t at);

/* Appends at most `width` columns, as name_width() counts them, without escaping. The `kept` spans
 * are the last to go. */
void put_shortened(struct output *out, const char *name, int width, const struct name_span *kept,
                   size_t kept_count);
