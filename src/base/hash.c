#include "base/hash.h"

#include <sys/auxv.h>
#include <xxhash.h>

#define RANDOM_SIZE 16

uint64_t hash_seed;

/* The kernel gives every process some random bytes. */
__attribute__((constructor(101))) static void choose_seed(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how getauxval() returns an address
    hash_seed = checksum((const void *)getauxval(AT_RANDOM), RANDOM_SIZE);
}

uint64_t hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits_withSeed(data, size, hash_seed);
}

uint64_t checksum(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}
