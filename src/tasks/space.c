#include "tasks/space.h"

/* A mapping in the middle of another makes three of one. */
#define MOST_ADDED 2

static struct mapping *storage_of(const struct address_space *space)
{
    return space->mappings.items ? space->mappings.items - space->room_below : NULL;
}

static void store(struct address_space *space, const struct mapping *mappings, size_t count)
{
    size_t room = count / 2 + MOST_ADDED;
    struct mapping *storage = xrealloc(NULL, count + 2 * room, sizeof *storage);
    if (count)
        memcpy(storage + room, mappings, count * sizeof *storage);
    free(storage_of(space));
    space->mappings.items = storage + room;
    space->mappings.count = count;
    space->room_below = space->room_above = room;
}

/* Moves whichever side is shorter, since a process maps its memory downwards, or else upwards. */
static void replace(struct address_space *space, size_t first, size_t past,
                    const struct mapping *pieces, size_t count)
{
    if (MIN(space->room_below, space->room_above) < MOST_ADDED)
        store(space, space->mappings.items, space->mappings.count);
    struct mapping *all = space->mappings.items;
    size_t above = space->mappings.count - past;
    ptrdiff_t added = (ptrdiff_t)count - (ptrdiff_t)(past - first);
    if (first < above) {
        all = space->mappings.items = memmove(all - added, all, first * sizeof *all);
        space->room_below -= (size_t)added;
    } else {
        memmove(all + first + count, all + past, above * sizeof *all);
        space->room_above -= (size_t)added;
    }
    memcpy(all + first, pieces, count * sizeof *all);
    space->mappings.count += (size_t)added;
}

void space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    const struct mapping *all = space->mappings.items;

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
    replace(space, first, past, pieces, count);
}

void space_copy(struct address_space *to, const struct address_space *from)
{
    store(to, from->mappings.items, from->mappings.count);
    to->version = from->version;
}

void space_clear(struct address_space *space)
{
    free(storage_of(space));
    *space = (struct address_space){space->users};
}
