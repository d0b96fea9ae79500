#include "formats/folded.h"

#include "import/folded_names.h"

struct folder {
    struct output *out;
    const struct flame *flame;
    struct output labels; /* escaped, one after the other */
    size_t *starts;       /* of each label, and the end of the last */
    struct output line;
    bool has_only_numbered_leaves;
};

static uint64_t self_of(const struct flame *flame, const struct flame_node *node)
{
    uint64_t self = node->total;
    flame_for_each_child (child, flame, node)
        self -= child->total;
    return self;
}

/* If every stack ended like "worker 2", the text would be read as having two counts. */
static bool has_only_numbered_leaves(const struct flame *flame)
{
    struct output stack = output_to_memory();
    bool all_are = true;
    for (size_t i = 1; all_are && i < flame->nodes.count; i++) {
        const struct flame_node *node = &flame->nodes.items[i];
        if (!self_of(flame, node))
            continue;
        stack.buffer.count = 0;
        put_folded_name(&stack, flame->labels.items[node->label].text);
        all_are = folded_extra_count(output_text(&stack));
    }
    vec_free(&stack.buffer);
    return all_are;
}

static void put_stack(struct folder *folder)
{
    const char *stack = output_text(&folder->line);
    const char *blank = folder->has_only_numbered_leaves ? folded_extra_count(stack) : NULL;
    if (blank)
        put_format(folder->out, "%.*s\\x20%s", (int)(blank - stack), stack, blank + 1);
    else
        put_bytes(folder->out, stack, folder->line.buffer.count);
}

static void print_below(struct folder *folder, const struct flame_node *parent)
{
    struct output *line = &folder->line;
    size_t length = line->buffer.count;
    flame_for_each_child (node, folder->flame, parent) {
        uint64_t self = self_of(folder->flame, node);
        const size_t *label = &folder->starts[node->label];
        line->buffer.count = length;
        put_bytes(line, folder->labels.buffer.items + label[0], label[1] - label[0]);
        if (self) {
            put_stack(folder);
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
                            .line = output_to_memory(),
                            .has_only_numbered_leaves = has_only_numbered_leaves(flame)};
    for (uint32_t i = 0; i < count; i++) {
        put_folded_name(&folder.labels, flame->labels.items[i].text);
        folder.starts[i + 1] = folder.labels.buffer.count;
    }
    print_below(&folder, flame->nodes.items);
    vec_free(&folder.labels.buffer);
    vec_free(&folder.line.buffer);
    free(folder.starts);
}
