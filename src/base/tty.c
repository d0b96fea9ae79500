#include "base/tty.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_COLUMNS 80

bool is_live_terminal(int fd)
{
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(terminal && text_equal(terminal, "dumb"));
}

bool wants_colour(int fd)
{
    const char *no_colour = getenv("NO_COLOR");
    return is_live_terminal(fd) && !(no_colour && *no_colour);
}

int terminal_columns(int fd)
{
    return isatty(fd) ? text_columns(fd) : 0;
}

int text_columns(int fd)
{
    struct winsize size;
    uint64_t columns;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    return parse_u64(getenv("COLUMNS") ?: "", &columns) && columns ? (int)MIN(columns, UINT16_MAX)
                                                                   : USUAL_COLUMNS;
}
