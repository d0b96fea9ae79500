/* The reader of V8's frames, on any memory. A sound heap and stack are laid out first, so that
 * every input gets deep into the walk. An input is a byte of choices, and then changes to that
 * memory: each a u16 offset, a u8 size and a u64 value. */
#include "runtimes/v8/v8.h"

#include "fuzz.h"
#include "runtimes/merge.h"
#include "runtimes/v8/chain.h"
#include "runtimes/v8/heap.h"

#define AREA 0x10000000
#define TEXT 0x400000
#define FRAME_SIZE 0x60
#define MACHINE_FRAMES 4
#define SOUND_FRAMES 4
#define OFFSET_IN_CODE 0x41

enum { STRING_TYPE = 8, SHARED_TYPE = 200, SCRIPT_TYPE, SCOPE_TYPE, CODE_TYPE, BYTECODE_TYPE };
enum { IS_CHECKED = 0x80, IS_LATE = 0x40, LACKS_FRAME_POINTER = 0x20, HAS_FLAG_BITS = 0x10 };

/* Where the objects lie, from AREA on. */
enum {
    STACK = 0x0,
    FUNCTION = 0x200,
    SHARED = 0x240,
    SCOPE = 0x290,
    SCRIPT = 0x300,
    SOURCE = 0x380,
    NAME = 0x3a0,
    BYTECODE = 0x3c0,
    POSITIONS = 0x420,
    OPTIMISED = 0x440,
    BASELINE = 0x480,
    DEOPTIMIZATION = 0x4c0,
    INLININGS = 0x540,
    CODE_POSITIONS = 0x560,
    SIZES = 0x580,
    META_MAP = 0x5a0,
    MAPS = 0x5c0,
    OPTIMISED_START = 0x820,
    BASELINE_START = 0x920,
    AREA_SIZE = 0x1000,
};

static struct v8_layout layout = {
    .type = {.shared = SHARED_TYPE,
             .script = SCRIPT_TYPE,
             .scope_info = SCOPE_TYPE,
             .code = CODE_TYPE,
             .bytecode = BYTECODE_TYPE,
             .debug_info = 210,
             .instructions = 211,
             .interpreter_data = 212,
             .first_context = 220,
             .last_context = 229},
    .function.shared = 32,
    .shared.flags = 56,
    .scope_info.first_variable = 5,
    .bytecode = {.data = 64, .positions = 24, .array_register = 12, .offset_register = 9},
    .code = {.header_size = 32,
             .data = 8,
             .positions = 16,
             .start = 40,
             .flags = 52,
             .size = 56,
             .baseline_kind = 10},
    .deoptimization = {.literals = 3, .inlinings = 8},
    .reads_safepoints = true,
    .bytecode_sizes = {{1, 1, 1, 1, 2}, {1, 1, 1, 1, 3}, {1, 1, 1, 1, 5}},
    .text = {.start = TEXT, .end = TEXT + 0x1000},
};

static uint8_t area[AREA_SIZE];

static void put(size_t offset, uint64_t value)
{
    memcpy(area + offset, &value, sizeof value);
}

static void put_object(size_t offset, size_t target)
{
    put(offset, AREA + target + 1);
}

static void put_integer(size_t offset, uint64_t value)
{
    put(offset, value << 32);
}

static void put_type(size_t object, uint16_t type)
{
    size_t map = MAPS + type % 16U * 16;
    put_object(object, map);
    put_object(map, META_MAP);
    put_integer(map + 8, type);
}

static void put_array(size_t array, size_t data, const char *content, size_t size)
{
    put_integer(array + V8_ARRAY_LENGTH, size);
    memcpy(area + array + data, content, size);
}

/* It is called f, and all its code is on line 2. */
static void lay_out_function(void)
{
    put_object(META_MAP, META_MAP);
    put_object(FUNCTION + 32, SHARED);
    put_type(SHARED, SHARED_TYPE);
    put_object(SHARED + 8, BYTECODE);
    put_object(SHARED + 24, SCOPE);
    put_object(SHARED + 40, SCRIPT);
    put_integer(SHARED + 56, 1);
    put_type(SCOPE, SCOPE_TYPE);
    put(SCOPE + 8, BIT(12));
    put_object(SCOPE + 48, NAME);
    put_type(SCRIPT, SCRIPT_TYPE);
    put_object(SCRIPT + 8, SOURCE);
    put_object(SCRIPT + 16, NAME);
    put_integer(SCRIPT + 64, 7);
    put_array(SOURCE, V8_ARRAY_DATA, "\nline", 5);
    put_array(NAME, V8_ARRAY_DATA, "f", 1);
    put_object(SOURCE, MAPS + 0x100);
    put_object(NAME, MAPS + 0x100);
    put_integer(MAPS + 0x108, STRING_TYPE);
    put_type(BYTECODE, BYTECODE_TYPE);
    put_array(BYTECODE, 64, "\4\0\0\4\0\0", 6);
    put_object(BYTECODE + 24, POSITIONS);
    put_array(POSITIONS, V8_ARRAY_DATA, "\0\x0c", 2);
}

static void lay_out_code(size_t code, size_t start, uint64_t kind, size_t data, size_t table)
{
    put_object(start - 32, META_MAP);
    put_object(start - 24, code);
    put_type(code, CODE_TYPE);
    put_object(code + 8, data);
    put_object(code + 16, table);
    put(code + 40, AREA + start);
    put_integer(code + 48, kind);
    put(code + 56, 0x80);
}

/* The optimised code has the function inlined into itself. */
static void lay_out_codes(void)
{
    lay_out_code(OPTIMISED, OPTIMISED_START, 12, DEOPTIMIZATION, CODE_POSITIONS);
    put_integer(DEOPTIMIZATION + V8_ARRAY_LENGTH, 12);
    put_object(DEOPTIMIZATION + V8_ARRAY_DATA + 7 * V8_WORD, SHARED);
    put_object(DEOPTIMIZATION + V8_ARRAY_DATA + 8 * V8_WORD, INLININGS);
    put_array(INLININGS, V8_ARRAY_DATA, "\6\0\0\0\0\0\0\0\xff\xff\xff\xff\0\0\0", 16);
    put_array(CODE_POSITIONS, V8_ARRAY_DATA, "\4\x8c\x80\x80\x80\x10", 6);
    lay_out_code(BASELINE, BASELINE_START, 10, BYTECODE, SIZES);
    put_array(SIZES, V8_ARRAY_DATA, "\x10\x20\x20", 3);
}

static size_t frame_at(size_t index)
{
    return STACK + 0x40 + index * FRAME_SIZE;
}

/* From the innermost: optimised, baseline, interpreted, and C++. */
static void lay_out_stack(void)
{
    for (size_t i = 0; i < 3; i++) {
        size_t fp = frame_at(i);
        put(fp, AREA + frame_at(i + 1));
        put(fp + 8, i ? TEXT + 1 : AREA + BASELINE_START + OFFSET_IN_CODE);
        put_object(fp - 8, FUNCTION);
        put_object(fp - 16, FUNCTION);
        put(fp - 24, 1);
        put_object(fp - 32, BYTECODE);
        put_integer(fp - 40, 63);
    }
}

static struct memory_span find(void *context, uint64_t address, size_t size)
{
    return fuzz_copy_of((struct memory_span){.address = AREA, .bytes = {area, AREA_SIZE}}, address,
                        size, context);
}

static void check_merge(const struct interpreted_stack *stack, uint8_t choice, bool is_sound)
{
    struct native_frame frames[MACHINE_FRAMES];
    uint8_t roles[MACHINE_FRAMES] = {0, NATIVE_LOOP, NATIVE_LOOP};
    for (size_t i = 0; i < MACHINE_FRAMES; i++)
        frames[i] = (struct native_frame){
            .pc = i, .sp = choice & 1 && !is_sound ? 0 : AREA + (i ? frame_at(i - 1) + 16 : STACK)};
    u64_vec chain = {0};
    merge_machine_frames(
        &(struct native_stack){.frames = frames, .roles = roles, .count = MACHINE_FRAMES}, stack,
        INTERPRETED_BASE, &chain);
    size_t native = 0;
    vec_for_each (address, &chain)
        require(is_interpreted_address(*address) || *address == native++);
    require(native == MACHINE_FRAMES || stack->is_too_deep);
    require(!is_sound || chain.count == MACHINE_FRAMES + SOUND_FRAMES);
    vec_free(&chain);
}

static void walk(void *thread, struct function_table *functions, uint8_t choice, bool is_sound)
{
    uint8_t *last = NULL;
    struct interpreted_stack stack = {0};
    const struct arch *arch = &arch_x86_64;
    struct runtime_reading reading = {
        .memory = {.find = find, .context = &last},
        .arch = arch,
        .registers.known = UINT64_MAX,
        .stack_copy = {.address = AREA + STACK, .bytes = {area + STACK, FUNCTION - STACK}},
        .is_late = choice & IS_LATE};
    uint64_t *values = reading.registers.values;
    values[arch->sp] = AREA + STACK;
    values[arch->fp] = choice & LACKS_FRAME_POINTER && !is_sound ? 0 : AREA + frame_at(0);
    values[arch->pc] = is_sound || choice & 2 ? AREA + OPTIMISED_START + OFFSET_IN_CODE : TEXT;
    require(v8_runtime.read(thread, &reading, &stack));
    require(stack.frames.count < 2 * (size_t)INTERPRETED_FRAME_LIMIT &&
            (!is_sound || stack.frames.count == SOUND_FRAMES));
    vec_for_each (frame, &stack.frames) {
        struct interpreted_function function = function_table_get(functions, frame->address);
        require(!frame->address || (function.name && function.file));
        require(!is_sound || (function.name && *function.name == 'f' &&
                              frame->address % INTERPRETED_LINE_LIMIT == 2));
    }
    check_merge(&stack, choice, is_sound);
    struct machine machine = {
        .arch = arch, .registers = reading.registers, .memory = reading.memory};
    for (uint64_t sp = values[arch->sp]; v8_leave_frame(&machine, choice & 4);
         sp = machine.registers.values[arch->sp])
        require(machine.registers.values[arch->sp] > sp);
    vec_free(&stack.frames);
    free(last);
}

void fuzz_v8(struct cursor input)
{
    uint8_t choice = cursor_u8(&input);
    struct interpreter_binary binary = {.details = &layout};
    struct function_table functions = FUNCTION_TABLE_EMPTY;
    layout.position_flag_bits = choice & HAS_FLAG_BITS ? 2 : 0;
    memset(area, 0, sizeof area);
    lay_out_function();
    lay_out_codes();
    lay_out_stack();
    void *thread = v8_runtime.attach(
        &(struct runtime_thread_options){.binary = &binary, .functions = &functions});
    if (choice & IS_CHECKED)
        walk(thread, &functions, choice, true);
    while (input.left) {
        size_t offset = cursor_u16(&input) % (AREA_SIZE - sizeof(uint64_t));
        size_t size = cursor_u8(&input) % sizeof(uint64_t) + 1;
        uint64_t value = cursor_u64(&input);
        memcpy(area + offset, &value, size);
    }
    for (int i = 0; i < 2; i++)
        walk(thread, &functions, choice, false);
    v8_runtime.detach(thread);
    function_table_free(&functions);
}
