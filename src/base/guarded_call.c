#include "base/guarded_call.h"

#include <stddef.h>

_Thread_local volatile struct guarded_call guarded_call;

void guarded_call_begin(const char *library, const char *input)
{
    guarded_call.number++;
    guarded_call.input = input;
    guarded_call.library = library;
}

void guarded_call_end(void)
{
    guarded_call.library = NULL;
}
