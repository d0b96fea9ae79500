/* Reads at each sample which contended locks its thread holds, and how many others wait for them.
 * The thread is paused then, and only it could let go. It costs nothing while no thread waits for a
 * lock. */
#pragma once

#include "record/same_cpu/same_cpu.h"
#include "sources/waits/findings.h"
#include "sources/waits/hot_locks.h"

struct lock_reader {
    struct same_cpu_client *client; /* NULL makes it do nothing */
    struct hot_locks *locks;
};

/* It must not move from now on. */
void lock_reader_start(struct lock_reader *reader, struct same_cpu *same_cpu,
                       struct hot_locks *locks);
/* For the drain: starts or stops the reading. */
void lock_reader_tend(struct lock_reader *reader);
/* Returns how many locks the sample's thread was proved to hold while others waited. */
size_t lock_reader_take(struct lock_reader *reader, const struct sample *sample,
                        struct held_lock held[HOT_LOCK_LIMIT]);
