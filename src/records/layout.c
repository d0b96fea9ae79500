#include "records/layout.h"

#define NEEDED (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define ALLOWED (NEEDED | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

static uint8_t place_if(struct sample_layout *layout, uint64_t present)
{
    return present ? layout->words++ : 0;
}

struct sample_layout sample_layout_of(const struct perf_event_attr *attr)
{
    uint64_t type = attr->sample_type;
    uint64_t rest = type & ~(uint64_t)ALLOWED;
    if ((type & NEEDED) != NEEDED ||
        (rest && rest != PERF_SAMPLE_IDENTIFIER && rest != PERF_SAMPLE_ID))
        return (struct sample_layout){0};

    struct sample_layout layout = {.words = 1};
    layout.id = place_if(&layout, type & PERF_SAMPLE_IDENTIFIER);
    layout.ip = layout.words++;
    layout.tid = layout.words++;
    layout.time = layout.words++;
    layout.id = place_if(&layout, type & PERF_SAMPLE_ID) ?: layout.id;
    layout.cpu = place_if(&layout, type & PERF_SAMPLE_CPU);
    layout.period = place_if(&layout, type & PERF_SAMPLE_PERIOD);
    layout.chain = place_if(&layout, type & PERF_SAMPLE_CALLCHAIN);
    return layout;
}
