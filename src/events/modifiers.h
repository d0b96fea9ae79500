/* The letters after an event's colon, as in cycles:up. */
#pragma once

#include "events/parser.h"

struct modifiers {
    uint64_t letters; /* a bit for each */
    unsigned precision;
};

bool are_modifiers(const char *text);
bool modifiers_parse(struct parser *parser, const char *place, size_t length,
                     struct modifiers *modifiers);
void modifiers_apply(struct modifiers modifiers, struct event *event);
/* A group's modifiers add to those of its members. */
void modifiers_apply_from_group(struct modifiers modifiers, struct event *event);
