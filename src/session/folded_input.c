#include "session/folded_input.h"

#include "base/text.h"

#include <iconv.h>
#include <math.h>

#define UTF8_MARK "\xef\xbb\xbf"
/* So that sums stay exact in the formats whose numbers are doubles. */
#define LARGEST_TOTAL BIT(53)

enum line_kind { LINE_STACK, LINE_EMPTY, LINE_WRONG };

static bool text_starts(const byte_vec *text, const char *mark)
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
    bool is_utf16 = text_starts(&input->text, "\xff\xfe") || text_starts(&input->text, "\xfe\xff");
    if (is_utf16 && !convert_from_utf16(&input->text, name, error))
        return FOLDED_BROKEN;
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
        return (struct folded_frame){.name = name};
    *mark = 0;
    return (struct folded_frame){.name = name, .in_kernel = mark[2] == 'k'};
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
        vec_push(&input->frames, (struct folded_frame){.name = "[unknown]"});
    return true;
}

void folded_close(struct folded_input *input)
{
    vec_free(&input->text);
    vec_free(&input->frames);
    vec_free(&input->line);
}
