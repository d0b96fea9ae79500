#include "runtimes/python/layout.h"

#include "base/cursor.h"

#define COOKIE "xdebugpy"

/* clang-format off */
static const struct python_layout layouts[] = {
    {.minor = 9, .object_size = 16, .gil_size = 208,
     .runtime = {.interpreters_head = 32, .gil = 352},
     .interpreter = {.threads_head = 8},
     .thread = {.next = 8, .thread_id = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104, .size = 108},
     .code = {.filename = 104, .name = 112, .firstlineno = 40, .linetable = 120, .size = 128},
     .string = {.ascii_size = 48, .compact_size = 72, .kind_shift = 2}},
    {.minor = 10, .object_size = 16, .gil_size = 208,
     .runtime = {.interpreters_head = 32, .gil = 352},
     .interpreter = {.threads_head = 8},
     .thread = {.next = 8, .thread_id = 176, .frame = 24, .cframe = 48},
     .cframe = {.previous = 8},
     .frame = {.previous = 24, .code = 32, .instruction = 96, .size = 100},
     .code = {.filename = 104, .name = 112, .firstlineno = 40, .linetable = 120, .size = 128},
     .string = {.ascii_size = 48, .compact_size = 72, .kind_shift = 2}},
    {.minor = 11, .object_size = 16, .gil_size = 208,
     .runtime = {.interpreters_head = 40, .gil = 360},
     .interpreter = {.threads_head = 16},
     .thread = {.next = 8, .thread_id = 152, .cframe = 56},
     .cframe = {.current_frame = 8, .previous = 16},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .owner = 69, .is_entry = 68, .size = 72},
     .code = {.filename = 112, .name = 128, .firstlineno = 72, .linetable = 136,
              .firsttraceable = 168, .size = 184},
     .string = {.ascii_size = 48, .compact_size = 72, .kind_shift = 2}},
    {.minor = 12, .object_size = 16, .gil_size = 208,
     .runtime = {.interpreters_head = 40},
     .interpreter = {.threads_head = 72, .gil = 384},
     .thread = {.next = 8, .thread_id = 136, .cframe = 56},
     .cframe = {.previous = 8},
     .frame = {.previous = 8, .instruction = 56, .owner = 70, .size = 72},
     .code = {.filename = 112, .name = 128, .firstlineno = 68, .linetable = 136,
              .version = 92, .firsttraceable = 176, .size = 192},
     .string = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 13, .object_size = 16, .gil_size = 208,
     .published = {.interpreters_head = 40, .next = 64, .threads_head = 72, .gil = 112,
                   .thread_id = 192, .frame = 184},
     .thread = {.next = 8},
     .frame = {.previous = 8, .instruction = 56, .owner = 70, .size = 72},
     .code = {.filename = 112, .name = 128, .firstlineno = 68, .linetable = 136,
              .version = 92, .firsttraceable = 184, .size = 200},
     .string = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 13, .is_free_threaded = true, .object_size = 32, .gil_size = 216,
     .published = {.interpreters_head = 40, .next = 64, .threads_head = 72, .gil = 112,
                   .thread_id = 192, .frame = 184},
     .thread = {.next = 8},
     .frame = {.previous = 8, .instruction = 56, .owner = 70, .size = 72},
     .code = {.filename = 128, .name = 144, .firstlineno = 84, .linetable = 152,
              .version = 108, .firsttraceable = 200, .size = 216},
     .string = {.ascii_size = 56, .compact_size = 72, .kind_shift = 2}},
    {.minor = 14, .object_size = 16, .gil_size = 208,
     .published = {.interpreters_head = 40, .next = 64, .threads_head = 72, .gil = 120,
                   .thread_id = 216, .frame = 208},
     .thread = {.next = 8},
     .frame = {.previous = 8, .instruction = 56, .owner = 74, .size = 80},
     .code = {.filename = 112, .name = 128, .firstlineno = 68, .linetable = 136,
              .version = 92, .firsttraceable = 192, .size = 208},
     .string = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 14, .is_free_threaded = true, .object_size = 32, .gil_size = 216,
     .published = {.interpreters_head = 40, .next = 64, .threads_head = 72, .gil = 120,
                   .thread_id = 216, .frame = 208},
     .thread = {.next = 8},
     .frame = {.previous = 8, .instruction = 56, .owner = 78, .tlbc_index = 72, .size = 80},
     .code = {.filename = 128, .name = 144, .firstlineno = 84, .linetable = 152,
              .version = 108, .firsttraceable = 208, .tlbc = 224, .size = 232},
     .string = {.ascii_size = 56, .compact_size = 72, .kind_shift = 8}},
    {.minor = 15, .object_size = 16, .gil_size = 208,
     .published = {.interpreters_head = 40, .next = 64, .threads_head = 72, .gil = 120,
                   .thread_id = 240, .frame = 208},
     .thread = {.next = 8},
     .frame = {.previous = 8, .instruction = 56, .owner = 74, .size = 80},
     .code = {.filename = 112, .name = 128, .firstlineno = 68, .linetable = 136,
              .version = 92, .firsttraceable = 192, .size = 208},
     .string = {.ascii_size = 40, .compact_size = 56, .kind_shift = 2}},
    {.minor = 15, .is_free_threaded = true, .object_size = 32, .gil_size = 216,
     .published = {.interpreters_head = 40, .next = 64, .threads_head = 72, .gil = 120,
                   .thread_id = 240, .frame = 208},
     .thread = {.next = 8},
     .frame = {.previous = 8, .instruction = 56, .owner = 78, .tlbc_index = 72, .size = 80},
     .code = {.filename = 128, .name = 144, .firstlineno = 84, .linetable = 152,
              .version = 108, .firsttraceable = 208, .tlbc = 224, .size = 232},
     .string = {.ascii_size = 56, .compact_size = 72, .kind_shift = 8}},
};
/* clang-format on */

const struct python_layout *python_layout(unsigned minor, bool is_free_threaded)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
            return &layouts[i];
    return NULL;
}

static bool take_offset(struct bytes table, uint16_t place, uint16_t *offset)
{
    struct cursor cursor = cursor_over(table.data, table.size);
    cursor_take(&cursor, place);
    uint64_t value = cursor_u64(&cursor);
    *offset = (uint16_t)value;
    return !cursor.failed && value == *offset && value % sizeof(uint64_t) == 0;
}

bool python_layout_adjust(struct python_layout *layout, struct bytes runtime)
{
    __auto_type places = &layout->published;
    if (!places->interpreters_head)
        return true;
    return runtime.size >= strlen(COOKIE) && memcmp(runtime.data, COOKIE, strlen(COOKIE)) == 0 &&
           take_offset(runtime, places->interpreters_head, &layout->runtime.interpreters_head) &&
           take_offset(runtime, places->next, &layout->interpreter.next) &&
           take_offset(runtime, places->threads_head, &layout->interpreter.threads_head) &&
           take_offset(runtime, places->gil, &layout->interpreter.gil) &&
           take_offset(runtime, places->thread_id, &layout->thread.thread_id) &&
           take_offset(runtime, places->frame, &layout->thread.frame);
}
