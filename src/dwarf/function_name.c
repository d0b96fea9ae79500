#include "dwarf/function_name.h"

#include "base/output.h"
#include "base/text.h"
#include "dwarf/info.h"

#define REFERENCE_LIMIT 16
#define NESTING_LIMIT 256

/* Entries do not know their parents, but each lies between its parent and that one's sibling. */
static bool step_towards(struct entry *entry, uint64_t target)
{
    if (!entry->has_children)
        return false;
    for (struct position at = entry->next; at.at < target && entry_read(entry, at);)
        if ((at = entry_sibling(entry)).at > target)
            return true;
    return false;
}

static const char *scope_name(const struct entry *scope)
{
    switch (scope->tag) {
    case DW_TAG_namespace:
        return entry_text(scope, ATTR_NAME) ?: "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return entry_text(scope, ATTR_NAME) ?: "{unnamed type}";
    case DW_TAG_subprogram:
        return entry_text(scope, ATTR_NAME);
    default:
        return NULL;
    }
}

/* An entry may leave its name to the one that it completes. */
static bool step_to_declaration(struct entry *entry)
{
    return entry_follow(entry, entry_has(entry, ATTR_ORIGIN) ? ATTR_ORIGIN : ATTR_SPECIFICATION);
}

static struct entry named_version_of(struct entry entry)
{
    for (int i = 0; i < REFERENCE_LIMIT && !entry_has(&entry, ATTR_NAME); i++)
        if (!step_to_declaration(&entry))
            break;
    return entry;
}

static bool has_scopes(const struct unit *unit)
{
    uint64_t language = unit->language;
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

static const char *qualify(struct position declaration, const char *name, struct arena *arena)
{
    struct unit *unit = declaration.unit;
    struct entry scope;
    if (!entry_read_root(&scope, unit))
        return name;
    struct output out = output_to_memory();
    for (int depth = 0; depth < NESTING_LIMIT && step_towards(&scope, declaration.at); depth++) {
        struct entry named = named_version_of(scope);
        const char *part = scope_name(&named);
        if (part)
            put_format(&out, "%s::", part);
    }
    put_text(&out, name);
    name = arena_strdup(arena, output_text(&out));
    vec_free(&out.buffer);
    return name;
}

/* In C the linker's name is an alias such as __GI_memcpy. */
static bool is_mangled(const char *name)
{
    return name && (starts_with(name, "_Z") || starts_with(name, "_R") || starts_with(name, "_D"));
}

const char *function_name(struct function_names *names, const struct entry *function)
{
    struct entry declaration = *function;
    const char *linked = NULL;
    const char *plain = NULL;
    int references = 0;
    do {
        linked = linked ?: entry_text(&declaration, ATTR_LINKAGE_NAME);
        plain = plain ?: entry_text(&declaration, ATTR_NAME);
        if (is_mangled(linked))
            return linked;
    } while (references++ < REFERENCE_LIMIT && step_to_declaration(&declaration));

    struct position position = declaration.position;
    if (!plain || !has_scopes(position.unit))
        return plain ?: linked;
    uint64_t key = (uintptr_t)position.unit->bytes.next + position.at;
    const char *name = map_get(&names->by_declaration, key).pointer;
    if (!name) {
        name = qualify(position, plain, &names->arena);
        map_put_pointer(&names->by_declaration, key, name);
    }
    return name;
}

void function_names_free(struct function_names *names)
{
    map_free(&names->by_declaration);
    arena_free(&names->arena);
}
