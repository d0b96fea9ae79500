#include "report/annotation.h"

#include "base/escape.h"
#include "base/tty.h"
#include "symbols/shorten.h"

#include <inttypes.h>
#include <limits.h>

#define COLUMN_WIDTH 7
#define HOT_LINES_SHOWN 10
#define HOT_PERCENT 5.0
#define DEEPEST_INDENT 8

void put_annotation_shares(struct output *out, const struct annotation *annotation,
                           const struct annotation_line *line, bool show_samples)
{
    bool is_instruction = line->kind == LINE_INSTRUCTION;
    put_repeated(out, ' ', is_instruction ? COLUMN_WIDTH + 1 : 0);
    if (!line->weight.samples)
        put_repeated(out, ' ', COLUMN_WIDTH);
    else if (show_samples)
        put_unsigned(out, line->weight.samples, COLUMN_WIDTH);
    else
        put_format(out, "%*.2f%%", COLUMN_WIDTH - 1, annotation_percent(annotation, line));
    put_repeated(out, ' ', is_instruction ? 0 : COLUMN_WIDTH + 1);
}

void put_annotation_code(struct output *out, const struct annotation_line *line)
{
    if (line->kind == LINE_INSTRUCTION) {
        put_format(out, "  %c %6" PRIx64 ":  ", line->is_jump_target ? '>' : ' ', line->address);
    } else {
        int indent = 2 * (int)MIN(line->depth, DEEPEST_INDENT);
        put_repeated(out, ' ', indent - (line->kind == LINE_INLINED_CALL));
    }
    put_text(out, line->text);
}

void put_annotation_title(struct output *out, const struct annotation *annotation,
                          const char *event, struct weight whole, int columns)
{
    const struct sampled_function *function = annotation->function;
    char *rest =
        xasprintf(" in %s: %" PRIu64 " sample%s, %.2f%% of %s", function->binary->name,
                  function->weight.samples, function->weight.samples == 1 ? "" : "s",
                  100.0 * (double)function->weight.value / (double)MAX(whole.value, 1), event);
    put_shortened(out, function->name,
                  columns ? MAX(columns - name_width(rest), columns / 2) : INT_MAX, NULL, 0);
    put_text(out, rest);
    free(rest);
}

/* Moves what `text` holds to `out`, as one line. */
static void finish_line(struct output *out, struct output *text, const char *colour)
{
    put_text(out, colour ?: "");
    put_name(out, output_text(text), 0);
    put_text(out, colour ? "\033[m\n" : "\n");
    text->buffer.count = 0;
}

static void print_lines(struct output *out, const struct annotation *annotation,
                        const struct annotation_line *lines, size_t count,
                        const struct annotation_style *style)
{
    struct output text = output_to_memory();
    for (const struct annotation_line *line = lines; line < lines + count; line++) {
        put_annotation_shares(&text, annotation, line, style->show_samples);
        put_text(&text, "  ");
        put_annotation_code(&text, line);
        const char *colour = line->kind != LINE_INSTRUCTION                        ? "\033[36m"
                             : annotation_percent(annotation, line) >= HOT_PERCENT ? "\033[31m"
                                                                                   : NULL;
        finish_line(out, &text, style->colour ? colour : NULL);
    }
    vec_free(&text.buffer);
}

void print_annotation(struct output *out, const struct annotation *annotation, const char *event,
                      struct weight whole, const struct annotation_style *style)
{
    struct output title = output_to_memory();
    put_annotation_title(&title, annotation, event, whole, terminal_columns(out->fd));
    finish_line(out, &title, style->colour ? "\033[1m" : NULL);
    vec_free(&title.buffer);

    if (annotation->hot_lines.count) {
        put_text(out, "\n   Line          Hottest lines\n");
        print_lines(out, annotation, annotation->hot_lines.items,
                    MIN(annotation->hot_lines.count, HOT_LINES_SHOWN), style);
    }
    if (annotation->lines.count) {
        put_text(out, "\n   Line  Instr.  Code\n");
        print_lines(out, annotation, annotation->lines.items, annotation->lines.count, style);
    }
    put_char(out, '\n');
}
