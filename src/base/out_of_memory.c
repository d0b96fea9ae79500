#include "base/common.h"

#include <stdio.h>
#include <unistd.h>

/* Alone in its file, so that libuncork can link its own instead. */
void out_of_memory(void)
{
    fputs("uncork: out of memory\n", stderr);
    _exit(125);
}
