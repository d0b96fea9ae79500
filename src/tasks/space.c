#include "tasks/space.h"

#define LONGEST_RUN 32
/* A change keeps parts of two runs at most, and puts one mapping between them. */
#define MOST_REWRITTEN (2 * LONGEST_RUN + 1)

static struct run_entry make_run(const struct mapping *mappings, size_t count)
{
    struct mapping_run *run = xmalloc(sizeof *run + count * sizeof *mappings);
    *run = (struct mapping_run){.users = 1, .count = (uint32_t)count};
    memcpy(run->items, mappings, count * sizeof *mappings);
    return (struct run_entry){.start = mappings->start, .run = run};
}

static void release_runs(struct address_space *space, size_t first, size_t past)
{
    for (size_t i = first; i < past; i++)
        if (!--space->runs.items[i].run->users)
            free(space->runs.items[i].run);
}

/* Deals the mappings evenly into as few runs as hold them. */
static void replace_runs(struct address_space *space, size_t first, size_t past,
                         const struct mapping *mappings, size_t count)
{
    size_t new_runs = (count + LONGEST_RUN - 1) / LONGEST_RUN;
    size_t above = space->runs.count - past;
    release_runs(space, first, past);
    space->runs.count = first;
    vec_reserve(&space->runs, new_runs + above);
    struct run_entry *entries = space->runs.items;
    if (first + new_runs != past)
        memmove(entries + first + new_runs, entries + past, above * sizeof *entries);
    for (size_t i = 0; i < new_runs; i++) {
        size_t from = count * i / new_runs;
        entries[first + i] = make_run(mappings + from, count * (i + 1) / new_runs - from);
    }
    space->runs.count += new_runs + above;
}

static struct mapping *keep_below(const struct mapping_run *run, uint64_t address,
                                  struct mapping *kept)
{
    vec_for_each (old, run)
        if (old->start < address)
            *kept++ = (struct mapping){.start = old->start,
                                       .end = MIN(old->end, address),
                                       .offset = old->offset,
                                       .role = old->role,
                                       .binary = old->binary};
    return kept;
}

static struct mapping *keep_from(const struct mapping_run *run, uint64_t address,
                                 struct mapping *kept)
{
    vec_for_each (old, run) {
        uint64_t start = MAX(old->start, address);
        if (start < old->end)
            *kept++ = (struct mapping){.start = start,
                                       .end = old->end,
                                       .offset = mapping_offset(old, start),
                                       .role = old->role,
                                       .binary = old->binary};
    }
    return kept;
}

/* The lowest run also takes what lies below it. */
static size_t run_at(const struct address_space *space, uint64_t address)
{
    size_t rank = vec_rank(&space->runs, start, address);
    return rank ? rank - 1 : 0;
}

void space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    if (!space->runs.count) {
        replace_runs(space, 0, 0, &mapping, mapping.binary ? 1 : 0);
        return;
    }
    size_t first = run_at(space, mapping.start);
    size_t last = run_at(space, mapping.end - 1);
    struct mapping rewritten[MOST_REWRITTEN];
    struct mapping *end = keep_below(space->runs.items[first].run, mapping.start, rewritten);
    if (mapping.binary)
        *end++ = mapping;
    end = keep_from(space->runs.items[last].run, mapping.end, end);
    replace_runs(space, first, last + 1, rewritten, (size_t)(end - rewritten));
}

const struct mapping *space_next(const struct address_space *space, uint64_t address)
{
    for (size_t at = run_at(space, address); at < space->runs.count; at++) {
        const struct mapping_run *run = space->runs.items[at].run;
        size_t rank = vec_rank(run, start, address);
        if (rank < run->count)
            return &run->items[rank];
    }
    return NULL;
}

void space_copy(struct address_space *to, const struct address_space *from)
{
    space_clear(to);
    vec_append(&to->runs, from->runs.items, from->runs.count);
    vec_for_each (entry, &to->runs)
        entry->run->users++;
    to->version = from->version;
}

void space_clear(struct address_space *space)
{
    release_runs(space, 0, space->runs.count);
    vec_free(&space->runs);
    space->version = 0;
}
