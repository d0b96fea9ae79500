#include "import/lines.h"

#include "base/text.h"

#include <iconv.h>

static bool has_mark(const byte_vec *text, const char *mark)
{
    return text->count >= strlen(mark) && memcmp(text->items, mark, strlen(mark)) == 0;
}

/* PowerShell's redirection writes UTF-16. */
static bool convert_from_utf16(byte_vec *text, const char *name, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    /* glibc gives EINVAL whatever kept it from loading the converter. */
    if ((intptr_t)converter == -1)
        return fail(error,
                    "cannot convert %s from UTF-16: the C library lacks the converter, or the "
                    "memory to load it; save the file as UTF-8",
                    name);
    byte_vec converted = {0};
    vec_reserve(&converted, 2 * text->count);
    char *from = (char *)text->items;
    char *to = (char *)converted.items;
    size_t left = text->count;
    size_t room = converted.capacity;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    converted.count = converted.capacity - room;
    size_t offset = text->count - left;
    vec_free(text);
    *text = converted;
    return !left || fail(error, "%s starts as UTF-16, but is damaged at byte %zu", name, offset);
}

bool lines_split(struct lines *lines, byte_vec text, const char *name, struct error *error)
{
    *lines = (struct lines){.text = text};
    if ((has_mark(&text, "\xff\xfe") || has_mark(&text, "\xfe\xff")) &&
        !convert_from_utf16(&lines->text, name, error))
        return false;
    /* Room for one byte would otherwise double the whole. */
    size_t size = lines->text.count;
    char *to = xrealloc(lines->text.items, size + 1, 1);
    lines->text = (byte_vec){.items = (uint8_t *)to, .capacity = size + 1};
    const char *end = to + size;
    to[size] = 0;

    size_t number = 1;
    for (const char *from = to; from < end; number++) {
        /* Files that were joined have a mark each. */
        from += starts_with(from, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        size_t length = strcspn(from, "\r\n");
        const char *next = from + length;
        if (!*next && next < end) {
            lines->damaged_line = number;
            break;
        }
        lines->lacks_last_break = !*next;
        next += starts_with(next, "\r\r\n") ? 3 : starts_with(next, "\r\n") ? 2 : *next != 0;
        if (to != from)
            memmove(to, from, length);
        to[length] = 0;
        to += length + 1;
        from = next;
    }
    lines->text.count = (size_t)(to - (char *)lines->text.items);
    return true;
}

struct line_cursor lines_start(const struct lines *lines)
{
    const char *start = (const char *)lines->text.items;
    struct line_cursor line = {.next = start, .end = start + lines->text.count};
    line_advance(&line);
    return line;
}

void line_advance(struct line_cursor *line)
{
    line->text = line->next < line->end ? line->next : NULL;
    line->length = line->text ? strlen(line->text) : 0;
    line->next += line->text ? line->length + 1 : 0;
    line->number++;
    while (line->length && is_blank(line->text[line->length - 1]))
        line->length--;
}
