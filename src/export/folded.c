#include "export/folded.h"

#include "base/escape.h"

static void print_below(struct output *out, const struct flame *flame,
                        const struct flame_node *parent, struct output *line)
{
    size_t length = line->buffer.count;
    flame_for_each_child (node, flame, parent) {
        uint64_t self = node->total;
        flame_for_each_child (child, flame, node)
            self -= child->total;
        line->buffer.count = length;
        put_escaped(line, flame_label(flame, node), ESCAPE_FOLDED);
        if (self) {
            put_bytes(out, line->buffer.items, line->buffer.count);
            put_char(out, ' ');
            put_unsigned(out, self, 0);
            put_char(out, '\n');
        }
        put_char(line, ';');
        print_below(out, flame, node, line);
    }
}

void print_folded(struct output *out, const struct flame *flame)
{
    struct output line = output_to_memory();
    print_below(out, flame, flame->nodes.items, &line);
    vec_free(&line.buffer);
}
