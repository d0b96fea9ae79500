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

static void put_share(struct output *out, const struct annotation *annotation, struct weight weight,
                      bool show_samples)
{
    if (!weight.samples)
        put_repeated(out, ' ', COLUMN_WIDTH);
    else if (show_samples)
        put_unsigned(out, weight.samples, COLUMN_WIDTH);
    else
        put_format(out, "%*.2f%%", COLUMN_WIDTH - 1, annotation_percent(annotation, weight));
}

void put_annotation_shares(struct output *out, const struct annotation *annotation,
                           const struct annotation_line *line, bool show_samples)
{
    bool is_instruction = line->kind == LINE_INSTRUCTION;
    put_share(out, annotation, is_instruction ? (struct weight){0} : line->weight, show_samples);
    put_char(out, ' ');
    put_share(out, annotation, is_instruction ? line->weight : line->self, show_samples);
}

const char *annotation_heading(const struct annotation *annotation, bool of_hot_lines)
{
    if (binary_is_source(annotation->function->binary))
        return of_hot_lines ? "  Total    Self  Hottest lines" : "  Total    Self  Source";
    return of_hot_lines ? "   Line          Hottest lines" : "   Line  Instr.  Code";
}

void put_annotation_code(struct output *out, const struct annotation_line *line)
{
    if (line->kind == LINE_INSTRUCTION) {
        put_format(out, "  %c %6" PRIx64 ":  ", line->is_jump_target ? '>' : ' ', line->address);
    } else if (line->kind == LINE_INTERPRETED) {
        put_format(out, "%4" PRIu64 "%s", line->address, *line->text ? "  " : "");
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
    if (function->total.value > function->weight.value) {
        char *own = rest;
        rest = xasprintf("%s; %.2f%% with its calls", own,
                         100.0 * (double)function->total.value / (double)MAX(whole.value, 1));
        free(own);
    }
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
        const char *colour = !line_is_code(line) ? "\033[36m"
                             : annotation_percent(annotation, line->weight) >= HOT_PERCENT
                                 ? "\033[31m"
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
        put_format(out, "\n%s\n", annotation_heading(annotation, true));
        print_lines(out, annotation, annotation->hot_lines.items,
                    MIN(annotation->hot_lines.count, HOT_LINES_SHOWN), style);
    }
    if (annotation->lines.count) {
        put_format(out, "\n%s\n", annotation_heading(annotation, false));
        print_lines(out, annotation, annotation->lines.items, annotation->lines.count, style);
    }
    put_char(out, '\n');
}
