/* Hands errors and notes to the library's caller. */
#pragma once

#include "base/output.h"

#include <uncork/uncork.h>

/* Returns `ok`, and passes on the cause if that is false. */
static inline bool conclude(bool ok, const struct error *cause, struct uncork_error *error)
{
    _Static_assert(sizeof error->message == sizeof cause->message, "no message is cut");
    if (!ok && error) {
        error->code = cause->code;
        memcpy(error->message, cause->message, strlen(cause->message) + 1);
    }
    return ok;
}

static inline void keep_note(void *lines, const char *message)
{
    put_format(lines, "%s\n", message);
    output_text(lines);
}

/* Allocates nothing. */
static inline const char *kept_notes(const struct output *lines, bool is_out_of_memory)
{
    if (is_out_of_memory)
        return "out of memory\n";
    return lines->buffer.count ? (const char *)lines->buffer.items : "";
}
