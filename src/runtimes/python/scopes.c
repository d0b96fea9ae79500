#include "runtimes/python/scopes.h"

#include "base/output.h"
#include "base/text.h"

#define DEPTH_LIMIT 100
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A statement, which may go on over several lines. */
struct statement {
    size_t indent;
    const char *name; /* of the class or function that it defines; or NULL */
    size_t name_length;
    bool is_function, is_decorator;
    uint32_t first_line, last_line;
};

struct scanner {
    const char *at;
    uint32_t line;
};

static void step(struct scanner *scanner)
{
    scanner->line += *scanner->at == '\n';
    scanner->at += *scanner->at != 0;
}

static void skip_escape(struct scanner *scanner)
{
    step(scanner);
    scanner->at += starts_with(scanner->at, "\r\n");
    step(scanner);
}

static void skip_string(struct scanner *scanner)
{
    const char *quotes = scanner->at;
    size_t count = quotes[1] == *quotes && quotes[2] == *quotes ? 3 : 1;
    for (scanner->at += count; *scanner->at && strncmp(scanner->at, quotes, count) != 0;)
        (*scanner->at == '\\' ? skip_escape : step)(scanner);
    scanner->at += *scanner->at ? count : 0;
}

static void skip_statement(struct scanner *scanner)
{
    for (int depth = 0; *scanner->at && (*scanner->at != '\n' || depth > 0);) {
        char next = *scanner->at;
        depth += (strchr("([{", next) != NULL) - (strchr(")]}", next) != NULL);
        if (next == '#')
            scanner->at += strcspn(scanner->at, "\n");
        else if (next == '"' || next == '\'')
            skip_string(scanner);
        else
            (next == '\\' ? skip_escape : step)(scanner);
    }
}

static bool take_keyword(const char **text, const char *keyword)
{
    size_t spaces = starts_with(*text, keyword) ? strspn(*text + strlen(keyword), " \t") : 0;
    *text += spaces ? strlen(keyword) + spaces : 0;
    return spaces;
}

/* Returns false at the end. */
static bool next_statement(struct scanner *scanner, struct statement *statement)
{
    size_t indent = strspn(scanner->at, " \t\f");
    for (; scanner->at[indent] && strchr("#\r\n", scanner->at[indent]);
         indent = strspn(scanner->at, " \t\f")) {
        scanner->at += strcspn(scanner->at, "\n");
        step(scanner);
    }
    const char *text = scanner->at + indent;
    *statement = (struct statement){
        .indent = indent, .is_decorator = *text == '@', .first_line = scanner->line};
    take_keyword(&text, "async");
    statement->is_function = take_keyword(&text, "def");
    if (statement->is_function || take_keyword(&text, "class")) {
        statement->name = text;
        statement->name_length = strcspn(text, "(: \t\r\n\\");
    }
    skip_statement(scanner);
    statement->last_line = scanner->line;
    step(scanner);
    return *text;
}

static char *join(const struct statement *scopes, size_t depth, const char *name)
{
    struct output out = output_to_memory();
    for (const struct statement *scope = scopes; scope < scopes + depth; scope++) {
        put_bytes(&out, scope->name, scope->name_length);
        put_text(&out, scope->is_function ? ".<locals>." : ".");
    }
    put_text(&out, name);
    char *text = xstrdup(output_text(&out));
    vec_free(&out.buffer);
    return text;
}

/* The file may have changed since it was run, so the function must be where it is said to be. */
static bool defines(const struct statement *statement, const char *name)
{
    if (*name == '<') /* a lambda or a comprehension */
        return true;
    return statement->name && statement->name_length == strlen(name) &&
           starts_with(statement->name, name);
}

char *python_qualify(const struct interpreted_function *function, const char *source)
{
    struct statement scopes[DEPTH_LIMIT];
    size_t depth = 0;
    struct scanner scanner = {.at = source, .line = 1};
    scanner.at += starts_with(source, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (struct statement statement; depth < DEPTH_LIMIT && next_statement(&scanner, &statement);) {
        while (depth && scopes[depth - 1].indent >= statement.indent)
            depth--;
        /* A function starts at its first decorator. */
        if (statement.last_line >= function->first_line &&
            (!statement.is_decorator || *function->name == '<'))
            return defines(&statement, function->name) ? join(scopes, depth, function->name) : NULL;
        if (statement.name)
            scopes[depth++] = statement;
    }
    return NULL;
}
