#include "base/escape.h"

static bool is_unsafe_code_point(uint32_t code)
{
    bool control = code < 0xa0;
    bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool no_character =
        (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
    bool is_byte_order_mark = code == 0xfeff; /* which readers drop at the start of a line */
    return control || reorders_text || no_character || is_byte_order_mark;
}

/* The length of the printable character at `text`, or 0 if its first byte must be escaped. */
static size_t printable_length(const uint8_t *text)
{
    static const uint32_t least_for_length[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    size_t length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    return code < least_for_length[length] || is_unsafe_code_point(code) ? 0 : length;
}

static const char *replacement(uint8_t byte, enum escape_style style)
{
    static const char *const table[][128] = {
        [ESCAPE_MESSAGE] = {['\n'] = "\n"},
        [ESCAPE_FOLDED] = {[';'] = ":"},
        [ESCAPE_XML] =
            {['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;"},
        [ESCAPE_JSON] = {['"'] = "\\\"", ['\\'] = "\\\\"},
    };
    return byte < 128 ? table[style][byte] : NULL;
}

void put_escaped(struct output *out, const char *text, enum escape_style style)
{
    const uint8_t *next = (const uint8_t *)text;
    for (;; next++) {
        const uint8_t *run = next;
        for (size_t length; (length = printable_length(next)) && !replacement(*next, style);)
            next += length;
        put_bytes(out, run, (size_t)(next - run));

        if (!*next)
            return;
        if (replacement(*next, style))
            put_text(out, replacement(*next, style));
        else if (style != ESCAPE_JSON)
            put_format(out, "\\x%02x", *next);
        else if (*next < 0x80)
            put_format(out, "\\u%04x", *next);
        else
            put_format(out, "\\\\x%02x", *next);
    }
}

static const char *end_of_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return text;
}

/* The East Asian scripts and the emoji take two columns. wcwidth() would depend on the locale. */
static int character_width(const uint8_t *text, size_t length)
{
    static const uint32_t wide[][2] = {{0x1100, 0x115f},   {0x2e80, 0xa4cf},  {0xac00, 0xd7a3},
                                       {0xf900, 0xfaff},   {0xfe30, 0xfe6f},  {0xff00, 0xff60},
                                       {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (text[i] & 0x3fU);
    for (size_t i = 0; i < COUNT_OF(wide) && length > 2; i++)
        if (code >= wide[i][0] && code <= wide[i][1])
            return 2;
    return 1;
}

int name_width(const char *text)
{
    const char *rest = end_of_plain_ascii(text);
    int width = (int)(rest - text);
    for (const uint8_t *next = (const uint8_t *)rest; *next;) {
        size_t length = printable_length(next);
        width += length ? character_width(next, length) : (int)strlen("\\x00");
        next += MAX(length, 1);
    }
    return width;
}

void put_name(struct output *out, const char *text, int width)
{
    const char *end = end_of_plain_ascii(text);
    if (!*end) {
        put_aligned(out, (struct bytes){(const uint8_t *)text, (size_t)(end - text)}, width);
        return;
    }
    int used = width ? name_width(text) : 0;
    put_repeated(out, ' ', width - used);
    put_escaped(out, text, ESCAPE_TERMINAL);
    put_repeated(out, ' ', -width - used);
}
