/* The layouts are those of Go's runtime/runtime2.go. */
#include "runtimes/go_threads.h"

/* The start of a `g`. Up to Go 1.24 a word that is nearly always 0 comes before the link register.
 */
struct g_start {
    uint64_t stack_start, stack_end;
    uint64_t unused[4];
    uint64_t m;
    uint64_t sp, pc, self, context, link[2];
};

/* In words. An `m` starts with its system stack's `g`. The thread's id moves between versions, but
 * keeps its distance from the goroutine. */
#define ID_SEARCH_LIMIT 16
#define ID_TO_GOROUTINE 15

static bool read_g(struct memory memory, uint64_t address, uint64_t m, struct g_start *g)
{
    return memory_read(memory, address, g, sizeof *g) && g->m == m && g->stack_start < g->stack_end;
}

bool go_find_anchor(struct memory memory, uint64_t g, int32_t tid, struct go_anchor *anchor)
{
    struct g_start start;
    uint64_t words[ID_SEARCH_LIMIT];
    if (!memory_read(memory, g, &start, sizeof start) || !start.m ||
        !memory_read(memory, start.m, words, sizeof words) ||
        !read_g(memory, words[0], start.m, &start))
        return false;
    for (size_t i = 1; i < COUNT_OF(words); i++) {
        if (words[i] == (uint64_t)tid) {
            *anchor =
                (struct go_anchor){.m = start.m,
                                   .system_g = words[0],
                                   .current_g = start.m + (i + ID_TO_GOROUTINE) * sizeof *words};
            return true;
        }
    }
    return false;
}

enum go_reading go_read_stacks(struct memory memory, const struct go_anchor *anchor, int32_t tid,
                               struct go_stacks *stacks)
{
    uint64_t words[ID_TO_GOROUTINE + 1];
    struct g_start system;
    struct g_start current = {0};
    uint64_t id_place = anchor->current_g - ID_TO_GOROUTINE * sizeof *words;
    if (!memory_read(memory, id_place, words, sizeof words) || words[0] != (uint64_t)tid ||
        !read_g(memory, anchor->system_g, anchor->m, &system))
        return GO_THREAD_GONE;
    if (words[ID_TO_GOROUTINE] && !read_g(memory, words[ID_TO_GOROUTINE], anchor->m, &current))
        return GO_IN_FLUX;
    *stacks = (struct go_stacks){.thread = {.stack_start = current.stack_start,
                                            .stack_end = current.stack_end,
                                            .pc = current.pc,
                                            .sp = current.sp,
                                            .link = current.link[0] ?: current.link[1],
                                            .system_sp = system.sp},
                                 .system_start = system.stack_start,
                                 .system_end = system.stack_end};
    return GO_READ;
}
