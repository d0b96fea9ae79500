/* Names for generated code over time, from the perf map or the jitdump file that its runtime
 * writes. Either may be read again and again as it grows. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/sparse.h"
#include "base/vec.h"

#include <linux/perf_event.h>
#include <time.h>

struct jit_function {
    uint64_t start, end;
    uint64_t time; /* from when it is there, on the monotonic clock; 0 if that is not known */
    const char *name;
    size_t number;        /* counts up as they come */
    uint64_t code_offset; /* where a jitdump file has a copy of its code, or 0 */
};

#define JIT_LEVEL_COUNT 5

struct jit_table {
    /* Rising addresses, or NULL. A perf map's functions that hold none of them are left out. */
    const u64_vec *only;
    /* The functions that touch a block of addresses, latest first. Each level has larger blocks,
     * so that no function touches many. */
    struct sparse blocks[JIT_LEVEL_COUNT];
    size_t count;
    bool lists_functions; /* those that have a copy of their code, as they come */
    VEC(const struct jit_function *) listed;
    uint32_t machine;             /* as ELF numbers it */
    uint64_t map_read, dump_read; /* how far */
    uint64_t map_tail_hash;       /* of the last that was read, to notice a rewritten file */
    bool dump_has_times;
    struct arena arena;
};

/* Each takes in what is new and complete. With `is_final`, a last line needs no line break. */
void jit_read_map(struct jit_table *table, int fd, bool is_final);
void jit_read_dump(struct jit_table *table, int fd);
/* The function at `address` at that time, or else the first that came there later; or NULL. */
const struct jit_function *jit_find(const struct jit_table *table, uint64_t address, uint64_t time);
void jit_table_free(struct jit_table *table);

/* The process that a path such as /tmp/perf-12.map or ./jit-12.dump is named after, or 0. */
int32_t jit_map_pid(const char *path);
int32_t jit_dump_pid(const char *path);

/* Whether an event's times are on the clock that jitdump files use. */
static inline bool has_dump_clock(const struct perf_event_attr *attr)
{
    return attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
}
