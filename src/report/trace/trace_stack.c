#include "report/trace/trace_stack.h"

#include "base/escape.h"

#include <inttypes.h>

#define STACK_COLUMN 39

static void put_frame(struct output *out, const struct frame *frame, const struct names *names,
                      uint32_t level)
{
    put_repeated(out, ' ', STACK_COLUMN);
    if (names->frames[level].function)
        put_name(out, names->frames[level].function, 0);
    else
        put_format(out, "[%#" PRIx64 "]", frame->address);
    put_text(out, " (");
    put_name(out, level + 1 < names->count ? "inlined" : frame_binary_path(frame), 0);
    put_text(out, ")\n");
}

void put_trace_stack(struct output *out, struct session *session,
                     const struct resolved_sample *sample, bool with_kernel)
{
    if (!attr_has_stacks(&sample->event->attr))
        return;
    /* --max-stack counts the frames that are shown, so the session must not apply it. */
    const struct stack *stack = source_stack(session->source, sample);
    size_t left = (size_t)session->options.max_stack ?: SIZE_MAX;
    vec_for_each (frame, &stack->frames) {
        if (frame_in_kernel(frame) && !with_kernel)
            continue;
        const struct names *names = frame_names(session->source->symbols, frame);
        for (uint32_t level = 0; level < names->count && left; level++, left--)
            put_frame(out, frame, names, level);
    }
    if (stack->end != STACK_WHOLE && left)
        put_format(out, "%*s[truncated]\n", STACK_COLUMN, "");
}
