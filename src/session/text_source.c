#include "session/text_source.h"

#include "base/text.h"
#include "perfdata/input.h"
#include "session/folded_source.h"
#include "session/script_source.h"

/* With some fields, each line of `perf script` ends in a number, as folded stacks do. But perf
 * pads such a line, while folded text has a ';' soon, whatever its names look like. */
static bool only_seems_folded(const struct lines *lines, struct script_layout layout)
{
    struct line_cursor first = lines_start(lines);
    while (first.text && (!first.length || starts_with(first.text, "# ")))
        line_advance(&first);
    if (first.text && !is_blank(*first.text) && strchr(first.text, ';'))
        return false;
    struct script_input input = script_input_over(lines, layout);
    while (!input.foreign_lines && script_next(&input)) {
    }
    script_close(&input);
    return !input.foreign_lines;
}

struct sample_source *text_source_open(byte_vec text, const struct source_options *options,
                                       struct error *error)
{
    const char *name = input_display_name(options->input.path);
    struct lines lines;
    if (!lines_split(&lines, text, name, error)) {
        lines_free(&lines);
        return NULL;
    }
    struct folded_input folded;
    struct script_layout layout;
    enum folded_verdict verdict = folded_open(&folded, &lines, name, error);
    bool is_script = script_find_layout(&layout, &lines) &&
                     (verdict != FOLDED_SOUND || only_seems_folded(&lines, layout));
    if (lines.damaged_line && (is_script || verdict == FOLDED_SOUND)) {
        error_set(error, 0, "line %zu of %s is damaged: it holds a NUL byte", lines.damaged_line,
                  name);
    } else if (is_script) {
        folded_close(&folded);
        return script_source_open(lines, layout, options, error);
    } else if (verdict == FOLDED_SOUND) {
        return folded_source_open(lines, folded, options, error);
    } else if (folded.first_wrong_line) {
        error_append(error,
                     "\nNor is it the text of 'perf script', or folded stacks: line %zu is not a "
                     "stack and a count, as in 'main;work 12'.",
                     folded.first_wrong_line);
    }
    folded_close(&folded);
    lines_free(&lines);
    return NULL;
}
