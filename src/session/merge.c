#include "session/merge.h"

#include "base/text.h"
#include "binaries/search.h"
#include "import/folded_input.h"
#include "session/merge_event.h"

struct part {
    struct sample_source *source; /* NULL once it has been read */
    struct origin origin;
    u32_vec events; /* its own -> the merge's */
};

struct merge {
    struct sample_source source;
    struct metadata metadata;
    VEC(struct part) parts;
    size_t current;
    struct resolved_sample latest; /* as the current part gave it */

    struct interner binary_names; /* numbered as the merge's binaries */
    /* From the current part's to the merge's. */
    VEC(struct binary *) binaries; /* by id */
    struct map names;

    uint64_t first_event_sums[VALUE_COUNT];
    struct error damage;
};

static struct sample_source *current_part(const struct merge *merge)
{
    return merge->parts.items[merge->current].source;
}

static struct binary *adopt_binary(struct merge *merge, struct binary *own)
{
    struct binary **adopted = vec_slot(&merge->binaries, own->id);
    if (*adopted)
        return *adopted;
    struct binaries *all = &merge->source.binaries;
    struct binary_key key = own->key;
    key.file.build_id = binary_build_id(&current_part(merge)->binaries, own);
    char *identity = xasprintf("%d%s", key.kind, own->name);
    uint32_t id = intern_text_id(&merge->binary_names, identity);
    free(identity);
    bool is_known = id < all->all.count;
    *adopted = is_known ? all->all.items[id] : binaries_get(all, &key);
    if (!is_known)
        (*adopted)->input = (uint32_t)merge->current;
    (*adopted)->lacks_offsets |= own->lacks_offsets;
    (*adopted)->is_several_builds |=
        !build_id_equal(&(*adopted)->key.file.build_id, &key.file.build_id);
    return *adopted;
}

static struct frame adopt_frame(struct merge *merge, struct frame frame)
{
    if (!frame.binary)
        return frame;
    const struct names *own = frame_names(current_part(merge)->symbols, &frame);
    frame.binary = adopt_binary(merge, frame.binary);
    frame.names = map_get(&merge->names, (uintptr_t)own).pointer;
    if (!frame.names) {
        frame.names = symbols_adopt(merge->source.symbols, own);
        map_put_pointer(&merge->names, (uintptr_t)own, frame.names);
    }
    return frame;
}

/* A pipe may list more events as it is read. Folded text counts for the first event. */
static void adopt_events(struct merge *merge, struct part *part)
{
    const struct metadata *own = part->source->metadata;
    bool joins_first = !part->origin.metadata && merge->metadata.events.count;
    while (part->events.count < own->events.count)
        vec_push(&part->events, joins_first ? 0
                                            : merge_event(&merge->metadata, own,
                                                          own->events.items[part->events.count]));
}

static const struct thread *adopt_thread(struct merge *merge, const struct thread *own)
{
    struct tasks *tasks = &merge->source.tasks;
    struct thread *thread = tasks_thread(tasks, own->pid, own->tid);
    if (!text_equal(thread->name, own->name))
        thread->name = intern_text(&tasks->names, own->name);
    return thread;
}

/* A count of text without periods weighs as much as the recordings' average sample. */
static void adopt_values(struct merge *merge, struct resolved_sample *sample)
{
    uint64_t *sums = merge->first_event_sums;
    uint64_t count = sample->values[VALUE_SAMPLES];
    struct folded_input *folded = sample->origin->folded;
    long double scale = folded && sums[VALUE_SAMPLES] ? folded_undo_scale(folded) : 1;
    for (enum value_index value = 0; value < VALUE_COUNT && !sample->event->index; value++) {
        if (!sample->origin->lacks_periods) {
            sums[value] += sample->values[value];
        } else if (folded || sums[VALUE_SAMPLES]) {
            uint64_t scaled = count * (sums[value] / MAX(sums[VALUE_SAMPLES], 1) ?: 1);
            sample->values[value] = (uint64_t)((long double)scaled / scale + 0.5L) ?: 1;
        }
    }
}

static void adopt_sample(struct merge *merge, struct part *part, struct resolved_sample *sample)
{
    *sample = merge->latest;
    adopt_events(merge, part);
    sample->origin = &part->origin;
    sample->event = merge->metadata.events.items[part->events.items[sample->event->index]];
    sample->thread = adopt_thread(merge, sample->thread);
    sample->region = regions_adopt(&merge->source.regions, sample->region);
    adopt_values(merge, sample);
}

static void note_with_name(void *context, const char *message)
{
    const struct merge *merge = context;
    note(&merge->source.notes, "%s: %s", current_part(merge)->name, message);
}

static void end_part(struct merge *merge, struct part *part)
{
    struct sample_source *own = part->source;
    struct error error;
    own->notes = (struct notes){.say = note_with_name, .context = merge};
    if (!source_check(own, &error))
        error_append(&merge->damage, "%s%s", *merge->damage.message ? "\n" : "", error.message);
    merge->source.tally.samples += own->tally.samples;
    merge->source.tally.lost_from_rings += tally_lost(&own->tally);
    for (size_t id = 0; id < merge->binaries.count; id++)
        if (merge->binaries.items[id] && own->binaries.all.items[id]->problem)
            merge->binaries.items[id]->problem = own->binaries.all.items[id]->problem;

    merge->binaries.count = 0;
    map_free(&merge->names);
    source_close(own);
    part->source = NULL;
    part->origin.metadata = NULL;
    part->origin.folded = NULL;
}

static bool next(struct sample_source *source, struct resolved_sample *sample)
{
    struct merge *merge = (struct merge *)source;
    for (; merge->current < merge->parts.count; merge->current++) {
        struct part *part = &merge->parts.items[merge->current];
        if (source_next(part->source, &merge->latest)) {
            adopt_sample(merge, part, sample);
            return true;
        }
        end_part(merge, part);
    }
    return false;
}

static struct frame find_leaf(struct sample_source *source, const struct resolved_sample *sample)
{
    struct merge *merge = (struct merge *)source;
    return adopt_frame(merge, source_leaf(current_part(merge), &merge->latest));
}

static void find_stack(struct sample_source *source, const struct resolved_sample *sample)
{
    struct merge *merge = (struct merge *)source;
    const struct stack *own = source_stack(current_part(merge), &merge->latest);
    source->stack.frames.count = 0;
    vec_for_each (frame, &own->frames)
        vec_push(&source->stack.frames, adopt_frame(merge, *frame));
    source->stack.end = own->end;
}

static void want_digests(struct sample_source *source, enum digest_kind kind)
{
    vec_for_each (part, &((struct merge *)source)->parts)
        if (part->source)
            source_want_digests(part->source, kind);
}

static bool check(struct sample_source *source, struct error *error)
{
    *error = ((struct merge *)source)->damage;
    return !*error->message;
}

static void close_merge(struct sample_source *source)
{
    struct merge *merge = (struct merge *)source;
    vec_for_each (part, &merge->parts) {
        source_close(part->source);
        processes_free(part->origin.processes);
        vec_free(&part->events);
    }
    vec_free(&merge->parts);
    vec_free(&merge->binaries);
    map_free(&merge->names);
    interner_free(&merge->binary_names);
    metadata_free(&merge->metadata);
}

static const struct source_methods methods = {
    .next = next,
    .find_leaf = find_leaf,
    .find_stack = find_stack,
    .want_digests = want_digests,
    .check = check,
    .close = close_merge,
};

/* Text without periods comes after the recordings: by then it is known what a sample weighs. */
enum turn { TURN_RECORDINGS, TURN_WITHOUT_PERIODS, TURN_FOLDED, TURN_COUNT };

static void add_parts(struct merge *merge, const source_vec *sources, enum turn turn)
{
    vec_for_each (source, sources) {
        struct origin origin = *(*source)->origins.items[0];
        if (turn != (origin.folded          ? TURN_FOLDED
                     : origin.lacks_periods ? TURN_WITHOUT_PERIODS
                                            : TURN_RECORDINGS))
            continue;
        origin.name = arena_strdup(&merge->metadata.arena, origin.name);
        merge->metadata.is_streamed |= origin.metadata && origin.metadata->is_streamed;
        (*source)->processes = NULL; /* views use them after the part is closed */
        origin.number = (uint32_t)merge->parts.count;
        vec_push(&merge->parts, (struct part){.source = *source, .origin = origin});
        adopt_events(merge, &vec_last(&merge->parts));
    }
}

struct sample_source *merge_open(const source_vec *parts, const struct source_options *options,
                                 struct error *error)
{
    struct merge *merge = xcalloc(1, sizeof *merge);
    struct sample_source *source = &merge->source;
    *source = (struct sample_source){.methods = &methods,
                                     .name = arena_printf(&merge->metadata.arena, "%s and %zu more",
                                                          parts->items[0]->name, parts->count - 1),
                                     .metadata = &merge->metadata};
    for (enum turn turn = 0; turn < TURN_COUNT; turn++)
        add_parts(merge, parts, turn);
    vec_for_each (part, &merge->parts)
        vec_push(&source->origins, &part->origin);
    if (source_init(source, options, error))
        return source;
    source_close(source);
    return NULL;
}
