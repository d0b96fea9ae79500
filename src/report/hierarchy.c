#include "report/hierarchy.h"

#define LEVEL_INDENT 3

/* The rows that agree in the keys of a level and of those above it. */
struct branch_of_rows {
    struct row *rows;
    size_t row_count;
    const char *name;
    struct row_weights *weights; /* for each event */
};

typedef VEC(struct branch_of_rows) branch_vec;

static int deepest_indent(const struct report_section *section)
{
    return LEVEL_INDENT * ((int)section->options->ranking.key_count - 1);
}

static void put_headings(const struct report_section *section)
{
    struct output numbers = output_to_memory();
    struct output keys = output_to_memory();
    const char *separator = section->options->separator;
    put_repeated(&numbers, ' ', separator ? 0 : deepest_indent(section));
    for (size_t i = 0; i < section->columns.count; i++) {
        const char *heading = section_heading(section, i);
        if (section->columns.items[i].is_key) {
            put_text(&keys, keys.buffer.count ? " / " : "");
            put_text(&keys, heading + strspn(heading, " "));
        } else {
            put_text(&numbers, i ? separator ?: "  " : "");
            put_padded(&numbers, heading, section->widths[i] * (int)section->event_count);
        }
    }
    struct output *out = section->out;
    put_format(out, "# %s%s%s\n# ", output_text(&numbers), separator ?: "  ", output_text(&keys));
    put_repeated(out, '.', (int)numbers.buffer.count);
    put_text(out, separator ?: "  ");
    put_repeated(out, '.', (int)keys.buffer.count);
    put_text(out, "\n#\n");
    vec_free(&numbers.buffer);
    vec_free(&keys.buffer);
}

static void put_branch(struct report_section *section, const struct branch_of_rows *branch,
                       size_t level)
{
    const struct report_options *options = section->options;
    const char *gap = options->separator ?: "  ";
    size_t key_position = 0;
    put_repeated(section->out, ' ', LEVEL_INDENT * (int)level + (options->separator ? 0 : 2));
    for (size_t i = 0; i < section->columns.count; i++) {
        struct column column = section->columns.items[i];
        if (!column.is_key) {
            put_section_measure(section, i, branch->weights);
            put_text(section->out, gap);
        } else if (column.key == options->ranking.keys[level]) {
            key_position = i;
        }
    }
    put_repeated(section->out, ' ', options->separator ? 0 : deepest_indent(section));
    put_section_cell(section, key_position, branch->name + strspn(branch->name, " "));
    put_char(section->out, '\n');
}

static int compare_cells(const void *left, const void *right, void *level)
{
    return strcmp(((const struct row *)left)->cells[*(size_t *)level],
                  ((const struct row *)right)->cells[*(size_t *)level]);
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch_of_rows *a = left;
    const struct branch_of_rows *b = right;
    return COMPARE(b->weights->total.value, a->weights->total.value) ?: strcmp(a->name, b->name);
}

/* The heaviest first. */
static branch_vec split(const struct report_section *section, const struct branch_of_rows *parent,
                        size_t level)
{
    branch_vec branches = {0};
    qsort_r(parent->rows, parent->row_count, sizeof *parent->rows, compare_cells, &level);
    for (struct row *row = parent->rows; row < parent->rows + parent->row_count; row++) {
        if (!branches.count || strcmp(vec_last(&branches).name, row->cells[level]) != 0)
            vec_push(&branches, (struct branch_of_rows){.rows = row,
                                                        .name = row->cells[level],
                                                        .weights = xcalloc(section->event_count,
                                                                           sizeof *row->weights)});
        struct branch_of_rows *branch = &vec_last(&branches);
        branch->row_count++;
        for (uint32_t event = 0; event < section->event_count; event++)
            row_weights_add(&branch->weights[event], &row->weights[event]);
    }
    vec_sort(&branches, compare_branches);
    return branches;
}

static void print_level(struct report_section *section, const struct branch_of_rows *parent,
                        size_t level)
{
    const struct report_options *options = section->options;
    branch_vec branches = split(section, parent, level);
    if (level && section_is_below_limit(section, branches.items->weights))
        put_format(section->out, "%*sno entry >= %.2f%%\n", LEVEL_INDENT * (int)(level + 1), "",
                   options->least_percent);
    vec_for_each (branch, &branches) {
        if (!section->out->failure && !section_is_below_limit(section, branch->weights)) {
            put_branch(section, branch, level);
            if (level + 1 < options->ranking.key_count)
                print_level(section, branch, level + 1);
            else
                put_section_tree(section, branch->rows);
        }
        free(branch->weights);
    }
    vec_free(&branches);
}

void print_hierarchy(struct report_section *section)
{
    if (!section->options->quiet)
        put_headings(section);
    print_level(section,
                &(struct branch_of_rows){.rows = section->rows, .row_count = section->row_count},
                0);
}
