#include "runtimes/v8/chain.h"

#include "runtimes/v8/heap.h"

#define STACK_SIZE_LIMIT (64 * MIB)
#define BUILTINS_SIZE (4 * MIB)
#define PUSHED_SIZE 256 /* by code without a frame */
#define LINK_LIMIT 32768
#define FRAME_TYPE_LIMIT 40

uint64_t v8_stack_word(const struct v8_stack *stack, uint64_t address)
{
    uint64_t word = 0;
    if (span_holds(stack->copy, address, sizeof word))
        memcpy(&word, span_at(stack->copy, address), sizeof word);
    else if (address >= stack->sp)
        memory_read(stack->beyond, address, &word, sizeof word);
    return word;
}

static bool is_at_or_above(uint64_t fp, uint64_t floor)
{
    return fp % V8_WORD == 0 && fp - floor < STACK_SIZE_LIMIT;
}

/* Returns 0 unless the frame has the shape of JavaScript's. */
static uint64_t function_in(const struct v8_stack *stack, uint64_t fp)
{
    uint64_t function = v8_slot(stack, fp, V8_SLOT_FUNCTION);
    return v8_is_object(function) && v8_is_object(v8_slot(stack, fp, V8_SLOT_CONTEXT)) &&
                   v8_slot(stack, fp, V8_SLOT_ARGUMENT_COUNT) - 1 < UINT32_MAX
               ? function
               : 0;
}

static bool has_type(const struct v8_stack *stack, uint64_t fp)
{
    uint64_t twice = v8_slot(stack, fp, V8_SLOT_CONTEXT);
    return twice && twice % 2 == 0 && twice / 2 < FRAME_TYPE_LIMIT;
}

/* Code without frame pointers breaks the chain. Returns the next place that has saved the pointer
 * to a frame of JavaScript, or 0. */
static uint64_t find_next_link(const struct v8_stack *stack, uint64_t from)
{
    for (; span_holds(stack->copy, from, V8_WORD); from += V8_WORD) {
        uint64_t fp = v8_stack_word(stack, from);
        if (is_at_or_above(fp, from + V8_WORD) && span_holds(stack->copy, fp, V8_WORD) &&
            function_in(stack, fp))
            return from;
    }
    return 0;
}

bool v8_find_frames(const struct v8_stack *stack, uint64_t fp, v8_frame_vec *frames)
{
    uint64_t floor = stack->sp;
    uint64_t pc = 0;
    for (size_t links = 0; links < LINK_LIMIT; links++) {
        uint64_t caller = is_at_or_above(fp, floor) ? v8_stack_word(stack, fp) : 0;
        if (!is_at_or_above(caller, fp + V8_WORD) || !caller) {
            fp = find_next_link(stack, floor);
            if (!fp)
                return true;
            continue;
        }
        struct v8_frame frame = {.fp = fp,
                                 .pc = pc,
                                 .return_address = v8_stack_word(stack, fp + V8_WORD),
                                 .function = function_in(stack, fp)};
        if (frames->count == INTERPRETED_FRAME_LIMIT)
            return false;
        if (frame.function || !links || has_type(stack, fp))
            vec_push(frames, frame);
        floor = fp + 2 * (uint64_t)V8_WORD;
        pc = frame.return_address;
        fp = caller;
    }
    return false;
}

/* If code without a frame returns to a builtin, only the unwinder can find that one's address. */
static bool may_return_to_builtin(const struct v8_stack *stack, uint64_t pc, uint64_t fp)
{
    for (uint64_t at = stack->sp; at < MIN(fp, stack->sp + PUSHED_SIZE); at += V8_WORD)
        if (v8_stack_word(stack, at) - pc + BUILTINS_SIZE < 2 * BUILTINS_SIZE)
            return true;
    return false;
}

bool v8_leave_frame(struct machine *machine, bool is_in_call)
{
    const struct arch *arch = machine->arch;
    uint64_t *values = machine->registers.values;
    struct v8_stack stack = {.beyond = machine->memory, .sp = values[arch->sp]};
    uint64_t fp, caller, pc;
    if (!machine_register(machine, arch->fp, &fp) || !is_at_or_above(fp, stack.sp) ||
        !(function_in(&stack, fp) || has_type(&stack, fp)))
        return false;
    /* On arm64 a frame may go on above its link, which the unwinder allows for. */
    if (!arch_is_x86(arch) || (!is_in_call && may_return_to_builtin(&stack, values[arch->pc], fp)))
        return false;
    machine->span = (struct memory_span){0};
    if (!machine_read(machine, fp, &caller) || !machine_read(machine, fp + V8_WORD, &pc) ||
        !is_at_or_above(caller, fp + V8_WORD))
        return false;
    values[arch->fp] = caller;
    values[arch->pc] = pc;
    values[arch->sp] = fp + 2 * (uint64_t)V8_WORD;
    machine->registers.known = BIT(arch->sp) | BIT(arch->fp);
    return true;
}
