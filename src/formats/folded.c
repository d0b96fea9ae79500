#include "formats/folded.h"

#include "base/escape.h"

struct folder {
    struct output *out;
    const struct flame *flame;
    struct output labels; /* escaped, one after the other */
    size_t *starts;       /* of each label, and the end of the last */
    struct output line;
};

static void print_below(struct folder *folder, const struct flame_node *parent)
{
    struct output *line = &folder->line;
    size_t length = line->buffer.count;
    flame_for_each_child (node, folder->flame, parent) {
        uint64_t self = node->total;
        flame_for_each_child (child, folder->flame, node)
            self -= child->total;
        const size_t *label = &folder->starts[node->label];
        line->buffer.count = length;
        put_bytes(line, folder->labels.buffer.items + label[0], label[1] - label[0]);
        if (self) {
            put_bytes(folder->out, line->buffer.items, line->buffer.count);
            put_char(folder->out, ' ');
            put_unsigned(folder->out, self, 0);
            put_char(folder->out, '\n');
        }
        put_char(line, ';');
        print_below(folder, node);
    }
}

void print_folded(struct output *out, const struct flame *flame)
{
    size_t count = flame->labels.count;
    struct folder folder = {.out = out,
                            .flame = flame,
                            .labels = output_to_memory(),
                            .starts = xcalloc(count + 1, sizeof(size_t)),
                            .line = output_to_memory()};
    for (uint32_t i = 0; i < count; i++) {
        put_escaped(&folder.labels, flame->labels.items[i].text, ESCAPE_FOLDED);
        folder.starts[i + 1] = folder.labels.buffer.count;
    }
    print_below(&folder, flame->nodes.items);
    vec_free(&folder.labels.buffer);
    vec_free(&folder.line.buffer);
    free(folder.starts);
}
