/* Chooses allocations by their bytes, as a Poisson process, and follows the chosen ones. */
#pragma once

#include "sources/heap/shim/blocks.h"
#include "sources/heap/shim/protocol.h"

struct sampler {
    uint64_t bytes_left;  /* before the next sample */
    uint64_t interval;    /* the mean that this was drawn with; 0 before the first draw */
    uint64_t random;      /* the generator's state */
    bool is_in_allocator; /* whose own calls are not the program's */
};

extern HIDDEN PER_THREAD struct sampler sampler;

void sampler_take(void *block, size_t size);
void sampler_release(void *block);
/* Settles the fate of a block that REALLOCATE() has forgotten. */
void sampler_settle(void *block, uint64_t id, bool is_freed);
/* So that children do not all sample the same allocation. */
void sampler_restart(void);

static inline bool sampler_is_due(size_t size)
{
    return __builtin_sub_overflow(sampler.bytes_left, heap_sampled_size(size), &sampler.bytes_left);
}

#define IN_ALLOCATOR(call)                               \
    ({                                                   \
        bool was_in_allocator = sampler.is_in_allocator; \
        sampler.is_in_allocator = true;                  \
        void *result = (call);                           \
        sampler.is_in_allocator = was_in_allocator;      \
        result;                                          \
    })

/* Evaluates to the result of `call`, which allocates `size` bytes or returns NULL. */
#define ALLOCATE(size, call)                  \
    ({                                        \
        void *new_block = IN_ALLOCATOR(call); \
        if (UNLIKELY(sampler_is_due(size)))   \
            sampler_take(new_block, size);    \
        new_block;                            \
    })

/* The same for a call that also frees `old`, unless it fails. Another thread may be given that
 * address before the call returns, so the block is forgotten first. */
#define REALLOCATE(old, size, call)                                               \
    ALLOCATE(size, ({                                                             \
                 uint64_t old_id = blocks_may_have(old) ? blocks_remove(old) : 0; \
                 void *moved = (call);                                            \
                 if (UNLIKELY(old_id))                                            \
                     sampler_settle(old, old_id, moved || !(size));               \
                 moved;                                                           \
             }))

/* Comes before the block is freed. */
static inline void sampler_note_free(void *block)
{
    if (UNLIKELY(blocks_may_have(block)))
        sampler_release(block);
}
