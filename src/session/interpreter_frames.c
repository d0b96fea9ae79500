#include "session/interpreter_frames.h"

static bool has_interpreted_frame(const struct stack *stack)
{
    vec_for_each (frame, &stack->frames)
        if (frame->kind == FRAME_INTERPRETED)
            return true;
    return false;
}

/* A compiled method is followed by its lines, and a stub by its caller's. Python's -X perf calls
 * each function through a generated one of the same name. Returns how many frames are like that. */
static size_t count_stand_ins(const struct frame *frames, size_t count, const struct frame *callee)
{
    size_t run = 0;
    while (run < count && frame_is_generated(&frames[run]))
        run++;
    return run < count && frames[run].kind == FRAME_INTERPRETED
               ? run
               : run && callee->kind == FRAME_INTERPRETED;
}

void fold_interpreter_frames(struct stack *stack)
{
    if (!has_interpreted_frame(stack))
        return;
    struct frame *frames = stack->frames.items;
    struct frame callee = {0};
    size_t kept = 0;
    size_t stand_ins_end = 0;
    for (size_t i = 0; i < stack->frames.count; i++) {
        struct frame frame = frames[i];
        /* The program's entry point may lie in the interpreter's binary, but all stacks share it.
         */
        bool is_root = i + 1 == stack->frames.count && stack->end == STACK_WHOLE;
        if (i >= stand_ins_end && !frame_is_generated(&callee))
            stand_ins_end = i + count_stand_ins(frames + i, stack->frames.count - i, &callee);
        if ((is_root || !frame.is_in_interpreter) && i >= stand_ins_end)
            frames[kept++] = frame;
        callee = frame;
    }
    stack->frames.count = kept;
    stack->kept = 0;
}
