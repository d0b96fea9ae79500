/* One piece of generated code, and the lines and inlined calls that run at each place in it. */
#pragma once

#include "runtimes/v8/functions.h"

/* Those up to the baseline are the code of functions. */
enum v8_code_kind { V8_TURBOFAN, V8_MAGLEV, V8_BASELINE, V8_REGEXP, V8_STUB };

/* A call whose callee the compiler has copied into its caller. */
struct v8_inlining {
    struct v8_function *callee; /* or NULL */
    uint32_t line;              /* of the call */
    int32_t outer;              /* that the call lies in */
};

/* The first words of an InstructionStream. They point to objects that are the code's alone. */
struct v8_code_header {
    uint64_t map, code, next;
};

struct v8_code {
    uint64_t start, end;
    enum v8_code_kind kind;
    struct v8_code_header header;
    uint64_t seen_at; /* it was there by then */

    struct v8_function *function; /* NULL until its lines are read */
    v8_line_vec lines;
    VEC(struct v8_inlining) inlinings;
};

/* Baseline code's bytecode, or the data for deoptimising. */
uint64_t v8_code_data(const struct v8_heap *heap, const struct v8_code *code);
/* The SharedFunctionInfo of optimised code, or 0. */
uint64_t v8_code_shared(struct v8_heap *heap, const struct v8_code *code);

/* The code must have its function. */
void v8_read_optimised_lines(struct v8_functions *functions, struct v8_code *code);
void v8_read_baseline_lines(struct v8_functions *functions, struct v8_code *code, uint64_t array);
