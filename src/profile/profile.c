#include "profile/profile.h"

#include "profile/repeats.h"

struct step {
    struct frame frame;
    uint32_t stack; /* up to and with this frame */
};

struct builder {
    struct profile *profile;
    const struct profile_options *options;
    struct index frame_numbers, context_numbers; /* the latter plus one */
    struct bucket_index bucket_numbers;
    VEC(struct stack_cut) cuts; /* by bucket */
    struct repeats repeats;
    /* The current sample's. One that repeats another needs only the hash. */
    struct {
        struct context value;
        uint64_t hash;
        uint32_t number; /* plus one, once it is known */
    } context;
    /* The last stack, outermost first. The next one mostly starts the same way. */
    VEC(struct step) last;
    bool last_was_cut;
    bool met_kernel;
};

struct frame_search {
    const struct frame *frames;
    const struct location *wanted;
};

static bool is_frame_at(const struct frame *frame, const struct location *location)
{
    return frame->offset == location->offset && frame->binary == location->binary &&
           frame->in_kernel == location->in_kernel;
}

static bool is_wanted_frame(const void *context, uint32_t number)
{
    const struct frame_search *search = context;
    return is_frame_at(&search->frames[number], search->wanted);
}

static uint64_t hash_frame(const struct location *location)
{
    return hash_u64(location->offset + hash_u64((uintptr_t)location->binary));
}

static uint32_t number_frame(struct builder *builder, const struct location *location)
{
    struct profile *profile = builder->profile;
    uint32_t number = index_find_or_add(
        &builder->frame_numbers, hash_frame(location), is_wanted_frame,
        &(struct frame_search){profile->frames.items, location}, (uint32_t)profile->frames.count);
    if (number == profile->frames.count)
        vec_push(&profile->frames,
                 (struct frame){location->binary, location->offset, location->in_kernel});
    return number;
}

static size_t count_shared_frames(const struct builder *builder, const struct stack *stack)
{
    size_t most = MIN(builder->last.count, stack->frames.count);
    size_t count = MIN(stack->kept, most);
    while (count < most && is_frame_at(&builder->last.items[count].frame,
                                       &stack->frames.items[stack->frames.count - 1 - count]))
        count++;
    return count;
}

static uint32_t number_stack(struct builder *builder, const struct stack *stack)
{
    struct stack_table *table = &builder->profile->stacks;
    bool is_cut = stack->end != STACK_WHOLE;
    builder->last.count = is_cut == builder->last_was_cut ? count_shared_frames(builder, stack) : 0;
    builder->last_was_cut = is_cut;

    uint32_t number = builder->last.count ? vec_last(&builder->last).stack
                      : is_cut            ? stack_table_push(table, 0, FRAME_TRUNCATED)
                                          : 0;
    size_t unshared = stack->frames.count - builder->last.count;
    for (size_t i = 0; i < unshared; i++)
        index_prefetch(&builder->frame_numbers, hash_frame(&stack->frames.items[i]));
    while (unshared--) {
        const struct location *at = &stack->frames.items[unshared];
        number = stack_table_push(table, number, number_frame(builder, at));
        vec_push(&builder->last, (struct step){{at->binary, at->offset, at->in_kernel}, number});
    }
    return number;
}

static void take_context(struct builder *builder, const struct session *session)
{
    const struct profile_options *options = builder->options;
    if (session->is_in_streak && !options->cpus)
        return;
    struct context context = {
        .comm = options->comms ? session->thread->name : NULL,
        .region = options->regions ? session->region : NULL,
        .pid = options->pids ? session->thread->pid : 0,
        .tid = options->tids ? session->thread->tid : 0,
        .cpu = options->cpus ? session->record->sample.cpu : 0,
        .event = session->event->index,
    };
    builder->context.value = context;
    builder->context.hash = hash_bytes(&context, sizeof context);
    builder->context.number = 0;
}

static bool is_current_context(const void *context, uint32_t number)
{
    const struct builder *builder = context;
    return memcmp(profile_context(builder->profile, number - 1), &builder->context.value,
                  sizeof(struct context)) == 0;
}

static uint32_t number_context(struct builder *builder)
{
    struct profile *profile = builder->profile;
    if (!builder->context.number)
        builder->context.number =
            index_find_or_add(&builder->context_numbers, builder->context.hash, is_current_context,
                              builder, (uint32_t)profile->contexts.count + 1);
    if (builder->context.number > profile->contexts.count)
        vec_push(&profile->contexts, builder->context.value);
    return builder->context.number - 1;
}

static uint32_t number_bucket(struct builder *builder, struct session *session, uint32_t context)
{
    struct profile *profile = builder->profile;
    session_locate(session);
    if (session->ip.in_kernel && !builder->met_kernel) {
        builder->met_kernel = true;
        symbols_expect_kernel(session->symbols);
    }
    index_prefetch(&builder->frame_numbers, hash_frame(&session->ip));
    const struct stack *stack = builder->options->stacks ? session_stack(session) : NULL;
    struct bucket bucket = {context, number_frame(builder, &session->ip)};
    bucket.stack = stack ? number_stack(builder, stack) : 0;
    uint32_t number = buckets_number(&profile->buckets, &builder->bucket_numbers, bucket);
    if (number == builder->cuts.count)
        vec_push(&builder->cuts, session->cut);
    return number;
}

static void add_sample(struct builder *builder, struct session *session)
{
    const struct profile_options *options = builder->options;
    struct profile *profile = builder->profile;
    struct weight weight = {session->count, session->weight};
    struct event_totals *totals = vec_slot(&profile->events, session->event->index);
    weight_add(&totals->all, weight);
    if (!session->is_chosen)
        return;
    weight_add(&totals->chosen, weight);

    take_context(builder, session);
    struct repeat *repeat = repeats_find(&builder->repeats, session, builder->context.hash);
    uint32_t bucket;
    if (repeat && repeat->bucket) {
        bucket = repeat->bucket - 1;
        weight_add(&repeat->weight, weight);
    } else {
        bucket = number_bucket(builder, session, number_context(builder));
        weight_add(&profile->buckets.items[bucket].weight, weight);
        if (repeat)
            repeat->bucket = bucket + 1;
    }
    if (options->on_sample)
        options->on_sample(options->context, session, bucket);
}

static void add_leaf_quality(struct quality *quality, const struct frame *leaf, uint64_t samples)
{
    quality_add(quality, &(struct location){.offset = leaf->offset, .binary = leaf->binary},
                samples);
}

static void add_quality(const struct builder *builder, struct quality *quality)
{
    const struct profile *profile = builder->profile;
    uint64_t *uncut = xcalloc(profile->frames.count, sizeof *uncut);
    for (size_t i = 0; i < builder->cuts.count; i++) {
        const struct bucket *bucket = &profile->buckets.items[i];
        if (builder->cuts.items[i].end == STACK_WHOLE) {
            uncut[bucket->leaf] += bucket->weight.samples;
            continue;
        }
        add_leaf_quality(quality, &profile->frames.items[bucket->leaf], bucket->weight.samples);
        quality_cut_last(quality, builder->cuts.items[i]);
    }
    for (size_t i = 0; i < profile->frames.count; i++)
        if (uncut[i])
            add_leaf_quality(quality, &profile->frames.items[i], uncut[i]);
    free(uncut);
}

void profile_build(struct profile *profile, struct session *session,
                   const struct profile_options *options)
{
    *profile = (struct profile){0};
    vec_push(&profile->frames, (struct frame){0}); /* FRAME_TRUNCATED */
    struct builder builder = {profile, options, .repeats.profile = profile};
    session->is_read_in_bulk = true;
    builder.repeats.kind = options->stacks ? DIGEST_OF_STACK : DIGEST_OF_PLACE;
    if (session->reader)
        reader_want_digests(session->reader, builder.repeats.kind);
    for (const struct record *record; (record = session_next(session));)
        if (record->header->type == PERF_RECORD_SAMPLE)
            add_sample(&builder, session);
    repeats_end(&builder.repeats);
    rule_cache_free(&session->finder.rules);
    index_free(&builder.frame_numbers);
    index_free(&builder.context_numbers);
    bucket_index_free(&builder.bucket_numbers);
    stack_table_seal(&profile->stacks);
    add_quality(&builder, &session->quality);
    (void)vec_extend(&profile->events, session->metadata->events.count - profile->events.count);

    vec_free(&builder.cuts);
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
    vec_free(&profile->contexts);
    vec_free(&profile->buckets);
    vec_free(&profile->events);
}
