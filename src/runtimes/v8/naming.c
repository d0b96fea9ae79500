#include "runtimes/v8/naming.h"

#define INLINING_DEPTH_LIMIT 64
/* In words from the stack pointer: where a return address is sought in any code, and in known. */
#define NEAR_WORDS 2
#define FAR_WORDS 128
#define CODE_RANGE_SIZE (512 * MIB)

/* On x86-64: push %rbp; mov %rsp, %rbp, and then mov %rbp, %rsp; pop %rbp. */
#define PROLOGUE "\x55\x48\x89\xe5"
#define EPILOGUE "\x48\x8b\xe5\x5d"
#define PROLOGUE_REACH 64
#define EPILOGUE_REACH 16

static void add(const struct v8_walk *walk, const struct v8_frame *frame, uint64_t function,
                uint32_t line)
{
    if (function)
        vec_push(&walk->out->frames,
                 (struct interpreted_frame){.address = address_of_line(function, line),
                                            .stack_address = frame->fp,
                                            .return_address = frame->return_address});
}

/* Such as WebAssembly's, which only a perf map can name. */
static void keep_native(const struct v8_walk *walk, const struct v8_frame *frame)
{
    vec_push(&walk->out->frames,
             (struct interpreted_frame){.stack_address = frame->fp,
                                        .return_address = frame->return_address});
}

static void add_label(const struct v8_walk *walk, const struct v8_frame *frame, const char *name)
{
    struct interpreted_function label = {.name = name,
                                         .file = walk->codes->functions->runtime->unknown_file};
    add(walk, frame, function_table_add(walk->codes->functions->table, label), 0);
}

static void add_unknown(const struct v8_walk *walk, const struct v8_frame *frame)
{
    add_label(walk, frame, walk->codes->functions->runtime->unknown_function);
}

static void add_code(const struct v8_walk *walk, const struct v8_frame *frame,
                     const struct v8_code *code, uint64_t instruction)
{
    size_t rank = vec_rank(&code->lines, offset, instruction - code->start);
    /* What comes before the first position is the prologue. */
    struct v8_line at = rank ? code->lines.items[rank - 1] : (struct v8_line){.inlining = -1};
    for (int depth = 0; at.inlining >= 0 && depth < INLINING_DEPTH_LIMIT; depth++) {
        const struct v8_inlining *call = (size_t)at.inlining < code->inlinings.count
                                             ? &code->inlinings.items[at.inlining]
                                             : NULL;
        if (call && call->callee)
            add(walk, frame, call->callee->address, at.line);
        else
            add_unknown(walk, frame);
        at = (struct v8_line){.line = call ? call->line : 0, .inlining = call ? call->outer : -1};
    }
    add(walk, frame, code->function->address, at.line);
}

static bool is_in_text(const struct v8_walk *walk, uint64_t address)
{
    return address >= walk->text.start && address < walk->text.end;
}

static struct v8_code *code_at(const struct v8_walk *walk, uint64_t instruction)
{
    return is_in_text(walk, instruction) ? NULL : v8_code_at(walk->codes, instruction);
}

static bool is_as_at_sample(const struct v8_walk *walk, uint64_t seen_at)
{
    return !walk->reading->is_late || seen_at <= walk->reading->sample_time;
}

static struct v8_function *function_of(const struct v8_walk *walk, uint64_t shared)
{
    struct v8_function *function = v8_function_of(walk->codes->functions, shared);
    return function && is_as_at_sample(walk, function->script->seen_at) ? function : NULL;
}

static bool binds_to_frame(const struct v8_walk *walk, struct v8_code *code,
                           const struct v8_frame *frame)
{
    struct v8_function *function = function_of(walk, frame->shared);
    return function && v8_code_bind(walk->codes, code, function, frame->shared);
}

/* Optimised code knows its function, so it needs no frame if it was there at the sample. */
static bool binds_alone(const struct v8_walk *walk, struct v8_code *code)
{
    uint64_t shared = v8_code_shared(&walk->codes->functions->heap, code);
    struct v8_function *function = function_of(walk, shared);
    return function && v8_code_bind(walk->codes, code, function, shared) &&
           is_as_at_sample(walk, code->seen_at);
}

/* The interpreter keeps its place in a register, and stores that in the frame only for a call. */
static uint32_t find_bytecode_line(const struct v8_walk *walk, const struct v8_frame *frame,
                                   struct v8_function *function, uint64_t bytecode)
{
    struct v8_functions *functions = walk->codes->functions;
    const struct v8_layout *layout = functions->heap.layout;
    const struct registers *registers = &walk->reading->registers;
    uint64_t first = (uint64_t)layout->bytecode.data - 1;
    uint64_t array, offset;
    uint32_t line = 0;
    if (!frame->pc && registers_get(registers, (uint64_t)layout->bytecode.array_register, &array) &&
        registers_get(registers, (uint64_t)layout->bytecode.offset_register, &offset) &&
        array == bytecode)
        line = v8_bytecode_line(functions, function, bytecode, offset - first);
    int32_t stored = v8_integer(v8_slot(&walk->stack, frame->fp, V8_SLOT_OFFSET));
    return line ?: v8_bytecode_line(functions, function, bytecode, (uint64_t)stored - first);
}

static bool has_context(const struct v8_walk *walk, const struct v8_frame *frame)
{
    struct v8_heap *heap = &walk->codes->functions->heap;
    int type = v8_type(heap, v8_slot(&walk->stack, frame->fp, V8_SLOT_CONTEXT));
    return type >= heap->layout->type.first_context && type <= heap->layout->type.last_context;
}

/* For a frame that is interpreted, or whose place in its code is unknown. */
static bool add_without_code(const struct v8_walk *walk, const struct v8_frame *frame)
{
    struct v8_function *function = function_of(walk, frame->shared);
    uint64_t bytecode = v8_slot(&walk->stack, frame->fp, V8_SLOT_BYTECODE);
    if (!function)
        return false;
    if (v8_runs_bytecode(&walk->codes->functions->heap, frame->shared, bytecode))
        add(walk, frame, function->address, find_bytecode_line(walk, frame, function, bytecode));
    else if (!walk->reading->is_late && has_context(walk, frame))
        add(walk, frame, function->address, 0);
    else
        return false;
    return true;
}

static bool is_builtins(const struct v8_walk *walk, const struct v8_frame *frame)
{
    struct v8_heap *heap = &walk->codes->functions->heap;
    return v8_type(heap, frame->shared) == heap->layout->type.shared &&
           !v8_function_of(walk->codes->functions, frame->shared);
}

/* The interpreter's code is a builtin too. Once the function has moved, only its frame shows that.
 */
static bool may_be_interpreted(const struct v8_walk *walk, const struct v8_frame *frame)
{
    uint64_t offset = v8_slot(&walk->stack, frame->fp, V8_SLOT_OFFSET);
    return walk->reading->is_late && v8_integer(offset) > 0 &&
           v8_is_object(v8_slot(&walk->stack, frame->fp, V8_SLOT_BYTECODE));
}

/* A builtin's frame keeps its native name, and C++ may have left one that only looks right. */
static void name_frame(const struct v8_walk *walk, const struct v8_frame *frame,
                       struct v8_code *code, uint64_t instruction)
{
    if (code && code->kind <= V8_BASELINE &&
        (binds_to_frame(walk, code, frame) || binds_alone(walk, code)))
        add_code(walk, frame, code, instruction);
    else if (add_without_code(walk, frame) ||
             (is_in_text(walk, instruction) && !may_be_interpreted(walk, frame)))
        return;
    else if (is_builtins(walk, frame) && !may_be_interpreted(walk, frame))
        keep_native(walk, frame);
    else
        add_unknown(walk, frame);
}

void v8_name_caller(const struct v8_walk *walk, const struct v8_frame *frame)
{
    if (frame->function)
        name_frame(walk, frame, code_at(walk, frame->pc - 1), frame->pc - 1);
    else if (!is_in_text(walk, frame->pc))
        keep_native(walk, frame);
}

static bool is_near_code(const struct v8_walk *walk, uint64_t address)
{
    return address - walk->codes->last_found + CODE_RANGE_SIZE < 2 * CODE_RANGE_SIZE;
}

static bool returns_into_frame(const struct v8_walk *walk, const struct v8_frame *frame,
                               uint64_t address, bool may_search)
{
    address &= walk->reading->arch->address_mask;
    if (!v8_code_remembered(walk->codes, address - 1) &&
        !(may_search && (!walk->codes->last_found || is_near_code(walk, address))))
        return false;
    struct v8_code *code = code_at(walk, address - 1);
    return code && code->kind <= V8_BASELINE && binds_to_frame(walk, code, frame);
}

/* Where a callee that has built no frame will return to; or 0. */
static uint64_t find_return_address(const struct v8_walk *walk, const struct v8_frame *frame)
{
    const struct arch *arch = walk->reading->arch;
    uint64_t address;
    if (arch->return_address != arch->pc &&
        registers_get(&walk->reading->registers, arch->return_address, &address) &&
        returns_into_frame(walk, frame, address, true))
        return address & arch->address_mask;
    uint64_t sp = walk->stack.sp;
    for (uint64_t i = 0; i < FAR_WORDS && sp + i * V8_WORD < frame->fp; i++) {
        address = v8_stack_word(&walk->stack, sp + i * V8_WORD);
        if (returns_into_frame(walk, frame, address, i < NEAR_WORDS))
            return address & arch->address_mask;
    }
    return 0;
}

/* Returns the address of the first match, or 0. */
static uint64_t find_instructions(const struct v8_walk *walk, uint64_t start, size_t size,
                                  const char *wanted)
{
    struct memory_span span = memory_find(walk->reading->memory, start, size);
    const uint8_t *code = span_holds(span, start, size) ? span_at(span, start) : NULL;
    const uint8_t *found = code ? memmem(code, size, wanted, strlen(wanted)) : NULL;
    return found ? start + (uint64_t)(found - code) : 0;
}

/* In recursion, only the instructions tell that the frame is still, or again, the caller's. */
static bool may_have_no_frame(const struct v8_walk *walk, const struct v8_code *code, uint64_t pc)
{
    return pc - code->start < PROLOGUE_REACH
               ? pc <= find_instructions(walk, code->start, PROLOGUE_REACH, PROLOGUE) + 1
               : find_instructions(walk, pc - EPILOGUE_REACH, EPILOGUE_REACH, EPILOGUE) != 0;
}

void v8_name_innermost(const struct v8_walk *walk, const struct v8_frame *frame)
{
    uint64_t pc = walk->reading->registers.values[walk->reading->arch->pc];
    bool is_generated = frame->function || walk->codes->last_found;
    struct v8_code *code = is_generated ? code_at(walk, pc) : NULL;
    bool is_in_frame =
        code && code->kind <= V8_BASELINE && frame->function && binds_to_frame(walk, code, frame);
    bool may_be_callers = !is_in_frame || may_have_no_frame(walk, code, pc);
    if (is_in_frame || (code && binds_alone(walk, code)))
        add_code(walk, frame, code, pc);
    else if (code && code->kind == V8_REGEXP && is_as_at_sample(walk, code->seen_at))
        add_label(walk, frame, "[regular expression]");
    else if (code && code->kind <= V8_BASELINE && walk->reading->is_late)
        add_unknown(walk, frame);
    if (!frame->function || !may_be_callers)
        return;

    bool is_named = code && code->function && !is_in_frame && walk->out->frames.count;
    uint64_t address = find_return_address(walk, frame);
    if (address)
        name_frame(walk, frame, code_at(walk, address - 1), address - 1);
    else if (!is_in_frame &&
             !(is_named && walk->reading->is_late && !may_have_no_frame(walk, code, pc)))
        name_frame(walk, frame, NULL, pc);
}
