#include "tasks/space.h"

void space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    vec_reserve(&space->mappings, 2);
    struct mapping *all = space->mappings.items;

    /* Those from `first` up to `past` overlap it, and at most two of them stick out. */
    size_t first = vec_rank(&space->mappings, end, mapping.start);
    size_t past = vec_rank(&space->mappings, start, mapping.end - 1);
    struct mapping pieces[3];
    size_t count = 0;
    if (first < past && all[first].start < mapping.start) {
        pieces[count] = all[first];
        pieces[count++].end = mapping.start;
    }
    if (mapping.binary)
        pieces[count++] = mapping;
    if (first < past && all[past - 1].end > mapping.end) {
        pieces[count] = all[past - 1];
        pieces[count].offset = mapping_offset(&all[past - 1], mapping.end);
        pieces[count++].start = mapping.end;
    }
    memmove(all + first + count, all + past, (space->mappings.count - past) * sizeof *all);
    memcpy(all + first, pieces, count * sizeof *all);
    space->mappings.count += first + count - past;
}

void space_copy(struct address_space *to, const struct address_space *from)
{
    to->mappings.count = 0;
    vec_append(&to->mappings, from->mappings.items, from->mappings.count);
}
