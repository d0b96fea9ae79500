#include "session/folded_source.h"

#include "perfdata/input.h"
#include "symbols/everyday.h"

struct folded_source {
    struct sample_source source;
    struct origin origin;
    struct metadata metadata;
    struct lines lines;
    struct folded_input input;
    struct binary *binary;
    struct record record;
    bool has_everyday_names;
    struct interner texts;
    VEC(const struct names *) names; /* by text */
};

static bool next(struct sample_source *source, struct resolved_sample *sample)
{
    struct folded_source *folded = (struct folded_source *)source;
    if (!folded_next(&folded->input))
        return false;
    uint64_t count = folded->input.count;
    source->tally.samples += count;
    *sample = (struct resolved_sample){
        .origin = &folded->origin,
        .event = folded->record.event,
        .thread = tasks_thread(&source->tasks, -1, -1),
        .cpu = -1,
        .values = {[VALUE_SAMPLES] = count, [VALUE_PERIOD] = count},
        .record = &folded->record,
    };
    return true;
}

static struct frame resolve(struct folded_source *folded, const struct folded_frame *frame)
{
    const struct frame_label *label = label_named(frame->name);
    if (label)
        return label_frame(label);
    uint32_t id = intern_text_id(&folded->texts, frame->name);
    if (id == folded->names.count) {
        char *everyday = folded->has_everyday_names && !frame->in_kernel
                             ? everyday_name(frame->name, false).text
                             : NULL;
        struct source_frame function = {.function = everyday ?: frame->name};
        vec_push(&folded->names, symbols_adopt(folded->source.symbols,
                                               &(struct names){.count = 1, .frames = &function}));
        free(everyday);
    }
    return (struct frame){.binary = folded->binary,
                          .names = folded->names.items[id],
                          .kind = frame->in_kernel ? FRAME_KERNEL : FRAME_NATIVE};
}

static struct frame find_leaf(struct sample_source *source, const struct resolved_sample *sample)
{
    struct folded_source *folded = (struct folded_source *)source;
    return resolve(folded, &vec_last(&folded->input.frames));
}

static void find_stack(struct sample_source *source, const struct resolved_sample *sample)
{
    struct folded_source *folded = (struct folded_source *)source;
    struct stack *stack = &source->stack;
    size_t left = folded->input.frames.count;
    stack->frames.count = 0;
    while (left && stack->frames.count < TEXT_DEPTH_LIMIT)
        vec_push(&stack->frames, resolve(folded, &folded->input.frames.items[--left]));
    stack->end = left ? STACK_TOO_DEEP : STACK_WHOLE;
}

static bool check(struct sample_source *source, struct error *error)
{
    const struct folded_input *input = &((struct folded_source *)source)->input;
    if (folded_has_two_counts(input))
        note(
            &source->notes,
            "each line of %s has two counts, as from difffolded. These results are for the second.",
            source->name);
    else if (2 * input->double_count > input->stack_count + 1)
        note(&source->notes,
             WARNING_PREFIX "most lines of %s end in two numbers. Not all do, so the first was "
                            "taken for part of a name.",
             source->name);
    if (input->power)
        note(&source->notes, "the counts of %s were multiplied by %.12Lg, to make them whole",
             source->name, input->scale);
    else if (input->counts.decimals)
        note(&source->notes, "the counts of %s were rounded to whole numbers", source->name);
    return true;
}

static void close_folded(struct sample_source *source)
{
    struct folded_source *folded = (struct folded_source *)source;
    folded_close(&folded->input);
    lines_free(&folded->lines);
    interner_free(&folded->texts);
    vec_free(&folded->names);
    metadata_free(&folded->metadata);
}

static const struct source_methods methods = {
    .next = next,
    .find_leaf = find_leaf,
    .find_stack = find_stack,
    .check = check,
    .close = close_folded,
};

/* The text names no event, thread or binary, so one of each stands in. */
static void make_stand_ins(struct folded_source *folded)
{
    static const struct perf_event_header header = {.type = PERF_RECORD_SAMPLE,
                                                    .misc = PERF_RECORD_MISC_USER};
    static const struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_BPF_OUTPUT,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD};
    struct sample_source *source = &folded->source;
    folded->record = (struct record){
        .header = &header,
        .event = metadata_add_event(&folded->metadata, &attr, FOLDED_EVENT),
        .sample = {.misc = header.misc, .pid = -1, .tid = -1, .cpu = -1},
    };
    tasks_thread(&source->tasks, -1, -1)->name = FOLDED_NAME;
    folded->binary = binaries_get(&source->binaries,
                                  &(struct binary_key){.kind = BINARY_MEMORY, .path = FOLDED_NAME});
}

struct sample_source *folded_source_open(struct lines lines, struct folded_input input,
                                         const struct source_options *options, struct error *error)
{
    const char *name = input_display_name(options->input.path);
    struct folded_source *folded = xmalloc(sizeof *folded);
    struct sample_source *source = &folded->source;
    *folded = (struct folded_source){
        .source = {.methods = &methods, .name = name, .metadata = &folded->metadata},
        .origin = {.name = name, .folded = &folded->input, .lacks_periods = true},
        .has_everyday_names = options->symbols.everyday_names && !options->symbols.keep_mangled,
        .lines = lines,
        .input = input,
    };
    if (!source_init(source, options, error)) {
        source_close(source);
        return NULL;
    }
    vec_push(&source->origins, &folded->origin);
    folded_share_scale(&source, 1);
    make_stand_ins(folded);
    return source;
}

void folded_share_scale(struct sample_source *const *sources, size_t count)
{
    VEC(struct folded_input *) inputs = {0};
    struct folded_counts all = {0};
    for (size_t i = 0; i < count; i++)
        vec_for_each (origin, &sources[i]->origins)
            if ((*origin)->folded)
                vec_push(&inputs, (*origin)->folded);
    vec_for_each (input, &inputs) {
        all.total += (*input)->counts.total;
        all.decimals = MAX(all.decimals, (*input)->counts.decimals);
    }
    vec_for_each (input, &inputs)
        folded_set_scale(*input, all);
    vec_free(&inputs);
}
