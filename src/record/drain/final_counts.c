#include "record/drain/final_counts.h"

#include "base/io.h"
#include "measure/sampling.h"

static uint64_t read_losses(const struct descriptor *descriptor, const struct event_list *events)
{
    const struct event *event = &events->all.items[descriptor->event];
    bool grouped = event->attr.read_format & PERF_FORMAT_GROUP;
    bool has_lost = event->attr.read_format & PERF_FORMAT_LOST;
    size_t times = event->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 2 : 0;
    /* Value, times, id and losses; for a group, its size, the times and the rest for each member.
     */
    size_t size = (1 + times + 3 * event_group_size(events, event)) * sizeof(uint64_t);
    uint64_t *words = xcalloc(1, size);
    uint64_t lost = 0;
    if (has_lost && (!grouped || event_leads(events, event)) &&
        read_some(descriptor->fd, words, size) > 0)
        lost = words[grouped + times + 2];
    free(words);
    return lost;
}

uint64_t take_final_counts(const struct descriptors *set, struct drainer *drainer, byte_vec *out)
{
    u64_vec *dropped = &drainer->findings.dropped;
    uint64_t tracker_losses = 0;
    vec_for_each (descriptor, &set->all) {
        const struct event *event = event_of(set, descriptor);
        uint64_t lost = read_losses(descriptor, set->events);
        if (event == tracker_of(set->events))
            tracker_losses += lost;
        else
            *vec_slot(dropped, descriptor->event) += lost;
    }

    for (size_t i = 0; i < dropped->count; i++) {
        const struct recorded_event *event = drainer->options.live->events.items[i];
        if (dropped->items[i])
            sideband_encode(&event->attr, PERF_RECORD_LOST_SAMPLES,
                            &(union sideband){.lost.count = dropped->items[i]},
                            &(struct sample){.id = event->ids.items[0]}, out);
    }
    return MAX(tracker_losses, drainer->tracker_losses);
}
