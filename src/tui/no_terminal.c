/* Takes the place of terminal.c in a build without ncurses. No terminal opens, so nothing draws. */
#include "tui/terminal.h"

bool terminal_check(struct error *error)
{
    return fail(error, "this uncork was built without ncurses");
}

struct terminal *terminal_open(bool colour, struct error *error)
{
    terminal_check(error);
    return NULL;
}

// clang-format off
void terminal_close(struct terminal *terminal) { abort(); }
int terminal_width(const struct terminal *terminal) { abort(); }
int terminal_height(const struct terminal *terminal) { abort(); }
int terminal_key(struct terminal *terminal, int timeout_ms) { abort(); }
int terminal_input_fd(const struct terminal *terminal) { abort(); }
struct pen terminal_pen(struct terminal *terminal, int row) { abort(); }
void terminal_line(struct terminal *terminal, int row, enum style style, const char *text) { abort(); }
void pen_text(struct pen *pen, enum style style, const char *text) { abort(); }
void pen_format(struct pen *pen, enum style style, const char *format, ...) { abort(); }
void pen_cell(struct pen *pen, enum style style, const char *text, int width) { abort(); }
void pen_stroke(struct pen *pen, enum stroke stroke) { abort(); }
void pen_fill(struct pen *pen, enum style style) { abort(); }
// clang-format on
