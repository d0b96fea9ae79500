#include "profile/functions.h"

#include "base/text.h"
#include "session/folded_source.h"

static const char *label_of(struct functions *functions, const struct site *site)
{
    char *label = nameless_site_label(site);
    const char *lasting = intern_text(&functions->labels, label);
    free(label);
    return lasting;
}

static enum function_kind kind_of(const struct site *site)
{
    if (site->label && site->label->is_wait)
        return FUNCTION_WAITING;
    if (!site->function || (site->label && !site->in_kernel))
        return FUNCTION_UNKNOWN;
    if (binary_is_source(site->binary))
        return FUNCTION_INTERPRETED;
    if (site->is_inlined)
        return FUNCTION_INLINED;
    return site->in_kernel ? FUNCTION_KERNEL : FUNCTION_USER;
}

uint32_t functions_number(struct functions *functions, const struct site *site)
{
    struct function function = {.name = site->function ?: label_of(functions, site),
                                .binary = site->binary ? site->binary->name : "",
                                .file = site->file,
                                .kind = kind_of(site)};
    function.lone_name = function.kind == FUNCTION_INTERPRETED ? site->unique_name : function.name;
    if (text_equal(function.binary, FOLDED_NAME))
        function.binary = "";
    /* Within a session equal names are one pointer, but binaries of one name are many. */
    function.binary = intern_text(&functions->labels, function.binary);
    uintptr_t key[] = {(uintptr_t)function.name, (uintptr_t)function.binary, function.kind};
    uint32_t number = intern(&functions->numbers, key, sizeof key);
    if (number == functions->all.count)
        vec_push(&functions->all, function);
    return number;
}

static uint32_t number_site(void *functions, const struct site *site)
{
    return functions_number(functions, site);
}

void functions_build(struct functions *functions, const struct profile *profile)
{
    *functions = (struct functions){0};
    site_stacks_build(&functions->stacks, profile, number_site, functions);
}

uint32_t functions_at(const struct functions *functions, uint32_t frame, uint32_t level)
{
    const struct frame_sites *sites = &functions->stacks.frames;
    return sites->numbers.items[sites->starts.items[frame + 1] - 1 - level];
}

void functions_list(const struct functions *functions, uint32_t stack, u32_vec *list)
{
    list->count = 0;
    stack_table_list(&functions->stacks.table, stack, list);
    for (size_t i = 0; i < list->count / 2; i++) {
        uint32_t inner = list->items[i];
        list->items[i] = list->items[list->count - 1 - i];
        list->items[list->count - 1 - i] = inner;
    }
}

void functions_free(struct functions *functions)
{
    vec_free(&functions->all);
    site_stacks_free(&functions->stacks);
    interner_free(&functions->numbers);
    interner_free(&functions->labels);
}

const char *function_kind_name(enum function_kind kind)
{
    static const char *const names[FUNCTION_KIND_COUNT] = {"user",    "inlined", "kernel",
                                                           "unknown", "waiting", "interpreted"};
    return names[kind];
}
