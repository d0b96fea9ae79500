#include "runtimes/v8/v8.h"

#include "runtimes/v8/naming.h"

#define KEPT_SIZE_LIMIT (64 * MIB)

/* Each thread that runs JavaScript has an isolate of its own. */
struct v8_thread {
    struct code_range text;
    struct v8_functions functions;
    struct v8_codes codes;
    v8_frame_vec frames;
};

static void *attach(const struct runtime_thread_options *options)
{
    const struct v8_layout *layout = options->binary->details;
    struct v8_thread *thread = xmalloc(sizeof *thread);
    *thread = (struct v8_thread){
        .text = {.start = layout->text.start + options->load_bias,
                 .end = layout->text.end + options->load_bias},
        .functions = {.heap.layout = layout, .runtime = &v8_runtime, .table = options->functions},
        .codes.functions = &thread->functions};
    return thread;
}

static void forget(struct v8_thread *thread)
{
    v8_codes_clear(&thread->codes);
    v8_functions_clear(&thread->functions);
}

static void detach(void *context)
{
    struct v8_thread *thread = context;
    forget(thread);
    vec_free(&thread->frames);
    free(thread);
}

/* Each round of reads leads to the next, but within one they can all be made at once. */
static void fetch_functions(struct v8_thread *thread)
{
    const struct v8_heap *heap = &thread->functions.heap;
    const struct v8_layout *layout = heap->layout;
    vec_for_each (frame, &thread->frames) {
        const struct v8_code *code = v8_code_remembered(&thread->codes, frame->pc - 1);
        if (code)
            memory_expect(heap->memory, code->start - (uint64_t)layout->code.header_size,
                          sizeof code->header);
        if (frame->function)
            memory_expect(heap->memory, v8_address(frame->function, layout->function.shared),
                          V8_WORD);
    }
    vec_for_each (frame, &thread->frames)
        frame->shared = v8_field(heap, frame->function, layout->function.shared);
    vec_for_each (frame, &thread->frames)
        if (v8_is_object(frame->shared))
            memory_expect(heap->memory, v8_address(frame->shared, 0), v8_shared_size(layout));
    vec_for_each (frame, &thread->frames)
        v8_expect_script(heap, frame->shared);
}

static bool read_stack(void *context, const struct runtime_reading *reading,
                       struct interpreted_stack *stack)
{
    struct v8_thread *thread = context;
    const struct arch *arch = reading->arch;
    struct v8_walk walk = {
        .reading = reading,
        .stack = {.copy = reading->stack_copy,
                  .beyond = reading->is_late ? (struct memory){0} : reading->memory},
        .codes = &thread->codes,
        .text = thread->text,
        .out = stack};
    uint64_t fp = 0;
    if (!registers_get(&reading->registers, arch->sp, &walk.stack.sp))
        return false;
    registers_get(&reading->registers, arch->fp, &fp);
    if (thread->functions.size > KEPT_SIZE_LIMIT)
        forget(thread);
    thread->functions.heap.memory = reading->memory;
    thread->functions.now = reading->now;

    thread->frames.count = 0;
    stack->is_too_deep = !v8_find_frames(&walk.stack, fp, &thread->frames);
    fetch_functions(thread);
    vec_for_each (frame, &thread->frames) {
        if (thread->functions.size > 2 * KEPT_SIZE_LIMIT)
            return false;
        if (frame->pc)
            v8_name_caller(&walk, frame);
        else
            v8_name_innermost(&walk, frame);
        if (stack->frames.count >= INTERPRETED_FRAME_LIMIT) {
            stack->is_too_deep = true;
            break;
        }
    }
    return true;
}

static enum generated_step step(void *process, const struct runtime_walk *walk,
                                const struct generated_frame *frame)
{
    return v8_leave_frame(frame->machine, frame->is_in_call) ? GENERATED_LEFT : GENERATED_FOREIGN;
}

const struct runtime v8_runtime = {
    .name = "Node",
    .unknown_function = "[unknown JavaScript]",
    .unknown_file = "[JavaScript]",
    .detect = v8_detect,
    .step = step,
    .attach = attach,
    .detach = detach,
    .read = read_stack,
    .reads_machine_stack = true,
};
