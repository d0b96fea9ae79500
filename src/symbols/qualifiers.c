#include "symbols/qualifiers.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/everyday.h"

#define PATH_DEPTH_LIMIT 16
/* The names of folded functions are listed until they take this much room. */
#define FOLDED_LIST_WIDTH 80

/* What can tell functions apart, in the order of trying. A path's depth is a step for each part. */
enum step {
    STEP_NAME,
    STEP_BINARY_COLUMN,
    STEP_SIGNATURE,
    STEP_BINARY,
    STEP_PATH,
    STEP_LINE = STEP_PATH + PATH_DEPTH_LIMIT,
    STEP_NUMBER,
};

static int compare_at(enum step step, const struct qualified *a, const struct qualified *b)
{
    const struct definition *first = &a->function->definition;
    const struct definition *second = &b->function->definition;
    switch (step) {
    case STEP_NAME:
        return strcmp(a->name, b->name);
    case STEP_SIGNATURE:
        return strcmp(a->signature ?: a->name, b->signature ?: b->name);
    case STEP_BINARY_COLUMN:
    case STEP_BINARY:
        return strcmp(a->function->binary, b->function->binary);
    case STEP_LINE:
        return COMPARE(first->line, second->line);
    case STEP_NUMBER:
        return compare_namesakes(a->function, b->function) ?: COMPARE(a->function, b->function);
    default:
        return strcmp(path_tail(first->file, step - STEP_PATH + 1),
                      path_tail(second->file, step - STEP_PATH + 1));
    }
}

static int compare_functions(const void *left, const void *right, void *step)
{
    return compare_at(*(enum step *)step, left, right);
}

static void show(struct qualified *function, enum step step, enum binary_column column, size_t rank)
{
    if (step == STEP_SIGNATURE)
        function->shows_signature = true;
    else if (step == STEP_BINARY)
        function->shows_binary = column == BINARY_NOT_SHOWN;
    else if (step >= STEP_PATH && step < STEP_LINE)
        function->path_depth = step - STEP_PATH + 1;
    else if (step == STEP_LINE)
        function->shows_line = true;
    else if (step == STEP_NUMBER)
        function->number = (unsigned)rank + 1;
}

/* Takes functions that the earlier steps have not told apart. */
static void refine(struct qualified *alike, size_t count, enum step step, enum binary_column column)
{
    if (count < 2)
        return;
    step += step == STEP_BINARY_COLUMN && column != BINARY_SHOWN;
    qsort_r(alike, count, sizeof *alike, compare_functions, &step);
    if (compare_at(step, &alike[0], &alike[count - 1]))
        for (size_t i = 0; i < count; i++)
            show(&alike[i], step, column, i);
    for (size_t first = 0, end; first < count && step < STEP_NUMBER; first = end) {
        for (end = first + 1; end < count && !compare_at(step, &alike[first], &alike[end]);)
            end++;
        refine(alike + first, end - first, step + 1, column);
    }
}

void qualify_all(struct qualified *functions, size_t count, enum binary_column column)
{
    refine(functions, count, STEP_NAME, column);
}

/* An overload of the function itself keeps its parameters. */
static void put_folded(struct output *out, const char *mangled, const struct qualified *function)
{
    bool keeps_mangled = !function->function->definition.mangled;
    char *name = keeps_mangled ? NULL : demangle(mangled);
    char *signature =
        name && text_equal(name, function->name) ? demangle_with_parameters(mangled) : NULL;
    put_text(out, signature ?: name ?: mangled);
    free(signature);
    free(name);
}

static void put_folded_list(struct output *out, const struct qualified *function)
{
    char *list = xstrdup(function->function->definition.folded_with);
    size_t start = out->buffer.count;
    const char *separator = " (or ";
    for (char *rest = list, *name; (name = next_item(&rest, " ")); separator = ", ") {
        put_text(out, separator);
        if (out->buffer.count - start > FOLDED_LIST_WIDTH) {
            put_text(out, "...");
            break;
        }
        put_folded(out, name, function);
    }
    if (out->buffer.count > start)
        put_char(out, ')');
    free(list);
}

void put_qualified(struct output *out, const struct qualified *function)
{
    const struct definition *definition = &function->function->definition;
    put_text(out, function->shows_signature && function->signature ? function->signature
                                                                   : function->name);
    if (function->shows_binary && *function->function->binary)
        put_format(out, " (%s)", function->function->binary);
    const char *path = path_tail(definition->file, MAX(function->path_depth, function->shows_line));
    if (*path && function->shows_line && definition->line)
        put_format(out, " (%s:%u)", path, definition->line);
    else if (*path)
        put_format(out, " (%s)", path);
    if (function->number)
        put_format(out, " #%u", function->number);
    if (definition->folded_with)
        put_folded_list(out, function);
}

static bool is_folded_with(const struct definition *definition, const char *name)
{
    char *list = xstrdup(definition->folded_with);
    bool is_among = false;
    for (char *rest = list, *other; !is_among && (other = next_item(&rest, " "));) {
        char *plain = demangle(other);
        is_among = text_equal(other, name) || text_equal(plain ?: "", name);
        free(plain);
    }
    free(list);
    return is_among;
}

/* Whether what follows a name is nothing, " (a.c)" or " (a.c:12)". */
static bool fits_place(const struct definition *definition, const char *rest)
{
    if (!starts_with(rest, " (") || !definition->file)
        return !*rest;
    rest += strlen(" (");
    for (unsigned depth = 1; depth <= PATH_DEPTH_LIMIT; depth++) {
        const char *path = path_tail(definition->file, depth);
        if (!starts_with(rest, path))
            continue;
        char *end = (char *)rest + strlen(path);
        bool fits_line = *end != ':' || strtoul(end + 1, &end, 10) == definition->line;
        if (fits_line && text_equal(end, ")"))
            return true;
    }
    return false;
}

static bool is_spelt_as(const struct definition *definition, const char *spelling,
                        const char *wanted)
{
    char *own = everyday_copy(spelling);
    bool fits = starts_with(wanted, own) && fits_place(definition, wanted + strlen(own));
    free(own);
    return fits;
}

bool function_is_called(const struct source_frame *function, const char *name)
{
    const struct definition *definition = function->definition ?: &(struct definition){0};
    if (definition->folded_with && is_folded_with(definition, name))
        return true;
    if (!function->function)
        return false;
    char *wanted = everyday_copy(name);
    char *signature = definition->mangled ? demangle_with_parameters(definition->mangled) : NULL;
    bool fits = is_spelt_as(definition, function->function, wanted) ||
                (signature && is_spelt_as(definition, signature, wanted));
    free(signature);
    free(wanted);
    return fits;
}
