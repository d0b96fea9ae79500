#include "session/merge_event.h"

#include "base/text.h"

static bool same_but_for_modifiers(const char *a, const char *b)
{
    const char *names[] = {a, b};
    size_t lengths[2];
    for (size_t i = 0; i < 2; i++) {
        const char *colon = strrchr(names[i], ':');
        bool modifiers = colon && !colon[1 + strspn(colon + 1, "ukhpPHG")];
        lengths[i] = modifiers ? (size_t)(colon - names[i]) : strlen(names[i]);
    }
    return lengths[0] == lengths[1] && memcmp(a, b, lengths[0]) == 0;
}

uint32_t merge_event(struct metadata *merged, const struct metadata *own,
                     const struct recorded_event *event)
{
    size_t alike = 0;
    vec_for_each (other, &own->events)
        alike += same_but_for_modifiers((*other)->name, event->name);
    struct recorded_event *found = NULL;
    vec_for_each (known, &merged->events)
        if (text_equal((*known)->name, event->name) ||
            (!found && alike == 1 && same_but_for_modifiers((*known)->name, event->name)))
            found = *known;
    if (!found)
        found = metadata_add_event(merged, &event->attr, event->name);
    found->attr.sample_type |= event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
    return found->index;
}
