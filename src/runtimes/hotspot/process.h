/* All that is known of one JVM. */
#pragma once

#include "runtimes/hotspot/codelets.h"
#include "runtimes/hotspot/detect.h"
#include "runtimes/hotspot/methods.h"

struct hotspot_process {
    uint64_t exports[HOTSPOT_EXPORT_COUNT];
    bool is_ready;
    uint64_t tried_at;

    struct jvm jvm;
    uint64_t call_stub_return; /* of the stub through which the JVM calls Java */
    struct blobs blobs;
    struct codelets codelets;
    struct methods methods;
};

/* For what is no method. */
static inline void add_label(const struct hotspot_process *process,
                             const struct generated_frame *frame, const char *name)
{
    const struct methods *methods = &process->methods;
    uint64_t function = function_table_add(
        methods->functions,
        (struct interpreted_function){.name = name, .file = methods->runtime->unknown_file});
    if (function)
        generated_frame_add(frame, function);
}

static inline void add_unknown(const struct hotspot_process *process,
                               const struct generated_frame *frame)
{
    add_label(process, frame, process->methods.runtime->unknown_function);
}
