#include "session/interpreter_frames.h"

static bool has_interpreted_frame(const struct stack *stack)
{
    vec_for_each (frame, &stack->frames)
        if (frame->kind == FRAME_INTERPRETED)
            return true;
    return false;
}

/* Python's -X perf calls each function through a generated one of the same name. */
static bool is_trampoline(const struct frame *frame, const struct frame *callee)
{
    return callee->kind == FRAME_INTERPRETED && frame->binary &&
           frame->binary->key.kind == BINARY_JIT;
}

void fold_interpreter_frames(struct stack *stack)
{
    if (!has_interpreted_frame(stack))
        return;
    struct frame *frames = stack->frames.items;
    struct frame callee = {0};
    size_t kept = 0;
    for (size_t i = 0; i < stack->frames.count; i++) {
        struct frame frame = frames[i];
        /* The program's entry point may lie in the interpreter's binary, but all stacks share it.
         */
        bool is_root = i + 1 == stack->frames.count && stack->end == STACK_WHOLE;
        if ((is_root || !frame.is_in_interpreter) && !is_trampoline(&frame, &callee))
            frames[kept++] = frame;
        callee = frame;
    }
    stack->frames.count = kept;
    stack->kept = 0;
}
