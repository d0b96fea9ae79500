/* A recording's threads, their names and their address spaces, as of the last record applied. */
#pragma once

#include "base/sparse.h"
#include "perfdata/framer.h"
#include "tasks/space.h"

struct thread {
    int32_t pid, tid;
    const char *name; /* interned; ":TID" until it gets one */
    bool has_name, has_ended;
    struct address_space *space;
};

struct thread_ending {
    uint64_t time;
    int32_t tid;
};

struct tasks {
    struct binaries *binaries;
    struct address_space kernel;
    struct sparse threads; /* by tid */
    struct sparse spaces;  /* by pid */
    struct thread *latest; /* found last, and most often the next one wanted */
    uint64_t last_version;
    size_t inherited_size; /* of all spaces. It can grow with the square of the records. */
    struct map cgroup_paths;
    bool has_generated_code, has_interpreted_code;
    struct interner names;
    /* For tasks_forget_ended(), and kept only once that has been called. */
    bool forgets;
    VEC(struct thread_ending) endings;
};

static inline struct tasks tasks_over(struct binaries *binaries)
{
    return (struct tasks){.binaries = binaries};
}

/* Takes records in time order, and ignores those that change nothing. */
void tasks_apply(struct tasks *tasks, const struct record *record);
/* Makes up a thread that no record has introduced. It lasts until it is forgotten. */
struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);
/* What stands for a process's generated code. An address has one name in each generation. */
struct binary *tasks_jit_binary(struct tasks *tasks, int32_t pid, uint64_t generation);
/* Frees what ended some time before `now`, so that a long run takes no more memory than a short
 * one. */
void tasks_forget_ended(struct tasks *tasks, uint64_t now);
void tasks_free(struct tasks *tasks);

/* NULL for a thread that is not known. */
static inline struct thread *tasks_peek(const struct tasks *tasks, int32_t tid)
{
    return sparse_get(&tasks->threads, (uint32_t)tid);
}

/* Whether a mapping in user space has a file behind it. */
bool path_names_file(const char *path);
bool is_generated_code(const struct mmap_record *mmap);
bool is_32_bit_vdso(const struct mmap_record *mmap);
