/* Samples that are added up, because they were taken in the same place. */
#pragma once

#include "base/index.h"
#include "base/vec.h"

struct weight {
    uint64_t samples;
    uint64_t period; /* or what --weight asks for instead */
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

struct bucket {
    uint32_t context; /* a number in the profile's `contexts` */
    uint32_t leaf;    /* the frame that was sampled */
    uint32_t stack;   /* of frames; 0 without stacks */
    struct weight weight;
};

typedef VEC(struct bucket) bucket_vec;

/* A zeroed one is that of no buckets. Its numbers are plus one. */
struct bucket_index {
    u32_vec firsts; /* by stack, or else leaf. Most have one bucket, which then needs no hash. */
    struct index others;
};

/* The number of the bucket with that context, leaf and stack. A new one has no weight. */
uint32_t buckets_number(bucket_vec *buckets, struct bucket_index *index, struct bucket wanted);
void bucket_index_free(struct bucket_index *index);
