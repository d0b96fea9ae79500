/* Some libraries trust their input, and a hostile one can crash or stall them. Calls into those are
 * marked, so that a program's signal handlers can put the blame where it belongs. */
#pragma once

#include <stdint.h>

struct distrusted_call {
    const char *library; /* NULL between calls */
    const char *input;
    uint64_t number; /* tells one call from the next */
};

extern _Thread_local volatile struct distrusted_call distrusted_call;

void distrust_begin(const char *library, const char *input);
void distrust_end(void);
