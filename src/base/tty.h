/* What a descriptor's terminal can do. */
#pragma once

#include <stdbool.h>

/* Whether `fd` is a terminal that can redraw a line, and whether colour is welcome there. */
bool is_live_terminal(int fd);
bool wants_colour(int fd);
/* The columns of that terminal, or 0 if it is none. */
int terminal_columns(int fd);
/* The same, or else $COLUMNS, or else 80: for text that is always meant for people. */
int text_columns(int fd);
