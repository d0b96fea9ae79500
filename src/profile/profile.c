#include "profile/profile.h"

struct step {
    struct frame frame;
    uint32_t stack; /* up to and with this frame */
};

struct builder {
    struct profile *profile;
    const struct profile_options *options;
    VEC(struct map) frames_by_binary;
    struct map unmapped_frames[2];
    struct interner bucket_numbers;
    /* The last stack, outermost first. The next one mostly starts the same way. */
    VEC(struct step) last;
    bool last_was_cut;
    bool met_kernel;
};

static uint32_t number_frame(struct builder *builder, const struct location *location)
{
    struct map *numbers = location->binary
                              ? vec_slot(&builder->frames_by_binary, location->binary->id)
                              : &builder->unmapped_frames[location->in_kernel];
    uint32_t number = (uint32_t)map_get(numbers, location->offset).number;
    if (!number) {
        number = (uint32_t)builder->profile->frames.count;
        vec_push(&builder->profile->frames,
                 (struct frame){location->binary, location->offset, location->in_kernel});
        map_put_number(numbers, location->offset, number);
    }
    return number;
}

static uint32_t number_stack(struct builder *builder, const struct stack *stack)
{
    struct stack_table *table = &builder->profile->stacks;
    bool is_cut = stack->end != STACK_WHOLE;
    if (is_cut != builder->last_was_cut)
        builder->last.count = 0;
    builder->last_was_cut = is_cut;

    uint32_t number = is_cut ? stack_table_push(table, 0, FRAME_TRUNCATED) : 0;
    for (size_t depth = 0; depth < stack->frames.count; depth++) {
        const struct location *at = &stack->frames.items[stack->frames.count - 1 - depth];
        const struct step *step = depth < builder->last.count ? &builder->last.items[depth] : NULL;
        if (step && step->frame.offset == at->offset && step->frame.binary == at->binary &&
            step->frame.in_kernel == at->in_kernel) {
            number = step->stack;
            continue;
        }
        number = stack_table_push(table, number, number_frame(builder, at));
        builder->last.count = depth;
        vec_push(&builder->last, (struct step){{at->binary, at->offset, at->in_kernel}, number});
    }
    return number;
}

static void add_sample(struct builder *builder, struct session *session)
{
    const struct profile_options *options = builder->options;
    const struct record *record = session->record;
    struct profile *profile = builder->profile;
    struct weight weight = {session->count, session->weight};
    struct event_totals *totals = vec_slot(&profile->events, session->event->index);
    weight_add(&totals->all, weight);
    if (!session->is_chosen)
        return;
    weight_add(&totals->chosen, weight);
    if (session->ip.in_kernel && !builder->met_kernel) {
        builder->met_kernel = true;
        symbols_expect_kernel(session->symbols);
    }

    struct context context = {
        .comm = options->comms ? session->thread->name : NULL,
        .region = options->regions ? session->region : NULL,
        .pid = options->pids ? session->thread->pid : 0,
        .tid = options->tids ? session->thread->tid : 0,
        .cpu = options->cpus ? record->sample.cpu : 0,
        .event = session->event->index,
    };
    uint32_t key[] = {
        intern(&profile->contexts, &context, sizeof context),
        number_frame(builder, &session->ip),
        options->stacks ? number_stack(builder, session_stack(session)) : 0,
    };
    uint32_t number = intern(&builder->bucket_numbers, key, sizeof key);
    if (number == profile->buckets.count)
        vec_push(&profile->buckets, (struct bucket){key[0], key[1], key[2]});
    weight_add(&vec_slot(&profile->buckets, number)->weight, weight);
    if (options->on_sample)
        options->on_sample(options->context, session, number);
}

void profile_build(struct profile *profile, struct session *session,
                   const struct profile_options *options)
{
    *profile = (struct profile){0};
    vec_push(&profile->frames, (struct frame){0}); /* FRAME_TRUNCATED */
    struct builder builder = {profile, options};
    for (const struct record *record; (record = session_next(session));)
        if (record->header->type == PERF_RECORD_SAMPLE)
            add_sample(&builder, session);
    (void)vec_extend(&profile->events, session->metadata->events.count - profile->events.count);

    vec_for_each (numbers, &builder.frames_by_binary)
        map_free(numbers);
    vec_free(&builder.frames_by_binary);
    map_free(&builder.unmapped_frames[false]);
    map_free(&builder.unmapped_frames[true]);
    interner_free(&builder.bucket_numbers);
    vec_free(&builder.last);
}

const struct recorded_event *profile_first_event(const struct profile *profile,
                                                 const struct session *session)
{
    const struct recorded_event *chosen = NULL;
    vec_for_each (event, &session->metadata->events) {
        if (!profile->events.items[(*event)->index].chosen.samples)
            continue;
        if (chosen) {
            note(&session->options.input.notes,
                 "showing only the samples of %s; --event chooses another, such as %s",
                 chosen->name, (*event)->name);
            break;
        }
        chosen = *event;
    }
    return chosen;
}

void profile_free(struct profile *profile)
{
    vec_free(&profile->frames);
    stack_table_free(&profile->stacks);
    interner_free(&profile->contexts);
    vec_free(&profile->buckets);
    vec_free(&profile->events);
}
