#include "runtimes/hotspot/continuations.h"

#include "base/text.h"
#include "runtimes/hotspot/compiled_frames.h"
#include "runtimes/hotspot/interpreted_frames.h"
#include "runtimes/hotspot/returns.h"

/* Arguments and the JVM's record of the entry lie in between, or else room for frames to come. */
#define SEARCHED_SIZE (8 * KIB)

/* Tries a step out of the frame that a copy of the machine is in. */
static bool runs_continuation(struct hotspot_process *process, struct machine machine)
{
    native_frame_vec frames = {0};
    vec_push(&frames, (struct native_frame){0});
    struct generated_frame frame = {.machine = &machine, .is_in_call = true, .frames = &frames};
    struct blob *blob = blobs_find(&process->blobs, &process->jvm, register_value(&machine, RIP));
    bool is_left =
        blob && (blob->kind == BLOB_NMETHOD
                     ? leave_nmethod(process, blob, &frame)
                     : blob->kind == BLOB_INTERPRETER && leave_interpreter(process, blob, &frame));
    const char *name =
        is_left && frames.count > 1
            ? function_table_get(process->methods.functions, frames.items[1].pc - 1).name
            : NULL;
    vec_free(&frames);
    return name && text_equal(name, "jdk.internal.vm.Continuation.run");
}

bool leave_continuation(struct hotspot_process *process, const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t sp = register_value(machine, RSP);
    add_label(process, frame, "[frames in the Java heap]");
    for (uint64_t size = 2 * WORD; size <= SEARCHED_SIZE && !machine->missing; size += WORD) {
        struct caller caller = caller_below(machine, sp + size);
        struct machine trial = *machine;
        if (blobs_hold(&process->blobs, caller.pc) &&
            return_to_generated(process, &trial, caller) && runs_continuation(process, trial))
            return return_to_generated(process, machine, caller);
    }
    /* It has only searched, so running off the copy does not show that the stack is deep. */
    machine->missing = 0;
    return false;
}
