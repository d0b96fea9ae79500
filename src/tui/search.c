#include "tui/search.h"

#include <ctype.h>
#include <limits.h>

static void type_key(struct search *search, int key)
{
    size_t length = strlen(search->text);
    if (key == PRESSED_BACKSPACE) {
        while (length && (search->text[--length] & 0xc0) == 0x80)
            continue;
    } else if (key == ('U' & 0x1f)) {
        length = 0;
    } else if (key >= ' ' && key < PRESSED_NOTHING && length + MB_LEN_MAX < sizeof search->text) {
        int added = wctomb(search->text + length, (wchar_t)key);
        length += (size_t)MAX(added, 0);
    }
    search->text[length] = '\0';
}

bool search_take_key(struct search *search, int key)
{
    if (key == PRESSED_ESCAPE && (search->is_typing || *search->text))
        *search = (struct search){0};
    else if (key == '/' && !search->is_typing)
        *search = (struct search){.is_typing = true};
    else if (!search->is_typing || (key >= PRESSED_NOTHING && key != PRESSED_BACKSPACE))
        return false;
    else if (key == PRESSED_ENTER)
        search->is_typing = false;
    else
        type_key(search, key);
    return true;
}

bool search_matches(const struct search *search, const char *text)
{
    for (const char *letter = search->text; *letter; letter++)
        if (isupper((unsigned char)*letter))
            return strstr(text, search->text);
    return strcasestr(text, search->text);
}

void search_draw_footer(const struct search *search, struct terminal *terminal, const char *message,
                        const char *hints)
{
    struct pen pen = terminal_pen(terminal, -1);
    if (search->is_typing) {
        pen_format(&pen, STYLE_PLAIN, "Search: %s", search->text);
        pen_text(&pen, STYLE_SELECTED, " ");
        return;
    }
    if (*search->text && !message) {
        pen_format(&pen, STYLE_MATCH, " /%s ", search->text);
        pen_text(&pen, STYLE_BAR, " Esc clear ");
    }
    pen_format(&pen, message ? STYLE_WARNING : STYLE_BAR, " %s", message ?: hints);
    pen_fill(&pen, message ? STYLE_WARNING : STYLE_BAR);
}
