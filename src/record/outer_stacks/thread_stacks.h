/* What is known of where one thread's stacks lie, and so which of its memory to copy at a sample.
 * Nothing is copied that is not known to be stack. A zeroed one knows nothing. */
#pragma once

#include "perfdata/framer.h"
#include "record/drain/ring_group.h"
#include "record/same_cpu/paused_thread.h"
#include "runtimes/go_threads.h"
#include "unwind/unwind.h"

struct thread_stacks {
    uint64_t lowest, top; /* of its own stack, as far as that has been seen */
    uint64_t asked_in_vain_at;
    uint64_t too_deep_from;     /* at this stack pointer, it had more frames than a sample holds */
    uint64_t interrupted_sp_at; /* where a signal frame on its alternate stack has that */
    struct go_anchor go;
    bool has_go_callbacks;
};

/* Whether the thread's own stack goes on beyond a copy, and within reach. It takes no unwinding. */
bool thread_stacks_go_beyond(struct paused_thread *thread, struct full_copy copy);
/* Learns from a stack that was truncated. Returns whether copying more can help the next ones. */
bool thread_stacks_learn(struct paused_thread *thread, struct memory_span copy, enum stack_end end,
                         const struct stack_clues *clues);
/* Copies what the kernel's copy lacks. For Go, the findings are a `struct go_thread`. */
void thread_stacks_copy(struct paused_thread *thread, const struct record *record,
                        struct snapshot *snapshot);
