/* Gets the shim into a command. It is loaded from uncork's memory, so no file is left behind. */
#pragma once

#include "base/error.h"
#include "perfdata/heap_log.h"

/* As the kernel's records name it. */
#define SHIM_PATH "/memfd:" HEAP_SHIM_NAME " (deleted)"

struct preload {
    int shim;
    char *variables[3]; /* for the command's environment, and a NULL; or all NULL */
};

/* Fails for a program that would not load the shim. Close it even then. */
bool preload_open(struct preload *preload, const char *program, int channel, struct error *error);
void preload_close(struct preload *preload);
