/* Makes one name fit a width. An ellipsis, in ASCII unless the locale is UTF-8, stands for what is
 * left out: first template arguments, then parameters, folders and outer scopes, and at last the
 * middle. */
#pragma once

#include "base/output.h"

/* The bytes from `start` up to `end`. */
struct name_span {
    uint32_t start, end;
};

/* The word at that byte, for a caller that wants it kept. With `skips_scopes`, the "std" of
 * "std::string" gives "string". */
struct name_span word_around(const char *name, size_t at, bool skips_scopes);

/* Appends at most `width` columns, as name_width() counts them, without escaping. The `kept` spans
 * are the last to go. */
void put_shortened(struct output *out, const char *name, int width, const struct name_span *kept,
                   size_t kept_count);
/* Whether `text`, which a user may have copied from any view, can be a shortened `name`. */
bool can_be_shortened_to(const char *name, const char *text);
/* For where even that has no room: "find" for "std::map<int, int>::find(int)". */
void put_bare_name(struct output *out, const char *name);
