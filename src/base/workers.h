/* Work on several threads. No result may depend on how many there are. */
#pragma once

#include "base/common.h"

#include <pthread.h>

#define WORKER_LIMIT 64

/* The CPUs that this process may run on. */
size_t usable_cpu_count(void);
/* `usual`, unless UNCORK_THREADS gives a number; from 1 to WORKER_LIMIT. */
size_t worker_count(size_t usual);

/* Calls `job` with each index below `count`, on up to `workers` threads, of which the caller's is
 * one. Returns when all calls have. A thread that cannot start leaves its share to the others. */
void run_in_parallel(size_t workers, size_t count, void (*job)(void *context, size_t index),
                     void *context);

/* Like pthread_create(), for a thread that leaves signals to the others. Its own faults still reach
 * their handlers: the kernel would kill the process at once for one that is blocked. */
int start_deaf_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *),
                      void *context);
