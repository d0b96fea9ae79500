#include "events/modifiers.h"

/* b asks perf to count through BPF, and R to sample retirement latency; neither changes a count. */
#define LETTERS "ukhIGHpPSDWebR"
#define MOST_PRECISE 3

static uint64_t bit_of(char letter)
{
    return BIT(letter - 'A');
}

static bool has(struct modifiers modifiers, char letter)
{
    return modifiers.letters & bit_of(letter);
}

bool are_modifiers(const char *text)
{
    return !text[strspn(text, LETTERS)];
}

bool modifiers_parse(struct parser *parser, const char *place, size_t length,
                     struct modifiers *modifiers)
{
    *modifiers = (struct modifiers){0};
    for (const char *letter = place; letter < place + length; letter++) {
        if (!strchr(LETTERS, *letter))
            return mistake(parser, letter, "unknown modifier; the modifiers are " LETTERS);
        if (*letter == 'p' && ++modifiers->precision > MOST_PRECISE)
            return mistake(parser, letter, "the highest precision is ppp");
        if (*letter != 'p' && has(*modifiers, *letter))
            return mistake(parser, letter, "the modifier '%c' is there twice", *letter);
        modifiers->letters |= bit_of(*letter);
    }
    return true;
}

/* The first letter of a set, such as u, k and h, excludes the whole set. Each letter then includes
 * its own part. */
static void admit_levels(struct modifiers modifiers, struct event *event)
{
    struct perf_event_attr *attr = &event->attr;
    if (!has(modifiers, 'u') && !has(modifiers, 'k') && !has(modifiers, 'h'))
        return;
    if (!(event->given & GIVEN_LEVELS))
        attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
    event->given |= GIVEN_LEVELS;
    attr->exclude_user &= !has(modifiers, 'u');
    attr->exclude_kernel &= !has(modifiers, 'k');
    attr->exclude_hv &= !has(modifiers, 'h');
}

static void admit_sides(struct modifiers modifiers, struct event *event)
{
    struct perf_event_attr *attr = &event->attr;
    if (!has(modifiers, 'G') && !has(modifiers, 'H'))
        return;
    if (!(event->given & GIVEN_SIDES))
        attr->exclude_guest = attr->exclude_host = 1;
    event->given |= GIVEN_SIDES;
    attr->exclude_guest &= !has(modifiers, 'G');
    attr->exclude_host &= !has(modifiers, 'H');
}

void modifiers_apply_from_group(struct modifiers modifiers, struct event *event)
{
    struct perf_event_attr *attr = &event->attr;
    admit_levels(modifiers, event);
    admit_sides(modifiers, event);
    if (!(event->given & GIVEN_SIDES) && (has(modifiers, 'u') || modifiers.precision))
        attr->exclude_guest = 1;
    attr->precise_ip = MIN(attr->precise_ip + modifiers.precision, MOST_PRECISE);
    attr->exclude_idle |= has(modifiers, 'I');
    attr->pinned |= has(modifiers, 'D');
    attr->exclusive |= has(modifiers, 'e');
    event->most_precise |= has(modifiers, 'P');
    event->sample_read |= has(modifiers, 'S');
    event->weak_group |= has(modifiers, 'W');
}

void modifiers_apply(struct modifiers modifiers, struct event *event)
{
    /* As in perf, guests are excluded from an event without modifiers, but only some modifiers keep
     * it so. */
    if (modifiers.letters)
        event->attr.exclude_guest = 0;
    modifiers_apply_from_group(modifiers, event);
}
