#include "session/script_frames.h"

#include "base/text.h"
#include "import/script_frame.h"
#include "import/script_input.h"
#include "symbols/jit.h"
#include "unwind/stack_end.h"

typedef VEC(struct script_frame) script_frame_vec;

/* The kinds are those that a recording would give, so that the two can be merged and compared. */
static enum binary_kind kind_of(const char *path, uint64_t address)
{
    const char *file = base_name(path);
    bool is_high = address >= BIT(63) && !text_equal(path, "[vsyscall]");
    if (starts_with(path, "[kernel.") || starts_with(file, "vmlinu"))
        return BINARY_KERNEL;
    if (ends_with(file, ".ko") || strstr(file, ".ko.") || (is_high && *path == '['))
        return BINARY_MODULE;
    if (is_high)
        return *path == '/' ? BINARY_KERNEL : BINARY_KERNEL_JIT;
    if (jit_map_pid(path))
        return BINARY_JIT;
    if (text_equal(path, "[vdso]"))
        return BINARY_VDSO;
    return *path == '[' || starts_with(path, "//") ? BINARY_MEMORY : BINARY_FILE;
}

static struct binary *binary_of(struct binaries *binaries, const struct script_frame *place)
{
    struct binary_key key = {.kind = BINARY_MEMORY, .path = "[unknown]"};
    if (place->binary)
        key = (struct binary_key){.kind = kind_of(place->binary, place->address),
                                  .path = place->binary};
    struct binary *binary = binaries_get(binaries, &key);
    binary->path = binary->key.path;
    binary->lacks_offsets = true;
    return binary;
}

static bool is_truncation_mark(const struct script_frame *place)
{
    return !place->binary && !place->function && place->address > TRUNCATION_MARK_BASE &&
           place->address < TRUNCATION_MARK_BASE + STACK_END_COUNT;
}

/* The last of the places holds the code, and the others are calls that were inlined into it. */
static struct frame frame_of(const script_frame_vec *places, struct binaries *binaries,
                             struct symbols *symbols)
{
    const struct script_frame *outer = &vec_last(places);
    const struct frame_label *label = is_truncation_mark(outer) ? &label_truncated
                                      : outer->function         ? label_named(outer->function)
                                                                : NULL;
    struct frame frame = {.offset = outer->address,
                          .kind = outer->address >= BIT(63) ? FRAME_KERNEL : FRAME_NATIVE};
    if (label && places->count == 1) {
        frame = label_frame(label);
    } else if (outer->binary || outer->function || places->count > 1) {
        source_frame_vec calls = {0};
        vec_for_each (place, places)
            vec_push(&calls, (struct source_frame){.function = place->function,
                                                   .file = place->file,
                                                   .line = place->line});
        frame.binary = binary_of(binaries, outer);
        if (outer->binary)
            frame.kind = binary_is_kernel(frame.binary) ? FRAME_KERNEL : FRAME_NATIVE;
        frame.names = symbols_supply(symbols, frame.binary, frame.offset,
                                     (struct names){.distance = outer->distance,
                                                    .count = (uint32_t)calls.count,
                                                    .frames = calls.items});
        vec_free(&calls);
    }
    frame.address = outer->address;
    return frame;
}

struct frame script_frames_find(struct script_frames *known, struct bytes text, bool in_stack,
                                struct binaries *binaries, struct symbols *symbols)
{
    uint32_t id = intern(&known->texts, text.data, text.size);
    if (id < known->frames.count)
        return known->frames.items[id];

    script_frame_vec places = {0};
    char *lines = xmemdup(interned(&known->texts, id), text.size + 1);
    for (char *line = lines, *next; line < lines + text.size; line = next) {
        next = line + strlen(line) + 1;
        if (!places.count || (in_stack && script_frame_skip_address(line)))
            vec_push(&places, script_frame_parse(line, in_stack));
        else if (script_is_source_line(line))
            script_frame_add_source(&vec_last(&places), line);
    }
    vec_push(&known->frames,
             places.count ? frame_of(&places, binaries, symbols) : (struct frame){0});
    vec_free(&places);
    free(lines);
    return vec_last(&known->frames);
}

void script_frames_free(struct script_frames *known)
{
    interner_free(&known->texts);
    vec_free(&known->frames);
}
