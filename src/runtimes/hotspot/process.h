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
    uint64_t unknown;          /* the function that stands for those which are not proved */
    struct blobs blobs;
    struct codelets codelets;
    struct methods methods;
};

static inline void add_unknown(const struct hotspot_process *process,
                               const struct generated_frame *frame)
{
    if (process->unknown)
        generated_frame_add(frame, process->unknown);
}
