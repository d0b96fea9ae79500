/* Keeps a recording's warnings and notices for its file, so that its readers hear them too. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <pthread.h>

struct warning_log {
    struct notes notes; /* for any thread. All that it hears is passed on at once. */
    const struct notes *passed_to;
    pthread_mutex_t lock;
    byte_vec records;
};

/* The log must not move from then on. */
void warning_log_init(struct warning_log *log, const struct notes *passed_to);
/* Appends an extension record for each one since the last call. */
void warning_log_take(struct warning_log *log, byte_vec *out);
void warning_log_free(struct warning_log *log);
