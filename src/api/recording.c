#include "api/ledger.h"
#include "api/messages.h"
#include "session/session.h"

struct uncork_recording {
    struct ledger ledger;
    struct session session;
    struct output warnings;
    struct uncork_sample sample;
    VEC(struct uncork_frame) frames;
    char path[];
};

static bool open_session(void *context, struct error *error)
{
    struct uncork_recording *recording = context;
    struct session_options options = {
        .source.input = {.path = recording->path,
                         .trust_owner = true,
                         .notes = {.say = keep_note, .context = &recording->warnings}},
        .source.symbols = {.inlines = true, .lines = true},
    };
    options.keeps_freed = true;
    return session_open(&recording->session, &options, error);
}

struct uncork_recording *uncork_recording_open(const char *path, struct uncork_error *error)
{
    struct uncork_recording *recording = malloc(sizeof *recording + strlen(path) + 1);
    if (!recording) {
        fail_for_memory(error);
        return NULL;
    }
    *recording = (struct uncork_recording){.warnings = output_to_memory()};
    memcpy(recording->path, path, strlen(path) + 1);
    if (ledger_run(&recording->ledger, open_session, recording, error))
        return recording;
    uncork_recording_close(recording);
    return NULL;
}

static void add_frames(struct uncork_recording *recording, const struct frame *location)
{
    const struct names *names = frame_names(recording->session.source->symbols, location);
    for (uint32_t i = 0; i < names->count; i++) {
        const struct source_frame *source = &names->frames[i];
        vec_push(&recording->frames,
                 (struct uncork_frame){
                     source->function,
                     location->binary || location->names ? frame_binary_path(location) : NULL,
                     source->file, location->address, source->line, i + 1 < names->count,
                     frame_in_kernel(location)});
    }
}

static bool take_sample(void *context, struct error *error)
{
    struct uncork_recording *recording = context;
    struct session *session = &recording->session;
    struct resolved_sample sample;
    recording->frames.count = 0;
    if (!session_next_recorded(session, &sample))
        return false;

    struct frame leaf = source_leaf(session->source, &sample);
    struct truncation truncation;
    const struct stack *stack = session_stack(session, &sample, &truncation);
    vec_for_each (location, &stack->frames)
        add_frames(recording, location);
    quality_add(&session->quality, &leaf, truncation, 1);
    quality_check_names(&session->quality, session->source->symbols);
    recording->sample = (struct uncork_sample){.event = sample.event->name,
                                               .thread = sample.thread->name,
                                               .region = sample.region ? sample.region->path : NULL,
                                               .pid = sample.thread->pid,
                                               .tid = sample.thread->tid,
                                               .cpu = sample.cpu,
                                               .time = sample.end,
                                               .period = sample.values[VALUE_PERIOD],
                                               .is_wait = sample.state != THREAD_RUNNING,
                                               .is_truncated = stack->end != STACK_WHOLE};
    return true;
}

const struct uncork_sample *uncork_recording_next(struct uncork_recording *recording)
{
    return ledger_run(&recording->ledger, take_sample, recording, NULL) ? &recording->sample : NULL;
}

const struct uncork_frame *uncork_recording_frame(const struct uncork_recording *recording,
                                                  size_t depth)
{
    bool is_there = !recording->ledger.has_failed && depth < recording->frames.count;
    return is_there ? &recording->frames.items[depth] : NULL;
}

static bool check_session(void *session, struct error *error)
{
    return session_check(session, error);
}

bool uncork_recording_check(struct uncork_recording *recording, struct uncork_error *error)
{
    return ledger_run(&recording->ledger, check_session, &recording->session, error);
}

const char *uncork_recording_warnings(struct uncork_recording *recording)
{
    return kept_notes(&recording->warnings, recording->ledger.has_failed);
}

static bool close_session(void *context, struct error *error)
{
    struct uncork_recording *recording = context;
    session_close(&recording->session);
    vec_free(&recording->frames);
    vec_free(&recording->warnings.buffer);
    return true;
}

void uncork_recording_close(struct uncork_recording *recording)
{
    if (recording)
        ledger_close(&recording->ledger, close_session, recording);
    free(recording);
}
