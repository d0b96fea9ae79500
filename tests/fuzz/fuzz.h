/* The fuzz targets. Each gives arbitrary bytes to one parser, and aborts if a promise is broken.
 * They run in the folder that seeds.py fills, and open no file outside it for an input's sake. */
#pragma once

#include "base/cursor.h"
#include "base/memory.h"

typedef void fuzz_target(struct cursor input);

fuzz_target fuzz_file, fuzz_pipe, fuzz_events, fuzz_control, fuzz_regions, fuzz_heap, fuzz_waits,
    fuzz_jit, fuzz_embedded, fuzz_debug_information, fuzz_unwind, fuzz_outer_stacks, fuzz_python,
    fuzz_v8, fuzz_hotspot;

/* As libFuzzer calls them. The first argument is --target=NAME. */
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* A file in memory. */
int fuzz_file_holding(struct bytes content);
/* What is left of an input, up to its first NUL. The caller frees it. */
char *fuzz_text(struct cursor input);
/* Reads from `all` into a block of its own, which replaces `last`. So the sanitizer sees any use
 * beyond a read, or after the next. */
struct memory_span fuzz_copy_of(struct memory_span all, uint64_t address, size_t size,
                                uint8_t **last);
