#include "record/interpreters/detection.h"

#include "runtimes/hotspot/hotspot.h"
#include "runtimes/python/python.h"
#include "runtimes/v8/v8.h"

static const struct runtime *const runtimes[] = {&hotspot_runtime, &python_runtime, &v8_runtime};

struct detected_binary *detect_interpreter(const struct elf_file *file, const char *path)
{
    for (size_t i = 0; file && i < COUNT_OF(runtimes); i++) {
        struct detected_binary binary = {.interpreter.runtime = runtimes[i]};
        if (!runtimes[i]->detect(file, path, &binary.interpreter))
            continue;
        vec_for_each (segment, &file->segments)
            if (segment->is_executable)
                vec_push(&binary.segments, *segment);
        return xmemdup(&binary, sizeof binary);
    }
    return NULL;
}

/* A mapping starts at the page that holds the start of its segment. */
uint64_t detected_address(const struct detected_binary *binary, uint64_t offset)
{
    vec_for_each (segment, &binary->segments)
        if (offset < segment->offset + segment->size)
            return offset - segment->offset + segment->address;
    return 0;
}

void detected_binary_free(struct detected_binary *binary)
{
    if (!binary)
        return;
    free(binary->interpreter.refusal);
    free(binary->interpreter.details);
    vec_free(&binary->interpreter.own_code);
    vec_free(&binary->interpreter.loop);
    vec_free(&binary->segments);
    free(binary);
}
