#include "symbols/kallsyms.h"

#include "base/io.h"
#include "base/shortage.h"
#include "base/text.h"
#include "host/kernel.h"

#include <errno.h>
#include <fcntl.h>

/* The list has no sizes. Past this, an address is in code that it leaves out. */
#define LONGEST_FUNCTION (256 * KIB)
#define READ_SIZE (8 * KIB) /* also the longest line; the kernel gives a page at a time */
/* Room that is never used costs nothing, while growing copies. */
#define USUAL_COUNT 400000
#define USUAL_NAME_SIZE 24
#define NAMES_SIZE_LIMIT (256 * MIB)

static uint64_t address_of(const struct kallsyms_entry *entry)
{
    return (uint64_t)entry->address_high << 32 | entry->address_low;
}

/* Many kernels list __pfx_NAME just before each NAME, which then takes no room. */
static uint32_t keep_name(byte_vec *names, const char *name, size_t size)
{
    if (names->count <= size || names->items[names->count - size - 1] != '_' ||
        memcmp(names->items + names->count - size, name, size) != 0)
        vec_append(names, name, size);
    return (uint32_t)(names->count - size);
}

static void add_lines(struct kallsyms *kallsyms, char *text)
{
    for (struct kallsyms_line line; kallsyms_next(&text, &line);) {
        if (!line.address || !strchr("tTwWdDbB", line.type) || *line.name == '$')
            continue;
        struct kallsyms_entry entry = {.address_high = (uint32_t)(line.address >> 32),
                                       .address_low = (uint32_t)line.address,
                                       .name =
                                           keep_name(&kallsyms->names, line.name, line.name_size)};
        vec_push(&kallsyms->entries, entry);
        if (line.name_size > sizeof "_stext")
            continue;
        if (text_equal(line.name, "_text"))
            kallsyms->text = line.address;
        else if (text_equal(line.name, "_stext"))
            kallsyms->stext = line.address;
    }
}

/* The kernel's code comes first, and in order. Data and modules can be most of the list. */
static bool has_reached(const struct kallsyms *kallsyms)
{
    uint64_t reach = kallsyms->reach;
    uint64_t landmark = MAX(kallsyms->text, kallsyms->stext);
    uint64_t last = landmark ? address_of(&vec_last(&kallsyms->entries)) : 0;
    return reach && kallsyms->stext && last > landmark && last - landmark > reach;
}

static bool read_lines(struct kallsyms *kallsyms, int fd)
{
    char text[READ_SIZE + 1];
    for (size_t kept = 0; kallsyms->names.count < NAMES_SIZE_LIMIT;) {
        ssize_t got = read_some(fd, text + kept, READ_SIZE - kept);
        if (got < 0)
            return false;
        size_t size = kept + (size_t)got;
        char *end = got ? memrchr(text, '\n', size) : text + size;
        if (!end) {
            kept = size % READ_SIZE;
            continue;
        }
        *end = 0;
        add_lines(kallsyms, text);
        if (!got || has_reached(kallsyms))
            return true;
        kept = (size_t)(text + size - (end + 1));
        memmove(text, end + 1, kept);
    }
    errno = EFBIG;
    return false;
}

/* How many of the first `count` entries start at or below the address. */
static size_t rank_of(const struct kallsyms *kallsyms, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (address_of(&kallsyms->entries.items[middle]) <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static int compare_entries(const void *left, const void *right)
{
    const struct kallsyms_entry *a = left;
    const struct kallsyms_entry *b = right;
    return COMPARE(address_of(a), address_of(b)) ?: COMPARE(a->name, b->name);
}

/* The kernel's own symbols come first and in order, so mostly just the modules' need sorting. */
static void sort(struct kallsyms *kallsyms)
{
    struct kallsyms_entry *entries = kallsyms->entries.items;
    size_t count = kallsyms->entries.count;
    size_t sorted = MIN(count, 1);
    while (sorted < count && address_of(&entries[sorted - 1]) <= address_of(&entries[sorted]))
        sorted++;
    uint64_t lowest_of_rest = UINT64_MAX;
    for (size_t i = sorted; i < count; i++)
        lowest_of_rest = MIN(lowest_of_rest, address_of(&entries[i]));
    size_t settled = rank_of(kallsyms, sorted, lowest_of_rest);
    qsort(entries + settled, count - settled, sizeof *entries, compare_entries);
}

bool kallsyms_load(struct kallsyms *kallsyms, const char *path)
{
    kallsyms_free(kallsyms);
    int fd = shortage_watch(open(path, O_RDONLY | O_CLOEXEC));
    if (fd < 0)
        return false;
    vec_reserve(&kallsyms->entries, USUAL_COUNT);
    vec_reserve(&kallsyms->names, (size_t)USUAL_COUNT * USUAL_NAME_SIZE);
    bool is_whole = read_lines(kallsyms, fd);
    close_fd(&fd);
    if (is_whole)
        sort(kallsyms);
    else
        kallsyms_free(kallsyms);
    return is_whole;
}

bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct symbol *symbol)
{
    size_t rank = rank_of(kallsyms, kallsyms->entries.count, address);
    if (!rank)
        return false;
    /* Of several names for one address, perf shows the last. */
    const struct kallsyms_entry *entry = &kallsyms->entries.items[rank - 1];
    uint64_t start = address_of(entry);
    uint64_t next = rank < kallsyms->entries.count ? address_of(entry + 1) : UINT64_MAX;
    uint64_t end = start + MIN(LONGEST_FUNCTION, next - start);
    if (address < end)
        *symbol = (struct symbol){.start = start,
                                  .end = end,
                                  .name = (const char *)kallsyms->names.items + entry->name,
                                  .is_local = true};
    return address < end;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
    vec_free(&kallsyms->entries);
    vec_free(&kallsyms->names);
    kallsyms->text = kallsyms->stext = 0;
}
