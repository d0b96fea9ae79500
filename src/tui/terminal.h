/* The whole screen, through ncurses: taking it over, drawing, keys, and giving it back.
 *
 * A screen draws everything anew after each key, so resizing is just one more key. A process can
 * have one terminal at a time. */
#pragma once

#include "base/output.h"

/* Characters stand for themselves. */
enum key {
    PRESSED_TAB = '\t',
    PRESSED_ENTER = '\n',
    PRESSED_ESCAPE = 27,
    PRESSED_NOTHING = 0x110000, /* the time is up, the size has changed, or the key means nothing */
    INPUT_ENDED,                /* Ctrl-C, a signal or a hang-up; it then comes for ever */
    PRESSED_UP,
    PRESSED_DOWN,
    PRESSED_LEFT,
    PRESSED_RIGHT,
    PRESSED_PAGE_UP,
    PRESSED_PAGE_DOWN,
    PRESSED_HOME,
    PRESSED_END,
    PRESSED_BACKSPACE,
    PRESSED_BACK_TAB,
};

/* Each can be told from plain text without colour too. */
enum style {
    STYLE_PLAIN,
    STYLE_BAR,
    STYLE_HEADING,
    STYLE_SELECTED,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_ASIDE,
    STYLE_WARNING,
    STYLE_MATCH,
    STYLE_BLOCK, /* filled areas */
    STYLE_BLOCK_INLINED,
    STYLE_BLOCK_KERNEL,
    STYLE_BLOCK_SELECTED,
    STYLE_COUNT
};

enum stroke { STROKE_DOWN, STROKE_TOP_CORNER, STROKE_BOTTOM_CORNER };

/* Whether terminal_open() can work. Ask before reading input that cannot be read twice. */
bool terminal_check(struct error *error);
/* Draws on standard output. Keys come from the controlling terminal if standard input is not one.
 * A SIGINT, SIGTERM, SIGHUP or SIGQUIT ends the input, and takes effect once it is closed. */
struct terminal *terminal_open(bool colour, struct error *error);
void terminal_close(struct terminal *terminal);

int terminal_width(const struct terminal *terminal);
int terminal_height(const struct terminal *terminal);

/* Shows what was drawn, waits for a key, and starts a blank picture. -1 waits for ever. */
int terminal_key(struct terminal *terminal, int timeout_ms);
/* Readable when a key has come, for a caller with a loop of its own. */
int terminal_input_fd(const struct terminal *terminal);

/* Writes from left to right within a stretch of one row. What does not fit is cut off. */
struct pen {
    struct terminal *terminal;
    int row, column, end;
    int skip;         /* columns still to leave out, for scrolling sideways */
    bool is_selected; /* overrides every style */
};

/* A negative row counts from the bottom. */
struct pen terminal_pen(struct terminal *terminal, int row);
/* These take any bytes, and escape what is not printable here. */
void pen_text(struct pen *pen, enum style style, const char *text);
void pen_format(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3);
/* Cuts or pads to `width` columns. */
void pen_cell(struct pen *pen, enum style style, const char *text, int width);
void pen_stroke(struct pen *pen, enum stroke stroke);
/* Pads to the end. */
void pen_fill(struct pen *pen, enum style style);

/* A whole row in one style. */
void terminal_line(struct terminal *terminal, int row, enum style style, const char *text);

static inline enum style style_of_percent(double percent)
{
    return percent >= 5 ? STYLE_HOT : percent >= 0.5 ? STYLE_WARM : STYLE_PLAIN;
}
