/* A descriptor for each file that recorded code runs from, opened while its process is still there.
 * So a binary stays readable after it is deleted or replaced, and from inside a container.
 * Any thread may call these. */
#pragma once

#include "binaries/binary.h"
#include "record/process/moved_text.h"
#include "record/process/process_table.h"

#include <pthread.h>

struct mapped_files {
    pthread_mutex_t lock;
    struct interner keys, paths;
    VEC(struct mapped_file) files; /* by key */
    uint64_t copied_size;          /* of their versions; the drainer's */
    clockid_t clock;               /* of the records */
    /* Optional, and set before any use: a file in uncork's own memory that processes map. */
    const char *own_path;
    int own_file;
    struct moved_texts moved;
    struct process_table processes;
};

#define MAPPED_FILES_EMPTY                                          \
    ((struct mapped_files){.lock = PTHREAD_MUTEX_INITIALIZER,       \
                           .moved.lock = PTHREAD_MUTEX_INITIALIZER, \
                           .processes = PROCESS_TABLE_EMPTY})

/* For the drainer: takes each record about tasks, in time order and as soon as can be. */
void mapped_files_follow(struct mapped_files *held, const struct record *record);
/* Makes a mapping say what code it holds, where the kernel's record does not. That may be slow.
 * A new path lasts as long as the set. */
void mapped_files_identify(struct mapped_files *held, struct mmap_record *mapping, uint64_t time);
/* For `struct binary_sources`; the context is the set. */
int mapped_files_find(void *context, const struct binary_key *key);
int mapped_files_find_root(void *context, const struct binary_key *key);
void mapped_files_free(struct mapped_files *held);
