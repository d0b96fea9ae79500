#include "record/sinks/segment_queue.h"

#include "perfdata/extension.h"

#include <malloc.h>

void segment_queue_add(struct segment_queue *queue, struct segment *segment,
                       const struct rotation *rotation)
{
    vec_push(&queue->waiting, (struct waiting_segment){segment, *rotation});
}

bool segment_queue_survive_loss(const struct segment_queue *queue, const struct rotation *rotation,
                                const struct error *error)
{
    if (!rotation->is_last)
        note(queue->warnings, "warning: a snapshot is lost: %s", error->message);
    return !rotation->is_last;
}

/* Returns whether the segment has all the names that it will get. */
static bool gather_names(struct segment_queue *queue, struct segment *segment, uint64_t patience)
{
    if (!queue->sources)
        return true;
    queue->symbolizer = queue->symbolizer ?: symbolizer_start(queue->sources);
    if (!queue->symbolizer) {
        note(queue->warnings, "warning: a snapshot carries no names: cannot start a thread");
        return true;
    }
    name_request_vec requests = {0};
    vec_for_each (frame, &segment->unnamed)
        if (frame->binary->key.kind != BINARY_JIT && !binary_is_source(frame->binary))
            vec_push(&requests,
                     (struct name_request){.key = &frame->binary->key, .offset = frame->offset});
    segment->unnamed.count = 0;

    byte_vec names = {0};
    bool has_all = symbolizer_exchange(queue->symbolizer, &requests, patience, &names);
    if (names.count)
        writer_add_extension(segment->writer, EXTENSION_NAMES, packed(&names));
    vec_free(&names);
    vec_free(&requests);
    return has_all;
}

static bool finish_oldest(struct segment_queue *queue, struct error *error)
{
    struct waiting_segment *oldest = queue->waiting.items;
    bool ok = segment_finish(oldest->segment, oldest->rotation.reason, error) ||
              segment_queue_survive_loss(queue, &oldest->rotation, error);
    segment_free(oldest->segment);
    memmove(oldest, oldest + 1, --queue->waiting.count * sizeof *oldest);
    if (!queue->waiting.count) {
        symbolizer_free(queue->symbolizer);
        queue->symbolizer = NULL;
        malloc_trim(0);
    }
    return ok;
}

bool segment_queue_advance(struct segment_queue *queue, uint64_t patience, struct error *error)
{
    while (queue->waiting.count && gather_names(queue, queue->waiting.items->segment, patience))
        if (!finish_oldest(queue, error))
            return false;
    return true;
}

void segment_queue_free(struct segment_queue *queue)
{
    symbolizer_free(queue->symbolizer);
    vec_for_each (waiting, &queue->waiting)
        segment_free(waiting->segment);
    vec_free(&queue->waiting);
}
