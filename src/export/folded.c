#include "export/folded.h"

#include "base/escape.h"

static void print_below(struct output *out, const struct flame *flame,
                        const struct call_node *parent, struct output *line)
{
    size_t length = line->buffer.count;
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const struct call_node *node = call_tree_child(&flame->tree, parent, i);
        line->buffer.count = length;
        put_escaped(line, flame_label(flame, node), ESCAPE_FOLDED);
        if (node->self.samples) {
            put_bytes(out, line->buffer.items, line->buffer.count);
            put_char(out, ' ');
            put_unsigned(out, node->self.samples, 0);
            put_char(out, '\n');
        }
        put_char(line, ';');
        print_below(out, flame, node, line);
    }
}

void print_folded(struct output *out, const struct flame *flame)
{
    struct output line = output_to_memory();
    print_below(out, flame, flame->tree.nodes.items, &line);
    vec_free(&line.buffer);
}
