#include "perfdata/digest.h"

#include "base/map.h"

#include <xxhash.h>

uint64_t record_digest(const struct record *record, enum digest_kind kind)
{
    const struct sample *sample = &record->sample;
    if (!kind || record->header->type != PERF_RECORD_SAMPLE)
        return 0;
    uint32_t source = record->event->index << 3 | record_cpu_mode(sample->misc);
    uint64_t digest = hash_u64(sample->ip + hash_u64(~key_pair(source, (uint32_t)sample->tid)));
    if (kind == DIGEST_OF_PLACE)
        return digest;
    if (sample->stack_space || sample->branches.count)
        return 0;
    return hash_u64(digest + XXH3_64bits(sample->chain.items, sample->chain.count * 8));
}
