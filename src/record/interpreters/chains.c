#include "record/interpreters/chains.h"

#include "binaries/search.h"
#include "perfdata/wait.h"
#include "runtimes/merge.h"

static const struct detected_binary *detect(struct chain_writer *writer, struct binary *binary)
{
    struct detected_binary **known = vec_slot(&writer->detected, binary->id);
    if (!*known)
        *known = detect_interpreter(binary_file(writer->binaries, binary), binary->path)
                     ?: xcalloc(1, sizeof **known);
    return *known;
}

/* Whether its loop may be among the callers that a stack lacks. */
static bool may_hide_loop(const struct unwound_sample *unwound, const struct runtime *runtime)
{
    return unwound->end != STACK_WHOLE && runtime && runtime->read && !runtime->reads_machine_stack;
}

/* Returns the runtime whose loop is among the frames, or may be; or NULL. */
static const struct runtime *find_roles(struct chain_writer *writer,
                                        const struct unwound_sample *unwound)
{
    const struct runtime *runtime = NULL;
    const struct mapping *mapping = NULL;
    writer->roles.count = 0;
    vec_for_each (frame, unwound->frames) {
        uint64_t instruction = frame->pc - (frame != unwound->frames->items);
        if (!mapping_holds(mapping, instruction))
            mapping = space_find(unwound->space, instruction);
        enum native_role role = NATIVE_OTHER;
        if (mapping && mapping->role == CODE_INTERPRETER) {
            const struct detected_binary *binary = detect(writer, mapping->binary);
            uint64_t address = detected_address(binary, mapping_offset(mapping, instruction));
            role =
                ranges_hold(&binary->interpreter.loop, address) ? NATIVE_LOOP : NATIVE_INTERPRETER;
            if (role == NATIVE_LOOP || may_hide_loop(unwound, binary->interpreter.runtime))
                runtime = binary->interpreter.runtime;
        }
        vec_push(&writer->roles, (uint8_t)role);
    }
    return runtime;
}

static uint64_t address_of_unknown(struct interpreters *interpreters, const struct runtime *runtime)
{
    return function_table_add(interpreters_functions(interpreters),
                              (struct interpreted_function){.name = runtime->unknown_function,
                                                            .file = runtime->unknown_file});
}

/* Returns whether all its frames are known. */
static bool write_machine_frames(struct chain_writer *writer, const struct unwound_sample *unwound,
                                 const struct native_stack *native, u64_vec *chain)
{
    const struct mapping *mapping = NULL;
    vec_for_each (frame, unwound->frames) {
        if (!mapping_holds(mapping, frame->pc))
            mapping = space_find(unwound->space, frame->pc);
        if (mapping && mapping->binary->key.kind == BINARY_JIT)
            writer->roles.items[frame - unwound->frames->items] = NATIVE_LOOP;
    }
    uint64_t unknown = address_of_unknown(writer->interpreters, writer->interpreted.runtime);
    size_t before = chain->count;
    merge_machine_frames(native, &writer->interpreted, unknown, chain);
    while (before < chain->count && chain->items[before] != unknown + 1)
        before++;
    return before == chain->count;
}

/* Returns false, and appends nothing, if the sample ran no interpreted code. */
static bool write_merged(struct chain_writer *writer, const struct unwound_sample *unwound,
                         u64_vec *chain)
{
    struct interpreters *interpreters = writer->interpreters;
    struct interpreted_stack *interpreted = &writer->interpreted;
    enum interpreted_reading reading =
        interpreters_take(interpreters, unwound->attr, unwound->sample, interpreted);
    if (reading == READING_NOT_TRIED)
        return false;
    const struct runtime *runtime = find_roles(writer, unwound);
    struct native_stack native = {.frames = unwound->frames->items,
                                  .roles = writer->roles.items,
                                  .count = unwound->frames->count,
                                  .is_whole = unwound->end == STACK_WHOLE};
    if (reading == READING_DONE && interpreted->runtime->reads_machine_stack) {
        bool is_known = write_machine_frames(writer, unwound, &native, chain);
        if (attr_suits_readers(unwound->attr))
            interpreters_count(interpreters, interpreted->runtime, is_known);
        return true;
    }
    uint64_t unknown =
        reading == READING_FAILED && runtime ? address_of_unknown(interpreters, runtime) : 0;
    if (reading == READING_FAILED && !unknown)
        return false;
    if (unknown)
        merge_unknown(&native, unknown, chain);
    else
        merge_frames(&native, interpreted, chain);
    if (!unknown && interpreted->waits_for_lock)
        unwound->sample->misc |= WAIT_MISC_GIL;
    if (attr_suits_readers(unwound->attr))
        interpreters_count(interpreters, runtime, !unknown);
    return true;
}

enum stack_end chain_writer_write(struct chain_writer *writer, const struct unwound_sample *unwound,
                                  u64_vec *chain)
{
    writer->interpreted.is_too_deep = false;
    if (!interpreters_were_met(writer->interpreters) || !unwound->frames->count ||
        !write_merged(writer, unwound, chain))
        vec_for_each (frame, unwound->frames)
            vec_push(chain, frame->pc);
    return writer->interpreted.is_too_deep ? STACK_TOO_DEEP : unwound->end;
}

void chain_writer_free(struct chain_writer *writer)
{
    vec_for_each (binary, &writer->detected)
        detected_binary_free(*binary);
    vec_free(&writer->detected);
    vec_free(&writer->interpreted.frames);
    vec_free(&writer->roles);
}
