#include "symbols/folded_code.h"

#include "base/intern.h"
#include "base/output.h"
#include "base/text.h"
#include "symbols/demangle.h"

/* Thousands of a template's instances can share their code. */
#define NAME_LIMIT 16
#define ALIAS_LIMIT 64

bool linker_can_fold(const struct elf_file *file)
{
    struct section section = elf_file_section(file, ".comment");
    struct bytes tools = section_bytes(&section);
    return elf_file_section(file, ".note.gnu.gold-version").handle ||
           (tools.data && (memmem(tools.data, tools.size, "Linker: ", strlen("Linker: ")) ||
                           memmem(tools.data, tools.size, "mold ", strlen("mold "))));
}

/* Libraries give their aliases reserved names, versions or weak symbols. */
static bool looks_like_alias(const struct symbol *symbol)
{
    return symbol->is_weak || *symbol->name == '_' || strpbrk(symbol->name, "@$");
}

static bool may_be_folded(const struct symbol *a, const struct symbol *b, bool linker_folds)
{
    if (a->is_open || b->is_open || a->is_indirect || b->is_indirect || a->end != b->end)
        return false;
    if (may_be_mangled(a->name) || may_be_mangled(b->name))
        return may_be_mangled(a->name) && may_be_mangled(b->name);
    if (looks_like_alias(a) || looks_like_alias(b))
        return false;
    /* A compiler folds only static functions. GNU ld lists hidden ones under no file. */
    return linker_folds || a->file || b->file;
}

/* A function's clones, and the variants of a constructor, count as one. */
static bool is_new_function(struct interner *seen, const char *name)
{
    size_t count = seen->values.count;
    char *plain = demangle_with_parameters(name) ?: demangle(name);
    intern(seen, plain ?: name, plain ? strlen(plain) : strcspn(name, "."));
    free(plain);
    return seen->values.count > count;
}

const char *folded_with(struct symbol_table *table, const struct symbol *symbol, bool linker_folds)
{
    size_t end = vec_rank(&table->aliases, start, symbol->start);
    size_t first = symbol->start ? vec_rank(&table->aliases, start, symbol->start - 1) : 0;
    if (first == end)
        return NULL;
    struct interner seen = {0};
    struct output names = output_to_memory();
    is_new_function(&seen, symbol->name);
    for (size_t i = first; i < MIN(end, first + ALIAS_LIMIT) && seen.values.count <= NAME_LIMIT;
         i++) {
        const struct symbol *alias = &table->aliases.items[i];
        if (may_be_folded(symbol, alias, linker_folds) && is_new_function(&seen, alias->name))
            put_format(&names, "%s%s", names.buffer.count ? " " : "", alias->name);
    }
    const char *list = names.buffer.count ? arena_strdup(&table->arena, output_text(&names)) : NULL;
    vec_free(&names.buffer);
    interner_free(&seen);
    return list;
}
