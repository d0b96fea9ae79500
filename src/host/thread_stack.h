/* Where a running thread's own stack lies: the one that the kernel or glibc gave it. Nothing tells
 * where the stack of a coroutine or a signal handler ends, or what lies beyond it. */
#pragma once

#include "base/common.h"

#include <sys/types.h>

/* Opens the thread's memory for pread(). Unlike process_vm_readv(), that neither wakes the handler
 * of a userfaultfd nor waits for it. */
int thread_open_memory(pid_t tid);

/* If `pointer` is in the thread's own stack, returns an address up to which all is stack, and above
 * which there are no frames. Otherwise returns 0. */
uint64_t thread_stack_top(pid_t tid, int memory, uint64_t pointer);
