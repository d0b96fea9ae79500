#include "api/messages.h"
#include "session/session.h"

struct uncork_recording {
    struct session session;
    char *path;
    struct output warnings;
    struct uncork_sample sample;
    VEC(struct uncork_frame) frames;
};

struct uncork_recording *uncork_recording_open(const char *path, struct uncork_error *error)
{
    struct uncork_recording *recording = xmalloc(sizeof *recording);
    *recording = (struct uncork_recording){.path = xstrdup(path), .warnings = output_to_memory()};
    struct session_options options = {
        .input = {recording->path, .trust_owner = true, .notes = {keep_note, &recording->warnings}},
        .symbols = {.inlines = true, .lines = true},
    };
    struct error cause;
    if (conclude(session_open(&recording->session, &options, &cause), &cause, error))
        return recording;
    uncork_recording_close(recording);
    return NULL;
}

static void add_frames(struct uncork_recording *recording, const struct location *location)
{
    const struct names *names = session_names(&recording->session, location);
    for (uint32_t i = 0; i < names->count; i++) {
        const struct source_frame *source = &names->frames[i];
        vec_push(&recording->frames,
                 (struct uncork_frame){source->function,
                                       location->binary ? location->binary->path : NULL,
                                       source->file, location->address, source->line,
                                       i + 1 < names->count, location->in_kernel});
    }
}

const struct uncork_sample *uncork_recording_next(struct uncork_recording *recording)
{
    struct session *session = &recording->session;
    const struct record *record;
    recording->frames.count = 0;
    do
        record = session_next(session);
    while (record && record->header->type != PERF_RECORD_SAMPLE);
    if (!record)
        return NULL;

    const struct stack *stack = session_stack(session);
    vec_for_each (location, &stack->frames)
        add_frames(recording, location);
    const struct sample *sample = &record->sample;
    recording->sample = (struct uncork_sample){record->event->name,
                                               session->thread->name,
                                               session->region ? session->region->path : NULL,
                                               sample->pid,
                                               sample->tid,
                                               sample->cpu,
                                               sample->time,
                                               sample->period,
                                               session->wait != WAIT_NONE,
                                               stack->end != STACK_WHOLE};
    return &recording->sample;
}

const struct uncork_frame *uncork_recording_frame(const struct uncork_recording *recording,
                                                  size_t depth)
{
    return depth < recording->frames.count ? &recording->frames.items[depth] : NULL;
}

bool uncork_recording_check(struct uncork_recording *recording, struct uncork_error *error)
{
    struct error cause;
    return conclude(session_check(&recording->session, &cause), &cause, error);
}

const char *uncork_recording_warnings(struct uncork_recording *recording)
{
    return output_text(&recording->warnings);
}

void uncork_recording_close(struct uncork_recording *recording)
{
    if (!recording)
        return;
    session_close(&recording->session);
    vec_free(&recording->frames);
    vec_free(&recording->warnings.buffer);
    free(recording->path);
    free(recording);
}
