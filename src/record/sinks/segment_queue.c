#include "record/sinks/segment_queue.h"

#include "perfdata/extension.h"

#include <malloc.h>

void finisher_add(struct finisher *finisher, struct clip *clip, const struct cut *cut)
{
    vec_push(&finisher->waiting, (struct waiting_clip){clip, *cut});
}

bool finisher_bear_loss(const struct finisher *finisher, const struct cut *cut,
                        const struct error *error)
{
    if (!cut->is_last)
        note(finisher->warnings, "warning: a snapshot is lost: %s", error->message);
    return !cut->is_last;
}

/* Returns whether the clip has all the names that it will get. */
static bool gather_names(struct finisher *finisher, struct clip *clip, uint64_t patience)
{
    if (!finisher->sources)
        return true;
    finisher->namer = finisher->namer ?: namer_start(finisher->sources);
    if (!finisher->namer) {
        note(finisher->warnings, "warning: a snapshot carries no names: cannot start a thread");
        return true;
    }
    name_request_vec requests = {0};
    vec_for_each (frame, &clip->unnamed)
        if (frame->binary->key.kind != BINARY_JIT)
            vec_push(&requests, (struct name_request){&frame->binary->key, frame->offset});
    clip->unnamed.count = 0;

    byte_vec names = {0};
    bool has_all = namer_exchange(finisher->namer, &requests, patience, &names);
    if (names.count)
        writer_add_own(clip->writer, OWN_NAMES, packed(&names));
    vec_free(&names);
    vec_free(&requests);
    return has_all;
}

static bool finish_oldest(struct finisher *finisher, struct error *error)
{
    struct waiting_clip *oldest = finisher->waiting.items;
    bool ok = clip_finish(oldest->clip, oldest->cut.reason, error) ||
              finisher_bear_loss(finisher, &oldest->cut, error);
    clip_free(oldest->clip);
    memmove(oldest, oldest + 1, --finisher->waiting.count * sizeof *oldest);
    if (!finisher->waiting.count) {
        namer_free(finisher->namer);
        finisher->namer = NULL;
        malloc_trim(0);
    }
    return ok;
}

bool finisher_advance(struct finisher *finisher, uint64_t patience, struct error *error)
{
    while (finisher->waiting.count &&
           gather_names(finisher, finisher->waiting.items->clip, patience))
        if (!finish_oldest(finisher, error))
            return false;
    return true;
}

void finisher_free(struct finisher *finisher)
{
    namer_free(finisher->namer);
    vec_for_each (waiting, &finisher->waiting)
        clip_free(waiting->clip);
    vec_free(&finisher->waiting);
}
