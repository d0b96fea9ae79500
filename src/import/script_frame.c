#include "import/script_frame.h"

#include "base/text.h"
#include "import/lines.h"
#include "import/script_words.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define UNKNOWN "[unknown]"

const char *script_frame_skip_address(const char *line)
{
    line += strspn(line, BLANKS);
    size_t digits = strspn(line, HEX_DIGITS);
    return digits && digits <= ADDRESS_WIDTH && (!line[digits] || is_blank(line[digits]))
               ? line + digits
               : NULL;
}

static void cut_end(char *text)
{
    size_t length = strlen(text);
    while (length && is_blank(text[length - 1]))
        length--;
    size_t mark = length - MIN(length, strlen(INLINED_MARK));
    text[starts_with(text + mark, INLINED_MARK) ? mark : length] = 0;
}

/* A name may hold anything, so in a stack the last match counts. */
static char *find_offset(char *text, bool in_stack)
{
    char *found = NULL;
    for (char *at = text; (in_stack || !found) && (at = strstr(at, "+0x")); at++) {
        const char *end = at + 3 + strspn(at + 3, HEX_DIGITS);
        if (end > at + 3 &&
            (!*end || (is_blank(*end) && (!in_stack || end[strspn(end, BLANKS)] == '('))))
            found = at;
    }
    return found;
}

/* Returns the blank before its parenthesis, or NULL. */
static char *find_binary(char *text, bool in_stack)
{
    char *path = NULL;
    char *word = NULL;
    for (char *at = text; (in_stack || !path) && (at = strstr(at, " (")); at++) {
        if (at[2] == '/' || at[2] == '[')
            path = at;
        else if (text_equal(at + 2 + strcspn(at + 2, " ,()"), ")"))
            word = at;
    }
    return !in_stack || ends_with(text, ")") ? path ?: word : NULL;
}

/* A path may have parentheses of its own, as in "(/a.out (deleted))". */
static const char *take_binary(char *text, bool in_stack)
{
    char *start = text + strspn(text, BLANKS);
    char *end = *start == '(' ? strrchr(start, ')') : NULL;
    if (!end)
        return NULL;
    size_t depth = 0;
    for (char *at = start; !in_stack && at < end; at++) {
        depth += *at == '(';
        if (*at == ')' && !--depth)
            end = at;
    }
    *end = 0;
    char *offset = strrchr(start, '+');
    if (offset && find_offset(offset, true))
        *offset = 0;
    return start[1] && !text_equal(start + 1, UNKNOWN) ? start + 1 : NULL;
}

struct script_frame script_frame_parse(char *text, bool in_stack)
{
    struct script_frame frame = {0};
    cut_end(text);
    char *address = text + strspn(text, BLANKS);
    char *rest = take_hex(address, &frame.address);
    /* perf puts just one blank before the name, so any more are part of it. */
    bool is_as_printed = *text == '\t' && rest == text + 1 + ADDRESS_WIDTH;
    char *function = rest + (is_as_printed ? *rest != 0 : strspn(rest, BLANKS));

    char *end = find_offset(rest, in_stack);
    char *binary = end ? take_hex(end + 3, &frame.distance) : (end = find_binary(rest, in_stack));
    if (end) {
        frame.binary = take_binary(binary, in_stack);
        function = MIN(function, end);
        *end = 0;
    }
    if (end == binary && !is_as_printed)
        function = trim(function);
    frame.function = *function && !text_equal(function, UNKNOWN) ? function : NULL;
    return frame;
}

/* "main.c:12", or "??:0" or "libc.so.6[9a1f0]" for none. Other fields may follow. */
void script_frame_add_source(struct script_frame *frame, char *text)
{
    char *file = text + strspn(text, BLANKS);
    for (char *colon = file; (colon = strchr(colon, ':')); colon++) {
        char *end = colon + 1 + strspn(colon + 1, DIGITS);
        if (end == colon + 1 || (*end && !is_blank(*end)))
            continue;
        uint32_t line = (uint32_t)strtoul(colon + 1, NULL, 10);
        *colon = 0;
        if (*file && !text_equal(file, "??") && !ends_with(file, " ABI")) {
            frame->file = file;
            frame->line = line;
        }
        return;
    }
}
