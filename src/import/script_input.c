#include "import/script_input.h"

#include "base/text.h"
#include "import/script_frame.h"

/* A prompt, a title or perf's messages may come first. */
#define MOST_LINES_BEFORE 200
#define MOST_INLINED_CALLS 512

/* As perf prints one, so no other text is taken for it. */
static bool is_plainly_frame(const char *line)
{
    const char *end = line ? script_frame_skip_address(line) : NULL;
    const char *tab = end ? memchr(line, '\t', (size_t)(end - line)) : NULL;
    return tab && end - tab > ADDRESS_WIDTH;
}

static bool has_frame_next(struct line_cursor line)
{
    line_advance(&line);
    return is_plainly_frame(line.text);
}

/* A thread's name may start with '#' too. */
static bool is_comment(const struct line_cursor *line)
{
    return *line->text == '#' && !has_frame_next(*line);
}

bool script_is_source_line(const char *line)
{
    return starts_with(line, "  ") && line[2] && !is_blank(line[2]);
}

bool script_find_layout(struct script_layout *layout, const struct lines *lines)
{
    struct head_parser parser = {0};
    size_t others = 0;
    bool has_frames = false;
    bool in_stack = false;
    *layout = (struct script_layout){0};
    for (struct line_cursor line = lines_start(lines);
         line.text && !layout->has_heads && others < MOST_LINES_BEFORE; line_advance(&line)) {
        in_stack = line.length && (in_stack || is_plainly_frame(line.text));
        has_frames |= in_stack;
        if (!line.length || is_comment(&line) || (in_stack && is_blank(*line.text)))
            continue;
        struct script_head head = head_parse(&parser, line.text);
        bool has_stack = has_frame_next(line);
        /* Folded text has its first ';' before all else. */
        bool has_plain_name = !head.comm.size || !memchr(head.comm.data, ';', head.comm.size);
        bool is_head = head.fields & HEAD_TIME ? has_plain_name || head.is_in_columns
                                               : has_plain_name && head.is_in_columns && !others;
        if (has_stack || is_head)
            *layout = (struct script_layout){.anchor = head.fields & HEAD_TIME
                                                           ?: head.fields & HEAD_EVENT,
                                             .has_heads = true,
                                             .has_stacks = has_stack,
                                             .has_ids = true};
        others += !head.record;
    }
    head_parser_free(&parser);
    return layout->has_heads || has_frames;
}

struct script_input script_input_over(const struct lines *lines, struct script_layout layout)
{
    return (struct script_input){.layout = layout,
                                 .line = lines_start(lines),
                                 .parser.has_ids = layout.has_ids,
                                 .lacks_last_break = lines->lacks_last_break};
}

static bool is_anchored(struct script_input *input, const char *line)
{
    return input->layout.anchor && head_parse(&input->parser, line).fields & input->layout.anchor;
}

/* Mail and web pages change the blanks, so beneath a head any line with an address will do. */
static bool is_frame(struct script_input *input, const char *line)
{
    return is_plainly_frame(line) ||
           (input->layout.anchor &&
            (!input->head.place.size || input->frames.count || *line == '\t') &&
            script_frame_skip_address(line) && !is_anchored(input, line));
}

static bool line_ends_with(const struct line_cursor *line, const char *end)
{
    return line->length >= strlen(end) && starts_with(line->text + line->length - strlen(end), end);
}

/* Makes the latest frame reach to the end of the current line. */
static void extend_frame(struct script_input *input)
{
    struct bytes *frame = &vec_last(&input->frames);
    frame->size = (size_t)((const uint8_t *)input->line.text + input->line.length - frame->data);
}

static void add_frame(struct script_input *input, size_t inlined_calls)
{
    const char *line = input->line.text;
    size_t address_size = (size_t)(script_frame_skip_address(line) - line);
    if (!inlined_calls || inlined_calls > MOST_INLINED_CALLS ||
        strncmp((const char *)vec_last(&input->frames).data, line, address_size + 1) != 0)
        vec_push(&input->frames, (struct bytes){.data = (const uint8_t *)line});
    extend_frame(input);
}

/* A source line, or the fields that come after a stack. Only branches may start without a blank. */
static bool may_follow_frame(const char *line)
{
    return is_blank(*line) || strstr(line, "/-/") || strstr(line, "/X/");
}

/* A blank line ends a stack only where no head does, for some editors double the breaks. */
static void take_stack(struct script_input *input)
{
    struct line_cursor *line = &input->line;
    size_t inlined_calls = 0;
    bool follows_frame = false;
    bool has_binaries = false;
    for (; line->text && (line->length || input->layout.has_heads); line_advance(line)) {
        if (!line->length) {
            follows_frame = false;
            continue;
        }
        if (is_frame(input, line->text)) {
            add_frame(input, inlined_calls);
            input->is_cut_short = line->next == line->end && input->lacks_last_break &&
                                  has_binaries && !line_ends_with(line, ")");
            has_binaries = line_ends_with(line, ")") && !line_ends_with(line, INLINED_MARK);
            inlined_calls = line_ends_with(line, INLINED_MARK) ? inlined_calls + 1 : 0;
        } else if (!follows_frame || !may_follow_frame(line->text) ||
                   is_anchored(input, line->text)) {
            break;
        } else if (script_is_source_line(line->text)) {
            extend_frame(input);
            inlined_calls += line_ends_with(line, INLINED_MARK);
        }
        follows_frame = true;
    }
}

/* Without a stack, the place in the head may have a source line beneath it. */
static void take_place(struct script_input *input, size_t head_line)
{
    struct line_cursor *line = &input->line;
    vec_push(&input->frames, input->head.place);
    if (!line->text || line->number != head_line + 1 || !script_is_source_line(line->text))
        return;
    struct script_head head = head_parse(&input->parser, line->text);
    if (head.fields & input->layout.anchor || (head.is_in_columns && head.place.size))
        return;
    extend_frame(input);
    line_advance(line);
}

static bool is_head(const struct script_input *input)
{
    const struct script_layout *layout = &input->layout;
    if (layout->anchor)
        return input->head.fields & layout->anchor;
    return layout->has_heads && !is_plainly_frame(input->line.text) &&
           (layout->has_stacks || input->head.is_in_columns);
}

static void pass_over(struct script_input *input)
{
    const char *record = input->head.record;
    const char *line = input->line.text;
    if (record && starts_with(record, "LOST lost "))
        input->lost_samples += strtoull(record + strlen("LOST lost "), NULL, 10);
    /* Some records and tracepoints take several lines, and so does the field `srccode`. */
    bool goes_on = (is_blank(*line) && !is_plainly_frame(line) && !input->head.place.size &&
                    !(input->head.fields & HEAD_TID)) ||
                   *line == '|';
    if (!record && !goes_on && !input->foreign_lines++)
        input->first_foreign_line = input->line.number;
}

bool script_next(struct script_input *input)
{
    struct line_cursor *line = &input->line;
    for (; line->text; line_advance(line)) {
        if (!line->length || is_comment(line))
            continue;
        bool is_only_stack = !input->layout.has_heads && is_plainly_frame(line->text);
        input->head = head_parse(&input->parser, is_only_stack ? "" : line->text);
        if (!is_only_stack && (input->head.record || !is_head(input))) {
            pass_over(input);
            continue;
        }
        size_t head_line = line->number;
        if (!is_only_stack)
            line_advance(line);
        input->frames.count = 0;
        take_stack(input);
        input->has_stack = input->frames.count;
        if (!input->has_stack && input->head.place.size)
            take_place(input, head_line);
        return !input->is_cut_short;
    }
    return false;
}

void script_close(struct script_input *input)
{
    head_parser_free(&input->parser);
    vec_free(&input->frames);
}
