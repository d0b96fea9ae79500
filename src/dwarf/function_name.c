#include "dwarf/function_name.h"

#include "base/output.h"
#include "base/text.h"
#include "dwarf/info.h"
#include "dwarf/lines.h"

#define REFERENCE_LIMIT 16
#define NESTING_LIMIT 256

/* Where an entry was declared. The file's number is one of the unit's. */
struct source_place {
    struct unit *unit; /* NULL if that is not known */
    uint64_t file;
    uint32_t line, column;
};

struct qualified_name {
    const char *text;
    struct source_place scope; /* the innermost that has a place */
};

struct unit_files {
    struct line_table table;
    struct map paths; /* by number */
};

/* An entry leaves out what it has in common with the one that it completes, which comes later. */
static void learn_place(struct source_place *place, const struct entry *entry)
{
    if (!place->unit && entry_has(entry, ATTR_DECL_FILE)) {
        place->unit = entry->position.unit;
        place->file = entry->values[ATTR_DECL_FILE].number;
    }
    place->line = place->line ?: (uint32_t)entry_number(entry, ATTR_DECL_LINE, 0);
    place->column = place->column ?: (uint32_t)entry_number(entry, ATTR_DECL_COLUMN, 0);
}

static const char *path_of(struct function_names *names, struct source_place place)
{
    struct unit *unit = place.unit->skeleton ?: place.unit;
    struct unit_files *files = map_get(&names->files, (uintptr_t)unit).pointer;
    if (!files) {
        files = arena_alloc(&names->arena, sizeof *files);
        line_table_read_files(&files->table, unit);
        map_put_pointer(&names->files, (uintptr_t)unit, files);
    }
    const char *path = map_get(&files->paths, place.file).pointer;
    if (!path && (path = line_table_full_path(&files->table, place.file, &names->arena)))
        map_put_pointer(&files->paths, place.file, path);
    return path;
}

/* g++ describes a lambda as a type without a name that can be called. */
static bool is_lambda(const struct entry *type)
{
    if ((type->tag != DW_TAG_structure_type && type->tag != DW_TAG_class_type) ||
        entry_has(type, ATTR_NAME) || !type->has_children)
        return false;
    struct entry member;
    for (struct position at = type->next; entry_read(&member, at); at = entry_sibling(&member))
        if (starts_with(entry_text(&member, ATTR_NAME) ?: "", "operator()"))
            return true;
    return false;
}

static uint64_t source_order(const struct entry *entry)
{
    return entry_number(entry, ATTR_DECL_LINE, 0) << 32 | entry_number(entry, ATTR_DECL_COLUMN, 0);
}

/* Mangled names count a scope's lambdas in the order of the source, which is not the entries'. */
static unsigned lambda_number(const struct entry *scope, const struct entry *lambda)
{
    unsigned number = 1;
    struct entry entry = {.next = scope->next};
    for (size_t depth = 1; depth && entry.next.at < entry.next.unit->bytes.left;) {
        if (!entry_read(&entry, entry.next)) {
            depth--;
        } else if (entry.tag == DW_TAG_lexical_block) {
            depth += entry.has_children;
        } else {
            int order = COMPARE(source_order(&entry), source_order(lambda))
                            ?: COMPARE(entry.position.at, lambda->position.at);
            number += order < 0 && is_lambda(&entry);
            entry.next = entry_sibling(&entry);
        }
    }
    return number;
}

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

static struct qualified_name qualify(struct position declaration, const char *name,
                                     struct arena *arena)
{
    struct qualified_name qualified = {.text = name};
    struct entry scope;
    if (!entry_read_root(&scope, declaration.unit))
        return qualified;
    struct entry enclosing = scope;
    struct output out = output_to_memory();
    for (int depth = 0; depth < NESTING_LIMIT && step_towards(&scope, declaration.at); depth++) {
        struct entry named = named_version_of(scope);
        const char *part = scope_name(&named);
        if (!part)
            continue;
        if (is_lambda(&named))
            put_format(&out, "{lambda#%u}::", lambda_number(&enclosing, &scope));
        else
            put_format(&out, "%s::", part);
        enclosing = scope;
        if (entry_has(&named, ATTR_DECL_FILE)) {
            qualified.scope = (struct source_place){0};
            learn_place(&qualified.scope, &named);
        }
    }
    put_text(&out, name);
    qualified.text = arena_strdup(arena, output_text(&out));
    vec_free(&out.buffer);
    return qualified;
}

static const struct qualified_name *qualified_name_of(struct function_names *names,
                                                      struct position declaration, const char *name)
{
    uint64_t key = (uintptr_t)declaration.unit->bytes.next + declaration.at;
    struct qualified_name *known = map_get(&names->by_declaration, key).pointer;
    if (!known) {
        known = arena_alloc(&names->arena, sizeof *known);
        *known = qualify(declaration, name, &names->arena);
        map_put_pointer(&names->by_declaration, key, known);
    }
    return known;
}

/* In C the linker's name is an alias such as __GI_memcpy. */
static bool is_mangled(const char *name)
{
    return name && (starts_with(name, "_Z") || starts_with(name, "_R") || starts_with(name, "_D"));
}

static bool is_external(const struct entry *entry)
{
    return entry_has(entry, ATTR_EXTERNAL) &&
           (entry->values[ATTR_EXTERNAL].form == DW_FORM_flag_present ||
            entry->values[ATTR_EXTERNAL].number);
}

/* Its older mangling has only a hash for a function's type arguments, or a closure's number. */
static bool says_more_than_rust_symbol(const struct unit *unit, const char *plain,
                                       const char *linked)
{
    return unit->language == DW_LANG_Rust && plain && linked && starts_with(linked, "_ZN") &&
           strpbrk(plain, "<{");
}

struct function_name function_name(struct function_names *names, const struct entry *function)
{
    struct entry declaration = *function;
    struct source_place place = {0};
    const char *linked = NULL;
    const char *plain = NULL;
    bool is_global = false;
    int references = 0;
    do {
        linked = linked ?: entry_text(&declaration, ATTR_LINKAGE_NAME);
        plain = plain ?: entry_text(&declaration, ATTR_NAME);
        is_global |= is_external(&declaration);
        learn_place(&place, &declaration);
    } while (references++ < REFERENCE_LIMIT && step_to_declaration(&declaration));

    struct function_name name = {.text = is_mangled(linked) ? linked : plain ?: linked};
    if (plain && !is_mangled(linked) && has_scopes(declaration.position.unit)) {
        const struct qualified_name *qualified =
            qualified_name_of(names, declaration.position, plain);
        name.text = qualified->text;
        place = place.unit ? place : qualified->scope;
    }
    const char *file = !is_global && place.unit ? path_of(names, place) : NULL;
    if (file)
        name.definition = (struct definition){
            .linkage = LINKAGE_LOCAL, .file = file, .line = place.line, .column = place.column};
    else if (is_global)
        name.definition.linkage = LINKAGE_GLOBAL;
    if (says_more_than_rust_symbol(function->position.unit, plain, linked))
        name.definition.source_name = plain;
    return name;
}

void function_names_free(struct function_names *names)
{
    map_for_each (entry, &names->files) {
        struct unit_files *files = entry->value.pointer;
        line_table_free(&files->table);
        map_free(&files->paths);
    }
    map_free(&names->files);
    map_free(&names->by_declaration);
    arena_free(&names->arena);
}
