#include "symbols/display_names.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/everyday.h"
#include "symbols/qualifiers.h"
#include "symbols/stem.h"

/* Each process has a binary of its own for generated code, yet all run the same functions. */
static const char generated_code[] = "[JIT]";

struct display_entry {
    struct function_key key;
    struct display_name name;
    uint32_t earlier; /* in its group, plus one */
};

struct display_group {
    const char *stem;
    uint32_t latest; /* plus one */
    bool has_changed;
};

struct function_key function_key(const struct source_frame *frame, const struct binary *binary)
{
    /* Every program has one, and so has its loader. Their callees tell them apart. */
    if (!binary || (text_equal(frame->function, "_start") && !binary_is_source(binary)))
        return (struct function_key){.name = frame->function, .binary = ""};
    bool is_generated = binary->key.kind == BINARY_JIT || binary->key.kind == BINARY_KERNEL_JIT;
    return (struct function_key){.name = frame->function,
                                 .definition = frame->definition,
                                 .binary = is_generated ? generated_code : binary->name,
                                 .input = binary->input,
                                 .is_interpreted = binary_is_source(binary)};
}

struct search {
    const struct display_names *names;
    const void *wanted;
};

static bool is_entry(const void *context, uint32_t number)
{
    const struct search *search = context;
    return memcmp(&search->names->entries.items[number - 1].key, search->wanted,
                  sizeof(struct function_key)) == 0;
}

static bool is_group(const void *context, uint32_t number)
{
    const struct search *search = context;
    return text_equal(search->names->groups.items[number - 1].stem, search->wanted);
}

static struct name_parts parts_of(const struct display_names *names, const struct function_key *key,
                                  struct arena *arena)
{
    return names->inputs == ONE_INPUT || key->is_interpreted
               ? (struct name_parts){.plain = key->name, .stem = key->name}
               : split_name(key->name, !key->definition, arena);
}

uint32_t display_names_add(struct display_names *names, struct function_key key)
{
    uint32_t number = index_find_or_add(&names->entry_numbers, hash_bytes(&key, sizeof key),
                                        is_entry, &(struct search){.names = names, .wanted = &key},
                                        (uint32_t)names->entries.count + 1);
    if (number <= names->entries.count)
        return number - 1;
    const char *stem = parts_of(names, &key, &names->arena).stem;
    uint32_t group_number = index_find_or_add(
        &names->group_numbers, hash_bytes(stem, strlen(stem)), is_group,
        &(struct search){.names = names, .wanted = stem}, (uint32_t)names->groups.count + 1);
    struct display_group *group = vec_slot(&names->groups, group_number - 1);
    vec_push(&names->entries,
             (struct display_entry){.key = key,
                                    .name = {.in_binary = key.name, .unique = key.name},
                                    .earlier = group->latest});
    bool keeps_name = !group->latest && stem == key.name && !key.is_interpreted &&
                      !(key.definition && key.definition->folded_with);
    if (!keeps_name && !group->has_changed)
        vec_push(&names->changed_groups, group_number - 1);
    *group = (struct display_group){.stem = stem, .latest = number, .has_changed = !keeps_name};
    return number - 1;
}

/* "shapes::sum" with "sum<u8>" gives "shapes::sum<u8>". The two can be of different functions that
 * were folded. */
static const char *rust_signature(const char *name, const char *source_name, struct arena *arena)
{
    const char *last = strrchr(name, ':');
    last = last ? last + 1 : name;
    bool fits = *last == '{' ? *source_name == '{' : starts_with(source_name, last);
    return fits ? arena_printf(arena, "%.*s%s", (int)(last - name), name, source_name) : NULL;
}

static const char *signature_of(const struct function_key *key, bool is_everyday,
                                struct arena *arena)
{
    const struct definition *definition = key->definition;
    if (!definition || !definition->mangled)
        return NULL;
    if (definition->source_name)
        return rust_signature(key->name, definition->source_name, arena);
    char *signature = demangle_with_parameters(definition->mangled);
    char *everyday = signature && is_everyday ? everyday_name(signature, false).text : NULL;
    const char *copy = signature ? arena_strdup(arena, everyday ?: signature) : NULL;
    free(everyday);
    free(signature);
    return copy;
}

/* A group's entry, while the group is being named. */
struct member {
    struct namesake namesake; /* first, so that it leads to the member */
    struct display_entry *entry;
    /* Of one that stands for a function. */
    struct qualified spelling;
    struct display_name name;
};

static struct namesake describe(const struct display_names *names, const struct function_key *key,
                                struct arena *arena)
{
    struct name_parts parts = parts_of(names, key, arena);
    struct namesake namesake = {.name = key->name,
                                .plain = parts.plain,
                                .stem = parts.stem,
                                .binary = key->binary,
                                .signature = signature_of(key, names->everyday_names, arena),
                                .input = key->input};
    if (namesake.signature)
        namesake.signature_stem = split_name(namesake.signature, false, arena).stem;
    if (key->definition) {
        namesake.definition = *key->definition;
        namesake.fingerprint =
            key->definition->mangled ? rust_hash(key->definition->mangled) : NULL;
    } else if (parts.file) {
        namesake.definition =
            (struct definition){.linkage = LINKAGE_LOCAL, .file = parts.file, .line = parts.line};
        namesake.fingerprint = base_name(parts.plain);
    }
    return namesake;
}

static bool is_of_one_build(const namesake_vec *group)
{
    vec_for_each (each, group)
        if ((*each)->input != group->items[0]->input ||
            (text_equal((*each)->binary, group->items[0]->binary) &&
             (*each)->definition.build != group->items[0]->definition.build))
            return false;
    return true;
}

static struct member *function_of(struct namesake *namesake)
{
    return (struct member *)namesake_function(namesake);
}

/* A function goes by the name that all its members have, or else by their stem. Returns whether
 * one is in binaries of several names. */
static bool choose_spellings(const namesake_vec *group, bool keeps_clones)
{
    bool is_renamed = false;
    vec_for_each (each, group) {
        const struct namesake *own = *each;
        struct member *function = function_of(*each);
        struct qualified *spelling = &function->spelling;
        const char *name = keeps_clones ? own->name : own->plain;
        if (!spelling->function)
            *spelling = (struct qualified){.function = &function->namesake,
                                           .name = name,
                                           .signature = function->namesake.signature};
        if (!text_equal(spelling->name, name)) {
            spelling->name = own->stem;
            spelling->signature = function->namesake.signature_stem;
        }
        spelling->signature = spelling->signature ?: own->signature;
        is_renamed |= !text_equal(own->binary, function->namesake.binary);
    }
    return is_renamed;
}

static void name_functions(struct display_names *names, const namesake_vec *group,
                           enum binary_column column)
{
    VEC(struct qualified) functions = {0};
    vec_for_each (each, group)
        if (!(*each)->same)
            vec_push(&functions, function_of(*each)->spelling);
    qualify_all(functions.items, functions.count, column);
    struct output text = output_to_memory();
    vec_for_each (function, &functions) {
        struct member *member = (struct member *)function->function;
        if (member->entry->key.is_interpreted && column == BINARY_NOT_SHOWN) {
            function->shows_binary = false;
            function->path_depth = MAX(function->path_depth, 1);
        }
        text.buffer.count = 0;
        put_qualified(&text, function);
        const char *name = text_equal(output_text(&text), member->namesake.name)
                               ? member->namesake.name
                               : intern_text(&names->texts, output_text(&text));
        *(column == BINARY_NOT_SHOWN ? &member->name.unique : &member->name.in_binary) = name;
    }
    vec_free(&text.buffer);
    vec_free(&functions);
}

static void name_group(struct display_names *names, uint32_t latest)
{
    struct arena arena = {0};
    namesake_vec group = {0};
    size_t count = 0;
    for (uint32_t at = latest; at; at = names->entries.items[at - 1].earlier)
        count++;
    struct member *members = arena_alloc(&arena, count * sizeof *members);
    for (uint32_t at = latest; at; at = members[count].entry->earlier) {
        struct display_entry *entry = &names->entries.items[at - 1];
        members[--count] =
            (struct member){.namesake = describe(names, &entry->key, &arena), .entry = entry};
        vec_push(&group, &members[count].namesake);
    }
    /* With no other build to agree with, each clone keeps the name that perf shows. */
    bool keeps_clones = names->inputs != COMPARED_INPUTS;
    if (keeps_clones && is_of_one_build(&group))
        vec_for_each (each, &group)
            (*each)->plain = (*each)->name;

    namesakes_join(&group);
    bool is_renamed = choose_spellings(&group, keeps_clones);
    name_functions(names, &group, is_renamed ? BINARY_SHOWN_BUT_RENAMED : BINARY_SHOWN);
    name_functions(names, &group, BINARY_NOT_SHOWN);
    for (size_t i = 0; i < group.count; i++)
        members[i].entry->name = function_of(&members[i].namesake)->name;
    vec_free(&group);
    arena_free(&arena);
}

void display_names_settle(struct display_names *names)
{
    vec_for_each (number, &names->changed_groups) {
        name_group(names, names->groups.items[*number].latest);
        names->groups.items[*number].has_changed = false;
    }
    names->changed_groups.count = 0;
}

struct display_name display_name(const struct display_names *names, uint32_t number)
{
    return names->entries.items[number].name;
}

void display_names_free(struct display_names *names)
{
    vec_free(&names->entries);
    index_free(&names->entry_numbers);
    vec_free(&names->groups);
    index_free(&names->group_numbers);
    vec_free(&names->changed_groups);
    interner_free(&names->texts);
    arena_free(&names->arena);
}
