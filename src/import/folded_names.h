/* How folded text spells a name, so that any name is read back as it was written. Only what would
 * be misread is escaped, as \xNN, and the reader undoes only those escapes. */
#pragma once

#include "base/output.h"

/* Takes a name that has been through ESCAPE_FOLDED. */
void put_folded_name(struct output *out, const char *name);
void folded_name_unescape(char *name);

/* FlameGraph's scripts and async-profiler end a name with its kind: _[k] for the kernel, _[i] for
 * an inlined call, and _[j], _[0] or _[1] for how a runtime ran it. Returns where that starts, or
 * NULL. */
const char *folded_kind_mark(const char *name);

/* Digits with an optional fraction and exponent. `decimals` gets the places that it needs. */
bool folded_parse_count(const char *text, long double *count, int *decimals);
/* If a stack ends in what could be one more count, returns the blank before that; else NULL. */
const char *folded_extra_count(const char *stack);
