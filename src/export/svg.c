#include "export/svg.h"

#include "base/escape.h"

#include <inttypes.h>

#define ROW_HEIGHT 17
#define TOP_MARGIN 44
#define BOTTOM_MARGIN 30
/* Frames below this part of the whole are left out, or a browser would crawl. */
#define SMALLEST_PART 20000

static const char script[] = {
#include "export/svg_script.inc"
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

struct canvas {
    struct output *out;
    const struct flame *flame;
    uint64_t samples;
    int bottom;
};

static bool is_drawn(const struct canvas *canvas, const struct call_node *node)
{
    return node->total.samples >= canvas->samples / SMALLEST_PART;
}

static int height_in_rows(const struct canvas *canvas, const struct call_node *node)
{
    int above = 0;
    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct call_node *child = call_tree_child(&canvas->flame->tree, node, i);
        int rows = is_drawn(canvas, child) ? height_in_rows(canvas, child) : 0;
        above = MAX(above, rows);
    }
    return above + 1;
}

/* The hue tells the kind, and the name sets the shade, so a function looks the same everywhere. */
static void put_colour(struct output *out, const char *name, enum flame_kind kind)
{
    static const struct {
        unsigned hue, saturation;
    } palettes[] = {[FLAME_USER] = {12, 90},
                    [FLAME_INLINED] = {40, 85},
                    [FLAME_KERNEL] = {195, 60},
                    [FLAME_THREAD] = {95, 40},
                    [FLAME_UNKNOWN] = {0, 0}};
    unsigned shade = (unsigned)hash_bytes(name, strlen(name));
    put_format(out, "hsl(%u,%u%%,%u%%)", palettes[kind].hue + shade % 20, palettes[kind].saturation,
               62 + shade / 20 % 14);
}

/* Each frame is a viewport of its own, which clips its name at any zoom. */
static void draw(const struct canvas *canvas, const struct call_node *node, uint64_t start,
                 int depth)
{
    struct output *out = canvas->out;
    const char *name = depth ? flame_label(canvas->flame, node) : "all";
    uint64_t size = node->total.samples;
    double percent = 100.0 / (double)canvas->samples;
    put_format(out,
               "<svg class=\"frame\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\" "
               "data-start=\"%" PRIu64 "\" data-size=\"%" PRIu64 "\"><title>",
               (double)start * percent, canvas->bottom - (depth + 1) * ROW_HEIGHT,
               (double)size * percent, ROW_HEIGHT, start, size);
    put_escaped(out, name, ESCAPE_XML);
    put_format(out,
               " (%" PRIu64
               " sample%s, %.2f%%)</title><rect width=\"100%%\" height=\"100%%\" fill=\"",
               size, size == 1 ? "" : "s", (double)size * percent);
    put_colour(out, name, depth ? canvas->flame->kinds.items[node->item] : FLAME_THREAD);
    put_text(out, "\"/><text x=\"3\" y=\"13\">");
    put_escaped(out, name, ESCAPE_XML);
    put_text(out, "</text></svg>\n");

    for (uint32_t i = 0; i < node->child_count; i++) {
        const struct call_node *child = call_tree_child(&canvas->flame->tree, node, i);
        if (is_drawn(canvas, child))
            draw(canvas, child, start, depth + 1);
        start += child->total.samples;
    }
}

void print_svg(struct output *out, const struct flame *flame, const char *title)
{
    const struct call_node *root = flame->tree.nodes.items;
    struct canvas canvas = {out, flame, root->total.samples};
    canvas.bottom = TOP_MARGIN + height_in_rows(&canvas, root) * ROW_HEIGHT;
    put_format(out,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\">\n"
               "<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
               "<text id=\"heading\" x=\"50%%\" y=\"24\" text-anchor=\"middle\">",
               canvas.bottom + BOTTOM_MARGIN, style);
    put_escaped(out, title, ESCAPE_XML);
    put_text(out, ": ");
    put_escaped(out, flame->event_name ?: "no samples", ESCAPE_XML);
    put_format(out,
               "</text>\n<text id=\"reset\" class=\"hidden\" x=\"1%%\" y=\"24\">Reset zoom</text>\n"
               "<text id=\"search\" x=\"99%%\" y=\"24\" text-anchor=\"end\">Search</text>\n"
               "<text id=\"details\" x=\"1%%\" y=\"%d\"/>\n<svg x=\"1%%\" width=\"98%%\">\n",
               canvas.bottom + 19);
    if (canvas.samples)
        draw(&canvas, root, 0, 0);
    put_format(out, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
}
