/* CPython describes these in Objects/lnotab_notes.txt and InternalDocs/code_objects.md. */
#include "runtimes/python/lines.h"

#include "base/cursor.h"

#define INSTRUCTION_SIZE 2
#define NO_LINE_STEP (-128)

/* The forms of an entry since 3.11. Those below the first stay on their line. */
enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM, NO_LOCATION };

static void start_line(line_range_vec *ranges, uint64_t start, uint32_t line)
{
    /* What comes before a module's first line has the line 0. */
    if ((int32_t)line > 0 && line != vec_last(ranges).line)
        vec_push(ranges, (struct line_range){.start = start, .line = line});
}

/* Pairs of steps in bytes and in lines. In 3.9 the line changes after the bytes, and in 3.10
 * before. */
static void decode_pairs(line_range_vec *ranges, struct cursor table, bool changes_first)
{
    uint32_t line = ranges->items->line;
    for (uint64_t offset = 0; table.left >= 2;) {
        uint8_t length = cursor_u8(&table);
        int8_t step = (int8_t)cursor_u8(&table);
        line += changes_first && step == NO_LINE_STEP ? 0 : (uint32_t)step;
        start_line(ranges, (offset + (changes_first ? 0 : length)) / INSTRUCTION_SIZE, line);
        offset += length;
    }
}

/* Six bits a byte, lowest first, and the sign in the lowest of all. */
static uint32_t take_signed(struct cursor *table)
{
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += 6) {
        uint8_t byte = cursor_u8(table);
        value |= (uint32_t)(byte & 0x3f) << shift;
        if (!(byte & 0x40))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only the first byte of an entry has its top bit set, so the columns can be skipped. */
static void decode_locations(line_range_vec *ranges, struct cursor table)
{
    uint32_t line = ranges->items->line;
    for (uint64_t start = 0; table.left;) {
        uint8_t head = cursor_u8(&table);
        unsigned form = head >> 3 & 15;
        if (!(head & 0x80))
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += take_signed(&table);
        else if (form >= ONE_LINE && form != NO_LOCATION)
            line += form - ONE_LINE;
        start_line(ranges, start, line);
        start += (head & 7U) + 1;
    }
}

line_range_vec python_lines_decode(unsigned minor, struct bytes table, uint32_t first_line)
{
    line_range_vec ranges = {0};
    vec_push(&ranges, (struct line_range){.line = first_line});
    if (minor >= 11)
        decode_locations(&ranges, cursor_over(table.data, table.size));
    else
        decode_pairs(&ranges, cursor_over(table.data, table.size), minor == 10);
    return ranges;
}
