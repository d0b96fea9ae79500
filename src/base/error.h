/* How code below the command line says what went wrong: it never prints.
 *
 * A function that can fail returns false or NULL, and fills the caller's `struct error` with a
 * message for the user: the cause, then the next step. What does not stop the work goes to `notes`.
 */
#pragma once

#include "base/common.h"

struct error {
    int code;           /* the errno behind it, or 0 */
    char message[2048]; /* the whole text, with any context before the cause */
    /* Its parts, for a caller that shows them apart. */
    char cause[512];
    char remedy[512]; /* empty unless error_add_remedy() was called */
};

/* These two start a new error, and give its cause. */
void error_set(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3);
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* The message gets it after a semicolon. */
void error_add_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* These two add context to the message only. */
void error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_prepend(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* For `return fail(error, ...)`. Macros, so that analysers can see the result. */
#define fail(error, ...) (error_set(error, 0, __VA_ARGS__), failed())
/* The same, followed by ": " and errno's text. */
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), failed())

static inline bool failed(void)
{
    return false;
}

/* Starts a note about something that may mislead. */
#define WARNING_PREFIX "warning: "
/* Starts one that a run with nothing wrong may give. Only -v and the page show it. */
#define NOTICE_PREFIX "note: "

struct notes {
    void (*say)(void *context, const char *message); /* NULL drops them */
    void *context;
};

void note(const struct notes *notes, const char *format, ...) PRINTF_LIKE(2);
