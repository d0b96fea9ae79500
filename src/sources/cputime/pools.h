/* The time that ended tasks have left without a sample, by their name. Each leaves too little to
 * show, but thousands of them may add up to most of a profile. */
#pragma once

#include "perfdata/unsampled_log.h"
#include "sources/cputime/task_table.h"

/* Less than this many periods is within the error of sampling, and makes no row. */
#define UNSAMPLED_LEAST_COUNT 2

/* The first two are ready to be logged, and are numbered as their causes. */
enum pooled {
    POOLED_KERNEL = UNSAMPLED_KERNEL,
    POOLED_OTHER = UNSAMPLED_OTHER,
    POOLED_TAILS,   /* of which it is not yet known how much the user could have sampled */
    POOLED_AWAITED, /* which fine samples are to stand for */
    POOLED_KINDS
};

/* Of the tails that fell into bursts, lately. */
struct exposure {
    uint64_t exposed_ns, hit_ns;
};

struct pool {
    char name[TASK_NAME_SIZE];
    int32_t pid, tid;
    int64_t ns[POOLED_KINDS];
    uint64_t since[UNSAMPLED_CAUSES], until;
    uint64_t behind_since; /* it has been awaiting samples; 0 if it is not */
    /* Weights for sharing out the time that is counted only for a whole process or its parent. */
    double claims[POOLED_KINDS];
    struct exposure exposure;
};

struct pools {
    uint64_t period;
    bool lacks_kernel;
    struct pool command; /* takes what no other can */
    VEC(struct pool) named;
    struct exposure exposure;
};

/* The pool of that name, or NULL. */
struct pool *pools_find(struct pools *pools, const char *name);
/* The pool for what a task has left, from `start` to `end`. Others may move. */
struct pool *pools_admit(struct pools *pools, const struct counted_task *task, uint64_t start,
                         uint64_t end);
void pools_expose(struct pools *pools, struct pool *pool, const struct tail *tail);

double pools_claimed(const struct pools *pools);
/* Shares by claims. Without any, it is the command's, from `start` to `end`. */
void pools_share(struct pools *pools, uint64_t ns, uint64_t start, uint64_t end);

/* Whether a fine sample of a task of that name is awaited. If so, it has now been given. */
bool pools_take_sample(struct pools *pools, const char *name);
int64_t pools_balance(const struct pools *pools);

/* Gives up on the samples that have been awaited for long, or on all. */
void pools_expire(struct pools *pools, uint64_t now, bool all);
/* Logs whole periods, but no more than `most`. */
void pools_log(struct pools *pools, uint64_t most, struct unsampled_log_writer *log, byte_vec *out);
/* Moves all that is left to the command's pool. */
void pools_dissolve(struct pools *pools);
void pools_free(struct pools *pools);
