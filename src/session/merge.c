#include "session/merge.h"

#include "base/text.h"
#include "binaries/search.h"
#include "perfdata/input.h"
#include "session/folded_input.h"
#include "session/merge_event.h"

/* Where builds differ in what lies at an offset, the later ones move on by this much. */
#define OTHER_BUILD_STEP BIT(48)
/* Folded text is cut as deep as this, like an unwound stack: views walk stacks by recursion. */
#define DEEPEST_FOLDED_STACK 8192

struct part {
    const char *name;
    struct session *session; /* NULL for folded text, and once it has been read */
    struct folded_input folded;
    u32_vec events; /* its own -> the whole's */
};

/* A binary of the current part, in the whole. */
struct counterpart {
    struct binary *binary;
    struct map offsets; /* its own -> how far the whole's lies from that, + 1 */
};

struct merge {
    VEC(struct part) parts;
    size_t current;
    struct metadata metadata;
    struct interner binary_names; /* numbered as the whole's binaries */
    VEC(struct counterpart) counterparts;
    struct interner folded_names;
    struct record record;
    uint64_t first_event_samples, first_event_period, first_event_weight;
    struct error damage;
};

static struct binary *binary_like(struct session *whole, struct binary_key key, const char *name)
{
    char *identity = xasprintf("%d%s", key.kind, name);
    uint32_t id = intern_text_id(&whole->merge->binary_names, identity);
    free(identity);
    return id < whole->binaries.all.count ? whole->binaries.all.items[id]
                                          : binaries_get(&whole->binaries, &key);
}

static struct location copy_location(struct session *whole, struct session *part,
                                     struct location location)
{
    if (!location.binary)
        return location;
    struct counterpart *twin = vec_slot(&whole->merge->counterparts, location.binary->id);
    if (!twin->binary) {
        struct binary_key key = location.binary->key;
        key.file.build_id = binary_build_id(&part->binaries, location.binary);
        twin->binary = binary_like(whole, key, location.binary->name);
        twin->binary->is_several_builds |=
            !build_id_equal(&twin->binary->key.file.build_id, &key.file.build_id);
    }
    uint64_t shift = map_get(&twin->offsets, location.offset).number;
    if (!shift--) {
        const struct names *names = session_names(part, &location);
        for (shift = 0;
             !symbols_define(whole->symbols, twin->binary, location.offset + shift, names);)
            shift += OTHER_BUILD_STEP;
        map_put_number(&twin->offsets, location.offset, shift + 1);
    }
    location.binary = twin->binary;
    location.offset += shift;
    return location;
}

static struct location locate_folded(struct session *whole, const struct folded_frame *frame)
{
    struct merge *merge = whole->merge;
    struct binary *binary =
        binary_like(whole, (struct binary_key){BINARY_MEMORY, FOLDED_NAME}, FOLDED_NAME);
    size_t known = merge->folded_names.values.count;
    uint32_t offset = intern_text_id(&merge->folded_names, frame->name);
    if (offset == known)
        symbols_define(whole->symbols, binary, offset,
                       &(struct names){.count = 1, .frames = &(struct source_frame){frame->name}});
    return (struct location){.offset = offset, .binary = binary, .in_kernel = frame->in_kernel};
}

static void merge_events(struct merge *merge, struct part *part)
{
    const struct metadata *own = part->session->metadata;
    while (part->events.count < own->events.count)
        vec_push(&part->events,
                 merge_event(&merge->metadata, own, own->events.items[part->events.count]));
}

static bool open_folded(struct session *whole, struct part *part, struct error *error)
{
    const struct filter_options *filter = &whole->options.filter;
    if (folded_open(&part->folded, part->name, error) != FOLDED_SOUND)
        return false;
    if (filter->times || filter->cpus || filter->pids.count || filter->tids.count ||
        filter->regions.count)
        return fail(error,
                    "%s is folded text, which has no times, CPUs, regions or ids to filter by",
                    part->name);
    if (part->folded.has_fractions)
        note(&whole->options.input.notes, "the counts of %s were rounded to whole numbers",
             part->name);
    return true;
}

static bool open_part(struct session *whole, const char *path, struct error *error)
{
    struct part *part = vec_extend(&whole->merge->parts, 1);
    struct session_options options = whole->options;
    options.input.path = path;
    options.input.text = &part->folded.text;
    options.more_paths = options.filter.events = (text_vec){0};
    part->name = input_display_name(path);
    part->session = xmalloc(sizeof *part->session);
    if (session_open(part->session, &options, error)) {
        merge_events(whole->merge, part);
        return true;
    }
    if (part->session->reader)
        error_prepend(error, "%s: ", part->name);
    session_close(part->session);
    free(part->session);
    part->session = NULL;
    return part->folded.text.count && open_folded(whole, part, error);
}

/* Folded text goes last: by then it is known how much one of its counts should weigh. */
static void put_folded_last(struct merge *merge)
{
    struct part *parts = merge->parts.items;
    for (size_t i = 0, recordings = 0; i < merge->parts.count; i++) {
        struct part part = parts[i];
        if (part.session) {
            memmove(parts + recordings + 1, parts + recordings, (i - recordings) * sizeof part);
            parts[recordings++] = part;
        }
    }
}

bool merge_open(struct session *whole, byte_vec *text, struct error *error)
{
    struct merge *merge = whole->merge = xcalloc(1, sizeof *merge);
    const struct session_options *options = &whole->options;
    whole->metadata = &merge->metadata;
    bool ok;
    if (text->count) {
        vec_push(&merge->parts, (struct part){whole->name, .folded.text = *text});
        ok = open_folded(whole, merge->parts.items, error);
    } else {
        ok = open_part(whole, options->input.path, error);
        vec_for_each (path, &options->more_paths)
            ok = ok && open_part(whole, *path, error);
        whole->name = arena_printf(&merge->metadata.arena, "%s and %zu more", whole->name,
                                   options->more_paths.count);
    }
    if (!merge->metadata.events.count)
        metadata_add_event(&merge->metadata,
                           &(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                     .config = PERF_COUNT_SW_BPF_OUTPUT,
                                                     .sample_type = PERF_SAMPLE_IP |
                                                                    PERF_SAMPLE_CALLCHAIN |
                                                                    PERF_SAMPLE_PERIOD},
                           FOLDED_EVENT);
    put_folded_last(merge);
    return ok;
}

static void set_thread(struct session *whole, int32_t pid, int32_t tid, const char *name)
{
    struct thread *thread = tasks_thread(&whole->tasks, pid, tid);
    if (!text_equal(thread->name, name))
        thread->name = intern_text(&whole->tasks.names, name);
    whole->thread = thread;
}

static bool next_of_recording(struct session *whole, struct part *part)
{
    struct merge *merge = whole->merge;
    struct session *session = part->session;
    const struct record *record;
    do
        record = session_next(session);
    while (record && record->header->type != PERF_RECORD_SAMPLE);
    if (!record)
        return false;

    merge_events(merge, part);
    merge->record = *record;
    merge->record.event = merge->metadata.events.items[part->events.items[record->event->index]];
    whole->region = regions_adopt(&whole->regions, session->region);
    whole->wait = session->wait;
    whole->weight = weights_weigh(&whole->weights, record);
    whole->event = weights_section(&whole->weights, merge->record.event);
    if (!merge->record.event->index) {
        merge->first_event_weight += whole->weight;
        merge->first_event_samples++;
        merge->first_event_period += record->sample.period;
    }
    set_thread(whole, session->thread->pid, session->thread->tid, session->thread->name);
    whole->origin = (struct origin){part->name, session->metadata, (uint32_t)merge->current};
    whole->ip = copy_location(whole, session, session->ip);
    whole->is_chosen = session->is_chosen;
    whole->count = 1;
    return true;
}

static bool next_of_folded(struct session *whole, struct part *part)
{
    static const struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER};
    struct merge *merge = whole->merge;
    struct folded_input *folded = &part->folded;
    if (!folded_next(folded))
        return false;

    uint64_t mean_period = merge->first_event_period / MAX(merge->first_event_samples, 1);
    merge->record = (struct record){
        &header,
        merge->metadata.events.items[0],
        {header.misc, .pid = -1, .tid = -1, .cpu = -1,
         .period = folded->count * (mean_period ?: 1)},
    };
    whole->region = NULL;
    whole->wait = WAIT_NONE;
    whole->weight =
        folded->count * (merge->first_event_weight / MAX(merge->first_event_samples, 1) ?: 1);
    whole->event = merge->record.event;
    set_thread(whole, -1, -1, FOLDED_NAME);
    whole->origin = (struct origin){part->name, NULL, (uint32_t)merge->current};
    whole->ip = locate_folded(whole, &vec_last(&folded->frames));
    /* The text does not tell whether its outermost names are those of threads. */
    whole->is_chosen = filter_allows(&whole->filter.comms, folded->frames.items->name) &&
                       session_chooses_code(whole);
    whole->count = folded->count;
    return true;
}

static void close_part(struct merge *merge, struct part *part)
{
    if (part->session)
        session_close(part->session);
    free(part->session);
    folded_close(&part->folded);
    vec_free(&part->events);
    *part = (struct part){0};
    vec_for_each (twin, &merge->counterparts)
        map_free(&twin->offsets);
    merge->counterparts.count = 0;
}

struct named_notes {
    const struct notes *notes;
    const char *name;
};

static void note_with_name(void *context, const char *message)
{
    const struct named_notes *named = context;
    note(named->notes, "%s: %s", named->name, message);
}

static void check_part(struct session *whole, struct part *part)
{
    struct named_notes named = {&whole->options.input.notes, part->name};
    struct error error;
    part->session->options.input.notes = (struct notes){note_with_name, &named};
    if (!session_check(part->session, &error))
        error_append(&whole->merge->damage, "%s%s", *whole->merge->damage.message ? "\n" : "",
                     error.message);
    whole->tally.samples += part->session->tally.samples;
    whole->tally.lost_from_rings += tally_lost(&part->session->tally);
}

const struct record *merge_next(struct session *whole)
{
    struct merge *merge = whole->merge;
    while (merge->current < merge->parts.count) {
        struct part *part = &merge->parts.items[merge->current];
        if (!(part->session ? next_of_recording : next_of_folded)(whole, part)) {
            if (part->session)
                check_part(whole, part);
            close_part(merge, part);
            merge->current++;
            continue;
        }
        whole->tally.samples += part->session ? 0 : whole->count;
        if (filter_covers_event(&whole->filter, merge->record.event))
            return whole->record = &merge->record;
    }
    return whole->record = NULL;
}

void merge_find_stack(struct session *whole)
{
    struct part *part = &whole->merge->parts.items[whole->merge->current];
    struct stack *stack = &whole->stack;
    stack->frames.count = 0;
    if (part->session) {
        const struct stack *own = session_stack(part->session);
        vec_for_each (location, &own->frames)
            vec_push(&stack->frames, copy_location(whole, part->session, *location));
        stack->end = own->end;
        return;
    }
    size_t count = part->folded.frames.count;
    while (count && stack->frames.count < DEEPEST_FOLDED_STACK)
        vec_push(&stack->frames, locate_folded(whole, &part->folded.frames.items[--count]));
    stack->end = count ? STACK_TOO_DEEP : STACK_WHOLE;
}

bool merge_check(struct session *whole, struct error *error)
{
    *error = whole->merge->damage;
    return !*error->message;
}

void merge_close(struct merge *merge)
{
    if (!merge)
        return;
    vec_for_each (part, &merge->parts)
        close_part(merge, part);
    vec_free(&merge->parts);
    vec_free(&merge->counterparts);
    interner_free(&merge->binary_names);
    interner_free(&merge->folded_names);
    metadata_free(&merge->metadata);
    free(merge);
}
