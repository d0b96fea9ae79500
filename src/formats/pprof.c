/* pprof's profile.proto, gzipped. Field numbers are named after that file's. */
#include "base/escape.h"
#include "base/pack.h"
#include "base/text.h"
#include "binaries/search.h"
#include "formats/link_address.h"
#include "formats/writing.h"
#include "session/folded_source.h"

#define LARGEST_FILE BIT(40)

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM };
enum {
    MAPPING_ID = 1,
    MAPPING_MEMORY_LIMIT = 3,
    MAPPING_FILENAME = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILENAMES,
    MAPPING_HAS_LINE_NUMBERS,
    MAPPING_HAS_INLINE_FRAMES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILENAME = 4 };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

struct encoder {
    const struct history *history;
    const struct export_options *options;
    byte_vec profile, message, inner; /* each is packed into the one before */
    struct interner strings;
    struct interner function_ids;
    struct map mapping_ids; /* by binary */
    u32_vec events;         /* those with a value of their own, after the count of samples */
    const struct recorded_event *heap; /* its values come last; or NULL */
    bool counts_samples;
};

/* As Go names them. */
enum heap_value { ALLOC_OBJECTS, ALLOC_SPACE, INUSE_OBJECTS, INUSE_SPACE, HEAP_VALUES };

struct sum {
    struct history_sample sample;
    uint64_t heap[HEAP_VALUES];
};

static void pack_number_field(byte_vec *out, unsigned field, uint64_t value)
{
    pack_varint(out, field << 3 | WIRE_VARINT);
    pack_varint(out, value);
}

static void pack_bytes_field(byte_vec *out, unsigned field, struct bytes bytes)
{
    pack_varint(out, field << 3 | WIRE_BYTES);
    pack_varint(out, bytes.size);
    pack_bytes(out, bytes.data, bytes.size);
}

/* Leaves `message` empty for the next. */
static void move_into(byte_vec *out, unsigned field, byte_vec *message)
{
    pack_bytes_field(out, field, packed(message));
    message->count = 0;
}

static void pack_text_field(struct encoder *encoder, byte_vec *out, unsigned field,
                            const char *text)
{
    pack_number_field(out, field, intern_text_id(&encoder->strings, text));
}

static void add_sample_type(struct encoder *encoder, const char *type, const char *unit)
{
    pack_text_field(encoder, &encoder->message, VALUE_TYPE_TYPE, type);
    pack_text_field(encoder, &encoder->message, VALUE_TYPE_UNIT, unit);
    move_into(&encoder->profile, PROFILE_SAMPLE_TYPE, &encoder->message);
}

static enum value_index heap_weight(const struct encoder *encoder)
{
    return weights_of(&encoder->history->session->weights, encoder->heap->index)->value;
}

static void add_heap_types(struct encoder *encoder)
{
    static const char *const names[] = {"alloc_objects", "alloc_space", "inuse_objects",
                                        "inuse_space"};
    for (enum heap_value value = 0; value < HEAP_VALUES; value++)
        add_sample_type(encoder, names[value], value % 2 ? "bytes" : "count");
    enum value_index weight = heap_weight(encoder);
    pack_text_field(encoder, &encoder->profile, PROFILE_DEFAULT_SAMPLE_TYPE,
                    names[weight == VALUE_ALLOCATIONS ? ALLOC_OBJECTS
                          : weight == VALUE_ALLOCATED ? ALLOC_SPACE
                                                      : INUSE_SPACE]);
}

static void add_sample_types(struct encoder *encoder)
{
    static const char *const units[] = {"count", "count", "nanoseconds", "microseconds"};
    const struct history *history = encoder->history;
    encoder->heap = profile_heap_event(&history->profile);
    encoder->counts_samples = !encoder->heap || history->blocks.count < history->samples.count;
    if (encoder->counts_samples)
        add_sample_type(encoder, FOLDED_EVENT, "count");
    vec_for_each (entry, &history->session->source->metadata->events) {
        const struct recorded_event *event = *entry;
        struct value_type type = history_value_type(history, event);
        if (!history->profile.events.items[event->index].chosen.samples ||
            text_equal(type.name, FOLDED_EVENT) || event == encoder->heap)
            continue;
        if (!encoder->events.count && !encoder->heap)
            pack_text_field(encoder, &encoder->profile, PROFILE_DEFAULT_SAMPLE_TYPE, type.name);
        vec_push(&encoder->events, event->index);
        add_sample_type(encoder, type.name, units[type.unit]);
    }
    if (encoder->heap)
        add_heap_types(encoder);
}

static void add_label(struct encoder *encoder, const char *key, const char *text)
{
    if (!*text)
        return;
    pack_text_field(encoder, &encoder->inner, LABEL_KEY, key);
    pack_text_field(encoder, &encoder->inner, LABEL_STR, text);
    move_into(&encoder->message, SAMPLE_LABEL, &encoder->inner);
}

static void add_id_label(struct encoder *encoder, const char *key, int32_t id)
{
    if (id <= 0)
        return;
    pack_text_field(encoder, &encoder->inner, LABEL_KEY, key);
    pack_number_field(&encoder->inner, LABEL_NUM, (uint64_t)id);
    move_into(&encoder->message, SAMPLE_LABEL, &encoder->inner);
}

static void add_sample(struct encoder *encoder, const struct history_sample *sum,
                       const uint64_t *heap)
{
    const struct history *history = encoder->history;
    const struct stack_node *nodes = history->profile.stacks.nodes.items;
    for (uint32_t stack = sample_bucket(history, sum)->stack; stack; stack = nodes[stack].parent)
        pack_varint(&encoder->inner, nodes[stack].item + 1);
    move_into(&encoder->message, SAMPLE_LOCATION_ID, &encoder->inner);

    const struct recorded_event *event = sample_event(history, sum);
    if (encoder->counts_samples)
        pack_varint(&encoder->inner, event == encoder->heap ? 0 : sum->weight.samples);
    vec_for_each (index, &encoder->events)
        pack_varint(&encoder->inner, *index == event->index ? sum->weight.value : 0);
    for (enum heap_value value = 0; encoder->heap && value < HEAP_VALUES; value++)
        pack_varint(&encoder->inner, heap[value]);
    move_into(&encoder->message, SAMPLE_VALUE, &encoder->inner);

    const struct track *track = history_track(history, sum->track);
    const char *thread = sample_thread_name(history, sum);
    add_label(encoder, "host", input_host(track_input(history, track), encoder->options));
    add_label(encoder, "thread", text_equal(thread, FOLDED_NAME) ? "" : thread);
    add_id_label(encoder, "pid", track->pid);
    add_id_label(encoder, "tid", track->tid);
    add_label(encoder, "event",
              event == encoder->heap ? event->name : history_value_type(history, event).name);
    add_label(encoder, "region", history_region_path(history, sum->region));
    add_label(encoder, "state", thread_state_name(sum->state));
    vec_for_each (label, &encoder->options->labels)
        add_label(encoder, label->key, label->value);
    move_into(&encoder->profile, PROFILE_SAMPLE, &encoder->message);
}

static void add_block(const struct encoder *encoder, struct sum *sum,
                      const struct history_block *block)
{
    uint64_t held = heap_weight(encoder) == VALUE_PEAK ? block->peak : block->live;
    sum->heap[ALLOC_OBJECTS] += block->allocations;
    sum->heap[ALLOC_SPACE] += block->allocated;
    sum->heap[INUSE_OBJECTS] += held ? block->objects : 0;
    sum->heap[INUSE_SPACE] += held;
}

static void add_samples(struct encoder *encoder)
{
    struct interner numbers = {0};
    VEC(struct sum) sums = {0};
    const struct history_block *block = encoder->history->blocks.items;
    vec_for_each (sample, &encoder->history->samples) {
        uint32_t key[] = {sample->bucket, sample->track, sample->region};
        uint32_t number = intern(&numbers, key, sizeof key);
        if (number < sums.count)
            weight_add(&sums.items[number].sample.weight, sample->weight);
        else
            vec_push(&sums, (struct sum){.sample = *sample});
        if (sample_event(encoder->history, sample) == encoder->heap)
            add_block(encoder, &sums.items[number], block++);
    }
    vec_for_each (sum, &sums)
        add_sample(encoder, &sum->sample, sum->heap);
    vec_free(&sums);
    interner_free(&numbers);
}

/* A mapping of all memory tells pprof to take addresses as they are. With any other limit it takes
 * them for offsets, and converts them once it is given the binary. */
static void add_mapping(struct encoder *encoder, const struct frame *frame)
{
    const struct binary *binary = frame->binary;
    uint64_t address;
    uint64_t limit =
        find_link_address(&encoder->history->session->source->binaries, frame, &address)
            ? UINT64_MAX
            : LARGEST_FILE;
    struct build_id id = binary_build_id(&encoder->history->session->source->binaries, binary);
    byte_vec *message = &encoder->message;
    map_put_number(&encoder->mapping_ids, binary->id, encoder->mapping_ids.count + 1);
    pack_number_field(message, MAPPING_ID, encoder->mapping_ids.count);
    pack_number_field(message, MAPPING_MEMORY_LIMIT, limit);
    pack_text_field(encoder, message, MAPPING_FILENAME, binary->path);
    pack_text_field(encoder, message, MAPPING_BUILD_ID, build_id_text(&id).text);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        pack_number_field(message, field, true);
    move_into(&encoder->profile, PROFILE_MAPPING, message);
}

/* pprof takes the first mapping for the program, so libraries and the kernel wait their turn. */
static void add_mappings(struct encoder *encoder)
{
    for (int only_programs = true; only_programs >= false; only_programs--) {
        vec_for_each (frame, &encoder->history->profile.frames) {
            const struct binary *binary = frame->binary;
            if (binary && !map_get(&encoder->mapping_ids, binary->id).number &&
                (!only_programs ||
                 (binary->key.kind == BINARY_FILE && !strstr(binary->name, ".so"))))
                add_mapping(encoder, frame);
        }
    }
}

/* To pprof a line has no file of its own, so a function is one for each file. */
static uint32_t function_id(struct encoder *encoder, uint32_t function, const char *file)
{
    uint32_t key[] = {
        intern_text_id(&encoder->strings, encoder->history->functions.all.items[function].name),
        intern_text_id(&encoder->strings, file ?: "")};
    return intern(&encoder->function_ids, key, sizeof key) + 1;
}

static void add_location(struct encoder *encoder, uint32_t number)
{
    const struct frame *frame = &encoder->history->profile.frames.items[number];
    const struct names *names = profile_names(&encoder->history->profile, number);
    byte_vec *message = &encoder->message;
    pack_number_field(message, LOCATION_ID, number + 1);
    if (frame->binary)
        pack_number_field(message, LOCATION_MAPPING_ID,
                          map_get(&encoder->mapping_ids, frame->binary->id).number);
    uint64_t address;
    find_link_address(&encoder->history->session->source->binaries, frame, &address);
    pack_number_field(message, LOCATION_ADDRESS, address);
    for (uint32_t level = 0; level < names->count; level++) {
        uint32_t function = functions_at(&encoder->history->functions, number, level);
        pack_number_field(&encoder->inner, LINE_FUNCTION_ID,
                          function_id(encoder, function, names->frames[level].file));
        pack_number_field(&encoder->inner, LINE_LINE, names->frames[level].line);
        move_into(message, LOCATION_LINE, &encoder->inner);
    }
    move_into(&encoder->profile, PROFILE_LOCATION, message);
}

static void add_functions(struct encoder *encoder)
{
    for (uint32_t i = 0; i < encoder->function_ids.values.count; i++) {
        const uint32_t *key = interned(&encoder->function_ids, i);
        pack_number_field(&encoder->message, FUNCTION_ID, i + 1);
        pack_number_field(&encoder->message, FUNCTION_NAME, key[0]);
        pack_number_field(&encoder->message, FUNCTION_FILENAME, key[1]);
        move_into(&encoder->profile, PROFILE_FUNCTION, &encoder->message);
    }
}

/* Strict readers want UTF-8, and pprof prints names to terminals as they are. */
static void add_strings(struct encoder *encoder)
{
    struct output text = output_to_memory();
    vec_for_each (string, &encoder->strings.values) {
        put_escaped(&text, (const char *)string->data, ESCAPE_TERMINAL);
        move_into(&encoder->profile, PROFILE_STRING_TABLE, &text.buffer);
    }
    vec_free(&text.buffer);
}

void print_pprof(struct output *out, const struct history *history,
                 const struct export_options *options)
{
    struct encoder encoder = {.history = history, .options = options};
    intern_text(&encoder.strings, "");
    add_sample_types(&encoder);
    add_samples(&encoder);
    add_mappings(&encoder);
    for (uint32_t i = 0; i < history->profile.frames.count; i++)
        add_location(&encoder, i);
    add_functions(&encoder);
    add_strings(&encoder);
    const struct history_input *input = history->inputs.items;
    if (input && input->has_times) {
        pack_number_field(&encoder.profile, PROFILE_TIME_NANOS,
                          input->first + input->to_wall_clock);
        pack_number_field(&encoder.profile, PROFILE_DURATION_NANOS, input->last - input->first);
    }

    byte_vec compressed = gzipped(&encoder.profile);
    put_bytes(out, compressed.items, compressed.count);
    vec_free(&compressed);
    vec_free(&encoder.profile);
    vec_free(&encoder.message);
    vec_free(&encoder.inner);
    vec_free(&encoder.events);
    interner_free(&encoder.strings);
    interner_free(&encoder.function_ids);
    map_free(&encoder.mapping_ids);
}
