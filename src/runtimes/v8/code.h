/* The machine code that V8 has generated in one isolate, found from any address in it. */
#pragma once

#include "runtimes/v8/code_lines.h"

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
/* Reads its lines, unless that is done. Fails if it is not the code of that function. */
bool v8_code_bind(struct v8_codes *codes, struct v8_code *code, struct v8_function *function,
                  uint64_t shared);
/* Forgets it all, and can be used on. */
void v8_codes_clear(struct v8_codes *codes);
