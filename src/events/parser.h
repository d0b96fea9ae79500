/* What the files of the event parser share. parse.c reads the syntax, resolve.c finds what a name
 * stands for, and terms.c and modifiers.c apply what follows it. */
#pragma once

#include "events/names.h"
#include "host/pmu.h"

#define SPACE " \t\r\n"

struct parser {
    const char *text;
    const char *next;
    const struct host *host;
    struct event_list *list;
    struct error *error;
    struct arena scratch;
    struct pmus pmus;
    bool pmus_are_read, cores_are_alike;
};

/* Sets the error, with a caret under `place` and the nearest name unless that is NULL. */
void parser_complain(struct parser *parser, const char *place, const char *nearest,
                     const char *format, ...) PRINTF_LIKE(4);
#define mistake(parser, place, ...) (parser_complain(parser, place, NULL, __VA_ARGS__), failed())

/* Reads sysfs on first use: most events do not need it. */
const struct pmus *parser_pmus(struct parser *parser);
/* Whether the processor has several kinds of core. */
bool parser_is_hybrid(struct parser *parser);

struct term {
    const char *place;
    const char *key;
    const char *value; /* or NULL */
};

/* One event as it was written: NAME[/TERMS/][:MODIFIERS]. */
struct written_event {
    const char *place;
    const char *text; /* all of it */
    const char *name;
    bool has_terms; /* if only an empty pair of slashes */
    VEC(struct term) terms;
    const char *modifiers;
    struct perf_event_attr breakpoint; /* if its type says so */
};
