/* Looks up the names of sampled frames on a thread of its own, so that reading a large binary's
 * debug information holds up no sample. One other thread calls these. */
#pragma once

#include "binaries/binary.h"

struct name_request {
    const struct binary_key *key; /* must outlive the symbolizer */
    uint64_t offset;
    /* For generated code, the answer comes with the request. It must outlive the symbolizer too. */
    const char *function;
    uint64_t distance;
};

typedef VEC(struct name_request) name_request_vec;

/* Returns NULL, with the cause in errno, if the thread cannot start. */
struct symbolizer *symbolizer_start(const struct binary_sources *sources);

#define SYMBOLIZER_UNTIL_DONE UINT64_MAX

/* Takes the requests, leaving their vector empty, and waits up to `patience` nanoseconds for all to
 * be answered. Appends the names that are ready, if any, to `message` as one EXTENSION_NAMES
 * message. Returns whether all are answered. */
bool symbolizer_exchange(struct symbolizer *symbolizer, name_request_vec *requests,
                         uint64_t patience, byte_vec *message);
/* Each of its warnings once, and otherwise NULL. The text lasts as long as the symbolizer. */
const char *symbolizer_next_warning(struct symbolizer *symbolizer);
void symbolizer_free(struct symbolizer *symbolizer);
