#define NCURSES_WIDECHAR 1
#include "tui/terminal.h"

#include "base/escape.h"
#include "base/io.h"
#include "base/progress.h"

#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

/* How long to wait after an Escape, in case it starts the sequence of another key. */
#define ESCAPE_DELAY_MS 25

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t caught_signal;

struct terminal {
    SCREEN *screen;
    FILE *input;
    bool has_ended;
    attr_t attributes[STYLE_COUNT];
    struct sigaction old_actions[COUNT_OF(ending_signals)];
    struct output escaped;
};

static void choose_styles(struct terminal *terminal, bool colour)
{
    static const struct {
        attr_t without_colour, with_colour;
        short ink, paper;
    } styles[STYLE_COUNT] = {
        [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, -1, -1},
        [STYLE_BAR] = {A_REVERSE, A_BOLD, COLOR_WHITE, COLOR_BLUE},
        [STYLE_HEADING] = {A_BOLD, A_BOLD, -1, -1},
        [STYLE_SELECTED] = {A_REVERSE, A_REVERSE, -1, -1},
        [STYLE_HOT] = {A_BOLD, A_BOLD, COLOR_RED, -1},
        [STYLE_WARM] = {A_NORMAL, A_NORMAL, COLOR_GREEN, -1},
        [STYLE_ASIDE] = {A_DIM, A_NORMAL, COLOR_CYAN, -1},
        [STYLE_WARNING] = {A_BOLD, A_NORMAL, COLOR_BLACK, COLOR_YELLOW},
        [STYLE_MATCH] = {A_BOLD | A_UNDERLINE, A_BOLD, COLOR_WHITE, COLOR_MAGENTA},
        [STYLE_BLOCK] = {A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_YELLOW},
        [STYLE_BLOCK_INLINED] = {A_DIM, A_NORMAL, COLOR_BLACK, COLOR_GREEN},
        [STYLE_BLOCK_KERNEL] = {A_BOLD, A_NORMAL, COLOR_BLACK, COLOR_CYAN},
        [STYLE_BLOCK_SELECTED] = {A_REVERSE, A_BOLD, COLOR_WHITE, COLOR_BLUE},
    };
    colour = colour && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++)
        terminal->attributes[style] =
            colour && init_pair(style + 1, styles[style].ink, styles[style].paper) == OK
                ? styles[style].with_colour | COLOR_PAIR(style + 1)
                : styles[style].without_colour;
}

static void catch_signal(int number)
{
    caught_signal = number;
}

/* Otherwise ncurses would catch two of these signals itself, and exit without saying why. */
static void catch_signals(struct terminal *terminal)
{
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &terminal->old_actions[i]);
        if (terminal->old_actions[i].sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &(struct sigaction){.sa_handler = catch_signal}, NULL);
    }
}

bool terminal_check(struct error *error)
{
    int keys = isatty(STDIN_FILENO) ? dup(STDIN_FILENO) : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    bool has_keys = keys >= 0;
    close_fd(&keys);
    if (!has_keys || !isatty(STDOUT_FILENO))
        return fail(error, "there is no terminal to draw on and to read keys from");
    int found;
    bool is_known = setupterm(NULL, STDOUT_FILENO, &found) == OK;
    bool can_move = is_known && tigetstr("cup");
    if (is_known)
        del_curterm(cur_term);
    return can_move ||
           fail(error, "TERM=%s names no terminal that ncurses can draw on", getenv("TERM") ?: "");
}

struct terminal *terminal_open(bool colour, struct error *error)
{
    if (!terminal_check(error))
        return NULL;
    FILE *input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!input) {
        error_set_errno(error, "cannot open /dev/tty");
        return NULL;
    }
    struct terminal *terminal = xmalloc(sizeof *terminal);
    *terminal = (struct terminal){.input = input, .escaped = output_to_memory()};
    progress_end();
    catch_signals(terminal);
    setlocale(LC_CTYPE, "");
    terminal->screen = newterm(NULL, stdout, input);
    if (!terminal->screen) {
        error_set(error, 0, "ncurses cannot take over the terminal; --stdio prints text");
        terminal_close(terminal);
        return NULL;
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    choose_styles(terminal, colour);
    return terminal;
}

void terminal_close(struct terminal *terminal)
{
    if (terminal->screen) {
        endwin();
        delscreen(terminal->screen);
    }
    if (terminal->input != stdin)
        fclose(terminal->input);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &terminal->old_actions[i], NULL);
    vec_free(&terminal->escaped.buffer);
    free(terminal);

    int number = caught_signal;
    caught_signal = 0;
    if (number)
        raise(number);
}

int terminal_width(const struct terminal *terminal)
{
    return COLS;
}

int terminal_height(const struct terminal *terminal)
{
    return LINES;
}

int terminal_input_fd(const struct terminal *terminal)
{
    return fileno(terminal->input);
}

static int translate(wint_t code, bool is_function_key)
{
    static const int function_keys[][2] = {
        {KEY_UP, PRESSED_UP},         {KEY_DOWN, PRESSED_DOWN},
        {KEY_LEFT, PRESSED_LEFT},     {KEY_RIGHT, PRESSED_RIGHT},
        {KEY_PPAGE, PRESSED_PAGE_UP}, {KEY_NPAGE, PRESSED_PAGE_DOWN},
        {KEY_HOME, PRESSED_HOME},     {KEY_END, PRESSED_END},
        {KEY_ENTER, PRESSED_ENTER},   {KEY_BACKSPACE, PRESSED_BACKSPACE},
        {KEY_BTAB, PRESSED_BACK_TAB}, {KEY_F(1), '?'},
    };
    if (!is_function_key)
        return code == '\b' || code == 0x7f ? PRESSED_BACKSPACE : (int)code;
    for (size_t i = 0; i < COUNT_OF(function_keys); i++)
        if (function_keys[i][0] == (int)code)
            return function_keys[i][1];
    return PRESSED_NOTHING;
}

/* Signals get through only during the wait, so none can slip in just before it. */
static int await_key(struct terminal *terminal, int timeout_ms)
{
    sigset_t held;
    sigset_t usual;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    sigprocmask(SIG_BLOCK, &held, &usual);

    wint_t code;
    int kind = get_wch(&code);
    if (kind == ERR && !caught_signal) {
        struct pollfd input = {.fd = terminal_input_fd(terminal), .events = POLLIN};
        struct timespec limit = {.tv_sec = timeout_ms / 1000,
                                 .tv_nsec = timeout_ms % 1000 * 1000000L};
        ppoll(&input, 1, timeout_ms < 0 ? NULL : &limit, &usual);
        terminal->has_ended = input.revents & (POLLHUP | POLLERR | POLLNVAL);
        kind = get_wch(&code);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return kind == ERR ? PRESSED_NOTHING : translate(code, kind == KEY_CODE_YES);
}

int terminal_key(struct terminal *terminal, int timeout_ms)
{
    if (terminal->has_ended || caught_signal)
        return INPUT_ENDED;
    refresh();
    int key = await_key(terminal, timeout_ms);
    erase();
    if (key == ('L' & 0x1f))
        clearok(curscr, true);
    return terminal->has_ended || caught_signal ? INPUT_ENDED : key;
}

struct pen terminal_pen(struct terminal *terminal, int row)
{
    return (struct pen){.terminal = terminal, .row = row < 0 ? LINES + row : row, .end = COLS};
}

static void put_character(struct pen *pen, wchar_t character, int width)
{
    if (pen->skip > 0) {
        pen->skip -= width;
    } else if (pen->column + width > pen->end) {
        while (pen->column < pen->end)
            mvaddch(pen->row, pen->column++, ' ');
    } else {
        mvaddnwstr(pen->row, pen->column, &character, 1);
        pen->column += width;
    }
}

static void use_style(const struct pen *pen, enum style style)
{
    attrset(pen->terminal->attributes[pen->is_selected ? STYLE_SELECTED : style]);
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
    struct output *escaped = &pen->terminal->escaped;
    escaped->buffer.count = 0;
    put_escaped(escaped, text, ESCAPE_TERMINAL);
    use_style(pen, style);
    for (const char *next = output_text(escaped); *next && pen->column < pen->end;) {
        wchar_t character;
        int length = mbtowc(&character, next, MB_CUR_MAX);
        if (length > 0 && wcwidth(character) >= 0) {
            put_character(pen, character, wcwidth(character));
            next += length;
            continue;
        }
        char code[sizeof "\\xff"];
        snprintf(code, sizeof code, "\\x%02x", (uint8_t)*next++);
        for (const char *digit = code; *digit; digit++)
            put_character(pen, *digit, 1);
    }
}

void pen_format(struct pen *pen, enum style style, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

void pen_fill(struct pen *pen, enum style style)
{
    use_style(pen, style);
    while (pen->column < pen->end)
        put_character(pen, ' ', 1);
}

void pen_cell(struct pen *pen, enum style style, const char *text, int width)
{
    if (pen->skip >= width) {
        pen->skip -= width;
        return;
    }
    struct pen cell = *pen;
    cell.end = MIN(pen->end, pen->column + width - MAX(pen->skip, 0));
    pen_text(&cell, style, text);
    pen_fill(&cell, style);
    pen->column = cell.end;
    pen->skip = 0;
}

void pen_stroke(struct pen *pen, enum stroke stroke)
{
    use_style(pen, STYLE_PLAIN);
    if (pen->skip > 0)
        pen->skip--;
    else if (pen->column < pen->end)
        mvaddch(pen->row, pen->column++,
                ((chtype[]){ACS_VLINE, ACS_ULCORNER, ACS_LLCORNER}[stroke]));
}

void terminal_line(struct terminal *terminal, int row, enum style style, const char *text)
{
    struct pen pen = terminal_pen(terminal, row);
    pen_text(&pen, style, text);
    pen_fill(&pen, style);
}
