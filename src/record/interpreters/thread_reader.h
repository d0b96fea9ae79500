/* Has a runtime read one thread's frames, and keeps what it has learnt of that thread. A zeroed one
 * is ready. */
#pragma once

#include "record/interpreters/processes.h"
#include "runtimes/prefetcher.h"

struct thread_reader {
    const struct runtime *runtime; /* NULL until it is attached */
    void *attached;
    uint64_t process_number;
    unsigned alerts; /* for its owner */
    struct prefetcher memory;
    byte_vec stack_copy;
    struct interpreted_stack stack; /* as last read */
};

struct thread_read {
    const struct interpreter_process *process;
    struct function_table *functions;
    const struct perf_event_attr *attr;
    const struct sample *sample;
    uint64_t futex; /* that the thread may be waiting on; or 0 */
    bool is_late;
    uint64_t now;
};

/* Appends what it finds, or nothing if it fails. */
bool thread_reader_read(struct thread_reader *reader, const struct thread_read *read,
                        byte_vec *out);
void thread_reader_free(void *context);

/* Replaces the content of `stack`. */
void unpack_findings(struct bytes packed, struct interpreted_stack *stack);
