#include "perfdata/digest.h"

#include "base/hash.h"

uint32_t record_digest(const struct record *record, enum digest_kind kind)
{
    const struct sample *sample = &record->sample;
    if (!kind || record->header->type != PERF_RECORD_SAMPLE)
        return 0;
    uint64_t rest = hash_u64((uint32_t)sample->tid);
    if (kind == DIGEST_OF_STACK && sample->chain.count)
        rest += hash_bytes(sample->chain.items, sample->chain.count * sizeof(uint64_t));
    return (uint32_t)hash_u64(sample->ip + rest);
}
