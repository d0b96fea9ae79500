#include "records/mould.h"

#define NEEDED (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define ALLOWED (NEEDED | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

static uint8_t place_if(struct sample_mould *mould, uint64_t present)
{
    return present ? mould->words++ : 0;
}

struct sample_mould sample_mould_of(const struct perf_event_attr *attr)
{
    uint64_t type = attr->sample_type;
    uint64_t rest = type & ~(uint64_t)ALLOWED;
    if ((type & NEEDED) != NEEDED ||
        (rest && rest != PERF_SAMPLE_IDENTIFIER && rest != PERF_SAMPLE_ID))
        return (struct sample_mould){0};

    struct sample_mould mould = {.words = 1};
    mould.id = place_if(&mould, type & PERF_SAMPLE_IDENTIFIER);
    mould.ip = mould.words++;
    mould.tid = mould.words++;
    mould.time = mould.words++;
    mould.id = place_if(&mould, type & PERF_SAMPLE_ID) ?: mould.id;
    mould.cpu = place_if(&mould, type & PERF_SAMPLE_CPU);
    mould.period = place_if(&mould, type & PERF_SAMPLE_PERIOD);
    mould.chain = place_if(&mould, type & PERF_SAMPLE_CALLCHAIN);
    return mould;
}
