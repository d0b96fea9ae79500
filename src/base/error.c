#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(buffer, size, format)           \
    do {                                            \
        va_list arguments;                          \
        va_start(arguments, format);                \
        vsnprintf(buffer, size, format, arguments); \
        va_end(arguments);                          \
    } while (0)

static void take_message_as_cause(struct error *error)
{
    snprintf(error->cause, sizeof error->cause, "%s", error->message);
    *error->remedy = '\0';
}

void error_set(struct error *error, int code, const char *format, ...)
{
    error->code = code;
    FORMAT_INTO(error->message, sizeof error->message, format);
    take_message_as_cause(error);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    error->code = errno;
    FORMAT_INTO(error->message, sizeof error->message, format);
    error_append(error, ": %s", strerror(error->code));
    take_message_as_cause(error);
}

void error_add_remedy(struct error *error, const char *format, ...)
{
    FORMAT_INTO(error->remedy, sizeof error->remedy, format);
    error_append(error, "; %s", error->remedy);
}

void error_append(struct error *error, const char *format, ...)
{
    size_t used = strlen(error->message);
    FORMAT_INTO(error->message + used, sizeof error->message - used, format);
}

void error_prepend(struct error *error, const char *format, ...)
{
    struct error rest = *error;
    FORMAT_INTO(error->message, sizeof error->message, format);
    error_append(error, "%s", rest.message);
}

void note(const struct notes *notes, const char *format, ...)
{
    if (!notes || !notes->say)
        return;
    char message[2048];
    FORMAT_INTO(message, sizeof message, format);
    notes->say(notes->context, message);
}
