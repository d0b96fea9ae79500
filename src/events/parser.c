#include "events/parser.h"

#include "base/escape.h"

#include <stdarg.h>
#include <stdio.h>

#define CONTEXT_SHOWN 48

void parser_complain(struct parser *parser, const char *place, const char *nearest,
                     const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(parser->error, 0, "%s", message);
    if (nearest)
        error_append(parser->error, "; did you mean '%s'?", nearest);

    size_t before = MIN((size_t)(place - parser->text), CONTEXT_SHOWN);
    char *shown =
        arena_printf(&parser->scratch, "%.*s", (int)before + CONTEXT_SHOWN, place - before);
    for (char *space = shown; (space = strpbrk(space, SPACE)); space++)
        *space = ' ';
    int column = name_width(arena_strndup(&parser->scratch, shown, before));
    error_append(parser->error, "\n    %s\n    %*s^", shown, column, "");
}

const struct pmus *parser_pmus(struct parser *parser)
{
    if (!parser->pmus_are_read)
        pmus_read(&parser->pmus, parser->host);
    parser->pmus_are_read = true;
    return &parser->pmus;
}

bool parser_is_hybrid(struct parser *parser)
{
    if (!parser->pmus_are_read && !parser->cores_are_alike)
        parser->cores_are_alike = !pmus_may_be_hybrid(parser->host);
    return !parser->cores_are_alike && parser_pmus(parser)->core_count > 1;
}
