#include "tui/outline.h"

#include <inttypes.h>

static bool is_same_function(const struct site *a, const struct site *b)
{
    return a->binary == b->binary && a->function == b->function && a->offset == b->offset &&
           a->is_inlined == b->is_inlined;
}

/* A visit has no place if its sample was in the row's own code. Recursion may then hold the
 * function several times, and the outermost is where its callers start. */
static uint32_t place_in_path(const struct ranking *ranking, const struct row *row,
                              const struct row_visit *visit)
{
    const struct ranking_path *path = &ranking->paths.items[visit->path];
    if (visit->depth < path->length)
        return visit->depth;
    uint32_t place = path->length - 1;
    while (place && !is_same_function(ranking_site(ranking, path->sites[place]),
                                      ranking_site(ranking, row->site)))
        place--;
    return place;
}

static void build_trees(const struct ranking *ranking, const struct row *row,
                        struct call_tree *trees)
{
    /* Only a function has a place in a stack. Another row's trees show stacks from either end. */
    bool is_function = ranking_sorts_by(&ranking->options, SORT_SYMBOL);
    vec_for_each (visit, &row->visits) {
        const struct ranking_path *path = &ranking->paths.items[visit->path];
        if (!path->length)
            continue;
        uint32_t callees = is_function ? place_in_path(ranking, row, visit) : path->length;
        uint32_t first_caller = is_function ? callees + 1 : 0;
        vec_push(&trees[DIRECTION_CALLERS].paths,
                 (struct call_path){path->sites + first_caller, path->length - first_caller, 1,
                                    path->weight});
        if (callees)
            vec_push(&trees[DIRECTION_CALLEES].paths,
                     (struct call_path){path->sites + callees - 1, callees, -1, path->weight});
    }
    call_tree_build(&trees[DIRECTION_CALLERS], 0);
    call_tree_build(&trees[DIRECTION_CALLEES], 0);
}

const struct call_node *outline_node(const struct outline *outline, const struct outline_line *line)
{
    const struct call_tree *trees = map_get(&outline->trees, line->row).pointer;
    return &trees[line->direction].nodes.items[line->node];
}

const struct site *outline_site(const struct outline *outline, const struct outline_line *line)
{
    const struct ranking *ranking = outline->ranking;
    return ranking_site(ranking, line->depth ? outline_node(outline, line)->item
                                             : ranking->rows.items[line->row].site);
}

bool outline_can_open(const struct outline *outline, const struct outline_line *line)
{
    return line->depth ? outline_node(outline, line)->child_count
                       : outline->ranking->rows.items[line->row].visits.count;
}

static void insert_children(struct outline *outline, size_t index, enum direction direction)
{
    struct outline_line parent = outline->lines.items[index];
    parent.direction = direction;
    const struct call_node *node = outline_node(outline, &parent);
    size_t following = outline->lines.count - index - 1;
    (void)vec_extend(&outline->lines, node->child_count);
    struct outline_line *first = &outline->lines.items[index + 1];
    memmove(first + node->child_count, first, following * sizeof *first);
    for (uint32_t i = 0; i < node->child_count; i++)
        first[i] = (struct outline_line){.row = parent.row,
                                         .depth = parent.depth + 1,
                                         .direction = direction,
                                         .node = node->first_child + i};
}

void outline_open(struct outline *outline, size_t index)
{
    struct outline_line line = outline->lines.items[index];
    if (line.is_open || !outline_can_open(outline, &line))
        return;
    outline->lines.items[index].is_open = true;
    if (!map_get(&outline->trees, line.row).pointer) {
        struct call_tree *trees = xcalloc(2, sizeof *trees);
        build_trees(outline->ranking, &outline->ranking->rows.items[line.row], trees);
        map_put_pointer(&outline->trees, line.row, trees);
    }
    insert_children(outline, index, line.depth ? line.direction : DIRECTION_CALLEES);
    if (!line.depth)
        insert_children(outline, index, DIRECTION_CALLERS);
}

static size_t end_of_descendants(const struct outline *outline, size_t index)
{
    size_t end = index + 1;
    while (end < outline->lines.count &&
           outline->lines.items[end].depth > outline->lines.items[index].depth)
        end++;
    return end;
}

void outline_close(struct outline *outline, size_t index)
{
    struct outline_line *lines = outline->lines.items;
    size_t end = end_of_descendants(outline, index);
    memmove(lines + index + 1, lines + end, (outline->lines.count - end) * sizeof *lines);
    outline->lines.count -= end - index - 1;
    lines[index].is_open = false;
}

void outline_open_hottest(struct outline *outline, size_t index)
{
    outline_close(outline, index);
    outline_open(outline, index);
    /* From the bottom up, since opening a line moves those below it. */
    for (size_t child = end_of_descendants(outline, index) - 1; child > index; child--) {
        const struct outline_line *line = &outline->lines.items[child];
        if (child == index + 1 || line->direction != line[-1].direction)
            outline_open_hottest(outline, child);
    }
}

size_t outline_parent(const struct outline *outline, size_t index)
{
    uint32_t depth = outline->lines.items[index].depth;
    while (depth && outline->lines.items[index].depth >= depth)
        index--;
    return index;
}

void outline_free(struct outline *outline)
{
    map_for_each (entry, &outline->trees) {
        struct call_tree *trees = entry->value.pointer;
        call_tree_free(&trees[DIRECTION_CALLERS]);
        call_tree_free(&trees[DIRECTION_CALLEES]);
        free(trees);
    }
    map_free(&outline->trees);
    vec_free(&outline->lines);
}

void add_site_names(struct short_names *names, const struct ranking *ranking)
{
    struct output text = output_to_memory();
    for (uint32_t site = 0; site < ranking->sites.values.count; site++) {
        text.buffer.count = 0;
        put_site_name(&text, ranking_site(ranking, site));
        short_names_add(names, output_text(&text));
    }
    vec_free(&text.buffer);
}

void put_site_name(struct output *out, const struct site *site)
{
    if (site->function)
        put_text(out, site->function);
    else
        put_format(out, "%s+%#" PRIx64, site_binary_name(site), site->offset);
}
