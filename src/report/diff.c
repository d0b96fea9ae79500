#include "report/diff.h"

#include "base/escape.h"
#include "symbols/short_names.h"

#include <inttypes.h>
#include <limits.h>

#define FIGURES_WIDTH 52
#define NARROWEST_NAME 20

static const char *const side_names[] = {"Old", "New"};
const char diff_explanation[] =
    "Error is the sampling error at 95% confidence, and * marks a change beyond it.";

static enum quantity quantity_of(const struct difference_side *side)
{
    return side->is_time              ? QUANTITY_SECONDS
           : side->unit == UNIT_BYTES ? QUANTITY_BYTES
                                      : QUANTITY_COUNT;
}

struct change_text format_change(const struct difference *difference, const struct change *change,
                                 bool is_absolute)
{
    const struct difference_side *sides = difference->sides;
    enum quantity quantity = is_absolute ? quantity_of(sides) : QUANTITY_PERCENT;
    /* One unit for all, and a small one, since most functions are a small part of the whole. */
    double like = MAX(sides[SIDE_OLD].whole.sum, sides[SIDE_NEW].whole.sum) / 10;
    like = quantity == QUANTITY_SECONDS && like < 100 ? MIN(like, 0.5) : like;
    return (struct change_text){.old = format_quantity(change->values[SIDE_OLD], like, quantity),
                                .new = format_quantity(change->values[SIDE_NEW], like, quantity),
                                .delta = format_delta(change->delta, like, quantity),
                                .margin = format_quantity(change->margin, like, quantity)};
}

bool change_is_listed(const struct difference *difference, const struct change *change,
                      const struct diff_options *options)
{
    bool is_listed = false;
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        double whole = options->changes.is_absolute ? difference->sides[side].whole.sum : 100;
        is_listed |= change->values[side] >= options->least_percent / 100 * whole;
    }
    return is_listed;
}

static change_vec listed_changes(const struct difference *difference,
                                 const struct diff_options *options)
{
    change_vec changes = changes_list(difference, &options->changes);
    size_t kept = 0;
    vec_for_each (change, &changes)
        if (change_is_listed(difference, change, options))
            changes.items[kept++] = *change;
    changes.count = kept;
    return changes;
}

void put_diff_side(struct output *out, const struct difference *difference, enum side side)
{
    const struct difference_side *own = &difference->sides[side];
    put_escaped(out, own->name, ESCAPE_TERMINAL);
    put_format(out, ", %" PRIu64 " samples of ", own->samples);
    put_escaped(out, own->event, ESCAPE_TERMINAL);
    if (own->is_time || own->whole.sum != (double)own->samples)
        put_format(out, ", %s",
                   format_quantity(own->whole.sum, own->whole.sum, quantity_of(own)).text);
    if (side == SIDE_NEW && difference->sides[SIDE_OLD].whole.sum > 0 &&
        difference_is_of_one_event(difference) &&
        own->is_time == difference->sides[SIDE_OLD].is_time)
        put_format(out, " (%+.1f%%)",
                   100 * (own->whole.sum / difference->sides[SIDE_OLD].whole.sum - 1));
}

const char *diff_subject(const struct change_options *options)
{
    return options->totals ? "Function, with its callees" : "Function";
}

void put_diff_change(struct output *out, const struct change *change,
                     const struct change_text *text, bool colour)
{
    bool is_clear = change_is_clear(change);
    bool is_coloured = is_clear && colour;
    put_format(out, " %s%11s%s %11s  %c",
               !is_coloured        ? ""
               : change->delta > 0 ? "\033[1;31m"
                                   : "\033[1;34m",
               text->delta.text, is_coloured ? "\033[m" : "", text->margin.text,
               is_clear ? '*' : ' ');
}

void print_diff_text(struct output *out, const struct difference *difference,
                     const struct diff_options *options)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT && !options->quiet; side++) {
        put_format(out, "# %s: ", side_names[side]);
        put_diff_side(out, difference, side);
        put_char(out, '\n');
    }
    if (!options->quiet)
        put_format(out, "# %s\n#\n# %9s %11s %11s %11s     %s\n", diff_explanation, "Old", "New",
                   "Change", "Error", diff_subject(&options->changes));
    change_vec changes = listed_changes(difference, options);
    struct short_names names = {0};
    int room = options->columns ? MAX(options->columns - FIGURES_WIDTH, NARROWEST_NAME) : INT_MAX;
    for (size_t i = 0; i < changes.count && options->columns; i++)
        short_names_add(&names, changes.items[i].name);
    vec_for_each (change, &changes) {
        struct change_text text = format_change(difference, change, options->changes.is_absolute);
        put_format(out, "%11s %11s", text.old.text, text.new.text);
        put_diff_change(out, change, &text, options->colour);
        put_text(out, "  ");
        put_name(out, short_name(&names, change->name, room), 0);
        put_char(out, '\n');
    }
    short_names_free(&names);
    vec_free(&changes);
}
