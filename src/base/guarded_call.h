/* Some libraries trust their input, and a hostile one can crash or stall them. Calls into those are
 * marked, so that a program's signal handlers can put the blame where it belongs. */
#pragma once

#include <stdint.h>

struct guarded_call {
    const char *library; /* NULL between calls */
    const char *input;
    uint64_t number; /* tells one call from the next */
};

extern _Thread_local volatile struct guarded_call guarded_call;

void guarded_call_begin(const char *library, const char *input);
void guarded_call_end(void);
