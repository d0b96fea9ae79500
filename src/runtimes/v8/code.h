/* The machine code that V8 has generated in one isolate, found from any address in it. */
#pragma once

#include "runtimes/v8/functions.h"

enum v8_code_kind { V8_OPTIMISED, V8_BASELINE, V8_REGEXP, V8_STUB };

/* A call whose callee the compiler has copied into its caller. */
struct v8_inlining {
    const struct v8_function *callee; /* or NULL */
    uint32_t line;                    /* of the call */
    int32_t outer;                    /* that the call lies in */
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

    const struct v8_function *function; /* NULL until v8_code_bind() */
    v8_line_vec lines;
    VEC(struct v8_inlining) inlinings;
};

struct v8_codes {
    struct v8_functions *functions;
    VEC(struct v8_code_entry) sorted;
    /* Pages that hold other code, such as WebAssembly's. V8 may take them over, so they expire. */
    struct map foreign_pages;
    uint64_t foreign_since;
    uint64_t header_map, last_found; /* both 0, until some code is found */
};

/* The code that was last found at an address, which may be gone. Reads nothing. */
const struct v8_code *v8_code_remembered(const struct v8_codes *codes, uint64_t address);
/* The code that is there now, or NULL. It lasts until the next call. */
struct v8_code *v8_code_at(struct v8_codes *codes, uint64_t address);
/* The SharedFunctionInfo of optimised code, or 0. */
uint64_t v8_code_shared(const struct v8_codes *codes, const struct v8_code *code);
/* Reads its lines, unless that is done. Fails if it is not the code of that function. */
bool v8_code_bind(struct v8_codes *codes, struct v8_code *code, struct v8_function *function,
                  uint64_t shared);
/* Forgets it all, and can be used on. */
void v8_codes_clear(struct v8_codes *codes);
