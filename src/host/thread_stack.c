#include "host/thread_stack.h"

#include "base/io.h"
#include "host/threads.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define START_STACK_FIELD 28
#define DESCRIPTOR_WORDS 256
#define SMALLEST_PAGE 4096
#define LARGEST_STATIC_TLS MIB

static const struct host here;

int thread_open_memory(pid_t tid)
{
    return host_open(&here, O_RDONLY, "/proc/%d/mem", tid);
}

/* glibc keeps a thread's descriptor at the top of its stack, and the kernel knows one field of it,
 * the list of robust futexes. Further on are the stack's address and size, at an offset that
 * depends on the version. */
static uint64_t top_of_pthread_stack(pid_t tid, int memory, uint64_t pointer)
{
    uint64_t descriptor = 0;
    size_t list_size;
    if (syscall(SYS_get_robust_list, tid, &descriptor, &list_size) < 0 || descriptor <= pointer)
        return 0;
    uint64_t words[DESCRIPTOR_WORDS];
    /* Past the end of its page may lie something else. */
    size_t size = MIN(sizeof words, ALIGN_UP(descriptor + 1, SMALLEST_PAGE) - descriptor);
    ssize_t got = pread(memory, words, size, (off_t)descriptor);
    size_t count = (size_t)MAX(got, 0) / sizeof *words;
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t start = words[i];
        uint64_t end = start + words[i + 1];
        if (start && start <= pointer && end > descriptor && end - descriptor < LARGEST_STATIC_TLS)
            return descriptor;
    }
    return 0;
}

static uint64_t top_of_main_stack(pid_t tid, uint64_t pointer)
{
    char *stat = host_read(&here, "/proc/%d/task/%d/stat", tid, tid);
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (int number = 2; field && number < START_STACK_FIELD; number++)
        field = strchr(field + 1, ' ');
    uint64_t top = field ? strtoull(field, NULL, 10) : 0;
    free(stat);

    char *status = pointer < top ? host_read(&here, "/proc/%d/status", tid) : NULL;
    uint64_t size = status ? strtoull(status_field(status, "VmStk"), NULL, 10) * KIB : 0;
    free(status);
    return pointer < top && top - pointer <= size ? top : 0;
}

uint64_t thread_stack_top(pid_t tid, int memory, uint64_t pointer)
{
    return top_of_pthread_stack(tid, memory, pointer) ?: top_of_main_stack(tid, pointer);
}
