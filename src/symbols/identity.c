#include "symbols/identity.h"

#include "base/text.h"

/* Two steps compare each with all others. Past this many, functions just stay apart. */
#define CANDIDATE_LIMIT 1024

const char *path_tail(const char *path, unsigned depth)
{
    if (!path)
        return "";
    const char *tail = path + strlen(path);
    for (; depth && tail > path; tail--)
        if (tail[-1] == '/' && !--depth)
            break;
    return tail;
}

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

struct namesake *namesake_function(struct namesake *namesake)
{
    struct namesake *function = namesake;
    while (function->same)
        function = function->same;
    for (struct namesake *next; namesake != function; namesake = next) {
        next = namesake->same;
        namesake->same = function;
    }
    return function;
}

static int compare_places(const struct definition *a, const struct definition *b)
{
    return compare_texts(a->file, b->file) ?: COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column) ?: COMPARE(a->start, b->start);
}

int compare_namesakes(const struct namesake *a, const struct namesake *b)
{
    return compare_places(&a->definition, &b->definition) ?: strverscmp(a->plain, b->plain) ?: compare_texts(a->signature, b->signature)
        ?: COMPARE(a->definition.linkage, b->definition.linkage);
}

static int compare_binaries(const struct namesake *a, const struct namesake *b)
{
    return COMPARE(a->input, b->input) ?: compare_texts(a->binary, b->binary);
}

static int compare_builds(const struct namesake *a, const struct namesake *b)
{
    return compare_binaries(a, b) ?: COMPARE(a->definition.build, b->definition.build);
}

static int compare_by_build(const void *left, const void *right)
{
    const struct namesake *a = *(struct namesake *const *)left;
    const struct namesake *b = *(struct namesake *const *)right;
    return compare_builds(a, b) ?: compare_namesakes(a, b) ?: COMPARE(a, b);
}

/* Keeps those that still stand for a function. */
static void drop_joined(namesake_vec *functions)
{
    size_t kept = 0;
    vec_for_each (each, functions)
        if (!(*each)->same)
            functions->items[kept++] = *each;
    functions->count = kept;
}

static bool knows_less(const struct namesake *a, const struct namesake *b)
{
    static const int ranks[LINKAGE_COUNT] = {
        [LINKAGE_LOCAL_SYMBOL] = 1, [LINKAGE_GLOBAL] = 1, [LINKAGE_LOCAL] = 2};
    return (COMPARE(ranks[a->definition.linkage], ranks[b->definition.linkage])
                ?: COMPARE(a->signature != NULL, b->signature != NULL)) < 0;
}

/* g++ gives a local function no mangled name where it is inlined. A clone's symbol, or a recording
 * without definitions, tells even less. */
static bool may_be(const struct namesake *vague, const struct namesake *other)
{
    const struct definition *a = &vague->definition;
    const struct definition *b = &other->definition;
    if (a->linkage == LINKAGE_GLOBAL || !knows_less(vague, other) ||
        !text_equal(vague->plain, other->plain) ||
        (vague->signature && compare_texts(vague->signature, other->signature)))
        return false;
    if (a->linkage == LINKAGE_LOCAL || a->linkage == b->linkage)
        return !compare_places(a, b);
    return !a->file || !b->file || text_equal(base_name(a->file), base_name(b->file));
}

static struct namesake *sole_candidate(const struct namesake *vague, const namesake_vec *build)
{
    struct namesake *found = NULL;
    vec_for_each (other, build) {
        if ((*other)->same || !may_be(vague, *other))
            continue;
        if (found)
            return NULL;
        found = *other;
    }
    return found;
}

/* Takes those of one build, sorted. */
static void join_within_build(namesake_vec *build)
{
    for (size_t i = 1; i < build->count; i++)
        if (!compare_namesakes(build->items[i - 1], build->items[i]))
            build->items[i]->same = build->items[i - 1];
    drop_joined(build);
    /* Each that is joined can leave a vaguer one with a sole candidate. */
    for (size_t before = 0; before != build->count && build->count <= CANDIDATE_LIMIT;) {
        before = build->count;
        vec_for_each (vague, build)
            (*vague)->same = sole_candidate(*vague, build);
        drop_joined(build);
    }
}

/* What functions of two builds must share to be compared. Where each build has as many with that in
 * common, they are paired in the order of the source. */
struct pass {
    unsigned path_depth;
    bool by_fingerprint, by_line;
    bool ignores_signature;
    bool joins_all; /* even if their numbers differ: one row is better than a wrong pair */
};

static const struct pass passes[] = {
    {.path_depth = 4, .by_fingerprint = true},
    {.path_depth = 4},
    {.path_depth = 3, .by_fingerprint = true},
    {.path_depth = 3},
    {.path_depth = 2, .by_fingerprint = true},
    {.path_depth = 2},
    {.path_depth = 1, .by_fingerprint = true},
    {.path_depth = 1},
    {.path_depth = 1, .by_line = true},
    {.path_depth = 1, .joins_all = true},
    {.path_depth = 0},
    {.ignores_signature = true},
};

struct contender {
    struct namesake *function;
    bool is_later;
};

struct matching {
    struct pass pass;
    bool ignores_binary;
    VEC(struct contender) unmatched;
};

static int compare_keys(const struct matching *matching, const struct namesake *a,
                        const struct namesake *b)
{
    const struct pass *pass = &matching->pass;
    int order = matching->ignores_binary ? 0 : compare_texts(a->binary, b->binary);
    if (!order && !pass->ignores_signature)
        order = compare_texts(a->signature_stem, b->signature_stem);
    if (!order && pass->by_fingerprint)
        order = compare_texts(a->fingerprint, b->fingerprint);
    if (!order && pass->by_line)
        order = COMPARE(a->definition.line ?: a->definition.start,
                        b->definition.line ?: b->definition.start)
                    ?: compare_texts(a->plain, b->plain);
    return order
               ?: strcmp(path_tail(a->definition.file, pass->path_depth),
                         path_tail(b->definition.file, pass->path_depth));
}

static int compare_contenders(const void *left, const void *right, void *matching)
{
    const struct contender *a = left;
    const struct contender *b = right;
    return compare_keys(matching, a->function, b->function) ?: COMPARE(a->is_later, b->is_later) ?: compare_namesakes(a->function, b->function) ?: COMPARE(a->function, b->function);
}

/* Two inputs of one build must agree in all that both know. */
static bool may_pair(const struct namesake *a, const struct namesake *b)
{
    const struct definition *first = &a->definition;
    const struct definition *second = &b->definition;
    if (first->build & BUILD_HAS_ID && first->build == second->build &&
        first->linkage == second->linkage && compare_places(first, second))
        return false;
    return !a->signature_stem || !b->signature_stem ||
           text_equal(a->signature_stem, b->signature_stem);
}

/* Takes contenders with equal keys, those of the earlier builds first. */
static void pair_up(const struct pass *pass, struct contender *alike, size_t count)
{
    size_t earlier = 0;
    while (earlier < count && !alike[earlier].is_later)
        earlier++;
    if (!earlier || earlier == count || (pass->by_fingerprint && !alike->function->fingerprint))
        return;
    if (2 * earlier == count) {
        for (size_t i = 0; i < earlier; i++)
            if (!may_pair(alike[i].function, alike[earlier + i].function))
                return;
        for (size_t i = 0; i < earlier; i++) {
            alike[earlier + i].function->same = alike[i].function;
            alike[earlier + i].function = alike[i].function = NULL;
        }
    } else if (pass->joins_all && may_pair(alike->function, alike[earlier].function)) {
        for (size_t i = 1; i < count; i++) {
            alike[i].function->same = alike->function;
            alike[i].function = NULL;
        }
        alike->function = NULL;
    }
}

static void run_pass(struct matching *matching)
{
    struct contender *all = matching->unmatched.items;
    size_t count = matching->unmatched.count;
    qsort_r(all, count, sizeof *all, compare_contenders, matching);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && !compare_keys(matching, all[first].function, all[end].function);)
            end++;
        pair_up(&matching->pass, all + first, end - first);
    }
    matching->unmatched.count = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].function)
            all[matching->unmatched.count++] = all[i];
}

/* Adds the later functions to the earlier ones, unless they are among them. */
static void match(namesake_vec *earlier, const namesake_vec *later, bool across_binaries)
{
    struct matching matching = {0};
    if (earlier->count && earlier->count <= 2 * later->count + CANDIDATE_LIMIT) {
        vec_for_each (function, earlier)
            vec_push(&matching.unmatched, (struct contender){.function = *function});
        vec_for_each (function, later)
            vec_push(&matching.unmatched,
                     (struct contender){.function = *function, .is_later = true});
    }
    for (size_t i = 0;
         i < (1U + across_binaries) * COUNT_OF(passes) && matching.unmatched.count > 1; i++) {
        matching.pass = passes[i % COUNT_OF(passes)];
        matching.ignores_binary = i >= COUNT_OF(passes);
        run_pass(&matching);
    }
    vec_append(earlier, later->items, later->count);
    if (matching.unmatched.items)
        drop_joined(earlier);
    vec_free(&matching.unmatched);
}

void namesakes_join(namesake_vec *all)
{
    namesake_vec of_all = {0};
    namesake_vec of_input = {0};
    namesake_vec of_binary = {0};
    namesake_vec of_build = {0};
    vec_sort(all, compare_by_build);
    for (size_t i = 0; i < all->count; i++) {
        struct namesake *each = all->items[i];
        bool is_last = i + 1 == all->count;
        const struct namesake *next = all->items[i + !is_last];
        vec_push(&of_build, each);
        if (!is_last && !compare_builds(each, next))
            continue;
        join_within_build(&of_build);
        match(&of_binary, &of_build, false);
        of_build.count = 0;
        if (!is_last && !compare_binaries(each, next))
            continue;
        vec_append(&of_input, of_binary.items, of_binary.count);
        of_binary.count = 0;
        if (!is_last && each->input == next->input)
            continue;
        match(&of_all, &of_input, true);
        of_input.count = 0;
    }
    vec_free(&of_all);
    vec_free(&of_input);
    vec_free(&of_binary);
    vec_free(&of_build);
}
