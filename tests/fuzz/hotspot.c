/* The reader of a JVM, on any memory. An input is `struct start`, and then the process's memory
 * from address 0, which begins with the exports. The stack is walked, a byte changes, and it is
 * walked again as a later sample. */
#include "runtimes/hotspot/hotspot.h"

#include "base/clock.h"
#include "fuzz.h"
#include "runtimes/hotspot/detect.h"

#include <stdio.h>

#define PAGE 4096
#define STEP_LIMIT 64
#define REGISTERS 17

struct start {
    uint64_t version, changed_address, registers[REGISTERS];
};

static struct memory_span find(void *context, uint64_t address, size_t size)
{
    const struct memory_span *all = context;
    return span_holds(*all, address, size)
               ? (struct memory_span){.address = address, .bytes = {span_at(*all, address), size}}
               : (struct memory_span){0};
}

static void walk_stack(void *process, const struct runtime_walk *walk, const struct start *start,
                       native_frame_vec *frames)
{
    struct machine machine = {
        .arch = &arch_x86_64, .registers.known = BIT(REGISTERS) - 1, .memory = walk->memory};
    memcpy(machine.registers.values, start->registers, sizeof start->registers);
    enum generated_step step = GENERATED_LEFT;
    for (int i = 0; i < STEP_LIMIT && step == GENERATED_LEFT; i++) {
        vec_push(frames, (struct native_frame){0});
        size_t count = frames->count;
        step = hotspot_runtime.step(
            process, walk,
            &(struct generated_frame){.machine = &machine, .is_in_call = i, .frames = frames});
        require(step != GENERATED_FOREIGN || frames->count == count);
        require(step != GENERATED_STUCK || frames->count > count);
    }
}

void fuzz_hotspot(struct cursor input)
{
    struct start start;
    cursor_copy(&input, &start, sizeof start);
    size_t size = ALIGN_UP(input.left + 1, PAGE);
    uint8_t *bytes = xcalloc(1, size);
    cursor_copy(&input, bytes, input.left);

    struct hotspot_details details = {.version = (uint8_t)start.version};
    for (size_t i = 0; i < HOTSPOT_EXPORT_COUNT; i++)
        details.exports[i] = i * sizeof(uint64_t);
    struct function_table functions = FUNCTION_TABLE_EMPTY;
    void *process = hotspot_runtime.open(&(struct runtime_process_options){
        .binary = &(struct interpreter_binary){.details = &details}, .functions = &functions});
    struct memory_span all = {.bytes = {bytes, size}};
    native_frame_vec frames = {0};
    for (uint64_t time = NS_PER_S; time < 4 * NS_PER_S; time += 2 * NS_PER_S) {
        struct runtime_walk walk = {
            .memory = {.find = find, .context = &all}, .sample_time = time, .now = time + 1};
        walk_stack(process, &walk, &start, &frames);
        bytes[start.changed_address % size]++;
    }
    vec_for_each (frame, &frames) {
        if (!frame->pc)
            continue;
        const char *name = function_table_get(&functions, frame->pc - 1).name;
        require(name);
        printf("%s:%u\n", name, (unsigned)((frame->pc - 1) % INTERPRETED_LINE_LIMIT));
    }
    vec_free(&frames);
    hotspot_runtime.close(process);
    function_table_free(&functions);
    free(bytes);
}
