/* The flame screen: a ranking's stacks from the outermost caller down, as wide as they weigh. */
#pragma once

#include "profile/ranking.h"
#include "tui/terminal.h"

/* Called for the key that annotates. Returns a message for the user, or NULL. */
typedef const char *site_action(void *context, const struct site *site);

/* `whole` is the period that shares are taken of. */
void browse_flame(struct terminal *terminal, const struct ranking *ranking, uint64_t whole,
                  const char *title, site_action *annotate, void *context);
