#include "dwarf/abbreviations.h"

/* Attributes can take no room, so without a limit a tiny entry could take any time to read. */
#define ATTRIBUTE_LIMIT 256
#define USUAL_TABLE_SIZE (4 * KIB)

/* Passes over what follows a code. */
static void skip_abbreviation(struct cursor *table)
{
    cursor_varint(table);
    cursor_u8(table);
    struct specification each;
    for (size_t count = 0; take_specification(table, &each); count++)
        if (count == ATTRIBUTE_LIMIT)
            cursor_fail(table);
}

static void list_next_abbreviation(struct abbreviations *abbreviations)
{
    struct cursor *unread = &abbreviations->unread;
    uint64_t code = cursor_varint(unread);
    const uint8_t *abbreviation = unread->next;
    if (code)
        skip_abbreviation(unread);
    if (!code || unread->failed)
        cursor_fail(unread);
    else if (code == abbreviations->in_sequence.count + 1)
        vec_push(&abbreviations->in_sequence, abbreviation);
    else
        map_put_pointer(&abbreviations->others, code, abbreviation);
}

static const uint8_t *listed_abbreviation(const struct abbreviations *abbreviations, uint64_t code)
{
    return code - 1 < abbreviations->in_sequence.count
               ? abbreviations->in_sequence.items[code - 1]
               : map_get(&abbreviations->others, code).pointer;
}

/* A table is read only as far as it is needed, which for most units is just their root's
 * abbreviation. */
struct cursor abbreviations_find(struct abbreviations *abbreviations, uint64_t code)
{
    const uint8_t *abbreviation;
    while (!(abbreviation = listed_abbreviation(abbreviations, code)) && abbreviations->unread.left)
        list_next_abbreviation(abbreviations);
    return abbreviation
               ? cursor_over(abbreviation, (size_t)(abbreviations->unread.next - abbreviation))
               : (struct cursor){.failed = true};
}

void abbreviations_free(struct abbreviations *abbreviations)
{
    vec_free(&abbreviations->in_sequence);
    map_free(&abbreviations->others);
}

struct abbreviations_pass abbreviations_pass_start(const struct debug_section *section)
{
    return (struct abbreviations_pass){.pass = section_pass_start(section),
                                       .section_size = section->size};
}

/* Returns 0 unless the bytes hold a whole one. */
static size_t table_size(const byte_vec *bytes)
{
    struct cursor table = cursor_over(bytes->items, bytes->count);
    while (cursor_varint(&table))
        skip_abbreviation(&table);
    return table.failed ? 0 : bytes->count - table.left;
}

struct bytes abbreviations_pass_read(struct abbreviations_pass *pass, uint64_t offset)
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

void abbreviations_pass_end(struct abbreviations_pass *pass)
{
    section_pass_end(pass->pass);
    vec_free(&pass->window);
}
