/* `uncork --describe`: every command and option as JSON. The manual pages are made from it, and it
 * is what the list of promised flags is checked against. */
#pragma once

#include "base/output.h"

void describe_commands(struct output *out);
