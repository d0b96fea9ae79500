#include "import/folded_input.h"

#include "base/text.h"
#include "import/folded_names.h"

#include <math.h>

/* So that sums stay exact in the formats whose numbers are doubles. */
#define LARGEST_TOTAL 0x1p53L
/* Further digits are mostly the noise of binary fractions. */
#define LARGEST_SCALED_TOTAL 1e12L

enum line_kind { LINE_STACK, LINE_EMPTY, LINE_WRONG };

/* Takes a line, and leaves its stack in `line`. */
static enum line_kind take_line(struct folded_input *input, long double *count, int *decimals)
{
    input->line.count = 0;
    vec_append(&input->line, input->next.text, input->next.length);
    vec_push(&input->line, 0);
    char *line = (char *)input->line.items;
    char *number = line + input->next.length;
    line_advance(&input->next);
    if (!*line || starts_with(line, "# "))
        return LINE_EMPTY;
    while (number > line && !is_blank(number[-1]))
        number--;
    if (number == line || !folded_parse_count(number, count, decimals))
        return *line == '#' ? LINE_EMPTY : LINE_WRONG;
    while (number > line && is_blank(number[-1]))
        number--;
    *number = 0;
    return LINE_STACK;
}

enum folded_verdict folded_open(struct folded_input *input, const struct lines *lines,
                                const char *name, struct error *error)
{
    *input = (struct folded_input){.next = lines_start(lines), .scale = 1};
    while (input->next.text) {
        size_t number = input->next.number;
        long double count;
        int decimals;
        enum line_kind kind = take_line(input, &count, &decimals);
        if (kind == LINE_WRONG && !input->stack_count) {
            input->first_wrong_line = number;
            return FOLDED_SOMETHING_ELSE;
        }
        if (kind == LINE_WRONG) {
            error_set(error, 0, "line %zu of %s is not a stack and a count, as in 'main;work 12'",
                      number, name);
            return FOLDED_BROKEN;
        }
        if (kind == LINE_EMPTY)
            continue;
        if ((input->counts.total += count) > LARGEST_TOTAL) {
            error_set(error, 0, "by line %zu, the counts of %s pass 2^53: use a coarser unit",
                      number, name);
            return FOLDED_BROKEN;
        }
        input->counts.decimals = MAX(input->counts.decimals, decimals);
        input->stack_count++;
        input->double_count += folded_extra_count((char *)input->line.items) != NULL;
    }
    input->next = lines_start(lines);
    return input->stack_count ? FOLDED_SOUND : FOLDED_SOMETHING_ELSE;
}

void folded_set_scale(struct folded_input *input, struct folded_counts counts)
{
    int power = counts.decimals;
    while (power && counts.total * powl(10, power) > LARGEST_SCALED_TOTAL)
        power--;
    input->power = power;
    input->scale = powl(10, power);
}

static struct folded_frame frame_named(char *name)
{
    char *mark = (char *)folded_kind_mark(name);
    struct folded_frame frame = {.name = name, .in_kernel = mark && mark[2] == 'k'};
    if (mark)
        *mark = 0;
    folded_name_unescape(name);
    return frame;
}

bool folded_next(struct folded_input *input)
{
    for (input->count = 0; !input->count;) {
        long double count;
        int decimals;
        if (!input->next.text)
            return false;
        if (take_line(input, &count, &decimals) == LINE_STACK)
            input->count = (uint64_t)llroundl(count * input->scale);
    }
    char *rest = (char *)input->line.items;
    if (folded_has_two_counts(input))
        *(char *)folded_extra_count(rest) = 0;
    input->frames.count = 0;
    for (char *name; (name = next_item(&rest, ";"));)
        vec_push(&input->frames, frame_named(name));
    if (!input->frames.count)
        vec_push(&input->frames, (struct folded_frame){.name = "[unknown]"});
    return true;
}

void folded_close(struct folded_input *input)
{
    vec_free(&input->frames);
    vec_free(&input->line);
}
