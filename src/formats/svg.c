#include "formats/svg.h"

#include "base/escape.h"

#include <inttypes.h>
#include <stdio.h>

#define ROW_HEIGHT 17
#define TOP_MARGIN 44
#define BOTTOM_MARGIN 30
/* Frames below this part of the whole are left out, or a browser would crawl. */
#define SMALLEST_PART 20000

static const char script[] = {
#include "formats/svg_script.inc"
    0};

static const char style[] = "text { font: 12px Verdana, sans-serif; fill: #000 }\n"
                            "#heading { font-size: 16px }\n"
                            "#search, #reset, .frame { cursor: pointer }\n"
                            "#search, #reset { fill: #1a4f9c }\n"
                            ".frame rect { stroke: #fff; stroke-width: 0.5 }\n"
                            ".frame:hover rect { stroke: #000; stroke-width: 1.5 }\n"
                            ".match rect { fill: #e05ce0 }\n"
                            ".caller { opacity: 0.5 }\n"
                            ".hidden { display: none }\n";

bool svg_shows(const struct svg *svg, uint64_t size)
{
    return size && size >= svg->width / SMALLEST_PART;
}

void svg_begin(struct svg *svg, const char *heading)
{
    int bottom = TOP_MARGIN + svg->rows * ROW_HEIGHT;
    put_format(svg->out,
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\">\n"
               "<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
               "<text id=\"heading\" x=\"50%%\" y=\"24\" text-anchor=\"middle\">",
               bottom + BOTTOM_MARGIN, style);
    put_escaped(svg->out, heading, ESCAPE_XML);
    put_format(
        svg->out,
        "</text>\n<text id=\"reset\" class=\"hidden\" x=\"1%%\" y=\"24\">Reset zoom</text>\n"
        "<text id=\"search\" x=\"99%%\" y=\"24\" text-anchor=\"end\">Search</text>\n"
        "<text id=\"details\" x=\"1%%\" y=\"%d\">%s</text>\n<svg x=\"1%%\" width=\"98%%\">\n",
        bottom + 19, svg->legend ?: "");
}

/* Each frame is a viewport of its own, which clips its name at any zoom. */
void svg_put_frame(struct svg *svg, const struct svg_frame *frame)
{
    struct output *out = svg->out;
    double percent = 100.0 / (double)svg->width;
    put_format(out,
               "<svg class=\"frame\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\" "
               "data-start=\"%" PRIu64 "\" data-size=\"%" PRIu64 "\"><title>",
               (double)frame->start * percent,
               TOP_MARGIN + (svg->rows - frame->depth - 1) * ROW_HEIGHT,
               (double)frame->size * percent, ROW_HEIGHT, frame->start, frame->size);
    put_escaped(out, frame->name, ESCAPE_XML);
    put_format(out,
               " (%s)</title><rect width=\"100%%\" height=\"100%%\" fill=\"hsl(%u,%u%%,%u%%)\"/>"
               "<text x=\"3\" y=\"13\">",
               frame->details, frame->colour.hue, frame->colour.saturation,
               frame->colour.lightness);
    put_escaped(out, frame->name, ESCAPE_XML);
    put_text(out, "</text></svg>\n");
}

void svg_end(struct svg *svg)
{
    put_format(svg->out, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
}

static int height_in_rows(const struct svg *svg, const struct flame *flame,
                          const struct flame_node *node)
{
    int above = 0;
    flame_for_each_child (child, flame, node) {
        int rows = svg_shows(svg, child->total) ? height_in_rows(svg, flame, child) : 0;
        above = MAX(above, rows);
    }
    return above + 1;
}

/* The hue tells the kind, and the name sets the shade, so a function looks the same everywhere. */
static struct colour colour_of(const char *name, enum flame_kind kind)
{
    static const struct colour palettes[] = {[FLAME_USER] = {12, 90},
                                             [FLAME_INLINED] = {40, 85},
                                             [FLAME_KERNEL] = {195, 60},
                                             [FLAME_THREAD] = {95, 40},
                                             [FLAME_UNKNOWN] = {0, 0}};
    unsigned shade = (unsigned)checksum(name, strlen(name));
    return (struct colour){.hue = palettes[kind].hue + shade % 20,
                           .saturation = palettes[kind].saturation,
                           .lightness = 62 + shade / 20 % 14};
}

static void draw(struct svg *svg, const struct flame *flame, const struct flame_node *node,
                 uint64_t start, int depth)
{
    struct flame_label label = depth ? flame->labels.items[node->label]
                                     : (struct flame_label){.text = "all", .kind = FLAME_THREAD};
    uint64_t size = node->total;
    char details[80];
    snprintf(details, sizeof details, "%" PRIu64 " %s%s, %.2f%%", size, flame->unit,
             size == 1 ? "" : "s", 100.0 * (double)size / (double)svg->width);
    struct colour colour = colour_of(label.text, label.kind);
    svg_put_frame(svg, &(struct svg_frame){.name = label.text,
                                           .details = details,
                                           .start = start,
                                           .size = size,
                                           .depth = depth,
                                           .colour = colour});

    flame_for_each_child (child, flame, node) {
        if (svg_shows(svg, child->total))
            draw(svg, flame, child, start, depth + 1);
        start += child->total;
    }
}

void print_svg(struct output *out, const struct flame *flame, const char *title)
{
    const struct flame_node *root = flame->nodes.items;
    struct svg svg = {.out = out, .width = root->total};
    svg.rows = height_in_rows(&svg, flame, root);
    char *heading = xasprintf("%s: %s", title, flame->event_name ?: "no samples");
    put_text(out, SVG_FILE_START);
    svg_begin(&svg, heading);
    if (svg.width)
        draw(&svg, flame, root, 0, 0);
    svg_end(&svg);
    free(heading);
}
