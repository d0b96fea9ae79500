/* Some programs copy their code to anonymous memory at its own address, to get huge pages for it.
 * The kernel then reports memory without a file, which would be taken for generated code. */
#pragma once

#include "host/maps.h"
#include "tasks/tasks.h"

#include <pthread.h>

/* Turns an anonymous mapping into one of the file whose code belongs there, if there is one.
 * `maps` are all of its process's, and the new path is one of theirs. */
bool restore_moved_text(struct mmap_record *mapping, const mapping_vec *maps);

/* Finds such mappings while their processes live, and corrects their records later. */
struct moved_texts {
    /* The drainer's, so that it looks into procfs only where a file's code was. */
    struct tasks tasks;
    struct binaries binaries;

    pthread_mutex_t lock; /* for the rest */
    struct interner keys, paths;
    VEC(struct mmap_record) restored; /* by key */
};

/* Takes the records about tasks in time order. */
void moved_texts_follow(struct moved_texts *moved, const struct record *record);
/* Any thread may call this. A new path lasts as long as the set. */
void moved_texts_correct(struct moved_texts *moved, struct mmap_record *mapping, uint64_t time);
void moved_texts_free(struct moved_texts *moved);
