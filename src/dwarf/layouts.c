#include "dwarf/layouts.h"

/* Attributes can take no room, so without a limit a tiny entry could take any time to read. */
#define ATTRIBUTE_LIMIT 256
#define USUAL_TABLE_SIZE (4 * KIB)

/* Passes over what follows a code. */
static void skip_layout(struct cursor *table)
{
    cursor_varint(table);
    cursor_u8(table);
    struct specification each;
    for (size_t count = 0; take_specification(table, &each); count++)
        if (count == ATTRIBUTE_LIMIT)
            cursor_fail(table);
}

static void list_next_layout(struct layouts *layouts)
{
    struct cursor *unread = &layouts->unread;
    uint64_t code = cursor_varint(unread);
    const uint8_t *layout = unread->next;
    if (code)
        skip_layout(unread);
    if (!code || unread->failed)
        cursor_fail(unread);
    else if (code == layouts->in_sequence.count + 1)
        vec_push(&layouts->in_sequence, layout);
    else
        map_put_pointer(&layouts->others, code, layout);
}

static const uint8_t *listed_layout(const struct layouts *layouts, uint64_t code)
{
    return code - 1 < layouts->in_sequence.count ? layouts->in_sequence.items[code - 1]
                                                 : map_get(&layouts->others, code).pointer;
}

/* A table is read only as far as it is needed, which for most units is just their root's layout. */
struct cursor layouts_find(struct layouts *layouts, uint64_t code)
{
    const uint8_t *layout;
    while (!(layout = listed_layout(layouts, code)) && layouts->unread.left)
        list_next_layout(layouts);
    return layout ? cursor_over(layout, (size_t)(layouts->unread.next - layout))
                  : (struct cursor){.failed = true};
}

void layouts_free(struct layouts *layouts)
{
    vec_free(&layouts->in_sequence);
    map_free(&layouts->others);
}

struct layouts_pass layouts_pass_start(const struct debug_section *section)
{
    return (struct layouts_pass){section_pass_start(section), section->size};
}

/* Returns 0 unless the bytes hold a whole one. */
static size_t table_size(const byte_vec *bytes)
{
    struct cursor table = cursor_over(bytes->items, bytes->count);
    while (cursor_varint(&table))
        skip_layout(&table);
    return table.failed ? 0 : bytes->count - table.left;
}

struct bytes layouts_pass_read(struct layouts_pass *pass, uint64_t offset)
{
    byte_vec *window = &pass->window;
    if (!pass->pass || offset < pass->start || offset >= pass->section_size)
        return (struct bytes){0};
    size_t passed = MIN(offset - pass->start, window->count);
    window->count -= passed;
    if (window->count)
        memmove(window->items, window->items + passed, window->count);
    pass->start = offset;

    size_t size;
    while (!(size = table_size(window))) {
        uint64_t end = offset + window->count;
        size_t more = MIN(MAX(window->count, USUAL_TABLE_SIZE), pass->section_size - end);
        vec_reserve(window, more);
        if (!section_pass_read(pass->pass, end, window->items + window->count, more))
            return (struct bytes){0};
        window->count += more;
    }
    return (struct bytes){window->items, size};
}

void layouts_pass_end(struct layouts_pass *pass)
{
    section_pass_end(pass->pass);
    vec_free(&pass->window);
}
