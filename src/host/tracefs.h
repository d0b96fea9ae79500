/* The kernel's descriptions of its tracepoints. */
#pragma once

#include "base/error.h"
#include "host/host.h"

struct tracefs {
    const struct host *host;
    char path[256];
};

/* Fails, with the remedy, unless tracefs is mounted and this user may read it. The error's code is
 * ENOENT if it is not mounted. */
bool tracefs_find(struct tracefs *tracefs, const struct host *host, struct error *error);
/* The same, but first mounts it if it is missing and this user may. */
bool tracefs_find_or_mount(struct tracefs *tracefs, const struct host *host, struct error *error);

/* Returns a whole file, such as "events/header_page", which the caller frees; or NULL. */
char *tracefs_read(const struct tracefs *tracefs, const char *file);

/* A tracepoint's name is "system:event". */

/* Lists the names that match two shell patterns. */
void tracefs_list(const struct tracefs *tracefs, const char *systems, const char *events,
                  struct listing *names);
/* On failure these return -1 and NULL, and leave the cause in errno. */
int64_t tracefs_id(const struct tracefs *tracefs, const char *name);
char *tracefs_format(const struct tracefs *tracefs, const char *name);
/* Searches all tracepoints, which is slow. Returns a name that the caller frees, or NULL. */
char *tracefs_name_of(const struct tracefs *tracefs, uint64_t id);
