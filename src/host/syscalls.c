#include "host/syscalls.h"

#include <asm/unistd.h>

const char *syscall_name(int64_t number)
{
    static const char *const names[] = {
#include "host/syscall_names.inc"
    };
    return (uint64_t)number < COUNT_OF(names) ? names[number] : NULL;
}
