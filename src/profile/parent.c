#include "profile/parent.h"

#define USUAL_PATTERN "^sys_|^do_page_fault"
#define SYNTAX (REG_EXTENDED | REG_NOSUB)

bool parent_pattern_check(const char *pattern, struct error *error)
{
    regex_t compiled;
    int problem = regcomp(&compiled, pattern, SYNTAX);
    if (!problem) {
        regfree(&compiled);
        return true;
    }
    char cause[128];
    regerror(problem, &compiled, cause, sizeof cause);
    return fail(error, "'%s' is no regular expression: %s", pattern, cause);
}

void parent_finder_init(struct parent_finder *finder, const struct parent_options *options)
{
    *finder = (struct parent_finder){.from_outside = options->from_outside};
    if (regcomp(&finder->pattern, options->pattern ?: USUAL_PATTERN, SYNTAX) != 0)
        out_of_memory();
}

const char *parent_find(struct parent_finder *finder, const struct interner *sites,
                        const u32_vec *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        uint32_t number = stack->items[finder->from_outside ? stack->count - 1 - i : i];
        const struct site *site = interned(sites, number);
        uint8_t *verdict = vec_slot(&finder->verdicts, number);
        if (!*verdict)
            *verdict =
                1 + (site->function && regexec(&finder->pattern, site->function, 0, NULL, 0) == 0);
        if (*verdict > 1)
            return site->function;
    }
    return NULL;
}

void parent_finder_free(struct parent_finder *finder)
{
    regfree(&finder->pattern);
    vec_free(&finder->verdicts);
}
