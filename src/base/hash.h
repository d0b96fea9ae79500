/* Hashes for tables. They differ from run to run, so that no input can be made to collide in them,
 * and nothing that is stored or printed may depend on them. */
#pragma once

#include "base/common.h"

extern uint64_t hash_seed;

static inline uint64_t hash_u64(uint64_t key)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ hash_seed) * golden_ratio;
    key = (key ^ key >> 32) * golden_ratio;
    return key ^ key >> 32;
}

uint64_t hash_bytes(const void *data, size_t size);
/* The same in every run, and so not for tables. */
uint64_t checksum(const void *data, size_t size);
