#include "unwind/diagnosis.h"

#include "base/text.h"
#include "elf/go_table.h"

static bool mentions(const struct elf_file *file, const char *section_name, const char *word)
{
    struct section section = elf_file_section(file, section_name);
    struct bytes text = section_bytes(&section);
    return text.size && memmem(text.data, text.size, word, strlen(word));
}

static bool has_section(const struct elf_file *file, const char *name)
{
    return elf_file_section(file, name).handle;
}

static bool is_old_go(const struct elf_file *file)
{
    struct go_table *table = go_table_open(file);
    bool is_old = !table && has_section(file, ".note.go.buildid");
    free(table);
    return is_old;
}

/* Nearly every program has gcc's start-up files, so its mention proves the least. */
enum stack_end diagnose_missing_rule(const struct elf_file *file)
{
    if (is_old_go(file))
        return STACK_NO_RULE_IN_GO;
    /* An older rustc leaves no comment, but the messages of its panics give it away. */
    if (mentions(file, ".comment", "rustc") || mentions(file, ".rodata", "library/core/src"))
        return STACK_NO_RULE_IN_RUST;
    if (has_section(file, ".debug-ghc-link-info"))
        return STACK_NO_RULE;
    bool is_c = mentions(file, ".comment", "GCC") || mentions(file, ".comment", "clang");
    return is_c ? STACK_NO_RULE_IN_C : STACK_NO_RULE;
}

enum stack_end diagnose_generated_code(const struct address_space *space)
{
    space_for_each (mapping, space)
        if (text_equal(mapping->binary->name, "libjvm.so"))
            return STACK_NO_FRAME_POINTER_IN_JVM;
    return STACK_NO_FRAME_POINTER;
}
