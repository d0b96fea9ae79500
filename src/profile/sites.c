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

void site_stacks_build(struct site_stacks *stacks, const struct profile *profile,
                       struct symbols *symbols, site_numberer *number, void *context)
{
    u32_vec numbers = {0};
    u32_vec starts = {0};
    vec_push(&starts, 0);
    vec_push(&numbers, number(context, &(struct site){.is_truncation = true}));
    for (size_t i = FRAME_TRUNCATED + 1; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        const struct names *names = symbols_find(symbols, frame->binary, frame->offset);
        vec_push(&starts, (uint32_t)numbers.count);
        for (uint32_t level = names->count; level--;) {
            struct site site = site_at(frame, names, level);
            vec_push(&numbers, number(context, &site));
        }
    }
    vec_push(&starts, (uint32_t)numbers.count);

    *stacks = (struct site_stacks){.numbers = numbers, .starts = starts};
    vec_push(&stacks->by_stack, 0);
    for (size_t i = 1; i < profile->stacks.nodes.count; i++) {
        struct stack_node node = profile->stacks.nodes.items[i];
        uint32_t stack = stacks->by_stack.items[node.parent];
        for (uint32_t at = starts.items[node.item]; at < starts.items[node.item + 1]; at++)
            stack = stack_table_push(&stacks->table, stack, numbers.items[at]);
        vec_push(&stacks->by_stack, stack);
    }
}

void site_stacks_free(struct site_stacks *stacks)
{
    stack_table_free(&stacks->table);
    vec_free(&stacks->numbers);
    vec_free(&stacks->starts);
    vec_free(&stacks->by_stack);
}
