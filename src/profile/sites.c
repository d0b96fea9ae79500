#include "profile/sites.h"

static struct site site_at(const struct frame *frame, const struct names *names, uint32_t level)
{
    const struct source_frame *source = &names->frames[level];
    return (struct site){.binary = frame->binary,
                         .function = source->function,
                         .offset = source->function ? 0 : frame->offset,
                         .file = source->file,
                         .line = source->line,
                         .is_inlined = level + 1 < names->count,
                         .in_kernel = frame->in_kernel};
}

char *nameless_site_label(const struct site *site)
{
    const char *name = site->is_truncation ? "truncated"
                       : site->binary      ? site->binary->name
                                           : "unknown";
    return xasprintf(*name == '[' ? "%s" : "[%s]", name);
}

struct site site_of_leaf(const struct frame *frame, struct symbols *symbols)
{
    const struct names *names = symbols_find(symbols, frame->binary, frame->offset);
    struct site site = site_at(frame, names, names->count - 1);
    site.file = names->frames[0].file;
    site.line = names->frames[0].line;
    return site;
}

struct frame_sites frame_sites_find(const struct profile *profile, struct symbols *symbols,
                                    site_numberer *number, void *context)
{
    vec_for_each (frame, &profile->frames)
        symbols_want(symbols, frame->binary, frame->offset);
    symbols_find_wanted(symbols);

    struct frame_sites sites = {0};
    vec_push(&sites.starts, 0);
    vec_push(&sites.numbers, number(context, &(struct site){.is_truncation = true}));
    for (size_t i = FRAME_TRUNCATED + 1; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        const struct names *names = symbols_find(symbols, frame->binary, frame->offset);
        vec_push(&sites.starts, (uint32_t)sites.numbers.count);
        for (uint32_t level = names->count; level--;) {
            struct site site = site_at(frame, names, level);
            vec_push(&sites.numbers, number(context, &site));
        }
    }
    vec_push(&sites.starts, (uint32_t)sites.numbers.count);
    return sites;
}

uint32_t frame_sites_push(const struct frame_sites *sites, uint32_t frame,
                          struct stack_table *table, uint32_t stack)
{
    for (uint32_t at = sites->starts.items[frame]; at < sites->starts.items[frame + 1]; at++)
        stack = stack_table_push(table, stack, sites->numbers.items[at]);
    return stack;
}

void frame_sites_free(struct frame_sites *sites)
{
    vec_free(&sites->numbers);
    vec_free(&sites->starts);
}

void site_stacks_build(struct site_stacks *stacks, const struct profile *profile,
                       struct symbols *symbols, site_numberer *number, void *context)
{
    *stacks = (struct site_stacks){frame_sites_find(profile, symbols, number, context)};
    vec_push(&stacks->by_stack, 0);
    for (size_t i = 1; i < profile->stacks.nodes.count; i++) {
        struct stack_node node = profile->stacks.nodes.items[i];
        vec_push(&stacks->by_stack, frame_sites_push(&stacks->frames, node.item, &stacks->table,
                                                     stacks->by_stack.items[node.parent]));
    }
}

void site_stacks_free(struct site_stacks *stacks)
{
    frame_sites_free(&stacks->frames);
    stack_table_free(&stacks->table);
    vec_free(&stacks->by_stack);
}
