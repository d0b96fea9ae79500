/* The functions of one isolate. Objects move, and their addresses are used again, so nothing is
 * known by its address: a script has an id that no other gets, and a function a number in that. */
#pragma once

#include "runtimes/v8/heap.h"

struct v8_script {
    char *file;
    u64_vec line_starts; /* empty if its source cannot be read */
    int32_t first_line;
    uint32_t length, number;
    uint64_t object;  /* where it was last seen */
    uint64_t seen_at; /* it existed then */
};

/* From this offset in its code on, a function is at this line. */
struct v8_line {
    uint64_t offset;
    uint32_t line;
    int32_t inlining;
};

typedef VEC(struct v8_line) v8_line_vec;

struct v8_function {
    const struct v8_script *script;
    uint64_t address;  /* in the function table */
    v8_line_vec lines; /* by offsets in its bytecode */
    uint32_t bytecode_size;
};

struct v8_functions {
    struct v8_heap heap;
    const struct runtime *runtime;
    struct function_table *table;
    uint64_t now;

    VEC(struct v8_script *) scripts;
    struct map scripts_by_id, by_number;
    size_t size; /* roughly, of all that is kept for the isolate */
};

/* For v8_function_of(): what it reads of a SharedFunctionInfo, and then what it reads next. */
size_t v8_shared_size(const struct v8_layout *layout);
void v8_expect_script(const struct v8_heap *heap, uint64_t shared);

/* Takes a SharedFunctionInfo. Returns NULL for anything else, and for a builtin's. */
struct v8_function *v8_function_of(struct v8_functions *functions, uint64_t shared);
/* Returns the BytecodeArray of a SharedFunctionInfo or of baseline code's data, or 0. */
uint64_t v8_bytecode_of(struct v8_heap *heap, uint64_t holder);
bool v8_runs_bytecode(struct v8_heap *heap, uint64_t shared, uint64_t bytecode);

/* Each returns 0 for an unknown line. */
uint32_t v8_script_line(const struct v8_script *script, int32_t position);
uint32_t v8_bytecode_line(struct v8_functions *functions, struct v8_function *function,
                          uint64_t bytecode, uint64_t offset);

/* Forgets them all, and can be used on. */
void v8_functions_clear(struct v8_functions *functions);
