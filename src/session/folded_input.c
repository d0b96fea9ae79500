#include "session/folded_input.h"

#include "base/cursor.h"
#include "base/text.h"

#include <math.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define HIGH_SURROGATES (0xd800 >> 10)
#define LOW_SURROGATES (0xdc00 >> 10)
/* So that sums stay exact in the formats whose numbers are doubles. */
#define LARGEST_TOTAL BIT(53)

enum line_kind { LINE_STACK, LINE_EMPTY, LINE_WRONG };

static bool text_starts(const byte_vec *text, const char *mark)
{
    return text->count >= strlen(mark) && memcmp(text->items, mark, strlen(mark)) == 0;
}

static void pack_utf8(byte_vec *out, uint32_t code)
{
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    vec_push(out, (uint8_t)(first_bits[more] | code >> 6 * more));
    while (more--)
        vec_push(out, 0x80 | (code >> 6 * more & 0x3f));
}

/* PowerShell's redirection writes UTF-16. iconv would need modules that many containers lack. */
static void convert_from_utf16(byte_vec *text)
{
    struct cursor units = cursor_over(text->items, text->count);
    units.swapped = cursor_u16(&units) != 0xfeff;
    byte_vec converted = {0};
    while (units.left) {
        uint32_t code = cursor_u16(&units);
        struct cursor ahead = units;
        if (code >> 10 == HIGH_SURROGATES && cursor_u16(&ahead) >> 10 == LOW_SURROGATES)
            code = 0x10000 + ((code & 0x3ff) << 10 | (cursor_u16(&units) & 0x3ffU));
        pack_utf8(&converted, code);
    }
    vec_push(&converted, '\n');
    vec_free(text);
    *text = converted;
}

static bool parse_count(struct folded_input *input, const char *text)
{
    double value;
    if (parse_u64(text, &input->count))
        return !strpbrk(text, "xX");
    if (!parse_decimal(text, &value))
        return false;
    input->has_fractions |= value != floor(value);
    input->count = value < (double)LARGEST_TOTAL ? ((uint64_t)(2 * value) + 1) / 2 : UINT64_MAX;
    return true;
}

/* Takes a line, and leaves its stack in `line` and its number in `count`. */
static enum line_kind take_line(struct folded_input *input)
{
    const uint8_t *start = input->text.items + input->next;
    size_t left = input->text.count - input->next;
    size_t length = 0;
    while (length < left && start[length] != '\n' && start[length] != '\r')
        length++;
    input->next += MIN(left, length + 1);
    input->next += length + 1 < left && start[length] == '\r' && start[length + 1] == '\n';
    if (memchr(start, 0, length))
        return LINE_WRONG;

    while (length && (start[length - 1] == ' ' || start[length - 1] == '\t'))
        length--;
    input->line.count = 0;
    vec_append(&input->line, start, length);
    vec_push(&input->line, 0);
    char *line = (char *)input->line.items;
    if (!*line || starts_with(line, "# "))
        return LINE_EMPTY;
    char *number = line + length;
    while (number > line && number[-1] != ' ' && number[-1] != '\t')
        number--;
    if (number == line || !parse_count(input, number))
        return *line == '#' ? LINE_EMPTY : LINE_WRONG;
    number[-1] = 0;
    return LINE_STACK;
}

enum folded_verdict folded_open(struct folded_input *input, const char *name, struct error *error)
{
    if (text_starts(&input->text, "\xff\xfe") || text_starts(&input->text, "\xfe\xff"))
        convert_from_utf16(&input->text);
    size_t start = text_starts(&input->text, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    bool has_stacks = false;
    uint64_t total = 0;
    input->next = start;
    for (size_t number = 1; input->next < input->text.count; number++) {
        enum line_kind kind = take_line(input);
        if (kind == LINE_WRONG && !has_stacks)
            return FOLDED_SOMETHING_ELSE;
        if (kind == LINE_WRONG) {
            error_set(error, 0, "line %zu of %s is not a stack and a count, as in 'main;work 12'",
                      number, name);
            return FOLDED_BROKEN;
        }
        if (kind == LINE_EMPTY)
            continue;
        if (input->count > LARGEST_TOTAL - total) {
            error_set(error, 0, "by line %zu, the counts of %s pass 2^53: use a coarser unit",
                      number, name);
            return FOLDED_BROKEN;
        }
        total += input->count;
        has_stacks = true;
    }
    input->next = start;
    return has_stacks ? FOLDED_SOUND : FOLDED_SOMETHING_ELSE;
}

/* FlameGraph's scripts and async-profiler end a name with its kind: _[k] for the kernel, _[i] for
 * an inlined call, and _[j], _[0] or _[1] for how a runtime ran it. */
static struct folded_frame frame_named(char *name)
{
    size_t length = strlen(name);
    char *mark = length > 4 ? name + length - 4 : NULL;
    if (!mark || !starts_with(mark, "_[") || !strchr("kij01", mark[2]) || mark[3] != ']')
        return (struct folded_frame){name};
    *mark = 0;
    return (struct folded_frame){name, mark[2] == 'k'};
}

bool folded_next(struct folded_input *input)
{
    do {
        if (input->next == input->text.count)
            return false;
    } while (take_line(input) != LINE_STACK || !input->count);

    input->frames.count = 0;
    for (char *rest = (char *)input->line.items, *name; (name = next_item(&rest, ";"));)
        vec_push(&input->frames, frame_named(name));
    if (!input->frames.count)
        vec_push(&input->frames, (struct folded_frame){"[unknown]"});
    return true;
}

void folded_close(struct folded_input *input)
{
    vec_free(&input->text);
    vec_free(&input->frames);
    vec_free(&input->line);
}
