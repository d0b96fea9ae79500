/* The reader of Python's frames, on any memory. A sound interpreter is laid out first, with two
 * frames, so that every input gets deep into the walk. An input is a byte that chooses the version,
 * and then changes to that memory: each a u16 offset, a u8 size and a u64 value. All of it also
 * serves as a source file. */
#include "runtimes/python/python.h"

#include "fuzz.h"
#include "runtimes/merge.h"
#include "runtimes/python/detect.h"

#define AREA 0x10000000
#define TID 77
#define NATIVE_FRAMES 4

/* Where the objects lie, from AREA on. */
enum {
    RUNTIME = 0x0,
    INTERPRETER = 0x300,
    STATE = 0x500,
    CFRAME = 0x600,
    INNER = 0x640,
    OUTER = 0x6c0,
    ENTRY = 0x740,
    CODE = 0x800,
    TYPE = 0x900,
    TYPE_NAME = 0x940,
    NAME = 0x980,
    LINES = 0xa00,
    PTHREAD = 0xb00,
    AREA_SIZE = 0x1000,
};

static uint8_t area[AREA_SIZE];

static void put(size_t offset, uint64_t value, size_t size)
{
    memcpy(area + offset, &value, size);
}

static void put_pointer(size_t offset, size_t target)
{
    put(offset, AREA + target, sizeof(uint64_t));
}

static void lay_out_code(const struct python_layout *layout)
{
    put_pointer(CODE + layout->object_size - sizeof(uint64_t), TYPE);
    put_pointer(TYPE + layout->object_size + PYTHON_TYPE_NAME_OFFSET, TYPE_NAME);
    memcpy(area + TYPE_NAME, "code", sizeof "code");
    put(CODE + layout->object_size, 4, sizeof(uint64_t));
    put(CODE + layout->code.firstlineno, 7, sizeof(uint32_t));
    put_pointer(CODE + layout->code.name, NAME);
    put_pointer(CODE + layout->code.filename, NAME);
    put_pointer(CODE + layout->code.linetable, LINES);
    put(NAME + layout->object_size, 1, sizeof(uint64_t));
    put(NAME + layout->object_size + PYTHON_STRING_STATE_OFFSET,
        (uint64_t)(1 | PYTHON_STRING_IS_COMPACT | PYTHON_STRING_IS_ASCII)
            << layout->string.kind_shift,
        sizeof(uint32_t));
    area[NAME + layout->string.ascii_size] = 'f';
    /* In each format, all instructions are one line further on. */
    put(LINES + layout->object_size, 2, sizeof(uint64_t));
    put(LINES + layout->object_size + PYTHON_BYTES_OFFSET,
        layout->minor == 9    ? 0x100
        : layout->minor == 10 ? 0x108
                              : 0x2eb,
        sizeof(uint16_t));
}

static void lay_out_frames(const struct python_layout *layout)
{
    for (size_t frame = INNER; frame <= OUTER; frame += OUTER - INNER) {
        put_pointer(frame + layout->frame.code, CODE);
        if (layout->minor >= 11)
            put_pointer(frame + layout->frame.instruction, CODE + layout->code.size);
    }
    put_pointer(INNER + layout->frame.previous, OUTER);
    if (layout->minor == 11)
        area[OUTER + layout->frame.is_entry] = true;
    if (layout->minor >= 12) {
        put_pointer(OUTER + layout->frame.previous, ENTRY);
        area[ENTRY + layout->frame.owner] = PYTHON_OWNED_BY_LOOP;
    }
}

static void lay_out(struct python_layout *layout)
{
    if (layout->published.interpreters_head) {
        layout->runtime.interpreters_head = layout->interpreter.threads_head = 8;
        layout->thread.thread_id = 16;
        layout->thread.frame = 24;
    }
    memset(area, 0, sizeof area);
    put_pointer(RUNTIME + layout->runtime.interpreters_head, INTERPRETER);
    put_pointer(INTERPRETER + layout->interpreter.threads_head, STATE);
    put_pointer(STATE + layout->thread.thread_id, PTHREAD);
    for (size_t at = PTHREAD; at < AREA_SIZE; at += sizeof(uint64_t))
        put(at, TID, sizeof(uint32_t));
    if (layout->thread.cframe)
        put_pointer(STATE + layout->thread.cframe, CFRAME);
    put_pointer(layout->thread.frame ? STATE + layout->thread.frame
                                     : CFRAME + layout->cframe.current_frame,
                INNER);
    lay_out_frames(layout);
    lay_out_code(layout);
}

static struct memory_span find(void *context, uint64_t address, size_t size)
{
    return fuzz_copy_of((struct memory_span){.address = AREA, .bytes = {area, AREA_SIZE}}, address,
                        size, context);
}

static void check_merge(const struct interpreted_stack *stack, uint8_t choice)
{
    struct native_frame frames[NATIVE_FRAMES];
    uint8_t roles[NATIVE_FRAMES];
    for (size_t i = 0; i < NATIVE_FRAMES; i++) {
        frames[i] = (struct native_frame){.pc = i, .sp = AREA + STATE + i * 0x100};
        roles[i] = (choice >> 2 * i & 3) % (NATIVE_LOOP + 1);
    }
    u64_vec chain = {0};
    merge_frames(
        &(struct native_stack){
            .frames = frames, .roles = roles, .count = NATIVE_FRAMES, .is_whole = choice & 1},
        stack, &chain);
    size_t native = 0;
    size_t interpreted = 0;
    vec_for_each (address, &chain)
        require(*address == (is_interpreted_address(*address)
                                 ? stack->frames.items[interpreted++].address + 1
                                 : native++));
    require(interpreted == stack->frames.count && (native == NATIVE_FRAMES || stack->is_too_deep));
    require(!chain.count || !*chain.items);
    vec_free(&chain);
}

static void walk(void *thread, struct function_table *functions, bool is_sound, uint8_t choice)
{
    uint8_t *last = NULL;
    struct interpreted_stack stack = {0};
    struct runtime_reading reading = {.memory = {.find = find, .context = &last},
                                      .may_be_in_interpreter = true,
                                      .futex = AREA + 4 * (uint64_t)choice};
    bool is_read = python_runtime.read(thread, &reading, &stack);
    require(stack.frames.count <= INTERPRETED_FRAME_LIMIT &&
            (!is_sound || (is_read && stack.frames.count == 2)));
    vec_for_each (frame, &stack.frames) {
        struct interpreted_function function = function_table_get(functions, frame->address);
        require(*function.name && *function.file);
        require(!is_sound ||
                (*function.name == 'f' && frame->address % INTERPRETED_LINE_LIMIT == 8));
    }
    if (is_read)
        check_merge(&stack, choice);
    vec_free(&stack.frames);
    free(last);
}

void fuzz_python(struct cursor input)
{
    char *source = fuzz_text(input);
    uint8_t choice = cursor_u8(&input);
    unsigned minor = OLDEST_PYTHON + choice / 2 % (NEWEST_PYTHON - OLDEST_PYTHON + 1);
    struct python_details details = {
        .layout = *(python_layout(minor, choice & 1) ?: python_layout(minor, false))};
    struct interpreter_binary binary = {.details = &details};
    struct function_table functions = FUNCTION_TABLE_EMPTY;
    lay_out(&details.layout);
    void *thread = python_runtime.attach(&(struct runtime_thread_options){
        .binary = &binary, .load_bias = AREA, .tid = TID, .functions = &functions});
    if (choice & 0x80)
        walk(thread, &functions, true, choice);
    while (input.left) {
        size_t offset = cursor_u16(&input) % (AREA_SIZE - sizeof(uint64_t));
        size_t size = cursor_u8(&input) % sizeof(uint64_t) + 1;
        put(offset, cursor_u64(&input), size);
    }
    for (int i = 0; i < 2; i++)
        walk(thread, &functions, false, choice);
    python_runtime.detach(thread);
    function_table_free(&functions);

    for (uint32_t line = 1; line < 20; line += 6)
        free(python_runtime.qualify(
            &(struct interpreted_function){.name = line & 2 ? "f" : "<lambda>", .first_line = line},
            source));
    free(source);
}
