#include "cli/tree_option.h"

#include "base/text.h"
#include "report/report_tree.h"

static int find_word(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && starts_with(words[i], word))
            return (int)i;
    return -1;
}

static bool apply_tree_word(struct tree_options *tree, const char *word, bool *has_threshold)
{
    static const char *const styles[] = {"graph", "fractal", "flat", "folded", "none"};
    static const char *const orders[] = {NULL, "caller", "callee"};
    static const char *const values[] = {"percent", "period", "count"};
    int found;
    double number;
    if ((found = find_word(word, styles, COUNT_OF(styles))) >= 0) {
        tree->style = (enum tree_style)found;
    } else if ((found = find_word(word, orders, COUNT_OF(orders))) >= 0) {
        tree->order = (enum tree_order)found;
    } else if ((found = find_word(word, values, COUNT_OF(values))) >= 0) {
        tree->value = (enum tree_value)found;
    } else if (!*has_threshold && parse_decimal(word, &number)) {
        tree->least_percent = number;
        *has_threshold = true;
    } else {
        return text_equal(word, "function");
    }
    return true;
}

bool parse_tree_option(void *field, const char *text, struct error *error)
{
    char *copy = xstrdup(text ?: "");
    bool ok = true;
    bool has_threshold = false;
    for (char *rest = copy, *word; ok && (word = next_item(&rest, ","));)
        ok = apply_tree_word(field, word, &has_threshold) ||
             fail(error,
                  "'%s' is none of graph, fractal, flat, folded, none; caller, callee; "
                  "percent, period, count; or a least percentage",
                  word);
    free(copy);
    return ok;
}
