/* Tells what kind of code a stack ended in, so that the advice can fit it. */
#pragma once

#include "tasks/space.h"
#include "unwind/stack_end.h"

/* For a file that has no unwind rule at some place. */
enum stack_end diagnose_missing_rule(const struct elf_file *file);
/* For generated code that could not be left by its frame pointer. */
enum stack_end diagnose_generated_code(const struct address_space *space);
