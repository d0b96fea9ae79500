#include "base/clock.h"
#include "base/text.h"
#include "control/options.h"

#include <limits.h>

static bool add_switch(struct schedule *schedule, char *text)
{
    uint64_t ms;
    if (!parse_u64(trim(text), &ms) || ms > INT_MAX ||
        (schedule->switches.count && ms * NS_PER_MS < vec_last(&schedule->switches)))
        return false;
    vec_push(&schedule->switches, ms * NS_PER_MS);
    return true;
}

static bool add_ranges(struct schedule *schedule, char *text)
{
    if (!strchr(text, '-'))
        return add_switch(schedule, text);
    for (char *end; (end = next_item(&text, ","));) {
        char *start = strsep(&end, "-");
        if (!end || !add_switch(schedule, start) || !add_switch(schedule, end) ||
            (&vec_last(&schedule->switches))[-1] == vec_last(&schedule->switches))
            return false;
    }
    return true;
}

bool schedule_parse(struct schedule *schedule, const char *text, struct error *error)
{
    u64_vec *switches = &schedule->switches;
    switches->count = 0;
    char *copy = xstrdup(text);
    bool valid = text_equal(text, "-1") || add_ranges(schedule, copy);
    free(copy);

    /* What starts at 0 needs no timer: the command's exec starts it. */
    schedule->starts_paused = !switches->count || switches->items[0] > 0;
    if (!schedule->starts_paused)
        memmove(switches->items, switches->items + 1, --switches->count * sizeof(uint64_t));
    return valid || fail(error,
                         "'%s' is neither milliseconds, nor -1, nor rising ranges such as "
                         "100-200,500-600",
                         text);
}
