#include "base/guarded_call.h"

#include <stddef.h>

_Thread_local volatile struct distrusted_call distrusted_call;

void distrust_begin(const char *library, const char *input)
{
    distrusted_call.number++;
    distrusted_call.input = input;
    distrusted_call.library = library;
}

void distrust_end(void)
{
    distrusted_call.library = NULL;
}
