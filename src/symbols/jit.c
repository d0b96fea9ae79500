#include "symbols/jit.h"

#include "base/cursor.h"
#include "base/intern.h"
#include "base/io.h"
#include "base/text.h"

#include <ctype.h>
#include <sys/stat.h>

#define FIRST_BLOCK_SIZE 256
#define LEVEL_BITS 4
#define FUNCTION_SIZE_LIMIT (64 * MIB)
#define CHUNK_SIZE (256 * KIB) /* also the longest line */
#define TAIL_SIZE 128

#define DUMP_MAGIC 0x4a695444
#define DUMP_HAS_CYCLE_TIMES 1
#define DUMP_NAME_LIMIT 4096
#define DUMP_LOAD_SIZE 56 /* before the name */
enum { DUMP_CODE_LOAD, DUMP_CODE_MOVE };

struct dump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct link {
    const struct jit_function *function;
    const struct link *earlier;
};

static uint64_t block_size(int level)
{
    return (uint64_t)FIRST_BLOCK_SIZE << LEVEL_BITS * level;
}

static void add(struct jit_table *table, uint64_t start, uint64_t size, uint64_t time,
                const char *name, uint64_t code_offset)
{
    if (!*name || !size || size > FUNCTION_SIZE_LIMIT || start + size < start)
        return;
    struct jit_function *function = arena_alloc(&table->arena, sizeof *function);
    *function = (struct jit_function){.start = start,
                                      .end = start + size,
                                      .time = time,
                                      .name = arena_strdup(&table->arena, name),
                                      .number = table->count++,
                                      .code_offset = code_offset};
    if (table->lists_functions && code_offset)
        vec_push(&table->listed, function);
    int level = 0;
    while (level + 1 < JIT_LEVEL_COUNT && size > block_size(level + 1))
        level++;
    uint64_t last = (function->end - 1) / block_size(level);
    for (uint64_t block = start / block_size(level); block <= last; block++) {
        struct link *link = arena_alloc(&table->arena, sizeof *link);
        *link = (struct link){.function = function,
                              .earlier = sparse_put(&table->blocks[level], block, link)};
    }
}

static bool is_better(const struct jit_function *function, const struct jit_function *other,
                      uint64_t time)
{
    bool is_there = function->time <= time;
    return is_there == (other->time <= time) ? is_there == (function->number > other->number)
                                             : is_there;
}

const struct jit_function *jit_find(const struct jit_table *table, uint64_t address, uint64_t time)
{
    const struct jit_function *found = NULL;
    for (int level = 0; level < JIT_LEVEL_COUNT; level++) {
        const struct link *link = sparse_get(&table->blocks[level], address / block_size(level));
        for (; link; link = link->earlier) {
            const struct jit_function *function = link->function;
            if (address < function->start || address >= function->end)
                continue;
            if (!found || is_better(function, found, time))
                found = function;
            if (function->time <= time)
                break;
        }
    }
    return found;
}

static uint64_t hash_tail(int fd, uint64_t end)
{
    char tail[TAIL_SIZE];
    size_t size = MIN(end, sizeof tail);
    return hash_bytes(tail, pread_most(fd, tail, size, end - size));
}

static bool is_chosen(const u64_vec *only, uint64_t start, uint64_t size)
{
    if (!only)
        return true;
    size_t rank = u64_rank(only, start + size - 1);
    return rank && only->items[rank - 1] >= start;
}

static char *take_number(char *text, uint64_t *value)
{
    while (isspace((unsigned char)*text))
        text++;
    return take_hex(text + (text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 2 : 0), value);
}

/* START SIZE NAME, with the numbers in hexadecimal. */
static void add_lines(struct jit_table *table, char *text)
{
    text += starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    for (char *line; (line = text);) {
        if ((text = strchr(line, '\n')))
            *text++ = 0;
        uint64_t start;
        uint64_t size;
        line = take_number(take_number(line, &start), &size);
        if ((*line == ' ' || *line == '\t') && is_chosen(table->only, start, size))
            add(table, start, size, 0, trim(line), 0);
    }
}

void jit_read_map(struct jit_table *table, int fd, bool is_final)
{
    if (hash_tail(fd, table->map_read) != table->map_tail_hash)
        table->map_read = 0;
    char *text = xmalloc(CHUNK_SIZE + 1);
    for (size_t size; (size = pread_most(fd, text, CHUNK_SIZE, table->map_read));) {
        const char *last_break = memrchr(text, '\n', size);
        if (last_break)
            size = (size_t)(last_break - text) + 1;
        else if (!is_final || size == CHUNK_SIZE)
            break;
        text[size] = 0;
        add_lines(table, text);
        table->map_read += size;
    }
    free(text);
    table->map_tail_hash = hash_tail(fd, table->map_read);
}

/* `record` starts at its time, and has a NUL behind it. */
static void add_dump_record(struct jit_table *table, uint32_t kind, struct cursor record,
                            uint64_t record_size)
{
    uint64_t time = cursor_u64(&record) * table->dump_has_times;
    cursor_take(&record, 16); /* the thread, and the address again */
    uint64_t address = cursor_u64(&record);
    if (kind == DUMP_CODE_LOAD) {
        uint64_t size = cursor_u64(&record);
        cursor_u64(&record);
        if (record.failed)
            return;
        const char *name = (const char *)record.next;
        uint64_t code = DUMP_LOAD_SIZE + strlen(name) + 1;
        add(table, address, size, time, name,
            code <= record_size && size <= record_size - code ? table->dump_read + code : 0);
    } else if (kind == DUMP_CODE_MOVE) {
        const struct jit_function *moved = jit_find(table, address, UINT64_MAX);
        uint64_t destination = cursor_u64(&record);
        uint64_t size = cursor_u64(&record);
        if (moved)
            add(table, destination, size, time, moved->name,
                size <= moved->end - moved->start ? moved->code_offset : 0);
    }
}

void jit_read_dump(struct jit_table *table, int fd)
{
    struct stat status;
    struct dump_header header;
    if (fstat(fd, &status) < 0 || pread_most(fd, &header, sizeof header, 0) != sizeof header ||
        header.magic != DUMP_MAGIC)
        return;
    table->dump_has_times = !(header.flags & DUMP_HAS_CYCLE_TIMES);
    table->machine = header.machine;
    table->dump_read = MAX(table->dump_read, header.size);
    for (;;) {
        /* The code itself comes last, and is not needed. */
        uint8_t start[DUMP_NAME_LIMIT + 1];
        size_t available = pread_most(fd, start, DUMP_NAME_LIMIT, table->dump_read);
        struct cursor record = cursor_over(start, available);
        uint32_t kind = cursor_u32(&record);
        uint32_t size = cursor_u32(&record);
        if (record.failed || size < 16 || table->dump_read + size > (uint64_t)status.st_size)
            return;
        record.left = MIN(size, available) - 8;
        start[MIN(size, available)] = 0;
        add_dump_record(table, kind, record, size);
        table->dump_read += size;
    }
}

void jit_table_free(struct jit_table *table)
{
    for (int level = 0; level < JIT_LEVEL_COUNT; level++)
        sparse_free(&table->blocks[level]);
    vec_free(&table->listed);
    arena_free(&table->arena);
}

static int32_t pid_between(const char *name, const char *prefix, const char *suffix)
{
    if (!starts_with(name, prefix))
        return 0;
    char *rest;
    unsigned long pid = strtoul(name + strlen(prefix), &rest, 10);
    return pid <= INT32_MAX && starts_with(rest, suffix) ? (int32_t)pid : 0;
}

int32_t jit_map_pid(const char *path)
{
    return pid_between(base_name(path), "perf-", ".map");
}

int32_t jit_dump_pid(const char *path)
{
    return pid_between(base_name(path), "jit-", ".dump");
}
