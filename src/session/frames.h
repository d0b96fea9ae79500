/* What a view shows of a frame of any kind, and the labels: frames that are only a name. */
#pragma once

#include "perfdata/wait_details.h"
#include "symbols/symbols.h"
#include "unwind/frame.h"

struct frame_label {
    struct names names;      /* first, so that a frame's names lead to its label */
    const char *binary_name; /* for the places where a view must name a binary */
    bool in_kernel, is_wait;
    struct wait_cause cause; /* if it stands for one; see session/blame.h */
};

/* The innermost frame of a wait. */
extern const struct frame_label label_sleeping, label_preempted, label_gil;
/* Stands for the whole stack of a wait, if that was not seen. */
extern const struct frame_label label_unattributed;
/* The same for whoever held a lock, under --weight blame. */
extern const struct frame_label label_unknown_holder;
/* Stands for the callers that a truncated stack lacks. */
extern const struct frame_label label_truncated;
/* The whole stack of CPU time that has no sample: in a kernel that the user may not sample, or for
 * any other reason. */
extern const struct frame_label label_kernel, label_unsampled;

/* The label that is shown as `name`, or NULL. */
const struct frame_label *label_named(const char *name);

static inline struct frame label_frame(const struct frame_label *label)
{
    return (struct frame){.kind = FRAME_LABEL, .names = &label->names};
}

/* NULL for a frame of another kind. */
static inline const struct frame_label *frame_label(const struct frame *frame)
{
    return frame->kind == FRAME_LABEL ? (const struct frame_label *)frame->names : NULL;
}

static inline bool frame_lacks_sample(const struct frame *frame)
{
    return frame_label(frame) == &label_kernel || frame_label(frame) == &label_unsampled;
}

static inline const struct names *frame_names(struct symbols *symbols, const struct frame *frame)
{
    return frame->names ?: symbols_find(symbols, frame->binary, frame->offset);
}

static inline bool frame_in_kernel(const struct frame *frame)
{
    return frame->kind == FRAME_LABEL ? frame_label(frame)->in_kernel : frame->kind == FRAME_KERNEL;
}

/* As perf shows them, in short and in full. Both are "[unknown]" for a frame in no binary. */
const char *frame_binary_name(const struct frame *frame);
const char *frame_binary_path(const struct frame *frame);
