#include "report/columns.h"

#include "base/text.h"

#include <strings.h>

#define WIDEST_COLUMN 4096

static const struct {
    const char *name, *heading;
} measures[MEASURE_COUNT] = {
    [MEASURE_LATENCY_TOTAL] = {"latency_children", "Children"},
    [MEASURE_LATENCY] = {"latency", "Latency"},
    [MEASURE_TOTAL] = {"overhead_children", "Children"},
    [MEASURE_SELF] = {"overhead", "Overhead"},
    [MEASURE_KERNEL] = {"overhead_sys", "sys"},
    [MEASURE_USER] = {"overhead_us", "usr"},
    [MEASURE_SAMPLES] = {"sample", "Samples"},
    [MEASURE_PERIOD] = {"period", "Period"},
    [MEASURE_ESTIMATE] = {NULL, "Estimate"},
    [MEASURE_ERROR] = {NULL, "Error"},
};

const char *measure_heading(enum measure measure)
{
    return measures[measure].heading;
}

uint64_t measure_of(const struct row_weights *weights, enum measure measure)
{
    switch (measure) {
    case MEASURE_LATENCY_TOTAL:
    case MEASURE_ESTIMATE:
        return weights->total.value;
    case MEASURE_LATENCY:
        return weights->self.value;
    case MEASURE_TOTAL:
        return weights->total_undivided;
    case MEASURE_KERNEL:
        return weights->self_in_kernel;
    case MEASURE_USER:
        return weights->self_undivided - weights->self_in_kernel;
    case MEASURE_SAMPLES:
        return weights->self.samples;
    case MEASURE_ERROR:
        return (uint64_t)margin_of_error(weights->variance);
    default:
        return weights->self_undivided;
    }
}

static struct column key_column(enum sort_key key)
{
    return (struct column){.is_key = true, .key = key};
}

void column_list_add(struct column_list *list, struct column column)
{
    for (const struct column *other = list->items; other < list->items + list->count; other++)
        if (other->is_key == column.is_key && other->measure == column.measure &&
            other->key == column.key)
            return;
    list->items[list->count++] = column;
}

static void add_measure_if(struct column_list *list, bool is_wanted, enum measure measure)
{
    if (is_wanted)
        column_list_add(list, (struct column){.measure = measure});
}

static void add_all(struct column_list *list, const struct column_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        column_list_add(list, more->items[i]);
}

/* As in perf, any start of a name will do, and keys come first. */
static bool column_named(const char *name, struct column *column, struct error *error)
{
    enum sort_key key;
    if (sort_key_named(name, &key, error)) {
        *column = key_column(key);
        return true;
    }
    const char *best = NULL;
    for (enum measure measure = 0; measures[measure].name; measure++) {
        const char *whole = measures[measure].name;
        error_append(error, " %s", whole);
        if (strncasecmp(whole, name, strlen(name)) == 0 &&
            (!best || strlen(whole) < strlen(best))) {
            best = whole;
            *column = (struct column){.measure = measure};
        }
    }
    return best;
}

bool column_list_parse(struct column_list *list, const char *text, struct error *error)
{
    if (*text != '+')
        *list = (struct column_list){.replaces_usual = true};
    char *copy = xstrdup(text + (*text == '+'));
    bool ok = true;
    for (char *rest = copy, *name; ok && (name = next_item(&rest, ", "));) {
        struct column column;
        ok = column_named(name, &column, error);
        if (ok)
            column_list_add(list, column);
    }
    free(copy);
    return ok && (list->count || fail(error, "name at least one key"));
}

bool column_widths_parse(int widths[COLUMN_LIMIT], const char *text, struct error *error)
{
    char *copy = xstrdup(text);
    bool ok = true;
    size_t count = 0;
    for (char *rest = copy, *item; ok && (item = next_item(&rest, ","));) {
        uint64_t width;
        ok = parse_u64(item, &width) && width <= WIDEST_COLUMN;
        if (ok && count < COLUMN_LIMIT)
            widths[count++] = (int)width;
    }
    free(copy);
    return (ok && count) || fail(error, "'%s' is not a list of widths up to %d, such as 10,0,20",
                                 text, WIDEST_COLUMN);
}

/* With --fields alone, only its keys count. */
static struct column_list sort_columns(const struct column_choice *choice)
{
    struct column_list list = {0};
    if (!choice->sort.replaces_usual && (choice->sort.count || !choice->fields.replaces_usual)) {
        column_list_add(&list, key_column(SORT_COMM));
        column_list_add(&list, key_column(SORT_DSO));
        column_list_add(&list, key_column(SORT_SYMBOL));
    }
    add_all(&list, &choice->sort);
    return list;
}

bool columns_need_latency(const struct column_choice *choice)
{
    struct column_list all = choice->sort;
    add_all(&all, &choice->fields);
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i].is_key && measure_is_latency(all.items[i].measure))
            return true;
    return false;
}

void columns_set_keys(const struct column_choice *choice, struct ranking_options *ranking)
{
    struct column_list list = sort_columns(choice);
    add_all(&list, &choice->fields);
    if (ranking->parent.pattern)
        column_list_add(&list, key_column(SORT_PARENT));
    ranking->key_count = 0;
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].is_key)
            ranking->keys[ranking->key_count++] = list.items[i].key;
}

static struct column_list those_ranked(const struct column_list *all,
                                       const struct ranking_options *ranking)
{
    struct column_list list = {0};
    for (const struct column *column = all->items; column < all->items + all->count; column++)
        if (!column->is_key || ranking_sorts_by(ranking, column->key))
            column_list_add(&list, *column);
    for (size_t i = 0; i < ranking->key_count; i++)
        column_list_add(&list, key_column(ranking->keys[i]));
    return list;
}

struct column_list columns_shown(const struct column_choice *choice,
                                 const struct ranking_options *ranking)
{
    struct column_list all = {0};
    struct column_list sort = sort_columns(choice);
    bool is_usual = !choice->fields.replaces_usual;
    add_measure_if(&all, is_usual && ranking->totals,
                   choice->by_latency ? MEASURE_LATENCY_TOTAL : MEASURE_TOTAL);
    add_measure_if(&all, is_usual && choice->by_latency, MEASURE_LATENCY);
    add_measure_if(&all, is_usual, MEASURE_SELF);
    add_measure_if(&all, is_usual && choice->show_samples, MEASURE_SAMPLES);
    add_measure_if(&all, is_usual && choice->show_period, MEASURE_PERIOD);
    add_all(&all, &choice->fields);
    add_all(&all, &sort);
    return those_ranked(&all, ranking);
}

struct ordering {
    struct column_list columns;
    const struct ranking_options *ranking;
};

static int compare_cells(const struct ordering *ordering, enum sort_key key, const struct row *a,
                         const struct row *b)
{
    size_t index = ranking_key_index(ordering->ranking, key);
    /* A symbol's name follows "[.]" or "[k]". */
    return key == SORT_SYMBOL ? strcmp(strchr(a->cells[index], ']'), strchr(b->cells[index], ']'))
                              : strcmp(a->cells[index], b->cells[index]);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    const struct row *a = left;
    const struct row *b = right;
    int order = 0;
    for (size_t i = 0; !order && i < ordering->columns.count; i++) {
        struct column column = ordering->columns.items[i];
        order = column.is_key ? compare_cells(ordering, column.key, a, b)
                              : COMPARE(measure_of(b->weights, column.measure),
                                        measure_of(a->weights, column.measure));
    }
    return order;
}

/* As in perf, the overhead then has no precedence: --sort decides, and next the fields. */
void columns_sort_rows(const struct column_choice *choice, const struct ranking_options *ranking,
                       struct row *rows, size_t count)
{
    if (!choice->fields.replaces_usual)
        return;
    struct column_list all = sort_columns(choice);
    add_all(&all, &choice->fields);
    qsort_r(rows, count, sizeof *rows, compare_rows,
            &(struct ordering){.columns = those_ranked(&all, ranking), .ranking = ranking});
}
