/* A descriptor for each file that recorded code runs from, opened while its process is still there.
 * So a binary stays readable after it is deleted or replaced, and from inside a container.
 * Any thread may call these. */
#pragma once

#include "binaries/binary.h"
#include "record/process/process_table.h"

#include <pthread.h>

struct mapped_files {
    pthread_mutex_t lock;
    struct interner keys;
    VEC(struct mapped_file) files; /* by key */
    struct process_table processes;
};

#define MAPPED_FILES_EMPTY \
    ((struct mapped_files){.lock = PTHREAD_MUTEX_INITIALIZER, .processes = PROCESS_TABLE_EMPTY})

void mapped_files_add(struct mapped_files *held, const struct mmap_record *mapping);
/* If the kernel left a mapping's build id out, reads it from the file, which may be slow. */
void mapped_files_identify(struct mapped_files *held, struct mmap_record *mapping);
/* For `struct binary_sources`; the context is the set. */
int mapped_files_find(void *context, const struct binary_key *key);
int mapped_files_find_root(void *context, const struct binary_key *key);
void mapped_files_free(struct mapped_files *held);
