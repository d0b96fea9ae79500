/* What uncork needs of a runtime to read its frames from outside. Each has a folder here, and a
 * line in the table of record/interpreters/detection.c. None does any I/O on the process: it is
 * given memory, which it must not trust. */
#pragma once

#include "base/memory.h"
#include "elf/file.h"
#include "runtimes/function_table.h"
#include "sources/waits/futex.h"
#include "unwind/generated.h"

/* Of one stack. The outer ones are left out. */
#define INTERPRETED_FRAME_LIMIT 4000

struct code_range {
    uint64_t start, end; /* as the linker has them */
};

typedef VEC(struct code_range) code_range_vec;

/* A binary that holds an interpreter. */
struct interpreter_binary {
    const struct runtime *runtime;
    char *refusal;           /* why its frames cannot be read; or NULL */
    code_range_vec own_code; /* rising; the rest is that of a program which embeds it */
    code_range_vec loop;     /* the function that runs interpreted code */
    void *details;           /* the runtime's, from malloc */
};

struct interpreted_frame {
    uint64_t address; /* from the function table; 0 for a machine frame that runs none */
    /* Native code has called it. It and the frames that it has called run in one native frame. */
    bool is_entry;
    uint64_t stack_address; /* of an entry: somewhere in that native frame; 0 if unknown */
    /* Of a frame on the machine stack, whose frame pointer `stack_address` then is. */
    uint64_t return_address;
};

struct interpreted_stack {
    VEC(struct interpreted_frame) frames; /* innermost first */
    const struct runtime *runtime;        /* that has read them; set for it */
    bool is_too_deep;
    bool waits_for_lock;      /* the interpreter's global one */
    struct lock awaited_lock; /* then, that */
};

struct runtime_reading {
    struct memory memory;
    bool may_be_in_interpreter; /* if not, the thread's frames need not be searched for */
    uint64_t futex;             /* that the thread may be waiting on; or 0 */

    /* The rest is for a runtime that reads the machine stack. */
    const struct arch *arch;
    struct registers registers;
    struct memory_span stack_copy; /* as it was at the sample; may be empty */
    bool is_late;                  /* the thread has run on, so `memory` is not as it was */
    uint64_t sample_time, now;
};

struct runtime_thread_options {
    const struct interpreter_binary *binary;
    uint64_t load_bias;
    int32_t tid; /* as the thread itself sees it */
    struct function_table *functions;
};

struct runtime_process_options {
    const struct interpreter_binary *binary;
    uint64_t load_bias;
    struct function_table *functions;
};

/* The unwinding of one sample. */
struct runtime_walk {
    struct memory memory; /* the process's, as it is now; each read is a system call */
    uint64_t sample_time, now;
};

struct runtime {
    const char *name;
    const char *unknown_function, *unknown_file; /* stand for frames that could not be read */

    /* Is asked about every binary, so it must say no quickly. Fills a zeroed `binary` otherwise. */
    bool (*detect)(const struct elf_file *file, const char *path,
                   struct interpreter_binary *binary);

    /* These three are for frames that lie on the machine stack, and may be NULL. The first returns
     * what it keeps for one process, which one thread uses at a time. */
    void *(*open)(const struct runtime_process_options *options);
    void (*close)(void *process);
    enum generated_step (*step)(void *process, const struct runtime_walk *walk,
                                const struct generated_frame *frame);

    /* The rest is for frames that the same-CPU read must find, and may be NULL too.
     * Returns what it keeps for one thread. All that the options point to outlives that. */
    void *(*attach)(const struct runtime_thread_options *options);
    void (*detach)(void *thread);
    /* Fills an empty stack while the thread stands still. Fails if what it finds makes no sense. */
    bool (*read)(void *thread, const struct runtime_reading *reading,
                 struct interpreted_stack *stack);
    /* `read` finds the frames by the stack's copy, says what it will read, and may be late. */
    bool reads_machine_stack;
    /* The whole name of a function that it has added with a partial one, from the text of its file.
     * Returns NULL if that does not tell. The caller frees it. */
    char *(*qualify)(const struct interpreted_function *function, const char *source);
};

static inline bool ranges_hold(const code_range_vec *ranges, uint64_t address)
{
    vec_for_each (range, ranges)
        if (address >= range->start && address < range->end)
            return true;
    return false;
}
