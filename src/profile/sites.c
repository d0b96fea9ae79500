#include "profile/sites.h"

/* Within one input, generated code has no identity but its name. That spares a table of it. */
static bool has_display_name(const struct profile *profile, const struct frame *frame,
                             const struct source_frame *source)
{
    return source->function && frame->binary &&
           (source->definition || session_is_merge(profile->session));
}

void profile_name_functions(const struct profile *profile)
{
    struct sample_source *source = profile->session->source;
    vec_for_each (frame, &profile->frames)
        if (!frame->names)
            symbols_want(source->symbols, frame->binary, frame->offset);
    symbols_find_wanted(source->symbols);

    source->display_names.inputs = session_is_merge(profile->session) ? MERGED_INPUTS : ONE_INPUT;
    vec_for_each (frame, &profile->frames) {
        const struct names *names = frame_names(source->symbols, frame);
        for (uint32_t level = 0; level < names->count; level++)
            if (has_display_name(profile, frame, &names->frames[level]))
                display_names_add(&source->display_names,
                                  function_key(&names->frames[level], frame->binary));
    }
    display_names_settle(&source->display_names);
}

static struct site site_in(const struct profile *profile, const struct frame *frame,
                           const struct names *names, uint32_t level)
{
    const struct source_frame *source = &names->frames[level];
    struct display_names *all = &profile->session->source->display_names;
    struct display_name name = {.in_binary = source->function, .unique = source->function};
    if (has_display_name(profile, frame, source))
        name = display_name(all, display_names_add(all, function_key(source, frame->binary)));
    return (struct site){.binary = frame->binary,
                         .label = frame_label(frame),
                         .function = name.in_binary,
                         .unique_name = name.unique,
                         .source = source,
                         .offset = source->function ? 0 : frame->offset,
                         .file = source->file,
                         .line = source->line,
                         .is_inlined = level + 1 < names->count,
                         .in_kernel = frame_in_kernel(frame)};
}

struct site site_at(const struct profile *profile, uint32_t frame, uint32_t level)
{
    return site_in(profile, &profile->frames.items[frame], profile_names(profile, frame), level);
}

const char *site_binary_name(const struct site *site)
{
    return site->label ? site->label->binary_name : site->binary ? site->binary->name : "[unknown]";
}

char *nameless_site_label(const struct site *site)
{
    const char *name = site_binary_name(site);
    return xasprintf(*name == '[' ? "%s" : "[%s]", name);
}

struct site site_of_leaf(const struct profile *profile, uint32_t frame)
{
    const struct names *names = profile_names(profile, frame);
    struct site site = site_in(profile, &profile->frames.items[frame], names, names->count - 1);
    site.file = names->frames[0].file;
    site.line = names->frames[0].line;
    return site;
}

struct frame_sites frame_sites_find(const struct profile *profile, site_numberer *number,
                                    void *context)
{
    struct symbols *symbols = profile->session->source->symbols;
    profile_name_functions(profile);
    struct frame_sites sites = {0};
    vec_for_each (frame, &profile->frames) {
        const struct names *names = frame_names(symbols, frame);
        vec_push(&sites.starts, (uint32_t)sites.numbers.count);
        for (uint32_t level = names->count; level--;) {
            struct site site = site_in(profile, frame, names, level);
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
                       site_numberer *number, void *context)
{
    *stacks = (struct site_stacks){.frames = frame_sites_find(profile, number, context)};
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
