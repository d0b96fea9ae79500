/* The mappings that `inject --jit` adds: one for each function of a jitdump file, from the time at
 * which it was loaded, into a shared object that is made of them. */
#pragma once

#include "base/sparse.h"
#include "perfdata/reader.h"

struct jit_map {
    uint64_t time, number;
    struct mmap_record mmap;
};

/* A zeroed one is empty. */
struct jit_maps {
    VEC(struct jit_map) all; /* in time order */
    size_t next;
    struct sparse processes; /* by pid */
    struct arena arena;
};

/* Reads the recording to its end, and writes jitted-PID-0.so in `folder` for each dump that a
 * process mapped. */
bool jit_maps_make(struct jit_maps *maps, struct reader *reader, const char *folder,
                   const struct notes *notes, struct error *error);
/* Appends the records of those that are due by `time`, and were not taken yet. */
void jit_maps_take_due(struct jit_maps *maps, const struct metadata *metadata, uint64_t time,
                       byte_vec *out);
/* Whether the record maps memory anew that holds such functions, which would hide them. */
bool jit_maps_hide(const struct jit_maps *maps, const struct record *record);
void jit_maps_free(struct jit_maps *maps);
