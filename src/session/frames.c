#include "session/frames.h"

#include "base/text.h"

#define NO_BINARY "[unknown]"
#define NAMED(text) \
    .names = {.count = 1, .frames = &(const struct source_frame){.function = (text)}}

const struct frame_label label_sleeping = {NAMED("[sleeping]"), .binary_name = "[sleeping]",
                                           .in_kernel = true, .is_wait = true};
const struct frame_label label_preempted = {NAMED("[preempted]"), .binary_name = "[preempted]",
                                            .in_kernel = true, .is_wait = true};
const struct frame_label label_gil = {NAMED("[waiting for the GIL]"), .binary_name = "[sleeping]",
                                      .in_kernel = true, .is_wait = true};
const struct frame_label label_unattributed = {NAMED("[unattributed]"),
                                               .binary_name = "[unattributed]", .in_kernel = true};
const struct frame_label label_unknown_holder = {NAMED("[unknown holder]"),
                                                 .binary_name = NO_BINARY};
const struct frame_label label_truncated = {NAMED("[truncated]"), .binary_name = NO_BINARY};
const struct frame_label label_kernel = {NAMED("[kernel]"), .binary_name = "[kernel]",
                                         .in_kernel = true};
const struct frame_label label_unsampled = {NAMED("[unsampled]"), .binary_name = "[unsampled]"};

const struct frame_label *label_named(const char *name)
{
    static const struct frame_label *const labels[] = {
        &label_sleeping,  &label_preempted, &label_gil,      &label_unattributed,
        &label_truncated, &label_kernel,    &label_unsampled};
    for (size_t i = 0; *name == '[' && i < COUNT_OF(labels); i++)
        if (text_equal(labels[i]->names.frames->function, name))
            return labels[i];
    return NULL;
}

const char *frame_binary_name(const struct frame *frame)
{
    if (frame->kind == FRAME_LABEL)
        return frame_label(frame)->binary_name;
    return frame->binary ? frame->binary->name : NO_BINARY;
}

const char *frame_binary_path(const struct frame *frame)
{
    return frame->binary ? frame->binary->path : frame_binary_name(frame);
}
