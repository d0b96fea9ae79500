/* The keys that a report sorts by, and the text that each gives a row. */
#pragma once

#include "base/output.h"
#include "profile/sites.h"

enum sort_key {
    SORT_COMM,
    SORT_PID, /* as in perf, this is the thread */
    SORT_TID,
    SORT_TGID,
    SORT_DSO,
    SORT_SYMBOL,
    SORT_SOURCE_LINE,
    SORT_SOURCE_FILE,
    SORT_CPU,
    SORT_REGION,
    SORT_PARENT, /* the one whose text put_cell() cannot tell */
    SORT_CGROUP,
    SORT_COMMAND_LINE,
    SORT_PARALLELISM,
    SORT_KEY_COUNT
};

/* Takes perf's names, and any start of one. */
bool sort_key_named(const char *name, enum sort_key *key, struct error *error);
const char *sort_key_heading(enum sort_key key);
/* Whether a key's text follows from the site, and not from the context. */
bool sort_key_is_of_site(enum sort_key key);

/* Rows whose cells read the same are one row. The text is not escaped. */
void put_cell(struct output *out, enum sort_key key, const struct context *context,
              const struct site *site, const struct tasks *tasks, bool with_full_paths);
