/* Up to 3.10 the interpreter's loop is called for each frame. 3.11 runs Python's calls of Python in
 * the same loop, and flags the frame for which it was called. From 3.12 the loop instead links in a
 * frame without code, which lies on the C stack. */
#include "runtimes/python/frames.h"

#define INSTRUCTION_SIZE 2
/* From 3.14 a reference has flags in its lowest bits. */
#define REFERENCE_FLAGS UINT64_C(3)
#define STEP_LIMIT (4 * INTERPRETED_FRAME_LIMIT)

struct frame_fields {
    uint64_t previous, code;
    uint64_t instruction; /* its index up to 3.10, and then its address */
    uint32_t copy;        /* of the instructions, in which that lies */
    uint8_t owner;
    bool is_entry;
};

static bool read_frame(const struct python_memory *python, uint64_t address,
                       struct frame_fields *fields)
{
    const struct python_layout *layout = python->layout;
    const uint8_t *frame = python_read(python, address, layout->frame.size);
    if (!frame)
        return false;
    *fields = (struct frame_fields){.previous = word_at(frame, layout->frame.previous),
                                    .code = word_at(frame, layout->frame.code) & ~REFERENCE_FLAGS};
    if (layout->minor <= 10) {
        int32_t last = MAX(int_at(frame, layout->frame.instruction), 0);
        fields->instruction = (uint32_t)last / (layout->minor == 9 ? INSTRUCTION_SIZE : 1);
        fields->is_entry = true;
        return true;
    }
    fields->instruction = word_at(frame, layout->frame.instruction);
    fields->copy = layout->frame.tlbc_index ? (uint32_t)int_at(frame, layout->frame.tlbc_index) : 0;
    fields->owner = frame[layout->frame.owner];
    fields->is_entry = layout->frame.is_entry ? frame[layout->frame.is_entry]
                                              : fields->owner >= PYTHON_OWNED_BY_LOOP;
    return true;
}

/* It is negative before the first. */
static int64_t find_instruction(const struct python_memory *python,
                                const struct frame_fields *frame, const struct python_code *code)
{
    if (python->layout->minor <= 10)
        return (int64_t)frame->instruction;
    /* The array of copies starts with its length. */
    uint64_t first = frame->copy ? python_field(python, code->copies,
                                                (1 + (size_t)frame->copy) * sizeof(uint64_t))
                                 : code->address + python->layout->code.size;
    int64_t index = (int64_t)(frame->instruction - first) / INSTRUCTION_SIZE;
    return index < (int64_t)code->length ? index : -1;
}

static bool add_frame(const struct python_memory *python, struct code_cache *codes,
                      const struct frame_fields *frame, struct interpreted_stack *stack)
{
    const struct python_code *code = code_cache_find(codes, python, frame->code);
    if (!code)
        return false;
    int64_t index = find_instruction(python, frame, code);
    /* Python's own tracebacks skip such a frame too. It is still being set up, or is a helper's. */
    if (index < (int64_t)code->first_traceable && frame->owner != PYTHON_OWNED_BY_GENERATOR)
        return true;
    uint32_t line = python_line_at(&code->lines, (uint64_t)MAX(index, 0));
    vec_push(&stack->frames,
             (struct interpreted_frame){.address = address_of_line(code->function, line)});
    return true;
}

static void mark_entry(struct interpreted_stack *stack, uint64_t stack_address)
{
    if (!stack->frames.count || vec_last(&stack->frames).is_entry)
        return;
    vec_last(&stack->frames).is_entry = true;
    vec_last(&stack->frames).stack_address = stack_address;
}

bool python_walk_frames(const struct python_memory *python, struct code_cache *codes,
                        uint64_t state, struct interpreted_stack *stack)
{
    const struct python_layout *layout = python->layout;
    uint64_t cframe =
        layout->thread.cframe ? python_field(python, state, layout->thread.cframe) : 0;
    uint64_t address = layout->thread.frame
                           ? python_field(python, state, layout->thread.frame)
                           : python_field(python, cframe, layout->cframe.current_frame);
    struct frame_fields frame = {.is_entry = true};
    for (; address; address = frame.previous) {
        if (stack->frames.count == INTERPRETED_FRAME_LIMIT)
            return stack->is_too_deep = true;
        if (++codes->steps > STEP_LIMIT || !read_frame(python, address, &frame) ||
            frame.previous == address)
            return false;
        if (frame.owner >= PYTHON_OWNED_BY_LOOP) {
            mark_entry(stack, address);
        } else if (!add_frame(python, codes, &frame, stack)) {
            return false;
        } else if (frame.is_entry) {
            mark_entry(stack, cframe);
            cframe = python_field(python, cframe, layout->cframe.previous);
        }
    }
    /* Otherwise a generator was just being linked in or out. */
    return frame.is_entry;
}
