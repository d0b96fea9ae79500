#include "profile/profile.h"

const struct recorded_event *profile_heap_event(const struct profile *profile)
{
    const struct session *session = profile->session;
    vec_for_each (event, &session->source->metadata->events)
        if (session->heap.origin && event_is_heap(*event))
            return *event;
    return NULL;
}

const struct recorded_event *profile_first_event(const struct profile *profile)
{
    struct session *session = profile->session;
    const struct recorded_event *chosen = profile_heap_event(profile);
    vec_for_each (event, &session->source->metadata->events) {
        if (*event == chosen || !profile->events.items[(*event)->index].chosen.samples)
            continue;
        if (chosen) {
            note(&session->source->notes,
                 "showing only the samples of %s; --event chooses another, such as %s",
                 session_value_type(session, chosen->index).name,
                 session_value_type(session, (*event)->index).name);
            break;
        }
        chosen = *event;
    }
    return chosen;
}

void profile_free(struct profile *profile)
{
    vec_free(&profile->frames);
    stack_table_free(&profile->stacks);
    vec_free(&profile->contexts);
    vec_free(&profile->buckets);
    vec_free(&profile->events);
}
