/* A flame graph that needs nothing but a browser. It zooms and searches where scripts may run. */
#pragma once

#include "base/output.h"
#include "profile/flame.h"

void print_svg(struct output *out, const struct flame *flame, const char *title);

/* The rest is for flame graphs of other things. The picture also works inside an HTML page. */

#define SVG_FILE_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

struct svg {
    struct output *out;
    uint64_t width; /* the root's size */
    int rows;
    const char *legend; /* not escaped; or NULL */
};

struct colour {
    unsigned hue, saturation, lightness;
};

struct svg_frame {
    const char *name;
    const char *details; /* not escaped */
    uint64_t start, size;
    int depth;
    struct colour colour;
};

/* Whether a frame of that size is worth drawing. */
bool svg_shows(const struct svg *svg, uint64_t size);
void svg_begin(struct svg *svg, const char *heading);
/* Callers first, from left to right. */
void svg_put_frame(struct svg *svg, const struct svg_frame *frame);
void svg_end(struct svg *svg);
