/* Samples that are added up, because they were taken in the same place. */
#pragma once

#include "base/index.h"
#include "session/weights.h"

struct bucket {
    uint32_t context; /* a number in the profile's `contexts` */
    uint32_t leaf;    /* the frame that was sampled */
    uint32_t stack;   /* of frames; 0 without stacks */
    float variance;   /* of the weight's value, for the heap */
    struct weight weight;
};

typedef VEC(struct bucket) bucket_vec;

/* The number of the bucket with that context, leaf and stack. A new one has no weight. */
uint32_t buckets_number(bucket_vec *buckets, struct index *index, struct bucket wanted);
