#include "cli/sort_option.h"

#include "base/text.h"
#include "profile/ranking.h"

bool parse_sort_option(void *field, const char *text, struct error *error)
{
    struct ranking_options *ranking = field;
    char *copy = xstrdup(text);
    bool ok = true;
    /* A plus adds to the keys so far. */
    ranking->key_count = *text == '+' ? ranking->key_count : 0;
    for (char *rest = copy + (*text == '+'), *name; ok && (name = next_item(&rest, ", "));) {
        enum sort_key key;
        if (starts_with(name, "overhead"))
            continue;
        ok = sort_key_named(name, &key, error);
        if (ok && !ranking_sorts_by(ranking, key))
            ranking->keys[ranking->key_count++] = key;
    }
    free(copy);
    return ok && (ranking->key_count || fail(error, "name at least one key"));
}
