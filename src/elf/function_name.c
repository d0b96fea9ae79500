#include "elf/function_name.h"

#include "base/output.h"
#include "base/text.h"

#include <dwarf.h>

#define REFERENCE_LIMIT 16

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < REFERENCE_LIMIT; i++) {
        Dwarf_Attribute reference;
        Dwarf_Die target;
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &reference)
                                   ?: dwarf_attr(&die, DW_AT_specification, &reference),
                               &target))
            break;
        die = target;
    }
    return die;
}

/* Entries do not know their parents, but each lies between its parent and that one's sibling. */
static bool step_towards(Dwarf_Die *die, const Dwarf_Die *target)
{
    if (dwarf_child(die, die) != 0)
        return false;
    for (Dwarf_Die next; dwarf_siblingof(die, &next) == 0 && next.addr <= target->addr;)
        *die = next;
    return die->addr < target->addr;
}

static const char *scope_name(Dwarf_Die *scope)
{
    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace:
        return dwarf_diename(scope) ?: "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return dwarf_diename(scope) ?: "{unnamed type}";
    case DW_TAG_subprogram:
        return dwarf_diename(scope);
    default:
        return NULL;
    }
}

static bool has_scopes(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

static const char *qualify(Dwarf_Die *declaration, const char *name, struct arena *arena)
{
    Dwarf_Die scope;
    if (!dwarf_diecu(declaration, &scope, NULL, NULL) || !has_scopes(&scope))
        return name;
    struct output out = output_to_memory();
    while (step_towards(&scope, declaration)) {
        const char *part = scope_name(&scope);
        if (part)
            put_format(&out, "%s::", part);
    }
    put_text(&out, name);
    name = arena_strdup(arena, output_text(&out));
    vec_free(&out.buffer);
    return name;
}

const char *function_name(struct function_names *names, Dwarf_Die *function)
{
    const char *linked = text_attribute(function, DW_AT_linkage_name)
                             ?: text_attribute(function, DW_AT_MIPS_linkage_name);
    /* In C the linker's name is an alias such as __GI_memcpy. */
    if (linked &&
        (starts_with(linked, "_Z") || starts_with(linked, "_R") || starts_with(linked, "_D")))
        return linked;

    Dwarf_Die declaration = declaration_of(*function);
    const char *name = map_get(&names->by_declaration, (uintptr_t)declaration.addr).pointer;
    const char *plain = name ? NULL : text_attribute(function, DW_AT_name);
    if (plain) {
        name = qualify(&declaration, plain, &names->arena);
        map_put_pointer(&names->by_declaration, (uintptr_t)declaration.addr, name);
    }
    return name ?: linked;
}

void function_names_free(struct function_names *names)
{
    map_free(&names->by_declaration);
    arena_free(&names->arena);
}
