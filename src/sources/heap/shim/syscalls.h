/* The shim's own system calls. They pass every wrapper and leave errno alone. One that the
 * program's seccomp filter forbids is not made, and fails. */
#pragma once

#include "sources/heap/shim/shim.h"

#include <fcntl.h>
#include <linux/filter.h>

#define SYSCALL_ARGUMENTS 6
#define CHANNEL_FLAGS (O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
#define PRIVATE_MEMORY (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* Takes a number and its arguments. Returns a negative error number on failure. */
#define own_syscall(...) OWN_SYSCALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define OWN_SYSCALL(number, a, b, c, d, e, f, ...) \
    make_syscall(number, (long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})
long make_syscall(long number, const long arguments[SYSCALL_ARGUMENTS]);

/* Readable and writable memory, or NULL. */
void *map_directly(size_t size, int flags, int fd);

/* A set of the calls that the shim must not make in this process. */
extern HIDDEN _Atomic uint32_t forbidden_calls;
/* seccomp's strict mode, which forbids even the processor's clock. */
#define STRICT_MODE UINT32_MAX

uint32_t calls_forbidden_by(const struct sock_fprog *filter);
/* Adds to the set, and returns it as it was. */
uint32_t forbid_calls(uint32_t calls);
bool is_forbidden(long number);
/* A filter lasts through exec, so the set travels in the shim's variable. */
void pass_on_forbidden_calls(char *const *environment);
void inherit_forbidden_calls(void);
