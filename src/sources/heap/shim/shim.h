/* What all parts of the shim need. The shim is the library that --heap preloads into a program.
 *
 * It runs in signal handlers, before constructors and after fork, so it takes no lock that it could
 * wait for without end, and allocates nothing. It calls only what both glibc and musl have, and
 * leaves errno as the program's own call left it. */
#pragma once

#include "base/common.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HIDDEN __attribute__((visibility("hidden")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* Starts the definition of a function that takes the place of the program's `symbol`. In C it has
 * another name, so that neither the compiler nor a header takes it for the standard one. */
#define INTERPOSE(type, symbol, parameters)                                                \
    __attribute__((visibility("default"))) type shim_##symbol parameters __asm__(#symbol); \
    type shim_##symbol parameters
