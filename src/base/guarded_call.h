/* Some libraries trust their input, so hostile input can make them crash or hang. Calls into them
 * are marked, so that a signal handler can report which input was at fault. */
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
