#include "tasks/brief_command.h"

#include "base/text.h"

#define BRIEF_ENOUGH 24
#define GCC_TEMPORARY "/tmp/cc"

static bool is_source_file(const char *word)
{
    static const char *const extensions[] = {
        ".c",   ".cc", ".cpp", ".cxx", ".C",     ".m",    ".mm", ".cu", ".s",  ".S", ".f",
        ".f90", ".rs", ".go",  ".zig", ".swift", ".java", ".js", ".ts", ".py", ".sh"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (ends_with(word, extensions[i]))
            return *word != '-' && !text_equal(word, extensions[i]) &&
                   !starts_with(word, GCC_TEMPORARY);
    return false;
}

/* Splits `arguments` in place. Returns NULL if no word stands out. */
static char *with_subject(const char *name, char *arguments)
{
    const char *source = NULL;
    const char *output = NULL;
    const char *before = "";
    for (const char *word; (word = next_item(&arguments, " ")); before = word) {
        /* Every crate's source is src/lib.rs. */
        if (text_equal(before, "--crate-name"))
            return xasprintf("%s %s", name, word);
        if (text_equal(before, "-o"))
            output = output ?: word;
        else if (is_source_file(word))
            source = source ?: word;
    }
    if (source)
        return xasprintf("%s %s", name, strlen(source) > BRIEF_ENOUGH ? base_name(source) : source);
    if (output && starts_with(output, GCC_TEMPORARY))
        return xstrdup(name);
    return output ? xasprintf("%s -o %s", name, base_name(output)) : NULL;
}

char *brief_command(const struct program *program)
{
    if (!program->line)
        return xstrdup(program->name ?: "");
    char *copy = xstrdup(program->line);
    char *arguments = copy;
    const char *name = base_name(strsep(&arguments, " "));
    char *whole = arguments ? xasprintf("%s %s", name, arguments) : xstrdup(name);
    char *brief = arguments && strlen(whole) > BRIEF_ENOUGH ? with_subject(name, arguments) : NULL;
    free(copy);
    if (!brief)
        return whole;
    free(whole);
    return brief;
}
