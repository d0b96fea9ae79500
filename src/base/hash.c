#include "base/hash.h"

#include <sys/auxv.h>
#include <xxhash.h>

#define RANDOM_SIZE 16
#define SECRET_SIZE 192

uint64_t hash_seed;
/* Given only a seed, XXH3 would work this out again for every long input. */
static uint64_t secret[SECRET_SIZE / sizeof(uint64_t)];

/* The kernel gives every process some random bytes. */
__attribute__((constructor(101))) static void choose_seed(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how getauxval() returns an address
    hash_seed = checksum((const void *)getauxval(AT_RANDOM), RANDOM_SIZE);
    for (size_t i = 0; i < COUNT_OF(secret); i++)
        secret[i] = hash_u64(i);
}

uint64_t hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits_withSecret(data, size, secret, sizeof secret);
}

uint64_t checksum(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}
