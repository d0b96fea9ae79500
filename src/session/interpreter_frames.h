/* Folds an interpreter's own frames away, so that their time is that of the function it runs. */
#pragma once

#include "unwind/stack.h"

/* Leaves a stack without interpreted frames as it is. */
void fold_interpreter_frames(struct stack *stack);
