#include "runtimes/hotspot/hotspot.h"

#include "runtimes/hotspot/compiled_frames.h"
#include "runtimes/hotspot/continuations.h"
#include "runtimes/hotspot/interpreted_frames.h"
#include "runtimes/hotspot/returns.h"
#include "runtimes/hotspot/stub_frames.h"

static void *open_process(const struct runtime_process_options *options)
{
    const struct hotspot_details *details = options->binary->details;
    struct hotspot_process process = {
        .jvm.version = details->version,
        .methods = {.runtime = &hotspot_runtime, .functions = options->functions}};
    for (size_t i = 0; i < HOTSPOT_EXPORT_COUNT; i++)
        process.exports[i] = details->exports[i] + options->load_bias;
    return xmemdup(&process, sizeof process);
}

static void close_process(void *context)
{
    struct hotspot_process *process = context;
    blobs_free(&process->blobs);
    vec_free(&process->codelets.all);
    methods_clear(&process->methods);
    free(process);
}

/* A JVM runs some stubs before it has made its interpreter. */
static bool get_ready(struct hotspot_process *process)
{
    struct jvm *jvm = &process->jvm;
    if (process->is_ready || jvm->walk.sample_time < process->tried_at)
        return process->is_ready;
    process->tried_at = jvm->walk.now;
    if (!hotspot_layout_read(&jvm->layout, jvm->walk.memory, process->exports) ||
        !jvm_read(jvm, 0, INTERPRETER_CODE))
        return false;
    process->call_stub_return = jvm_read(jvm, 0, CALL_STUB_RETURN);
    process->methods.unloading = unloading_find(jvm);
    return process->is_ready = blobs_open(&process->blobs, jvm);
}

static bool leave_frame(struct hotspot_process *process, const struct generated_frame *frame)
{
    struct machine *machine = frame->machine;
    uint64_t pc = register_value(machine, RIP);
    if (pc == process->call_stub_return)
        return return_to_native(process, machine, caller_by_frame_pointer(machine));
    struct unloading *unloading = &process->methods.unloading;
    if (process->jvm.walk.sample_time > unloading->polled_at)
        unloading_poll(unloading, &process->jvm);
    struct blob *blob = unloading->is_lost ? NULL : blobs_find(&process->blobs, &process->jvm, pc);
    if (!blob)
        return false;
    switch (blob->kind) {
    case BLOB_NMETHOD:
        return leave_nmethod(process, blob, frame);
    case BLOB_INTERPRETER:
        return leave_interpreter(process, blob, frame);
    case BLOB_CONTINUATION:
        return leave_continuation(process, frame);
    default:
        return leave_stub(process, blob, frame);
    }
}

static enum generated_step step(void *context, const struct runtime_walk *walk,
                                const struct generated_frame *frame)
{
    struct hotspot_process *process = context;
    process->jvm.walk = *walk;
    if (!get_ready(process) || !blobs_hold(&process->blobs, register_value(frame->machine, RIP)))
        return GENERATED_FOREIGN;
    size_t count = frame->frames->count;
    if (leave_frame(process, frame))
        return GENERATED_LEFT;
    if (frame->frames->count == count)
        add_unknown(process, frame);
    return GENERATED_STUCK;
}

const struct runtime hotspot_runtime = {
    .name = "JVM",
    .unknown_function = "[unknown Java]",
    .unknown_file = "[Java]",
    .detect = hotspot_detect,
    .open = open_process,
    .close = close_process,
    .step = step,
};
