#include "profile/builder.h"

#include "profile/repeats.h"

/* A frame of the last stack, and the number of the stack up to and with it. */
struct step {
    uint32_t frame, stack;
};

struct profile_builder {
    struct profile profile;
    struct profile_options options;
    struct index context_numbers, frame_numbers, bucket_numbers; /* each plus one */
    struct repeats repeats;
    VEC(struct truncation) truncations; /* by bucket */
    struct map last_cgroups;            /* by thread */

    /* The next sample is mostly in the same context, and its stack mostly starts the same way. */
    uint32_t last_context;
    VEC(struct step) last_stack; /* outermost first */
    bool last_was_truncated;
};

struct search {
    const struct profile *profile;
    const void *wanted;
};

static bool is_wanted_context(const void *context, uint32_t number)
{
    const struct search *search = context;
    return memcmp(profile_context(search->profile, number - 1), search->wanted,
                  sizeof(struct context)) == 0;
}

/* Time without a sample goes where its thread's last sample went. */
static const char *cgroup_of(struct profile_builder *builder, const struct resolved_sample *sample)
{
    const struct map *paths = &builder->profile.session->source->tasks.cgroup_paths;
    uint32_t tid = (uint32_t)sample->thread->tid;
    if (sample->record && sample->record->sample.cgroup)
        map_put_number(&builder->last_cgroups, tid, sample->record->sample.cgroup);
    return map_get(paths, map_get(&builder->last_cgroups, tid).number).pointer;
}

static bool is_in_context(const struct profile_options *options, const struct context *context,
                          const struct resolved_sample *sample, uint32_t event)
{
    return context->event == event && !options->cgroups && !options->programs &&
           (!options->parallelism || context->parallelism == sample->parallelism) &&
           (!options->comms || context->comm == sample->thread->name) &&
           (!options->regions || context->region == sample->region) &&
           (!options->pids || context->pid == sample->thread->pid) &&
           (!options->tids || context->tid == sample->thread->tid) &&
           (!options->cpus || context->cpu == sample->cpu);
}

static uint32_t number_context(struct profile_builder *builder,
                               const struct resolved_sample *sample, uint32_t event)
{
    const struct profile_options *options = &builder->options;
    struct profile *profile = &builder->profile;
    if (profile->contexts.count &&
        is_in_context(options, profile_context(profile, builder->last_context), sample, event))
        return builder->last_context;
    const struct program *program = options->programs ? sample_program(sample) : NULL;
    struct context context = {
        .comm = options->comms || (options->programs && !program) ? sample->thread->name : NULL,
        .cgroup = options->cgroups ? cgroup_of(builder, sample) : NULL,
        .region = options->regions ? sample->region : NULL,
        .program = program,
        .parallelism = options->parallelism ? sample->parallelism : 0,
        .pid = options->pids ? sample->thread->pid : 0,
        .tid = options->tids ? sample->thread->tid : 0,
        .cpu = options->cpus ? sample->cpu : 0,
        .event = event,
    };
    uint32_t unused = (uint32_t)profile->contexts.count + 1;
    uint32_t number = index_find_or_add(
        &builder->context_numbers, hash_bytes(&context, sizeof context), is_wanted_context,
        &(struct search){.profile = profile, .wanted = &context}, unused);
    if (number == unused)
        vec_push(&profile->contexts, context);
    return builder->last_context = number - 1;
}

static bool is_wanted_frame(const void *context, uint32_t number)
{
    const struct search *search = context;
    return is_same_code(&search->profile->frames.items[number - 1], search->wanted);
}

static uint32_t number_frame(struct profile_builder *builder, const struct frame *frame)
{
    struct profile *profile = &builder->profile;
    uint64_t hash =
        hash_u64(frame->offset + hash_u64((uintptr_t)frame->binary + (uintptr_t)frame->names));
    uint32_t unused = (uint32_t)profile->frames.count + 1;
    uint32_t number =
        index_find_or_add(&builder->frame_numbers, hash, is_wanted_frame,
                          &(struct search){.profile = profile, .wanted = frame}, unused);
    if (number == unused)
        vec_push(&profile->frames, *frame);
    return number - 1;
}

static size_t count_shared_frames(const struct profile_builder *builder, const struct stack *stack)
{
    const struct frame *known = builder->profile.frames.items;
    size_t most = MIN(builder->last_stack.count, stack->frames.count);
    size_t count = MIN(stack->kept, most);
    while (count < most && is_same_code(&known[builder->last_stack.items[count].frame],
                                        &stack->frames.items[stack->frames.count - 1 - count]))
        count++;
    return count;
}

static uint32_t number_stack(struct profile_builder *builder, const struct stack *stack)
{
    struct stack_table *table = &builder->profile.stacks;
    bool is_truncated = stack->end != STACK_WHOLE;
    size_t shared =
        is_truncated == builder->last_was_truncated ? count_shared_frames(builder, stack) : 0;
    builder->last_stack.count = shared;
    builder->last_was_truncated = is_truncated;

    uint32_t number = shared         ? vec_last(&builder->last_stack).stack
                      : is_truncated ? stack_table_push(table, 0, TRUNCATED_FRAME)
                                     : 0;
    for (size_t i = stack->frames.count - shared; i--;) {
        uint32_t frame = number_frame(builder, &stack->frames.items[i]);
        number = stack_table_push(table, number, frame);
        vec_push(&builder->last_stack, (struct step){frame, number});
    }
    return number;
}

static uint32_t number_bucket(struct profile_builder *builder, const struct resolved_sample *sample,
                              uint32_t context)
{
    struct session *session = builder->profile.session;
    struct frame leaf = session_leaf(session, sample);
    struct bucket bucket = {.context = context, .leaf = number_frame(builder, &leaf)};
    struct truncation truncation = {0};
    if (leaf.kind == FRAME_KERNEL && !leaf.names)
        symbols_expect_kernel(session->source->symbols);
    if (builder->options.stacks ||
        (builder->options.interpreted_stacks && sample->has_leaf_among_callers))
        bucket.stack = number_stack(builder, session_stack(session, sample, &truncation));
    uint32_t number = buckets_number(&builder->profile.buckets, &builder->bucket_numbers, bucket);
    if (number == builder->truncations.count)
        vec_push(&builder->truncations, truncation);
    return number;
}

static void add_sample(struct profile_builder *builder, const struct resolved_sample *sample)
{
    struct profile *profile = &builder->profile;
    struct session *session = profile->session;
    uint32_t event = weights_of(&session->weights, sample->event->index)->shown_as->index;
    struct weight weight = session_weigh(session, sample);
    struct event_totals *totals = vec_slot(&profile->events, event);
    weight_add(&totals->all, weight);
    totals->all_undivided += sample->values[VALUE_PERIOD];
    if (!session_shows(session, sample))
        return;
    weight_add(&totals->chosen, weight);

    uint32_t context = number_context(builder, sample, event);
    uint32_t *known = repeats_find(&builder->repeats, sample, context, &profile->buckets);
    uint32_t bucket = known && *known ? *known - 1 : number_bucket(builder, sample, context);
    if (known)
        *known = bucket + 1;
    weight_add(&profile->buckets.items[bucket].weight, weight);
    if (session->has_heap)
        profile->buckets.items[bucket].variance += (float)session_variance(session, sample);
    if (builder->options.on_sample)
        builder->options.on_sample(builder->options.context, sample, bucket);
}

struct profile_builder *profile_builder_start(struct session *session,
                                              const struct profile_options *options)
{
    struct profile_builder *builder = xmalloc(sizeof *builder);
    *builder = (struct profile_builder){.profile.session = session, .options = *options};
    builder->options.parallelism |= session_weighs_latency(session);
    if (options->programs)
        session_follow_processes(session);
    builder->repeats = repeats_for(options->stacks);
    source_want_digests(session->source, builder->repeats.kind);
    struct frame truncated = label_frame(&label_truncated);
    number_frame(builder, &truncated); /* TRUNCATED_FRAME */
    return builder;
}

void profile_builder_read(struct profile_builder *builder)
{
    for (struct resolved_sample sample; session_next(builder->profile.session, &sample);)
        add_sample(builder, &sample);
}

/* Whole stacks with one leaf are added as one, which saves looking its name up for each. */
static void add_quality(const struct profile_builder *builder, struct quality *quality)
{
    const struct profile *profile = &builder->profile;
    uint64_t *whole = xcalloc(profile->frames.count, sizeof *whole);
    for (size_t i = 0; i < builder->truncations.count; i++) {
        const struct bucket *bucket = &profile->buckets.items[i];
        struct truncation truncation = builder->truncations.items[i];
        if (truncation.end == STACK_WHOLE)
            whole[bucket->leaf] += bucket->weight.samples;
        else
            quality_add(quality, &profile->frames.items[bucket->leaf], truncation,
                        bucket->weight.samples);
    }
    for (size_t i = 0; i < profile->frames.count; i++)
        if (whole[i] && !frame_lacks_sample(&profile->frames.items[i]))
            quality_add(quality, &profile->frames.items[i], (struct truncation){0}, whole[i]);
    free(whole);
}

struct profile profile_builder_finish(struct profile_builder *builder)
{
    repeats_free(&builder->repeats);
    index_free(&builder->context_numbers);
    index_free(&builder->frame_numbers);
    index_free(&builder->bucket_numbers);
    stack_table_seal(&builder->profile.stacks);
    add_quality(builder, &builder->profile.session->quality);
    vec_free(&builder->truncations);
    map_free(&builder->last_cgroups);
    vec_free(&builder->last_stack);

    struct profile profile = builder->profile;
    free(builder);
    (void)vec_extend(&profile.events,
                     profile.session->source->metadata->events.count - profile.events.count);
    return profile;
}

void profile_build(struct profile *profile, struct session *session,
                   const struct profile_options *options)
{
    struct profile_builder *builder = profile_builder_start(session, options);
    profile_builder_read(builder);
    *profile = profile_builder_finish(builder);
}
