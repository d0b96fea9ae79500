/* Looks up the names of sampled frames on a thread of its own, so that reading a large binary's
 * debug information holds up no sample. One other thread calls these. */
#pragma once

#include "binaries/binary.h"

struct name_request {
    const struct binary_key *key; /* must outlive the namer */
    uint64_t offset;
    /* For generated code, the answer comes with the request. It must outlive the namer too. */
    const char *function;
    uint64_t distance;
};

typedef VEC(struct name_request) name_request_vec;

/* Returns NULL, with the cause in errno, if the thread cannot start. */
struct namer *namer_start(const struct binary_sources *sources);

#define NAMER_UNTIL_DONE UINT64_MAX

/* Takes the requests, leaving their vector empty, and waits up to `patience` nanoseconds for all to
 * be answered. Appends the names that are ready, if any, to `message` as one OWN_NAMES message.
 * Returns whether all are answered. */
bool namer_exchange(struct namer *namer, name_request_vec *requests, uint64_t patience,
                    byte_vec *message);
void namer_free(struct namer *namer);
